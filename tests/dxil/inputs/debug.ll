; Every debug node of LLVM 3.7 that shadefold keeps, with the fields that LLVM 14 has no place for.

target triple = "dxil-ms-dx"

@gain = internal global float 2.000000e+00

define float @main(float %x) {
  %copy = alloca float, align 4
  call void @llvm.dbg.declare(metadata float* %copy, metadata !23, metadata !36), !dbg !37
  call void @llvm.dbg.value(metadata float %x, i64 0, metadata !23, metadata !38), !dbg !37
  %scaled = fmul fast float %x, 2.000000e+00, !dbg !39
  call void @llvm.dbg.value(metadata float %scaled, i64 4, metadata !43, metadata !44), !dbg !39
  call void @llvm.dbg.value(metadata float 1.000000e+00, i64 0, metadata !45, metadata !38), !dbg !39
  ret float %scaled, !dbg !46
}

; Function Attrs: nounwind readnone
declare void @llvm.dbg.declare(metadata, metadata, metadata) #0

; Function Attrs: nounwind readnone
declare void @llvm.dbg.value(metadata, i64, metadata, metadata) #0

attributes #0 = { nounwind readnone }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!35}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, producer: "a test", isOptimized: false, runtimeVersion: 0, emissionKind: 1, enums: !2, retainedTypes: !6, subprograms: !18, globals: !27, imports: !31)
!1 = !DIFile(filename: "gain.hlsl", directory: "")
!2 = !{!3}
!3 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Mode", file: !1, line: 1, size: 32, align: 32, elements: !4)
!4 = !{!5}
!5 = !DIEnumerator(name: "Off", value: -1)
!6 = !{!7, !15}
!7 = !DICompositeType(tag: DW_TAG_class_type, name: "vector<float, 2>", file: !1, line: 2, size: 64, align: 32, elements: !8, templateParams: !11)
!8 = !{!9}
!9 = !DIDerivedType(tag: DW_TAG_member, name: "y", scope: !7, file: !1, line: 2, baseType: !10, size: 32, align: 32, offset: 32, flags: DIFlagPublic | DIFlagArtificial)
!10 = !DIBasicType(name: "float", size: 32, align: 32, encoding: DW_ATE_float)
!11 = !{!12, !13}
!12 = !DITemplateTypeParameter(name: "element", type: !10)
!13 = !DITemplateValueParameter(name: "element_count", type: !14, value: i32 2)
!14 = !DIBasicType(name: "int", size: 32, align: 32, encoding: DW_ATE_signed)
!15 = !DICompositeType(tag: DW_TAG_array_type, baseType: !10, size: 96, align: 32, elements: !16)
!16 = !{!17}
!17 = !DISubrange(count: 3, lowerBound: -2)
!18 = !{!19, !24, !26}
!19 = !DISubprogram(name: "main", scope: !1, file: !1, line: 9, type: !20, isLocal: false, isDefinition: true, scopeLine: 10, flags: DIFlagPrototyped, isOptimized: false, function: float (float)* @main, variables: !22)
!20 = !DISubroutineType(types: !21)
!21 = !{!10, !10}
!22 = !{!23}
!23 = !DILocalVariable(tag: DW_TAG_arg_variable, name: "x", arg: 1, scope: !19, file: !1, line: 9, type: !10)
!24 = !DISubprogram(name: "scale", linkageName: "\01?scale@audio@@YAMM@Z", scope: !25, file: !1, line: 5, type: !20, isLocal: true, isDefinition: true, scopeLine: 5, isOptimized: true)
!25 = !DINamespace(name: "audio", scope: null, file: !1, line: 3)
!26 = distinct !DISubprogram(name: "unused", scope: !1, file: !1, line: 7, type: !20, isLocal: false, isDefinition: true, isOptimized: false)
!27 = !{!28, !30}
!28 = !DIGlobalVariable(name: "gain", scope: !29, file: !1, line: 8, type: !10, isLocal: true, isDefinition: true, variable: float* @gain)
!29 = !DINamespace(name: "audio", scope: null, file: !1, line: 8)
!30 = !DIGlobalVariable(name: "taps", scope: !0, file: !1, line: 4, type: !14, isLocal: true, isDefinition: true, variable: i32 3)
!31 = !{!32, !33}
!32 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !25, line: 6)
!33 = !DIImportedEntity(tag: DW_TAG_imported_declaration, name: "Level", scope: !0, entity: !34, line: 6)
!34 = !DIDerivedType(tag: DW_TAG_typedef, name: "level", file: !1, line: 6, baseType: !10)
!35 = !{i32 2, !"Debug Info Version", i32 3}
!36 = !DIExpression(DW_OP_plus, 4, DW_OP_deref)
!37 = !DILocation(line: 9, column: 18, scope: !19)
!38 = !DIExpression()
!39 = !DILocation(line: 5, column: 30, scope: !40, inlinedAt: !41)
!40 = distinct !DILexicalBlock(scope: !24, file: !1, line: 5, column: 22)
!41 = distinct !DILocation(line: 11, column: 10, scope: !42)
!42 = !DILexicalBlockFile(scope: !19, file: !1, discriminator: 1)
!43 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "both", scope: !40, file: !1, line: 5, type: !7)
!44 = !DIExpression(DW_OP_bit_piece, 32, 32)
!45 = !DILocalVariable(tag: DW_TAG_arg_variable, name: "global.gain", arg: 0, scope: !24, file: !1, line: 8, type: !10)
!46 = !DILocation(line: 0, scope: !19)
