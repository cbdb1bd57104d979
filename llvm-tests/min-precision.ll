; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

; The entry point lacks the flag for native 16-bit types, so an i16 may have 32 bits.

target triple = "dxil-ms-dx"

; CHECK-LABEL: @main(
; CHECK: %sum = add i16 %high, -32768
; CHECK-NEXT: %wraps = icmp ult i16 %sum, %high
; CHECK: %above = icmp ugt i32 %wide, 65535
; CHECK: %narrow = trunc i32 %next to i16
; CHECK: call void @use(i1 %wraps, i1 %above, i16 %narrow, i1 false)
define void @main(i16 %a, i32 %b) {
  %high = or i16 %a, -32768
  %sum = add i16 %high, -32768
  %wraps = icmp ult i16 %sum, %high
  %wide = zext i16 %a to i32
  %above = icmp ugt i32 %wide, 65535
  %next = add i32 %wide, 1
  %narrow = trunc i32 %next to i16
  %half = lshr i32 %b, 1
  %word = add i32 %half, 9
  %word.wraps = icmp ult i32 %word, %half
  call void @use(i1 %wraps, i1 %above, i16 %narrow, i1 %word.wraps)
  ret void
}

declare void @use(i1, i1, i16, i1)

!dx.entryPoints = !{!0}

!0 = !{void (i16, i32)* @main, !"main", null, null, !1}
!1 = !{i32 0, i64 32}
