; RUN: shadefold %s -passes=simplifycfg -S | FileCheck %s

target triple = "dxil-ms-dx"

; CHECK-LABEL: @decided_branches(
; CHECK-NEXT: entry:
; CHECK-NEXT: call void @effect(i32 2)
; CHECK-NEXT: ret i32 %a
define i32 @decided_branches(i32 %a) {
entry:
  switch i32 7, label %other [
    i32 7, label %seven
  ]
other:
  call void @effect(i32 1)
  br label %join
seven:
  call void @effect(i32 2)
  br i1 false, label %other, label %join
join:
  %result = phi i32 [ 0, %other ], [ %a, %seven ]
  ret i32 %result
}

; CHECK-LABEL: @tested_twice(
; CHECK: outer:
; CHECK-NEXT: call void @effect(i32 1)
; CHECK-NEXT: call void @effect(i32 2)
; CHECK: done:
; CHECK-NEXT: br i1 %c
define void @tested_twice(i1 %c) {
  br i1 %c, label %outer, label %done
outer:
  call void @effect(i32 1)
  br i1 %c, label %inner, label %done
inner:
  call void @effect(i32 2)
  br label %done
done:
  br i1 %c, label %last, label %end
last:
  call void @effect(i32 3)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @empty_blocks_and_their_phis(
; CHECK: switch i32 %a, label %join [
; CHECK-NEXT: i32 1, label %work
; CHECK-NEXT: ]
; CHECK: join:
; CHECK-NEXT: %result = phi i32 [ 5, %entry ], [ 6, %work ]
define i32 @empty_blocks_and_their_phis(i32 %a) {
entry:
  switch i32 %a, label %gather [
    i32 1, label %work
    i32 2, label %hop
  ]
hop:
  br label %join
work:
  call void @effect(i32 1)
  br label %gather
gather:
  %inner = phi i32 [ 5, %entry ], [ 6, %work ]
  br label %join
join:
  %result = phi i32 [ %inner, %gather ], [ 5, %hop ]
  ret i32 %result
}

; CHECK-LABEL: @small_diamond(
; CHECK-NEXT: entry:
; CHECK-NEXT: %up = add nuw i32 %a, 1
; CHECK-NEXT: %down = udiv i32 %a, 3
; CHECK-NEXT: %result = select i1 %c, i32 %up, i32 %down
; CHECK-NEXT: ret i32 %result
define i32 @small_diamond(i32 %a, i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %up = add nuw i32 %a, 1
  br label %join
no:
  %down = udiv i32 %a, 3
  br label %join
join:
  %result = phi i32 [ %up, %yes ], [ %down, %no ]
  ret i32 %result
}

; Each branch has one reason to stay: a division, a derivative, undef, a pointer, a hint.
; CHECK-LABEL: @no_selects(
; CHECK-NOT: select i1
; CHECK: br i1 %c, {{.*}} !dx.controlflow.hints
; CHECK-NOT: select i1
; CHECK: ret
define i32 @no_selects(i32 %a, float %x, i32* %p, i32* %q, i1 %c) {
entry:
  br i1 %c, label %divide, label %second
divide:
  %quotient = udiv i32 100, %a
  br label %second
second:
  %one = phi i32 [ %quotient, %divide ], [ 0, %entry ]
  br i1 %c, label %derive, label %third
derive:
  %slope = call float @dx.op.unary.f32(i32 83, float %x)
  br label %third
third:
  %two = phi float [ %slope, %derive ], [ %x, %second ]
  br i1 %c, label %define, label %fourth
define:
  br label %fourth
fourth:
  %three = phi i32 [ %one, %define ], [ undef, %third ]
  br i1 %c, label %point, label %fifth
point:
  br label %fifth
fifth:
  %four = phi i32* [ %p, %point ], [ %q, %fourth ]
  br i1 %c, label %hinted, label %end, !dx.controlflow.hints !0
hinted:
  br label %end
end:
  %five = phi i32 [ %three, %hinted ], [ 1, %fifth ]
  ret i32 %five
}

; Lanes that continue early wait in the latch for the others.
; CHECK-LABEL: @latch_stays(
; CHECK: br i1 %first, label %latch, label %rest
; CHECK: latch:
; CHECK-NEXT: br label %loop
define void @latch_stays(i1 %c) {
  br label %loop
loop:
  %first = call i1 @dx.op.waveIsFirstLane(i32 110)
  br i1 %first, label %latch, label %rest
rest:
  call void @effect(i32 1)
  br i1 %c, label %latch, label %done
latch:
  br label %loop
done:
  ret void
}

; CHECK-LABEL: @loop_keeps_its_only_exit(
; CHECK: br i1 true, label %loop, label %done, !llvm.loop
define void @loop_keeps_its_only_exit() {
  br label %loop
loop:
  call void @effect(i32 1)
  br i1 true, label %loop, label %done, !llvm.loop !1
done:
  ret void
}

; Component 0 is stored elsewhere too. Component 1 is not, and the validator wants to see a store to it.
; CHECK-LABEL: @output_keeps_its_only_store(
; CHECK-NEXT: (i32 5, i32 0, i32 0, i8 0, float %x)
; CHECK-NEXT: br i1 false
; CHECK: (i32 5, i32 0, i32 0, i8 1, float %x)
define void @output_keeps_its_only_store(float %x) {
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %x)
  br i1 false, label %again, label %next
again:
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float 0.0)
  br label %next
next:
  br i1 false, label %only, label %done
only:
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 1, float %x)
  br label %done
done:
  ret void
}

declare void @effect(i32)
declare float @dx.op.unary.f32(i32, float) nounwind readnone
declare i1 @dx.op.waveIsFirstLane(i32)
declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float)

!0 = distinct !{!0, !"dx.controlflow.hints", i32 1}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.unroll.disable"}
