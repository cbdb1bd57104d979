; A pixel shader that fades a texture towards an edge, with a derivative, a discard and a wave vote.

target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.f32 = type { float, float, float, float, i32 }
%Texture = type { <4 x float> }
%Sampler = type { i32 }

define void @main() {
entry:
  %texture = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)
  %sampler = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 3, i32 0, i32 0, i1 false)
  %u = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  %v = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 1, i32 undef)
  %texel = call %dx.types.ResRet.f32 @dx.op.sample.f32(i32 60, %dx.types.Handle %texture, %dx.types.Handle %sampler, float %u, float %v, float undef, float undef, i32 0, i32 0, i32 undef, float undef)
  %red = extractvalue %dx.types.ResRet.f32 %texel, 0
  %distance = call float @dx.op.dot2.f32(i32 54, float %u, float %v, float %u, float %v)
  %slope = call float @dx.op.unary.f32(i32 83, float %distance)
  %width = call float @dx.op.unary.f32(i32 6, float %slope)
  %far = fcmp fast ogt float %distance, 1.000000e+00
  call void @dx.op.discard(i32 82, i1 %far)
  %near = fcmp fast olt float %distance, 5.000000e-01
  br i1 %near, label %inside, label %rim

inside:
  %u.2 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  %all = call i1 @dx.op.waveAllTrue(i32 114, i1 %near)
  br i1 %all, label %flat, label %shade

flat:
  %dim = fmul fast float %u.2, 2.500000e-01
  br label %shade

shade:
  %light = phi float [ %dim, %flat ], [ %width, %inside ]
  br label %write

rim:
  %distance.2 = call float @dx.op.dot2.f32(i32 54, float %u, float %v, float %u, float %v), !dx.precise !0
  %rest = fsub float 1.000000e+00, %distance.2
  %ratio = fdiv fast float %rest, 3.000000e+00
  %fade = call float @dx.op.unary.f32(i32 7, float %ratio)
  %fade.2 = call float @dx.op.unary.f32(i32 7, float %fade)
  br label %write

write:
  %alpha = phi float [ %light, %shade ], [ %fade.2, %rim ]
  %colour = fmul fast float %alpha, %red
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %colour)
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) #1
declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32) #0
declare %dx.types.ResRet.f32 @dx.op.sample.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float) #1
declare float @dx.op.dot2.f32(i32, float, float, float, float) #0
declare float @dx.op.unary.f32(i32, float) #0
declare void @dx.op.discard(i32, i1) #2
declare i1 @dx.op.waveAllTrue(i32, i1) #2
declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float) #2

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind readonly }
attributes #2 = { nounwind }

!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.resources = !{!4}
!dx.entryPoints = !{!10}

!0 = !{i32 1}
!1 = !{i32 1, i32 0}
!2 = !{i32 1, i32 8}
!3 = !{!"ps", i32 6, i32 0}
!4 = !{!5, null, null, !8}
!5 = !{!6}
!6 = !{i32 0, %Texture* undef, !"texture", i32 0, i32 0, i32 1, i32 2, i32 0, !7}
!7 = !{i32 0, i32 9}
!8 = !{!9}
!9 = !{i32 0, %Sampler* undef, !"sampler", i32 0, i32 0, i32 1, i32 0, null}
!10 = !{void ()* @main, !"main", !11, !4, !17}
!11 = !{!12, !15, null}
!12 = !{!13}
!13 = !{i32 0, !"UV", i8 9, i8 0, !14, i8 2, i32 1, i8 2, i32 0, i8 0, null}
!14 = !{i32 0}
!15 = !{!16}
!16 = !{i32 0, !"SV_Target", i8 9, i8 16, !14, i8 0, i32 1, i8 1, i32 0, i8 0, null}
!17 = !{i32 0, i64 524288}
