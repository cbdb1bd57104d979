; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

%inner = type { i32, float }
%outer = type { %inner, [2 x i32] }

; CHECK-LABEL: @member_of_inserted_member(
; CHECK-NEXT: %r = extractvalue %inner %part, 1
; CHECK-NEXT: ret float %r
define float @member_of_inserted_member(%outer %whole, %inner %part, i32 %x) {
  %a = insertvalue %outer %whole, %inner %part, 0
  %b = insertvalue %outer %a, i32 %x, 1, 0
  %c = extractvalue %outer %b, 0
  %r = extractvalue %inner %c, 1
  ret float %r
}

; CHECK-LABEL: @partly_overwritten_member(
; CHECK-NEXT: insertvalue
; CHECK-NEXT: extractvalue %outer %a, 0
define %inner @partly_overwritten_member(%outer %whole, i32 %x) {
  %a = insertvalue %outer %whole, i32 %x, 0, 0
  %r = extractvalue %outer %a, 0
  ret %inner %r
}

; CHECK-LABEL: @taken_apart_and_rebuilt(
; CHECK-NEXT: ret %inner %part
define %inner @taken_apart_and_rebuilt(%inner %part) {
  %x = extractvalue %inner %part, 0
  %y = extractvalue %inner %part, 1
  %a = insertvalue %inner undef, i32 %x, 0
  %r = insertvalue %inner %a, float %y, 1
  ret %inner %r
}

; CHECK-LABEL: @members_exchanged(
; CHECK-COUNT-2: insertvalue
define [2 x i32] @members_exchanged([2 x i32] %list) {
  %x = extractvalue [2 x i32] %list, 0
  %y = extractvalue [2 x i32] %list, 1
  %a = insertvalue [2 x i32] undef, i32 %y, 0
  %r = insertvalue [2 x i32] %a, i32 %x, 1
  ret [2 x i32] %r
}

; CHECK-LABEL: @nested_constant(
; CHECK-NEXT: ret %outer { %inner zeroinitializer, [2 x i32] [i32 0, i32 7] }
define %outer @nested_constant() {
  %r = insertvalue %outer zeroinitializer, i32 7, 1, 1
  ret %outer %r
}
