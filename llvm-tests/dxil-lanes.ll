; RUN: shadefold %s -O -S | FileCheck %s

target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%dx.types.CBufRet.i32 = type { i32, i32, i32, i32 }
%Buffer = type { i32 }

@buffers = external constant [8 x %Buffer]
@lanes = addrspace(3) global [64 x i32] undef

; CHECK-LABEL: @store_is_seen_after_wave_operation(
; CHECK: store i32 %first
; CHECK: @dx.op.waveReadLaneFirst
; CHECK: store i32 %sum
define void @store_is_seen_after_wave_operation(i32 %lane, i32 %first) {
  %next = add i32 %lane, 1
  %mine = getelementptr inbounds [64 x i32], [64 x i32] addrspace(3)* @lanes, i32 0, i32 %lane
  %neighbours = getelementptr inbounds [64 x i32], [64 x i32] addrspace(3)* @lanes, i32 0, i32 %next
  store i32 %first, i32 addrspace(3)* %mine
  %leader = call i32 @dx.op.waveReadLaneFirst.i32(i32 118, i32 %first)
  %theirs = load i32, i32 addrspace(3)* %neighbours
  %sum = add i32 %theirs, %leader
  store i32 %sum, i32 addrspace(3)* %mine
  ret void
}

; CHECK-LABEL: @load_repeats_after_wave_operation(
; CHECK: %before = load
; CHECK: %after = load
; CHECK-NOT: load
define i32 @load_repeats_after_wave_operation(i32 %lane) {
  %local = alloca i32
  %next = add i32 %lane, 1
  %mine = getelementptr inbounds [64 x i32], [64 x i32] addrspace(3)* @lanes, i32 0, i32 %lane
  %neighbours = getelementptr inbounds [64 x i32], [64 x i32] addrspace(3)* @lanes, i32 0, i32 %next
  %before = load i32, i32 addrspace(3)* %neighbours
  store i32 %before, i32 addrspace(3)* %mine
  store i32 %lane, i32* %local
  %leader = call i32 @dx.op.waveReadLaneFirst.i32(i32 118, i32 %before)
  %after = load i32, i32 addrspace(3)* %neighbours
  %own = load i32, i32* %local
  %product = mul i32 %after, %leader
  %result = xor i32 %product, %own
  ret i32 %result
}

; CHECK-LABEL: @marked_and_unmarked_stay_apart(
; CHECK: %plain = getelementptr {{.*}}, i32 %i{{$}}
; CHECK: %marked = getelementptr {{.*}}, !dx.nonuniform
; CHECK: load %Buffer, %Buffer* %marked
define void @marked_and_unmarked_stay_apart(i32 %i) {
  %plain = getelementptr inbounds [8 x %Buffer], [8 x %Buffer]* @buffers, i32 0, i32 %i
  %fast = load %Buffer, %Buffer* %plain
  %marked = getelementptr inbounds [8 x %Buffer], [8 x %Buffer]* @buffers, i32 0, i32 %i, !dx.nonuniform !0
  %safe = load %Buffer, %Buffer* %marked
  %a = call %dx.types.Handle @dx.op.createHandleForLib.Buffer(i32 160, %Buffer %fast)
  %b = call %dx.types.Handle @dx.op.createHandleForLib.Buffer(i32 160, %Buffer %safe)
  call void @take(%dx.types.Handle %a)
  call void @take(%dx.types.Handle %b)
  ret void
}

; CHECK-LABEL: @library_resource_is_loaded_in_its_branch(
; CHECK: uniform:
; CHECK-NEXT: %inner = load
; CHECK-NEXT: %b = call
define void @library_resource_is_loaded_in_its_branch(i32 %i, i1 %all_equal) {
  %place = getelementptr inbounds [8 x %Buffer], [8 x %Buffer]* @buffers, i32 0, i32 %i
  %outer = load %Buffer, %Buffer* %place
  %a = call %dx.types.Handle @dx.op.createHandleForLib.Buffer(i32 160, %Buffer %outer)
  call void @take(%dx.types.Handle %a)
  br i1 %all_equal, label %uniform, label %done
uniform:
  %inner = load %Buffer, %Buffer* %place
  %b = call %dx.types.Handle @dx.op.createHandleForLib.Buffer(i32 160, %Buffer %inner)
  call void @take(%dx.types.Handle %b)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @access_stays_in_its_waterfall(
; CHECK: mine:
; CHECK-NEXT: %own = call %dx.types.Handle @dx.op.createHandle
; CHECK-NEXT: %loaded = call
; CHECK: br label %done
define i32 @access_stays_in_its_waterfall(i32 %i) {
  %any = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 %i, i1 false)
  %guess = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %any, i32 0, i32 undef)
  %first = extractvalue %dx.types.ResRet.i32 %guess, 0
  br label %round
round:
  %leader = call i32 @dx.op.waveReadLaneFirst.i32(i32 118, i32 %i)
  %is_mine = icmp eq i32 %leader, %i
  br i1 %is_mine, label %mine, label %round
mine:
  %own = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 %i, i1 false)
  %loaded = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %own, i32 0, i32 undef)
  %value = extractvalue %dx.types.ResRet.i32 %loaded, 0
  br label %done
done:
  %sum = add i32 %value, %first
  ret i32 %sum
}

; CHECK-LABEL: @uniform_and_marked_indices_merge(
; CHECK: later:
; CHECK-NEXT: call void @take(%dx.types.Handle %a)
; CHECK-NEXT: call void @take(%dx.types.Handle %b)
define void @uniform_and_marked_indices_merge(i32 %i, i1 %c) {
  %constants = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false)
  %row = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %constants, i32 0)
  %material = extractvalue %dx.types.CBufRet.i32 %row, 0
  %a = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 %material, i1 false)
  %b = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 %i, i1 true)
  call void @take(%dx.types.Handle %a)
  call void @take(%dx.types.Handle %b)
  br i1 %c, label %later, label %done
later:
  %a.again = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 %material, i1 false)
  %b.again = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 %i, i1 true)
  call void @take(%dx.types.Handle %a.again)
  call void @take(%dx.types.Handle %b.again)
  br label %done
done:
  ret void
}

declare void @take(%dx.types.Handle)
declare i32 @dx.op.waveReadLaneFirst.i32(i32, i32)
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare %dx.types.Handle @dx.op.createHandleForLib.Buffer(i32, %Buffer)
declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32)
declare %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32, %dx.types.Handle, i32)

!0 = !{i32 1}
