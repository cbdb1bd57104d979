; RUN: shadefold %s -passes=gvn -S | FileCheck %s

target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%dx.types.ResourceProperties = type { i32, i32 }

; CHECK-LABEL: @commuted(
; CHECK-NEXT: %first = add i32 %a, %b
; CHECK-NEXT: %less = icmp slt i32 %a, %b
; CHECK-NEXT: %other = sub i32 %a, %b
; CHECK-NEXT: %reversed = sub i32 %b, %a
; CHECK-NEXT: @use(i32 %first, i32 %first, i1 %less, i1 %less)
define void @commuted(i32 %a, i32 %b) {
  %first = add nuw i32 %a, %b
  %second = add nsw i32 %b, %a
  %less = icmp slt i32 %a, %b
  %greater = icmp sgt i32 %b, %a
  %other = sub i32 %a, %b
  %reversed = sub i32 %b, %a
  call void @use(i32 %first, i32 %second, i1 %less, i1 %greater)
  call void @use(i32 %other, i32 %reversed, i1 false, i1 false)
  ret void
}

; CHECK-LABEL: @survivor_is_precise(
; CHECK-NEXT: %product = fmul float %a, %b
; CHECK-NEXT: %mad = call float @dx.op.tertiary.f32(i32 46, float %a, float %b, float %product), !dx.precise
; CHECK-NEXT: fadd float %mad, %mad
define float @survivor_is_precise(float %a, float %b) {
  %product = fmul fast float %a, %b
  %exact = fmul float %a, %b
  %mad = call float @dx.op.tertiary.f32(i32 46, float %a, float %b, float %product)
  %again = call float @dx.op.tertiary.f32(i32 46, float %b, float %a, float %exact), !dx.precise !0
  %sum = fadd float %mad, %again
  ret float %sum
}

; CHECK-LABEL: @only_a_dominating_value_serves(
; CHECK: %left = mul i32 %a, 3
; CHECK: %right = mul i32 %a, 3
; CHECK: %either = phi
; CHECK-NEXT: %after = mul i32 %a, 3
; CHECK-NEXT: @use(i32 %either, i32 %either,
define void @only_a_dominating_value_serves(i32 %a, i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  %left = mul i32 %a, 3
  br label %join
no:
  %right = mul i32 %a, 3
  br label %join
join:
  %either = phi i32 [ %left, %yes ], [ %right, %no ]
  %twin = phi i32 [ %right, %no ], [ %left, %yes ]
  %after = mul i32 %a, 3
  call void @use(i32 %either, i32 %twin, i1 %c, i1 %c)
  call void @use(i32 %after, i32 %after, i1 %c, i1 %c)
  ret void
}

; The sine and the derivative share a declaration.
; CHECK-LABEL: @lanes_are_a_hidden_input(
; CHECK: yes:
; CHECK-NEXT: %slope.2 = call float @dx.op.unary.f32(i32 83, float %x)
; CHECK-NEXT: %first.2 = call i32 @dx.op.waveReadLaneFirst.i32(i32 118, i32 %a)
; CHECK-NEXT: fadd float %sine, %slope.2
define float @lanes_are_a_hidden_input(float %x, i32 %a, i1 %c) {
  %sine = call float @dx.op.unary.f32(i32 13, float %x)
  %slope = call float @dx.op.unary.f32(i32 83, float %x)
  %first = call i32 @dx.op.waveReadLaneFirst.i32(i32 118, i32 %a)
  br i1 %c, label %yes, label %no
yes:
  %sine.2 = call float @dx.op.unary.f32(i32 13, float %x)
  %slope.2 = call float @dx.op.unary.f32(i32 83, float %x)
  %first.2 = call i32 @dx.op.waveReadLaneFirst.i32(i32 118, i32 %a)
  %sum = fadd float %sine.2, %slope.2
  call void @use(i32 %first, i32 %first.2, i1 %c, i1 %c)
  ret float %sum
no:
  ret float %slope
}

; Property 4107 is a raw buffer with the UAV bit, and 11 is one without.
; CHECK-LABEL: @only_read_only_resources_are_reloaded(
; CHECK: %srv.1 = call
; CHECK-NEXT: %uav.1 = call
; CHECK-NEXT: %uav.2 = call
; CHECK-NEXT: %unknown.1 = call
; CHECK-NEXT: %unknown.2 = call
define void @only_read_only_resources_are_reloaded(%dx.types.Handle %h, i32 %i) {
  %srv = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %h, %dx.types.ResourceProperties { i32 11, i32 0 })
  %uav = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %h, %dx.types.ResourceProperties { i32 4107, i32 0 })
  %srv.1 = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %srv, i32 %i, i32 undef)
  %srv.2 = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %srv, i32 %i, i32 undef)
  %uav.1 = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %uav, i32 %i, i32 undef)
  %uav.2 = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %uav, i32 %i, i32 undef)
  %unknown.1 = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %h, i32 %i, i32 undef)
  %unknown.2 = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %h, i32 %i, i32 undef)
  ret void
}

; CHECK-LABEL: @unknown_opcode_has_side_effects(
; CHECK-NEXT: %first = call
; CHECK-NEXT: %second = call
define float @unknown_opcode_has_side_effects(float %x) {
  %first = call float @dx.op.unary.f32(i32 9000, float %x)
  %second = call float @dx.op.unary.f32(i32 9000, float %x)
  ret float %second
}

declare void @use(i32, i32, i1, i1)
declare float @dx.op.unary.f32(i32, float) #0
declare float @dx.op.tertiary.f32(i32, float, float, float) #0
declare i32 @dx.op.waveReadLaneFirst.i32(i32, i32)
declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties) #0
declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32)

attributes #0 = { nounwind readnone }

!0 = !{i32 1}
