; A library in which @first has dead uses of a resource, a wave operation, a ray's index and an import.

target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%struct.ByteAddressBuffer = type { i32 }
%dx.types.Handle = type { i8* }

@a = external constant %struct.ByteAddressBuffer, align 4
@b = external constant %struct.ByteAddressBuffer, align 4

define void @first() {
  br i1 false, label %never, label %always

never:
  %a = load %struct.ByteAddressBuffer, %struct.ByteAddressBuffer* @a, align 4
  %handle = call %dx.types.Handle @dx.op.createHandleForLib.struct.ByteAddressBuffer(i32 160, %struct.ByteAddressBuffer %a)
  %lane = call i32 @dx.op.waveGetLaneIndex(i32 111)
  %ray = call i32 @dx.op.dispatchRaysIndex.i32(i32 145, i8 0)
  call void @gone()
  br label %always

always:
  call void @second()
  ret void
}

define void @second() {
  %b = load %struct.ByteAddressBuffer, %struct.ByteAddressBuffer* @b, align 4
  %handle = call %dx.types.Handle @dx.op.createHandleForLib.struct.ByteAddressBuffer(i32 160, %struct.ByteAddressBuffer %b)
  call void @kept()
  ret void
}

declare void @gone()
declare void @kept()
declare %dx.types.Handle @dx.op.createHandleForLib.struct.ByteAddressBuffer(i32, %struct.ByteAddressBuffer) #0
declare i32 @dx.op.waveGetLaneIndex(i32) #0
declare i32 @dx.op.dispatchRaysIndex.i32(i32, i8) #1

attributes #0 = { nounwind readonly }
attributes #1 = { nounwind readnone }

!dx.version = !{!0}
!dx.valver = !{!1}
!dx.shaderModel = !{!2}
!dx.resources = !{!3}
!dx.entryPoints = !{!4}

!0 = !{i32 1, i32 3}
!1 = !{i32 1, i32 5}
!2 = !{!"lib", i32 6, i32 3}
!3 = !{!{!5, !6}, null, null, null}
!4 = !{null, !"", null, !3, !{i32 0, i64 524304}}
!5 = !{i32 0, %struct.ByteAddressBuffer* @a, !"a", i32 0, i32 0, i32 1, i32 11, i32 0, null}
!6 = !{i32 1, %struct.ByteAddressBuffer* @b, !"b", i32 0, i32 1, i32 1, i32 11, i32 0, null}
