; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

target triple = "dxil-ms-dx"

; CHECK-LABEL: @lane_is_forwarded(
; CHECK-NEXT: ret float %x
define float @lane_is_forwarded(<2 x float> %v, float %x) {
  %a = insertelement <2 x float> %v, float %x, i32 1
  %r = extractelement <2 x float> %a, i32 1
  ret float %r
}

; CHECK-LABEL: @no_new_shuffle(
; CHECK-NOT: shufflevector
; CHECK: ret
define <2 x float> @no_new_shuffle(<2 x float> %v, <2 x float> %w) {
  %x = extractelement <2 x float> %w, i32 1
  %r = insertelement <2 x float> %v, float %x, i32 0
  ret <2 x float> %r
}

; The validator rejects undef as a divisor, though not a lane that nothing wrote.
; CHECK-LABEL: @no_undef_operand(
; CHECK: udiv i32 %x, %unwritten
define i32 @no_undef_operand(i32 %x) {
  %a = insertelement <2 x i32> undef, i32 %x, i32 0
  %unwritten = extractelement <2 x i32> %a, i32 1
  %r = udiv i32 %x, %unwritten
  ret i32 %r
}
