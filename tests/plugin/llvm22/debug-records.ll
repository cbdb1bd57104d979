; Debug records follow their values, and keep nothing alive.
; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

; CHECK-LABEL: @follow(
; CHECK-NEXT: [[SHIFT:%[a-z]+]] = shl i32 %x, 3, !dbg
; CHECK-NEXT: #dbg_value(i32 [[SHIFT]],
; CHECK-NEXT: #dbg_value(i32 [[SHIFT]],
; CHECK-NEXT: #dbg_value(i32 {{poison|undef}},
; CHECK-NEXT: ret i32 [[SHIFT]]
define i32 @follow(i32 %x, i32 %y) !dbg !3 {
  %scaled = mul i32 %x, 8, !dbg !6
    #dbg_value(i32 %scaled, !4, !DIExpression(), !6)
  %same = add i32 %scaled, 0, !dbg !6
    #dbg_value(i32 %same, !4, !DIExpression(), !6)
  %unused = mul i32 %x, %y, !dbg !6
    #dbg_value(i32 %unused, !4, !DIExpression(), !6)
  ret i32 %same, !dbg !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "follow.hlsl", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "follow", file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "value", scope: !3, type: !5)
!5 = !DIBasicType(name: "uint", size: 32, encoding: DW_ATE_unsigned)
!6 = !DILocation(line: 1, scope: !3)
