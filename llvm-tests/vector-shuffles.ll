; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

; CHECK-LABEL: @moved_lanes_are_one_shuffle(
; CHECK-NEXT: %r = shufflevector <3 x float> %w, <3 x float> %v, <3 x i32> <i32 2, i32 4, i32 0>
; CHECK-NEXT: ret
define <3 x float> @moved_lanes_are_one_shuffle(<3 x float> %v, <3 x float> %w) {
  %x = extractelement <3 x float> %w, i32 2
  %z = extractelement <3 x float> %w, i32 0
  %a = insertelement <3 x float> %v, float %x, i32 0
  %r = insertelement <3 x float> %a, float %z, i32 2
  ret <3 x float> %r
}

; CHECK-LABEL: @constant_condition_picks_lanes(
; CHECK-NEXT: %r = shufflevector <2 x i32> %v, <2 x i32> %w, <2 x i32> <i32 0, i32 3>
define <2 x i32> @constant_condition_picks_lanes(<2 x i32> %v, <2 x i32> %w) {
  %r = select <2 x i1> <i1 true, i1 false>, <2 x i32> %v, <2 x i32> %w
  ret <2 x i32> %r
}

; CHECK-LABEL: @splat_stays(
; CHECK-NEXT: %a = insertelement
; CHECK-NEXT: %r = shufflevector
define <4 x i32> @splat_stays(i32 %x) {
  %a = insertelement <4 x i32> undef, i32 %x, i32 0
  %r = shufflevector <4 x i32> %a, <4 x i32> undef, <4 x i32> zeroinitializer
  ret <4 x i32> %r
}
