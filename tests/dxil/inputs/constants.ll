; A compute shader with a constant buffer. Tests put code in place of the comment in @main.
;
;   cbuffer Scene { float4 lights[4]; float4 bones[4]; float gain; float bias; };

target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%Scene = type { [4 x <4 x float>], [4 x <4 x float>], float, float }
%dx.types.Handle = type { i8* }
%Row = type { float, float, float, float }

@shared = addrspace(3) global [8 x float] undef

define void @main() {
  %scene = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false)
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %slot = getelementptr [8 x float], [8 x float] addrspace(3)* @shared, i32 0, i32 %id
  ; CODE
  call void @dx.op.barrier(i32 80, i32 9)
  %seen = load float, float addrspace(3)* getelementptr ([8 x float], [8 x float] addrspace(3)* @shared, i32 0, i32 1)
  call void @sink(float %seen)
  ret void
}

declare void @sink(float)
declare void @escape(%dx.types.Handle)
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) #0
declare %Row @dx.op.cbufferLoadLegacy.f32(i32, %dx.types.Handle, i32) #0
declare i32 @dx.op.threadId.i32(i32, i32) #0
declare void @dx.op.barrier(i32, i32)

attributes #0 = { nounwind readonly }

!dx.version = !{!0}
!dx.valver = !{!1}
!dx.shaderModel = !{!2}
!dx.resources = !{!3}
!dx.typeAnnotations = !{!4}
!dx.entryPoints = !{!5}

!0 = !{i32 1, i32 5}
!1 = !{i32 1, i32 8}
!2 = !{!"cs", i32 6, i32 5}
!3 = !{null, null, !{!{i32 0, %Scene* undef, !"Scene", i32 0, i32 0, i32 1, i32 136, null}}, null}
!4 = !{i32 0, %Scene undef, !{i32 136, !6, !7, !8, !9}}
!5 = !{void ()* @main, !"main", null, !3, !{i32 4, !{i32 8, i32 1, i32 1}}}
!6 = !{i32 6, !"lights", i32 3, i32 0, i32 9, i1 true}
!7 = !{i32 6, !"bones", i32 3, i32 64, i32 9, i1 true}
!8 = !{i32 6, !"gain", i32 3, i32 128, i32 9, i1 true}
!9 = !{i32 6, !"bias", i32 3, i32 132, i32 9, i1 true}
