; A pixel shader whose only uses of a double and of SV_ViewID are dead.

target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%class.Texture = type { <4 x float> }

define void @main() {
  %level = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  %view = call i32 @dx.op.viewID.i32(i32 138)
  %wide = fpext float %level to double
  %first = call i1 @dx.op.waveIsFirstLane(i32 110)
  %shade = select i1 %first, float %level, float 0.000000e+00
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %shade)
  ret void
}

declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32) #0
declare i32 @dx.op.viewID.i32(i32) #0
declare i1 @dx.op.waveIsFirstLane(i32) #1
declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float) #1

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind }

!dx.version = !{!0}
!dx.valver = !{!0}
!dx.shaderModel = !{!1}
!dx.resources = !{!2}
!dx.viewIdState = !{!3}
!dx.entryPoints = !{!4}

!0 = !{i32 1, i32 1}
!1 = !{!"ps", i32 6, i32 1}
!2 = !{!{!{i32 0, %class.Texture* undef, !"", i32 2, i32 5, i32 1, i32 2, i32 0, !{i32 0, i32 9}}}, null, null, null}
!3 = !{[4 x i32] [i32 1, i32 1, i32 0, i32 1]}
!4 = !{void ()* @main, !"main", !{!{!5}, !{!6}, null}, !2, !{i32 0, i64 2621444}}
!5 = !{i32 0, !"LEVEL", i8 9, i8 0, !{i32 0}, i8 2, i32 1, i8 1, i32 0, i8 0, null}
!6 = !{i32 0, !"SV_Target", i8 9, i8 16, !{i32 0}, i8 0, i32 1, i8 1, i32 0, i8 0, null}
