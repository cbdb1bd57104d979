; RUN: shadefold %s -O -S | FileCheck %s

; Each stored value is known at its load, but the validator would reject it as a literal.

target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.CBufRet.i32 = type { i32, i32, i32, i32 }
%dx.types.ResRet.f32 = type { float, float, float, float, i32 }

@table = internal constant [4 x i32] [i32 1, i32 2, i32 3, i32 5]

; CHECK-LABEL: @divisor(
; CHECK: udiv i32 %a, %
define i32 @divisor(i32 %a, i32* %p) {
  store i32 0, i32* %p
  %zero = load i32, i32* %p
  %quotient = udiv i32 %a, %zero
  ret i32 %quotient
}

; CHECK-LABEL: @last_phi_input(
; CHECK: sdiv i32 %a, %
define i32 @last_phi_input(i32 %a, i32 %b) {
entry:
  br i1 false, label %never, label %join
never:
  br label %join
join:
  %zero = phi i32 [ 0, %entry ], [ %b, %never ]
  %quotient = sdiv i32 %a, %zero
  ret i32 %quotient
}

; CHECK-LABEL: @index(
; CHECK: @table, i32 0, i32 %
define i32 @index(i32* %p) {
  store i32 4, i32* %p
  %past = load i32, i32* %p
  %element = getelementptr [4 x i32], [4 x i32]* @table, i32 0, i32 %past
  %value = load i32, i32* %element
  ret i32 %value
}

; CHECK-LABEL: @logarithm(
; CHECK: (i32 23, float %
define float @logarithm(float* %p) {
  store float 0x7FF0000000000000, float* %p
  %infinity = load float, float* %p
  %log = call float @dx.op.unary.f32(i32 23, float %infinity)
  ret float %log
}

; The buffer has 32 bytes: register 1 exists, and register 2 does not.
; CHECK-LABEL: @constant_buffer(
; CHECK: (i32 59, %dx.types.Handle %buffer, i32 1)
; CHECK: (i32 59, %dx.types.Handle %buffer, i32 %
define i32 @constant_buffer(%dx.types.Handle %h, i32* %p) {
  %buffer = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %h, %dx.types.ResourceProperties { i32 13, i32 32 })
  store i32 1, i32* %p
  %inside = load i32, i32* %p
  %first = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %buffer, i32 %inside)
  store i32 2, i32* %p
  %outside = load i32, i32* %p
  %second = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %buffer, i32 %outside)
  %a = extractvalue %dx.types.CBufRet.i32 %first, 0
  %b = extractvalue %dx.types.CBufRet.i32 %second, 0
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: @texel_offset(
; CHECK: i32 undef, i32 7, i32 %{{.*}}, i32 undef)
define float @texel_offset(%dx.types.Handle %texture, i32* %p) {
  store i32 7, i32* %p
  %near = load i32, i32* %p
  store i32 8, i32* %p
  %far = load i32, i32* %p
  %texel = call %dx.types.ResRet.f32 @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %texture, i32 0, i32 0, i32 0, i32 undef, i32 %near, i32 %far, i32 undef)
  %red = extractvalue %dx.types.ResRet.f32 %texel, 0
  ret float %red
}

; CHECK-LABEL: @undefined_value(
; CHECK-NOT: add i32 {{.*}}undef
; CHECK: ret
define i32 @undefined_value(i32 %a, i32* %p) {
  store i32 undef, i32* %p
  %anything = load i32, i32* %p
  %sum = add i32 %a, %anything
  ret i32 %sum
}

declare float @dx.op.unary.f32(i32, float)
declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties)
declare %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32, %dx.types.Handle, i32)
declare %dx.types.ResRet.f32 @dx.op.textureLoad.f32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i32)
