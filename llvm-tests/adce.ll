; RUN: shadefold %s -passes=adce,simplifycfg -S | FileCheck %s

target triple = "dxil-ms-dx"

@flag = addrspace(3) global i32 undef

; CHECK-LABEL: @loop_without_an_effect(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i32 %n
define i32 @loop_without_an_effect(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %n
}

; CHECK-LABEL: @loop_whose_count_is_used(
; CHECK: br i1 %more
define i32 @loop_whose_count_is_used(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 3
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}

; CHECK-LABEL: @loop_that_waits(
; CHECK: br i1 %unset
define void @loop_that_waits() {
entry:
  br label %loop
loop:
  %seen = load i32, i32 addrspace(3)* @flag
  %unset = icmp eq i32 %seen, 0
  br i1 %unset, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @way_into_an_endless_loop(
; CHECK: br i1 %c
define void @way_into_an_endless_loop(i1 %c) {
entry:
  br i1 %c, label %loop, label %done
loop:
  br label %loop
done:
  ret void
}

define void @main() {
  ret void
}

!dx.entryPoints = !{!0}
!0 = !{void ()* @main, !"main", null, null, null}
