; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

; On plain LLVM a product and its check become one intrinsic, which must dominate every user of both.

declare void @use(i32)

; CHECK-LABEL: @used_above_the_compare(
; CHECK-NEXT: [[PAIR:%.*]] = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %a, i32 %b)
; CHECK-NEXT: %product = extractvalue { i32, i1 } [[PAIR]], 0
; CHECK-NEXT: call void @use(i32 %product)
; CHECK-NEXT: %wraps = extractvalue { i32, i1 } [[PAIR]], 1
define i1 @used_above_the_compare(i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  call void @use(i32 %product)
  %back = udiv i32 %product, %a
  %wraps = icmp ne i32 %back, %b
  ret i1 %wraps
}

; CHECK-LABEL: @used_in_another_block(
; CHECK: entry:
; CHECK-NEXT: call { i32, i1 } @llvm.sadd.with.overflow.i32
; CHECK-NEXT: %sum = extractvalue
; CHECK: check:
; CHECK-NEXT: %wraps = extractvalue
define i1 @used_in_another_block(i32 %a, i32 %b, i1 %c) {
entry:
  %sum = add i32 %a, %b
  br i1 %c, label %check, label %skip
check:
  %x = xor i32 %sum, %a
  %y = xor i32 %sum, %b
  %both = and i32 %x, %y
  %wraps = icmp slt i32 %both, 0
  ret i1 %wraps
skip:
  call void @use(i32 %sum)
  ret i1 false
}

; CHECK-LABEL: @used_in_a_phi(
; CHECK: entry:
; CHECK-NEXT: call { i32, i1 } @llvm.umul.with.overflow.i32
; CHECK-NEXT: %product = extractvalue
; CHECK: phi i32 [ %product, %entry ]
define i32 @used_in_a_phi(i32 %a, i32 %b, i1 %c) {
entry:
  %product = mul i32 %a, %b
  br i1 %c, label %check, label %join
check:
  %back = udiv i32 %product, %a
  %wraps = icmp ne i32 %back, %b
  %code = zext i1 %wraps to i32
  br label %join
join:
  %result = phi i32 [ %product, %entry ], [ %code, %check ]
  ret i32 %result
}

; CHECK-LABEL: @used_round_a_loop(
; CHECK: loop:
; CHECK-NEXT: %power = phi
; CHECK-NEXT: call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %power, i32 %base)
; CHECK-NEXT: %next = extractvalue
; CHECK-NEXT: call void @use(i32 %next)
define void @used_round_a_loop(i32 %base) {
entry:
  br label %loop
loop:
  %power = phi i32 [ 1, %entry ], [ %next, %latch ]
  %next = mul i32 %power, %base
  call void @use(i32 %next)
  br label %latch
latch:
  %back = udiv i32 %next, %power
  %fits = icmp eq i32 %back, %base
  br i1 %fits, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @next_to_unreachable_code(
; CHECK: entry:
; CHECK-NEXT: call { i32, i1 } @llvm.umul.with.overflow.i32
; CHECK: orphan:
; CHECK-NEXT: %itself = add i32 %itself, %product
define i1 @next_to_unreachable_code(i32 %a, i32 %b) {
entry:
  %product = mul i32 %a, %b
  br label %check
orphan:
  %itself = add i32 %itself, %product
  br label %check
check:
  %back = udiv i32 %product, %a
  %wraps = icmp ne i32 %back, %b
  ret i1 %wraps
}

; The check needs the sum, which so far is computed below it.
; CHECK-LABEL: @sum_comes_later(
; CHECK: entry:
; CHECK-NEXT: %sum = add i32 %a, %b
; CHECK-NEXT: %wraps = icmp ult i32 %sum, %a
; CHECK: fits:
; CHECK-NEXT: ret i32 %sum
define i32 @sum_comes_later(i32 %a, i32 %b) {
entry:
  %room = xor i32 %b, -1
  %wraps = icmp ugt i32 %a, %room
  br i1 %wraps, label %full, label %fits
fits:
  %sum = add i32 %a, %b
  ret i32 %sum
full:
  ret i32 -1
}

; The branch decides the check, but says nothing about the sum above it.
; CHECK-LABEL: @decided_only_below(
; CHECK: %sum = add i32 %a, %small
; CHECK: ret i1 false
define i1 @decided_only_below(i32 %a, i32 %b) {
entry:
  %small = and i32 %b, 255
  %sum = add i32 %a, %small
  call void @use(i32 %sum)
  %low = icmp ult i32 %a, 1000
  br i1 %low, label %check, label %skip
check:
  %wraps = icmp ult i32 %sum, %a
  ret i1 %wraps
skip:
  ret i1 true
}

; Two extensions outside the loop are not traded for more work inside it.
; CHECK-LABEL: @nothing_sinks(
; CHECK: loop:
; CHECK-NEXT: %mask = and i32 %x, %y
define void @nothing_sinks(i16 %a, i16 %b) {
entry:
  %x = zext i16 %a to i32
  %y = zext i16 %b to i32
  br label %loop
loop:
  %mask = and i32 %x, %y
  call void @use(i32 %mask)
  br label %loop
}
