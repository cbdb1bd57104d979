; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

; A debug value does not keep the wide sum alive. It follows the sum that replaces its own, which keeps name and line.

target triple = "dxil-ms-dx"

; CHECK-LABEL: @main(
; CHECK-NEXT: %sum = add i32 %a, %b, !dbg [[SUM:![0-9]+]]
; CHECK-NEXT: call void @llvm.dbg.value(metadata i32 %sum,
; CHECK-NEXT: %wraps = icmp ult i32 %sum, %a, !dbg [[CHECK:![0-9]+]]
; CHECK-NOT: i64 %
; CHECK: [[SUM]] = !DILocation(line: 3,
; CHECK: [[CHECK]] = !DILocation(line: 4,
define i32 @main(i32 %a, i32 %b) {
  %x = zext i32 %a to i64, !dbg !6
  %y = zext i32 %b to i64, !dbg !6
  %wide = add i64 %x, %y, !dbg !6
  %sum = trunc i64 %wide to i32, !dbg !7
  call void @llvm.dbg.value(metadata i32 %sum, i64 0, metadata !4, metadata !9), !dbg !7
  %wraps = icmp ugt i64 %wide, 4294967295, !dbg !8
  %result = select i1 %wraps, i32 -1, i32 %sum, !dbg !8
  ret i32 %result, !dbg !8
}

declare void @llvm.dbg.value(metadata, i64, metadata, metadata) nounwind readnone

!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "sum.hlsl", directory: "")
!2 = !DISubroutineType(types: !10)
!3 = !DISubprogram(name: "main", scope: !1, file: !1, line: 1, type: !2, isLocal: false, isDefinition: true, scopeLine: 1, isOptimized: false, function: i32 (i32, i32)* @main)
!4 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "sum", scope: !3, file: !1, line: 3, type: !5)
!5 = !DIBasicType(name: "unsigned int", size: 32, align: 32, encoding: DW_ATE_unsigned)
!6 = !DILocation(line: 2, column: 3, scope: !3)
!7 = !DILocation(line: 3, column: 3, scope: !3)
!8 = !DILocation(line: 4, column: 3, scope: !3)
!9 = !DIExpression()
!10 = !{}
