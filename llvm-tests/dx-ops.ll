; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

target triple = "dxil-ms-dx"

%dx.types.i32c = type { i32, i1 }
%dx.types.twoi32 = type { i32, i32 }

; CHECK-LABEL: @main(
; CHECK: call void @test(i1 true)
; CHECK: %row.fits = icmp ult i32 %y, 3
; CHECK: call void @int(i32 0)
; CHECK: call void @int(i32 %flat)
; CHECK: call void @test(i1 true)
define void @main() {
  %x = call i32 @dx.op.threadIdInGroup.i32(i32 95, i32 0)
  %column.fits = icmp ult i32 %x, 16
  call void @test(i1 %column.fits)
  %y = call i32 @dx.op.threadIdInGroup.i32(i32 95, i32 1)
  %row.fits = icmp ult i32 %y, 3
  call void @test(i1 %row.fits)
  %z = call i32 @dx.op.threadIdInGroup.i32(i32 95, i32 2)
  call void @int(i32 %z)
  %flat = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %clamped = call i32 @dx.op.binary.i32(i32 40, i32 %flat, i32 127)
  call void @int(i32 %clamped)
  %lane = call i32 @dx.op.waveGetLaneIndex(i32 111)
  %lane.fits = icmp ult i32 %lane, 128
  call void @test(i1 %lane.fits)
  ret void
}

; CHECK-LABEL: @constants(
; CHECK-NEXT: call void @float(float 7.500000e-01)
; CHECK-NEXT: call void @float(float 1.100000e+01)
; CHECK-NEXT: call void @int(i32 23)
; CHECK-NEXT: call void @int(i32 -1)
; CHECK-NEXT: call void @int(i32 2)
; CHECK-NEXT: call void @float(float 0x3FEAED5480000000)
; CHECK-NEXT: %exact = call float @dx.op.unary.f32(i32 13, float 1.000000e+00), !dx.precise
define void @constants() {
  %fraction = call float @dx.op.unary.f32(i32 22, float -1.25)
  call void @float(float %fraction)
  %dot = call float @dx.op.dot2.f32(i32 54, float 1.0, float 2.0, float 3.0, float 4.0)
  call void @float(float %dot)
  %top = call i32 @dx.op.unaryBits.i32(i32 33, i32 256)
  call void @int(i32 %top)
  %by.zero = call %dx.types.twoi32 @dx.op.binaryWithTwoOuts.i32(i32 43, i32 7, i32 0)
  %quotient = extractvalue %dx.types.twoi32 %by.zero, 0
  call void @int(i32 %quotient)
  %by.five = call %dx.types.twoi32 @dx.op.binaryWithTwoOuts.i32(i32 43, i32 7, i32 5)
  %remainder = extractvalue %dx.types.twoi32 %by.five, 1
  call void @int(i32 %remainder)
  %sine = call float @dx.op.unary.f32(i32 13, float 1.0)
  call void @float(float %sine)
  %exact = call float @dx.op.unary.f32(i32 13, float 1.0), !dx.precise !3
  call void @float(float %exact)
  ret void
}

; CHECK-LABEL: @identities(
; CHECK-NEXT: [[UNIT:%.*]] = call float @dx.op.unary.f32(i32 7, float %a)
; CHECK-NEXT: call void @float(float [[UNIT]])
; CHECK-NEXT: %dot = fmul fast float %a, %b
; CHECK: call void @test(i1 true)
define void @identities(float %a, float %b, i32 %n) {
  %floored = call float @dx.op.binary.f32(i32 35, float %a, float 0.0)
  %unit = call float @dx.op.binary.f32(i32 36, float %floored, float 1.0)
  %again = call float @dx.op.unary.f32(i32 7, float %unit)
  call void @float(float %again)
  %dot = call float @dx.op.dot2.f32(i32 54, float %a, float %a, float %b, float 0.0)
  call void @float(float %dot)
  %count = call i32 @dx.op.unaryBits.i32(i32 31, i32 %n)
  %few = icmp ult i32 %count, 33
  call void @test(i1 %few)
  ret void
}

; For a NaN this gives one, where saturate gives zero.
; CHECK-LABEL: @capped_first(
; CHECK-NEXT: %capped = call float @dx.op.binary.f32(i32 36,
define float @capped_first(float %a) {
  %capped = call float @dx.op.binary.f32(i32 36, float %a, float 1.0)
  %unit = call float @dx.op.binary.f32(i32 35, float %capped, float 0.0)
  ret float %unit
}

; CHECK-LABEL: @borrow_unread_and_difference_a_divisor(
; CHECK-NEXT: %zero = or i32 0, 0
define i32 @borrow_unread_and_difference_a_divisor(i32 %a, i32 %b) {
  %pair = call %dx.types.i32c @dx.op.binaryWithCarryOrBorrow.i32(i32 45, i32 %b, i32 %b)
  %zero = extractvalue %dx.types.i32c %pair, 0
  %remainder = srem i32 %a, %zero
  ret i32 %remainder
}

; Other lanes have other values of %n, so the branch says nothing about the operand of a wave operation.
; CHECK-LABEL: @lanes_differ(
; CHECK: entry:
; CHECK-NEXT: %slope = call float @dx.op.unary.f32(i32 83, float 1.000000e+00)
; CHECK: @dx.op.waveReadLaneAt.i32(i32 117, i32 %n, i32 0)
define void @lanes_differ(i32 %n) {
entry:
  %slope = call float @dx.op.unary.f32(i32 83, float 1.0)
  %is.five = icmp eq i32 %n, 5
  br i1 %is.five, label %then, label %done
then:
  %first = call i32 @dx.op.waveReadLaneAt.i32(i32 117, i32 %n, i32 0)
  call void @int(i32 %first)
  call void @float(float %slope)
  br label %done
done:
  ret void
}

declare void @test(i1)
declare void @int(i32)
declare void @float(float)
declare i32 @dx.op.threadIdInGroup.i32(i32, i32) nounwind readnone
declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) nounwind readnone
declare i32 @dx.op.waveGetLaneIndex(i32) nounwind readonly
declare i32 @dx.op.waveReadLaneAt.i32(i32, i32, i32) nounwind
declare i32 @dx.op.binary.i32(i32, i32, i32) nounwind readnone
declare i32 @dx.op.unaryBits.i32(i32, i32) nounwind readnone
declare %dx.types.twoi32 @dx.op.binaryWithTwoOuts.i32(i32, i32, i32) nounwind readnone
declare %dx.types.i32c @dx.op.binaryWithCarryOrBorrow.i32(i32, i32, i32) nounwind readnone
declare float @dx.op.unary.f32(i32, float) nounwind readnone
declare float @dx.op.binary.f32(i32, float, float) nounwind readnone
declare float @dx.op.dot2.f32(i32, float, float, float, float) nounwind readnone

!dx.entryPoints = !{!0}

!0 = !{void ()* @main, !"main", null, null, !1}
!1 = !{i32 4, !2}
!2 = !{i32 16, i32 8, i32 1}
!3 = !{i32 1}
