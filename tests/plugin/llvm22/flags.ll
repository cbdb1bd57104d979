; Flags that LLVM 14 lacks are promises about one instruction's operands. A rewrite must not carry them to others.
; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

; The mask made the operands disjoint, and it is not needed for the bits that are used.
; CHECK-LABEL: @disjoint(
; CHECK-NOT: or disjoint i32 %x, %y
; CHECK-NOT: or disjoint i32 %y, %x
; CHECK: ret i32
define i32 @disjoint(i32 %x, i32 %y) {
  %low = and i32 %x, 255
  %or = or disjoint i32 %low, %y
  %r = and i32 %or, 15
  ret i32 %r
}

; CHECK-LABEL: @nneg(
; CHECK-NOT: zext nneg i16 %x
; CHECK: ret i32
define i32 @nneg(i16 %x) {
  %low = and i16 %x, 255
  %wide = zext nneg i16 %low to i32
  %r = shl i32 %wide, 28
  ret i32 %r
}

; The sums have one sign where the addend and the bound need not.
; CHECK-LABEL: @samesign(
; CHECK-NEXT: icmp eq i32 %x, -5
define i1 @samesign(i32 %x) {
  %sum = add i32 %x, 10
  %r = icmp samesign eq i32 %sum, 5
  ret i1 %r
}

; CHECK-LABEL: @trunc_flags(
; CHECK-NEXT: %r = trunc i64 %x to i16
define i16 @trunc_flags(i64 %x) {
  %half = trunc i64 %x to i32
  %r = trunc nuw nsw i32 %half to i16
  ret i16 %r
}

; CHECK-LABEL: @gep_flags(
; CHECK-NOT: getelementptr {{.*(inbounds|nuw).*}} ptr %p
; CHECK: ret ptr
define ptr @gep_flags(ptr %p) {
  %back = getelementptr i32, ptr %p, i32 -8
  %r = getelementptr inbounds nuw i32, ptr %back, i32 2
  ret ptr %r
}

; An instruction that no rule touches keeps them all.
; CHECK-LABEL: @untouched(
; CHECK-NEXT: or disjoint
; CHECK-NEXT: zext nneg
; CHECK-NEXT: icmp samesign
define i1 @untouched(i32 %x, i32 %y, i64 %z) {
  %or = or disjoint i32 %x, %y
  %wide = zext nneg i32 %or to i64
  %r = icmp samesign ult i64 %wide, %z
  ret i1 %r
}
