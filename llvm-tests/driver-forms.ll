; RUN: shadefold %s -O -S | FileCheck %s
; RUN: shadefold %s -O --target=llvm -S | FileCheck %s --check-prefix=LLVM

; A driver matches on forms that LLVM's canonical ones hide.

target triple = "dxil-ms-dx"

@tile = addrspace(3) global [256 x float] undef

; CHECK-LABEL: @offset_stays_a_sum(
; CHECK: %index = add nuw nsw i32 %base, 1
; LLVM-LABEL: @offset_stays_a_sum(
; LLVM: %index = or i32 %base, 1
define float @offset_stays_a_sum(i32 %lane) {
  %base = shl i32 %lane, 2
  %index = add i32 %base, 1
  %cell = getelementptr [256 x float], [256 x float] addrspace(3)* @tile, i32 0, i32 %index
  %value = load float, float addrspace(3)* %cell
  ret float %value
}
