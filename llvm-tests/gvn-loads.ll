; RUN: shadefold %s -passes=gvn -S | FileCheck %s

target triple = "dxil-ms-dx"

@tile = addrspace(3) global [64 x i32] undef
@total = addrspace(3) global i32 undef

; CHECK-LABEL: @past_a_neighbour_and_a_branch(
; CHECK: join:
; CHECK-NEXT: ret i32 %v
define i32 @past_a_neighbour_and_a_branch(i32 %i, i32 %v, i1 %c) {
  %next = add i32 %i, 1
  %here = getelementptr inbounds [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 %i
  %beside = getelementptr [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 %next
  store i32 %v, i32 addrspace(3)* %here
  store i32 0, i32 addrspace(3)* %beside
  br i1 %c, label %side, label %join
side:
  store i32 1, i32 addrspace(3)* @total
  br label %join
join:
  %back = load i32, i32 addrspace(3)* %here
  ret i32 %back
}

; CHECK-LABEL: @not_past_an_unknown_index(
; CHECK: %back = load
define i32 @not_past_an_unknown_index(i32 %i, i32 %j, i32 %v) {
  %here = getelementptr inbounds [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 %i
  %anywhere = getelementptr [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 %j
  store i32 %v, i32 addrspace(3)* %here
  store i32 0, i32 addrspace(3)* %anywhere
  %back = load i32, i32 addrspace(3)* %here
  ret i32 %back
}

; CHECK-LABEL: @barrier_changes_only_shared_memory(
; CHECK: @dx.op.barrier
; CHECK-NEXT: %theirs = load
; CHECK-NEXT: add i32 %theirs, %v
define i32 @barrier_changes_only_shared_memory(i32 %v) {
  %local = alloca i32
  store i32 %v, i32* %local
  store i32 %v, i32 addrspace(3)* @total
  call void @dx.op.barrier(i32 80, i32 9)
  %theirs = load i32, i32 addrspace(3)* @total
  %mine = load i32, i32* %local
  %sum = add i32 %theirs, %mine
  ret i32 %sum
}

; CHECK-LABEL: @store_later_in_the_loop(
; CHECK: loop:
; CHECK-NEXT: %count = load
; CHECK-NEXT: %more = add i32 %count, %v
; CHECK: ret i32 %more
define i32 @store_later_in_the_loop(i32 %v) {
  %counter = alloca i32
  %step = alloca i32
  store i32 0, i32* %counter
  store i32 %v, i32* %step
  br label %loop
loop:
  %count = load i32, i32* %counter
  %by = load i32, i32* %step
  %more = add i32 %count, %by
  store i32 %more, i32* %counter
  %again = icmp ult i32 %more, 100
  br i1 %again, label %loop, label %done
done:
  %last = load i32, i32* %counter
  ret i32 %last
}

; CHECK-LABEL: @store_of_what_is_there(
; CHECK-NEXT: %old = load
; CHECK-NEXT: ret void
define void @store_of_what_is_there(i32* %p) {
  %old = load i32, i32* %p
  store i32 %old, i32* %p
  ret void
}

; CHECK-LABEL: @volatile_stays(
; CHECK: %seen = load volatile
define i32 @volatile_stays(i32* %p) {
  store i32 1, i32* %p
  %seen = load volatile i32, i32* %p
  ret i32 %seen
}

declare void @dx.op.barrier(i32, i32)

; Past the end, the store is dropped and the load gives zero.
; CHECK-LABEL: @not_from_a_groupshared_store_that_may_be_dropped(
; CHECK: %back = load
; CHECK-NOT: load
; CHECK: add i32 %back, %back
; CHECK: add i32 %twice, %v
define i32 @not_from_a_groupshared_store_that_may_be_dropped(i32 %i, i32 %v) {
  %unchecked = getelementptr [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 %i
  store i32 %v, i32 addrspace(3)* %unchecked
  %back = load i32, i32 addrspace(3)* %unchecked
  %again = load i32, i32 addrspace(3)* %unchecked
  %twice = add i32 %back, %again
  %last = getelementptr [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 63
  store i32 %v, i32 addrspace(3)* %last
  %inside = load i32, i32 addrspace(3)* %last
  %sum = add i32 %twice, %inside
  ret i32 %sum
}
