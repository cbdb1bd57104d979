; RUN: shadefold %s -passes=dce,sweep -S | FileCheck %s --implicit-check-not=gone

target triple = "dxil-ms-dx"

; CHECK: @resource = external constant
; CHECK: @used = internal global
@resource = external constant i32
@used = internal global i32 0
@gone.table = internal constant [2 x i32] [i32 1, i32 2]
@gone.tile = addrspace(3) global [2 x i32] undef

; CHECK: define internal void @patch_constants(
define internal void @patch_constants() {
  ret void
}

define internal i32 @gone.helper() {
  %value = load i32, i32* getelementptr ([2 x i32], [2 x i32]* @gone.table, i32 0, i32 1)
  %result = call i32 @gone.import(i32 %value)
  ret i32 %result
}

; CHECK: define void @main(
define void @main() {
  %unused = load i32, i32 addrspace(3)* getelementptr ([2 x i32], [2 x i32] addrspace(3)* @gone.tile, i32 0, i32 1)
  store i32 1, i32* @used
  ret void
}

declare i32 @gone.import(i32)

!dx.entryPoints = !{!0}
!0 = !{void ()* @main, !"main", null, null, !1}
!1 = !{i32 3, !2}
!2 = !{void ()* @patch_constants}
