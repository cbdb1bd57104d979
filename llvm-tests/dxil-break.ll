; RUN: shadefold %s -O -S | FileCheck %s

; The branches on dx.break.cond always go one way. They exist to keep each wave operation inside the loop, so
; neither the constant nor the first branch may decide them.

target triple = "dxil-ms-dx"

@dx.break.cond = internal constant [1 x i32] zeroinitializer

; CHECK-LABEL: @two_loops(
; CHECK: load i32, {{.*}}@dx.break.cond
; CHECK: @dx.op.waveReadLaneFirst.i32(i32 118, i32 %a)
; CHECK-NEXT: br i1 {{.*}}label %outer
; CHECK: @dx.op.waveReadLaneFirst.i32(i32 118, i32 %b)
; CHECK-NEXT: br i1 {{.*}}label %inner
define i32 @two_loops(i32 %a, i32 %b) {
entry:
  %mark = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.break.cond, i32 0, i32 0)
  %break = icmp eq i32 %mark, 0
  br label %outer
outer:
  %mine = call i1 @dx.op.waveIsFirstLane(i32 110)
  br i1 %mine, label %first, label %outer
first:
  %x = call i32 @dx.op.waveReadLaneFirst.i32(i32 118, i32 %a)
  br i1 %break, label %between, label %outer
between:
  call void @effect(i32 %x)
  br label %inner
inner:
  %turn = call i1 @dx.op.waveIsFirstLane(i32 110)
  br i1 %turn, label %second, label %inner
second:
  %y = call i32 @dx.op.waveReadLaneFirst.i32(i32 118, i32 %b)
  br i1 %break, label %done, label %inner
done:
  ret i32 %y
}

declare void @effect(i32)
declare i1 @dx.op.waveIsFirstLane(i32)
declare i32 @dx.op.waveReadLaneFirst.i32(i32, i32)
