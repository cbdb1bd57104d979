; RUN: shadefold %s -passes=instcombine -S | FileCheck %s --implicit-check-not=@llvm. --implicit-check-not=i64

target triple = "dxil-ms-dx"

declare void @use(i1)

; CHECK-LABEL: @proved_sum_gains_its_flag(
; CHECK: %sum = add nuw i32
; CHECK-NEXT: call void @use(i1 false)
define i32 @proved_sum_gains_its_flag(i32 %a, i32 %b) {
  %x = lshr i32 %a, 1
  %y = lshr i32 %b, 1
  %sum = add i32 %x, %y
  %wraps = icmp ult i32 %sum, %y
  call void @use(i1 %wraps)
  ret i32 %sum
}

; CHECK-LABEL: @one_bit_too_many(
; CHECK: %sum = add i32
; CHECK-NEXT: %wraps = icmp ult i32 %sum, %b
define i1 @one_bit_too_many(i32 %a, i32 %b) {
  %x = lshr i32 %a, 1
  %sum = add i32 %x, %b
  %wraps = icmp ult i32 %sum, %b
  ret i1 %wraps
}

; CHECK-LABEL: @ordered_by_a_branch(
; CHECK: %difference = sub nuw i32 %a, %b
; CHECK-NEXT: call void @use(i1 false)
define i32 @ordered_by_a_branch(i32 %a, i32 %b) {
entry:
  %enough = icmp uge i32 %a, %b
  br i1 %enough, label %take, label %empty
take:
  %difference = sub i32 %a, %b
  %wraps = icmp ugt i32 %difference, %a
  call void @use(i1 %wraps)
  ret i32 %difference
empty:
  ret i32 0
}

; CHECK-LABEL: @bounded_by_the_loop(
; CHECK: %offset = mul nuw nsw i32 %i, 12
; CHECK-NEXT: call void @use(i1 false)
; CHECK: %again = icmp ult i32 %next, 100
define i32 @bounded_by_the_loop() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %offset = mul i32 %i, 12
  %back = udiv i32 %offset, 12
  %wraps = icmp ne i32 %back, %i
  call void @use(i1 %wraps)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret i32 %offset
}

; The edge from %never is dead, and its value still counts.
; CHECK-LABEL: @dead_edge_proves_nothing(
; CHECK: %wraps = icmp ugt i32 %x, -9
define i1 @dead_edge_proves_nothing(i32 %a) {
entry:
  br i1 false, label %never, label %join
never:
  br label %join
join:
  %x = phi i32 [ 1, %entry ], [ %a, %never ]
  %sum = add i32 %x, 8
  %wraps = icmp ult i32 %sum, %x
  ret i1 %wraps
}

; CHECK-LABEL: @product_with_a_constant(
; CHECK-NEXT: %wraps = icmp ugt i32 %a, 357913941
define i1 @product_with_a_constant(i32 %a) {
  %x = zext i32 %a to i64
  %wide = mul i64 %x, 12
  %wraps = icmp ugt i64 %wide, 4294967295
  ret i1 %wraps
}

; CHECK-LABEL: @signed_sum_by_signs(
; CHECK-NEXT: %sum = add i32 %a, %b
; CHECK-NEXT: icmp slt i32 %sum, %a
; CHECK-NEXT: icmp slt i32 %b, 0
; CHECK-NEXT: %wraps = xor i1
define i1 @signed_sum_by_signs(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %x = xor i32 %a, %sum
  %y = xor i32 %b, %sum
  %both = and i32 %x, %y
  %wraps = icmp slt i32 %both, 0
  ret i1 %wraps
}

; With %a zero, the hardware's quotient is all ones. So this is not the overflow check that it looks like.
; CHECK-LABEL: @unguarded_division_stays(
; CHECK: udiv i32 %product, %a
define i1 @unguarded_division_stays(i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  %back = udiv i32 %product, %a
  %wraps = icmp ne i32 %back, %b
  ret i1 %wraps
}

; CHECK-LABEL: @division_guarded_by_a_branch(
; CHECK-NOT: udiv
; CHECK: ret i1 false
define i1 @division_guarded_by_a_branch(i32 %a, i32 %b) {
entry:
  %empty = icmp eq i32 %a, 0
  br i1 %empty, label %none, label %check
check:
  %product = mul i32 %a, %b
  %back = udiv i32 %product, %a
  %wraps = icmp ne i32 %back, %b
  ret i1 %wraps
none:
  ret i1 false
}
