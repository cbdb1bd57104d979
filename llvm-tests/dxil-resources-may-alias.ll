; RUN: shadefold %s -O -S | FileCheck %s

; Without the flag that rules it out, an SRV may be the memory that a UAV writes.

target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.f32 = type { float, float, float, float, i32 }

; CHECK-LABEL: @main(
; CHECK: %first = call
; CHECK-NOT: %second = call
; CHECK: %third = call
define void @main() {
  %source = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)
  %target = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  %first = call %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32 68, %dx.types.Handle %source, i32 0, i32 undef)
  %second = call %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32 68, %dx.types.Handle %source, i32 0, i32 undef)
  %x = extractvalue %dx.types.ResRet.f32 %first, 0
  %y = extractvalue %dx.types.ResRet.f32 %second, 1
  call void @dx.op.bufferStore.f32(i32 69, %dx.types.Handle %target, i32 0, i32 undef, float %y, float %x, float undef, float undef, i8 3)
  %third = call %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32 68, %dx.types.Handle %source, i32 0, i32 undef)
  %z = extractvalue %dx.types.ResRet.f32 %third, 0
  call void @dx.op.bufferStore.f32(i32 69, %dx.types.Handle %target, i32 8, i32 undef, float %z, float undef, float undef, float undef, i8 1)
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32, %dx.types.Handle, i32, i32)
declare void @dx.op.bufferStore.f32(i32, %dx.types.Handle, i32, i32, float, float, float, float, i8)

!dx.entryPoints = !{!0}
!0 = !{void ()* @main, !"main", null, null, !1}
!1 = !{i32 0, i64 16}
