; When two equal values become one, the survivor keeps only the promises that both made.
; RUN: shadefold %s -passes=gvn -S | FileCheck %s

declare void @use(i32, i64, i1, i16, ptr)

; CHECK-LABEL: @twice(
; CHECK-NEXT: %or = or i32
; CHECK-NEXT: %wide = zext i32
; CHECK-NEXT: %less = icmp ult
; CHECK-NEXT: %narrow = trunc i32
; CHECK-NEXT: %at = getelementptr i32
; CHECK-NEXT: call
; CHECK-NEXT: call void @use(i32 %or, i64 %wide, i1 %less, i16 %narrow, ptr %at)
define void @twice(i32 %x, i32 %y, ptr %p) {
  %or = or disjoint i32 %x, %y
  %wide = zext nneg i32 %x to i64
  %less = icmp samesign ult i32 %x, %y
  %narrow = trunc nuw nsw i32 %x to i16
  %at = getelementptr inbounds nuw i32, ptr %p, i32 %x
  call void @use(i32 %or, i64 %wide, i1 %less, i16 %narrow, ptr %at)
  %or.2 = or i32 %x, %y
  %wide.2 = zext i32 %x to i64
  %less.2 = icmp ult i32 %x, %y
  %narrow.2 = trunc i32 %x to i16
  %at.2 = getelementptr i32, ptr %p, i32 %x
  call void @use(i32 %or.2, i64 %wide.2, i1 %less.2, i16 %narrow.2, ptr %at.2)
  ret void
}

; With opaque pointers, only the element type tells these two apart.
; CHECK-LABEL: @other_element_type(
; CHECK-NEXT: getelementptr i32
; CHECK-NEXT: getelementptr i64
define void @other_element_type(i32 %x, ptr %p) {
  %word = getelementptr i32, ptr %p, i32 %x
  %long = getelementptr i64, ptr %p, i32 %x
  store i8 1, ptr %word
  store i8 2, ptr %long
  ret void
}
