; Every construct of LLVM 3.7 that shadefold keeps, spelt as 3.7 prints it.

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%0 = type { i16, half }
%"class.Buffer<vector<float, 4> >" = type { <4 x float>, %struct.Packed }
%struct.Packed = type <{ i8, double }>
%struct.Link = type { %struct.Link*, {} }
%struct.Hidden = type opaque

$shared_code = comdat any

@buffer = external global %"class.Buffer<vector<float, 4> >", align 4
@tile = addrspace(3) global [64 x i32] undef, align 4
@0 = private unnamed_addr constant %0 { i16 -32768, half 0xH7C01 }
@words = internal constant [4 x i64] [i64 0, i64 -1, i64 -9223372036854775808, i64 9223372036854775807]
@floats = internal constant [6 x float] [float -0.000000e+00, float 1.500000e+00, float 0x3FB99999A0000000, float 0x7FF0000000000000, float 0x7FF4000000000000, float 0x36A0000000000000]
@doubles = internal constant <2 x double> <double 1.000000e+100, double 0x3FD5555555555555>
@halves = internal constant [2 x half] [half 0xH3C00, half undef]
@wide = internal constant { i128, i128, i1, i7 } { i128 -2, i128 18446744073709551616, i1 true, i7 -3 }
@"\01?caf\C3\A9@@3" = weak_odr hidden constant [5 x i8] c"a\22\5C\0A\00", section "names"
@link = thread_local global %struct.Link { %struct.Link* @link, {} zeroinitializer }
@hidden = extern_weak global %struct.Hidden
@huge = external global [5000000000 x i8]
@addresses = global { i32 addrspace(3)*, i8*, i32, float* } { i32 addrspace(3)* getelementptr inbounds ([64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 5), i8* bitcast (%struct.Link* @link to i8*), i32 add (i32 ptrtoint (%struct.Link* @link to i32), i32 4), float* null }

; Function Attrs: nounwind
define i32 @arithmetic(i32 %a, i32, float %x) #0 {
  %2 = add nuw nsw i32 %a, %0
  %3 = sdiv exact i32 %2, -4
  %"3 shifted" = shl nuw i32 %3, 1
  %4 = urem i32 %"3 shifted", %a
  %5 = fmul fast float %x, %x
  %6 = fdiv nnan arcp float %5, 3.000000e+00, !dx.precise !2
  %7 = frem float %6, %x
  %8 = fcmp fast ult float %7, 0.000000e+00
  %9 = icmp sge i32 %4, 0
  %10 = xor i1 %8, %9
  %11 = fptosi float %7 to i64
  %12 = trunc i64 %11 to i32
  %13 = select i1 %10, i32 %12, i32 undef
  ret i32 %13
}

define <2 x float> @composites(<4 x float> %v, { i32, [2 x float] } %pair) {
entry:
  %lane = extractelement <4 x float> %v, i32 3
  %changed = insertvalue { i32, [2 x float] } %pair, float %lane, 1, 0
  %back = extractvalue { i32, [2 x float] } %changed, 1, 1
  %w = insertelement <4 x float> %v, float %back, i64 0
  %less = fcmp olt <4 x float> %v, %w
  %least = select <4 x i1> %less, <4 x float> %v, <4 x float> %w
  %splat = shufflevector <4 x float> %least, <4 x float> undef, <4 x i32> zeroinitializer
  %two = shufflevector <4 x float> %splat, <4 x float> %w, <2 x i32> <i32 5, i32 undef>
  ret <2 x float> %two
}

define void @memory(%struct.Packed* noalias nocapture sret %out, <4 x float>* nonnull dereferenceable(16) %in, i32 %count) {
store:
  %local = alloca <4 x float>
  %many = alloca i8, i32 %count, align 16
  call void @llvm.lifetime.start(i64 -1, i8* %many)
  %vector = load <4 x float>, <4 x float>* %in
  store volatile <4 x float> %vector, <4 x float>* %local
  %field = getelementptr %struct.Packed, %struct.Packed* %out, i32 0, i32 1
  store double 2.500000e-01, double* %field, align 1, !tbaa !3
  %slot = getelementptr inbounds [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 %count
  %seen = load atomic i32, i32 addrspace(3)* %slot singlethread acquire, align 4, !range !6
  %old = atomicrmw umax i32 addrspace(3)* %slot, i32 %seen seq_cst
  %exchanged = cmpxchg weak volatile i32 addrspace(3)* %slot, i32 %old, i32 1 acq_rel monotonic
  fence release
  store atomic i32 %old, i32 addrspace(3)* %slot unordered, align 4
  %flat = addrspacecast i32 addrspace(3)* %slot to i8*
  call void @llvm.memcpy.p0i8.p0i8.i32(i8* %many, i8* %flat, i32 4, i32 4, i1 false)
  ret void
}

; Function Attrs: nounwind
declare void @llvm.lifetime.start(i64, i8* nocapture) #0

; Function Attrs: alwaysinline nounwind readnone
define linkonce_odr fastcc zeroext i1 @shared_code(i32 %n) #1 comdat {
  br label %1

; <label>:1
  %2 = phi i32 [ 0, %0 ], [ %next, %again ]
  switch i32 %2, label %again [
    i32 -1, label %3
    i32 7, label %4
  ]

; <label>:3
  tail call void (i32, ...) @stop(i32 1, i32 %2, double 1.000000e+00) #3
  unreachable

later:
  %twice = add i32 %sum, %sum
  ret i1 false

again:
  %next = add i32 %2, 1
  %done = call fastcc zeroext i1 @shared_code(i32 %next)
  br i1 %done, label %4, label %1, !dx.controlflow.hints !7, !llvm.loop !8

; <label>:4
  %sum = add i32 %2, %n
  br label %later
}

; Function Attrs: convergent noduplicate
declare void @stop(i32 signext, ...) #2

; Function Attrs: nounwind
declare void @llvm.memcpy.p0i8.p0i8.i32(i8* nocapture, i8* nocapture readonly, i32, i32, i1) #0

attributes #0 = { nounwind }
attributes #1 = { alwaysinline nounwind readnone "fp32-denorm-mode"="ftz" "marked" }
attributes #2 = { convergent noduplicate }
attributes #3 = { noreturn }

!dx.things = !{!0, !1}
!odd\20name = !{}

!0 = !{!"caf\C3\A9 \22quoted\22", null, i32 (i32, i32, float)* @arithmetic, [2 x i32] [i32 1, i32 2], !1}
!1 = distinct !{}
!2 = !{i32 1}
!3 = !{!4, !4, i64 0}
!4 = !{!"double", !5, i64 0}
!5 = !{!"root"}
!6 = !{i32 0, i32 9}
!7 = distinct !{!7, !"dx.controlflow.hints", i32 1}
!8 = distinct !{!8, !9}
!9 = !{!"llvm.loop.unroll.disable"}
