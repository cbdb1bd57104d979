; RUN: shadefold %s -passes=mem2reg -S | FileCheck %s
; RUN: shadefold %s -O -S | FileCheck %s --check-prefix=SELECT

; A variable that leaves memory is described at each former store, and where paths meet.

target triple = "dxil-ms-dx"

; CHECK-LABEL: @main(
; CHECK: @llvm.dbg.value(metadata i32 7, i64 0, metadata [[SUM:![0-9]+]],
; CHECK: side:
; CHECK: @llvm.dbg.value(metadata i32 %more, i64 0, metadata [[SUM]],
; CHECK: [[PHI:%[a-z]+]] = phi
; CHECK-NEXT: @llvm.dbg.value(metadata i32 [[PHI]], i64 0, metadata [[SUM]],
; SELECT: [[CHOICE:%[a-z0-9]+]] = select
; SELECT: @llvm.dbg.value(metadata i32 [[CHOICE]],
; SELECT-NEXT: ret
define i32 @main(i32 %a, i1 %c) {
entry:
  %sum = alloca i32
  call void @llvm.dbg.declare(metadata i32* %sum, metadata !4, metadata !9), !dbg !6
  store i32 7, i32* %sum, !dbg !6
  br i1 %c, label %side, label %join, !dbg !7
side:
  %old = load i32, i32* %sum, !dbg !7
  %more = add i32 %old, %a, !dbg !7
  store i32 %more, i32* %sum, !dbg !7
  br label %join, !dbg !7
join:
  %result = load i32, i32* %sum, !dbg !8
  ret i32 %result, !dbg !8
}

declare void @llvm.dbg.declare(metadata, metadata, metadata) nounwind readnone

!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "sum.hlsl", directory: "")
!2 = !DISubroutineType(types: !10)
!3 = !DISubprogram(name: "main", scope: !1, file: !1, line: 1, type: !2, isLocal: false, isDefinition: true, scopeLine: 1, isOptimized: false, function: i32 (i32, i1)* @main)
!4 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "sum", scope: !3, file: !1, line: 3, type: !5)
!5 = !DIBasicType(name: "unsigned int", size: 32, align: 32, encoding: DW_ATE_unsigned)
!6 = !DILocation(line: 2, column: 3, scope: !3)
!7 = !DILocation(line: 3, column: 3, scope: !3)
!8 = !DILocation(line: 4, column: 3, scope: !3)
!9 = !DIExpression()
!10 = !{}
