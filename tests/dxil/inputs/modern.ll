; What a front end on LLVM 14 emits: newer attributes, flags, instructions and debug information.

source_filename = "modern.hlsl"

@bias = dso_local local_unnamed_addr global float 1.000000e+00, align 4, !dbg !0

define dso_local noundef float @main(float noundef %0, i1 %pick) local_unnamed_addr #0 !dbg !8 {
  call void @llvm.dbg.value(metadata float %0, metadata !12, metadata !DIExpression()), !dbg !13
  %2 = fneg fast float %0, !dbg !13
  %3 = fadd reassoc nsz contract float %2, %0, !dbg !13
  %4 = insertelement <2 x float> poison, float %3, i32 0, !dbg !13
  %5 = call fast float @length(<2 x float> %4), !dbg !13
  %6 = select nnan i1 %pick, float %5, float %3, !dbg !13
  ret float %6, !dbg !13
}

declare float @length(<2 x float>) #0

declare void @llvm.dbg.value(metadata, metadata, metadata)

attributes #0 = { mustprogress nofree norecurse nosync nounwind readnone willreturn }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!6, !7}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "bias", scope: !2, file: !3, line: 1, type: !5, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, nameTableKind: None)
!3 = !DIFile(filename: "modern.hlsl", directory: "")
!4 = !{!0}
!5 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!6 = !{i32 2, !"Debug Info Version", i32 3}
!7 = !{i32 7, !"Dwarf Version", i32 4}
!8 = distinct !DISubprogram(name: "main", scope: !3, file: !3, line: 2, type: !9, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !11)
!9 = !DISubroutineType(types: !10)
!10 = !{!5, !5}
!11 = !{!12}
!12 = !DILocalVariable(name: "x", arg: 1, scope: !8, file: !3, line: 2, type: !5)
!13 = !DILocation(line: 3, column: 5, scope: !8)
