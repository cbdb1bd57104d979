; RUN: shadefold %s -passes=gvn -S | FileCheck %s

target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.CBufRet.i32 = type { i32, i32, i32, i32 }

; CHECK-LABEL: @constants_are_fetched_again_in_a_loop(
; CHECK: %before = call
; CHECK: %inside = call
; CHECK-NOT: %again = call
; CHECK: %after = call
define i32 @constants_are_fetched_again_in_a_loop() {
entry:
  %buffer = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false)
  %before = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %buffer, i32 0)
  %first = extractvalue %dx.types.CBufRet.i32 %before, 0
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %inside = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %buffer, i32 0)
  %again = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %buffer, i32 0)
  %step = extractvalue %dx.types.CBufRet.i32 %again, 1
  %next = add i32 %i, %step
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  %after = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %buffer, i32 0)
  %last = extractvalue %dx.types.CBufRet.i32 %after, 2
  %sum = add i32 %next, %last
  ret i32 %sum
}

; CHECK-LABEL: @derivatives(
; CHECK: %first = call
; CHECK-NOT: %beside = call
; CHECK: %past_a_discard = call
; CHECK: %in_a_branch = call
define float @derivatives(float %x, i1 %c) {
entry:
  %first = call float @dx.op.unary.f32(i32 83, float %x)
  %beside = call float @dx.op.unary.f32(i32 83, float %x)
  %a = fadd float %first, %beside
  call void @dx.op.discard(i32 82, i1 %c)
  %past_a_discard = call float @dx.op.unary.f32(i32 83, float %x)
  %b = fadd float %a, %past_a_discard
  br i1 %c, label %side, label %join
side:
  %in_a_branch = call float @dx.op.unary.f32(i32 83, float %x)
  br label %join
join:
  %result = phi float [ %b, %entry ], [ %in_a_branch, %side ]
  ret float %result
}

; CHECK-LABEL: @condition_on_its_edges(
; CHECK: phi i1 [ false, %entry ], [ %other, %side ]
define i1 @condition_on_its_edges(i32 %x, i32 %y) {
entry:
  %small = icmp ult i32 %x, 4
  br i1 %small, label %side, label %join
side:
  %other = icmp ult i32 %y, 4
  br label %join
join:
  %both = phi i1 [ %small, %entry ], [ %other, %side ]
  ret i1 %both
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32, %dx.types.Handle, i32)
declare float @dx.op.unary.f32(i32, float)
declare void @dx.op.discard(i32, i1)
