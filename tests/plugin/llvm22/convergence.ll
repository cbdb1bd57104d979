; Calls of llvm.dx.* and convergence tokens stay where they are, even under the whole pipeline.
; RUN: shadefold %s -O -S | FileCheck %s

; CHECK-LABEL: @wave(
; CHECK: %token = call token @llvm.experimental.convergence.entry()
; CHECK-NEXT: %all = call i32 @llvm.dx.wave.reduce.sum.i32(i32 %x) [ "convergencectrl"(token %token) ]
; CHECK-NEXT: %slope = call float @llvm.dx.ddx.coarse.f32(float %u)
; CHECK: some:
; CHECK-NEXT: %few = call i32 @llvm.dx.wave.reduce.sum.i32(i32 %x) [ "convergencectrl"(token %token) ]
; CHECK-NEXT: %again = call float @llvm.dx.ddx.coarse.f32(float %u)
; CHECK: loop:
; CHECK-NEXT: phi
; CHECK-NEXT: %trip = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %token) ]
; CHECK-NEXT: %left = call i32 @llvm.dx.wave.reduce.sum.i32(i32 %x) [ "convergencectrl"(token %trip) ]
define i32 @wave(i32 %x, float %u, i1 %c) convergent {
entry:
  %token = call token @llvm.experimental.convergence.entry()
  %all = call i32 @llvm.dx.wave.reduce.sum.i32(i32 %x) [ "convergencectrl"(token %token) ]
  %slope = call float @llvm.dx.ddx.coarse.f32(float %u)
  br i1 %c, label %some, label %loop

some:
  %few = call i32 @llvm.dx.wave.reduce.sum.i32(i32 %x) [ "convergencectrl"(token %token) ]
  %again = call float @llvm.dx.ddx.coarse.f32(float %u)
  %slopes = fadd float %slope, %again
  %bits = bitcast float %slopes to i32
  %start = xor i32 %few, %bits
  br label %loop

loop:
  %count = phi i32 [ 0, %entry ], [ %start, %some ], [ %next, %loop ]
  %trip = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %token) ]
  %left = call i32 @llvm.dx.wave.reduce.sum.i32(i32 %x) [ "convergencectrl"(token %trip) ]
  %same = or i32 %count, 0
  %next = add i32 %same, %left
  %more = icmp ult i32 %next, %all
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %next
}
