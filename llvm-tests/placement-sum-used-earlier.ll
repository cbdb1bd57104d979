; RUN: shadefold %s -hlsl-passes-resume -instcombine,NoSink=0 -S | FileCheck %s

; The carry test lies in a later block than the sum's first user. It is decided, and the sum stays above that user.

target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

; CHECK-LABEL: entry:
; CHECK: %sum = add i32 %seed, -1073741824
; CHECK-NEXT: %positive = icmp sgt i32 %sum, -1
; CHECK-LABEL: retry:
; CHECK-NEXT: br i1 false, label %mix, label %done
define void @main() {
entry:
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %seed = or i32 %id, -2147483648
  %sum = add i32 %seed, -1073741824
  %positive = icmp ugt i32 -2147483648, %sum
  %flag = zext i1 %positive to i32
  br label %mix

retry:
  %carried = icmp ugt i32 %seed, %sum
  %carry = zext i1 %carried to i32
  %clear = icmp eq i32 %carry, 0
  br i1 %clear, label %mix, label %done

mix:
  %state = phi i32 [ %flag, %entry ], [ %carry, %retry ]
  call void @dx.op.storeOutput.i32(i32 5, i32 0, i32 0, i8 0, i32 %state)
  call void @dx.op.storeOutput.i32(i32 5, i32 0, i32 0, i8 1, i32 %sum)
  br label %retry

done:
  ret void
}

declare i32 @dx.op.threadId.i32(i32, i32) nounwind readnone
declare void @dx.op.storeOutput.i32(i32, i32, i32, i8, i32) nounwind
