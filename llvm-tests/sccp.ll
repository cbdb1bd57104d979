; RUN: shadefold %s -passes=sccp,simplifycfg -S | FileCheck %s

target triple = "dxil-ms-dx"

; CHECK-LABEL: @constant_round_a_loop(
; CHECK-NOT: never:
; CHECK: ret i32 1
define i32 @constant_round_a_loop(i32 %n) {
entry:
  br label %loop
loop:
  %mode = phi i32 [ 1, %entry ], [ %kept, %latch ]
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_other = icmp ne i32 %mode, 1
  br i1 %is_other, label %never, label %latch
never:
  %changed = add i32 %mode, %n
  br label %latch
latch:
  %kept = phi i32 [ %changed, %never ], [ %mode, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %kept
}

; CHECK-LABEL: @each_branch_decides_the_next(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i32 7
define i32 @each_branch_decides_the_next(i32 %x) {
entry:
  br i1 true, label %first, label %second
first:
  br label %second
second:
  %a = phi i32 [ 2, %first ], [ %x, %entry ]
  switch i32 %a, label %third [ i32 2, label %picked ]
picked:
  br label %third
third:
  %b = phi i32 [ 7, %picked ], [ %x, %second ]
  ret i32 %b
}

; CHECK-LABEL: @zero_divisor_stays_computed(
; CHECK: udiv i32 %x, %zero
define i32 @zero_divisor_stays_computed(i32 %x) {
  %zero = sub i32 3, 3
  %quotient = udiv i32 %x, %zero
  ret i32 %quotient
}
