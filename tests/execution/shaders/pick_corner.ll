; A vertex shader that picks a corner from a local table. Two things that are known must stay unsaid for it to
; remain valid: the only store to the position's w is in dead code, and so is a division by zero.

target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

define void @main() {
entry:
  %corners = alloca [2 x float], align 4
  %scale = alloca [1 x i32], align 4
  %vertex = call i32 @dx.op.loadInput.i32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  %first = getelementptr [2 x float], [2 x float]* %corners, i32 0, i32 0
  %second = getelementptr [2 x float], [2 x float]* %corners, i32 0, i32 1
  %scale.slot = getelementptr [1 x i32], [1 x i32]* %scale, i32 0, i32 0
  store float 0.000000e+00, float* %first, align 4
  store float -1.000000e+00, float* %first, align 4
  store float 3.000000e+00, float* %second, align 4
  store i32 0, i32* %scale.slot, align 4
  %column = and i32 %vertex, 1
  %chosen = getelementptr [2 x float], [2 x float]* %corners, i32 0, i32 %column
  %x = load float, float* %chosen, align 4
  switch i32 %vertex, label %other [
    i32 2, label %top
    i32 3, label %other
  ]

top:
  %high = load float, float* %second, align 4
  br label %place

other:
  %low = load float, float* %first, align 4
  br label %place

place:
  %y = phi float [ %high, %top ], [ %low, %other ]
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %x)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 1, float %y)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 2, float 0.000000e+00)
  %divisor = load i32, i32* %scale.slot, align 4
  %impossible = icmp ugt i32 %column, 1
  br i1 %impossible, label %project, label %done

project:
  %depth = udiv i32 %vertex, %divisor
  %w = uitofp i32 %depth to float
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 3, float %w)
  br label %done

done:
  ret void
}

declare i32 @dx.op.loadInput.i32(i32, i32, i32, i8, i32) #0
declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float) #1

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind }

!dx.version = !{!0}
!dx.valver = !{!1}
!dx.shaderModel = !{!2}
!dx.entryPoints = !{!3}

!0 = !{i32 1, i32 0}
!1 = !{i32 1, i32 8}
!2 = !{!"vs", i32 6, i32 0}
!3 = !{void ()* @main, !"main", !4, null, null}
!4 = !{!5, !8, null}
!5 = !{!6}
!6 = !{i32 0, !"SV_VertexID", i8 5, i8 1, !7, i8 0, i32 1, i8 1, i32 0, i8 0, null}
!7 = !{i32 0}
!8 = !{!9}
!9 = !{i32 0, !"SV_Position", i8 9, i8 3, !7, i8 4, i32 1, i8 4, i32 0, i8 0, null}
