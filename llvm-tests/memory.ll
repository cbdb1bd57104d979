; RUN: shadefold %s -passes=instcombine -S | FileCheck %s

target triple = "dxil-ms-dx"

@weights = internal constant [3 x i32] [i32 1, i32 4, i32 6]
@tile = addrspace(3) global [8 x i32] undef

declare void @use(i32)
declare void @dx.op.barrier(i32, i32) noduplicate nounwind

; CHECK-LABEL: @constant_table(
; CHECK-NEXT: ret i32 6
define i32 @constant_table() {
  %index = add i32 1, 1
  %address = getelementptr [3 x i32], [3 x i32]* @weights, i32 0, i32 %index
  %weight = load i32, i32* %address
  ret i32 %weight
}

; CHECK-LABEL: @local_array(
; CHECK-NEXT: ret i32 %a
define i32 @local_array(i32 %a, i32 %b) {
  %array = alloca [2 x i32]
  %first = getelementptr inbounds [2 x i32], [2 x i32]* %array, i32 0, i32 0
  %second = getelementptr inbounds [2 x i32], [2 x i32]* %array, i32 0, i32 1
  store i32 %a, i32* %first
  store i32 %b, i32* %second
  %value = load i32, i32* %first
  ret i32 %value
}

; CHECK-LABEL: @another_index_may_be_the_same(
; CHECK: %value = load
define i32 @another_index_may_be_the_same(i32 %i, i32 %j) {
  %mine = getelementptr inbounds [8 x i32], [8 x i32] addrspace(3)* @tile, i32 0, i32 %i
  %other = getelementptr inbounds [8 x i32], [8 x i32] addrspace(3)* @tile, i32 0, i32 %j
  store i32 1, i32 addrspace(3)* %mine
  store i32 2, i32 addrspace(3)* %other
  %value = load i32, i32 addrspace(3)* %mine
  ret i32 %value
}

; CHECK-LABEL: @barrier_ends_forwarding(
; CHECK: @dx.op.barrier
; CHECK-NEXT: %value = load
define i32 @barrier_ends_forwarding(i32 %i) {
  %mine = getelementptr inbounds [8 x i32], [8 x i32] addrspace(3)* @tile, i32 0, i32 %i
  store i32 1, i32 addrspace(3)* %mine
  call void @dx.op.barrier(i32 80, i32 9)
  %value = load i32, i32 addrspace(3)* %mine
  ret i32 %value
}

; Out of range, the store is dropped and the load gives zero.
; CHECK-LABEL: @index_may_be_out_of_range(
; CHECK: %value = load
define i32 @index_may_be_out_of_range(i32 %i) {
  %mine = getelementptr [8 x i32], [8 x i32] addrspace(3)* @tile, i32 0, i32 %i
  store i32 1, i32 addrspace(3)* %mine
  %value = load i32, i32 addrspace(3)* %mine
  ret i32 %value
}

; The validator rejects a constant index past the end.
; CHECK-LABEL: @index_past_the_end_stays_computed(
; CHECK: i32 0, i32 %index
define i32 @index_past_the_end_stays_computed() {
  %index = add i32 4, 4
  %address = getelementptr [8 x i32], [8 x i32] addrspace(3)* @tile, i32 0, i32 %index
  %value = load i32, i32 addrspace(3)* %address
  ret i32 %value
}
