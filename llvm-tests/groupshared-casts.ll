; RUN: shadefold %s -instcombine -S | FileCheck %s
; RUN: shadefold %s -gvn -S | FileCheck %s

; Past the end of groupshared memory a store is dropped and a load gives zero.

target triple = "dxil-ms-dx"

@tile = addrspace(3) global [4 x float] undef

; CHECK-LABEL: @through_bitcast(
; CHECK: ret i32 %back
define i32 @through_bitcast(i32 %i) {
  %place = getelementptr [4 x float], [4 x float] addrspace(3)* @tile, i32 0, i32 %i
  %bits = bitcast float addrspace(3)* %place to i32 addrspace(3)*
  store i32 7, i32 addrspace(3)* %bits
  %back = load i32, i32 addrspace(3)* %bits
  ret i32 %back
}

; CHECK-LABEL: @through_generic_pointer(
; CHECK: ret float %back
define float @through_generic_pointer(i32 %i) {
  %place = getelementptr [4 x float], [4 x float] addrspace(3)* @tile, i32 0, i32 %i
  %generic = addrspacecast float addrspace(3)* %place to float*
  store float 7.0, float* %generic
  %back = load float, float* %generic
  ret float %back
}

; CHECK-LABEL: @inside_a_type_that_is_too_long(
; CHECK: ret float %back
define float @inside_a_type_that_is_too_long() {
  %long = bitcast [4 x float] addrspace(3)* @tile to [8 x float] addrspace(3)*
  %place = getelementptr [8 x float], [8 x float] addrspace(3)* %long, i32 0, i32 6
  store float 7.0, float addrspace(3)* %place
  %back = load float, float addrspace(3)* %place
  ret float %back
}

; CHECK-LABEL: @in_bounds_through_bitcast(
; CHECK: ret i32 7
define i32 @in_bounds_through_bitcast(i32 %i) {
  %place = getelementptr inbounds [4 x float], [4 x float] addrspace(3)* @tile, i32 0, i32 %i
  %bits = bitcast float addrspace(3)* %place to i32 addrspace(3)*
  store i32 7, i32 addrspace(3)* %bits
  %back = load i32, i32 addrspace(3)* %bits
  ret i32 %back
}
