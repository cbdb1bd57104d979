; A compute shader that sums pairs of a tile with saturation, and counts the full ones.
; It has the leftovers of a front end: flattened indices, repeated loads and a check that cannot fail.

target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%dx.types.CBufRet.i32 = type { i32, i32, i32, i32 }
%Bytes = type { i32 }
%Settings = type { i32, i32 }

@tile = addrspace(3) global [128 x i32] undef, align 4
@full = addrspace(3) global i32 undef, align 4
@spare = addrspace(3) global i32 undef, align 4

define void @main() {
entry:
  %output = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  %input = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)
  %settings = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false)
  %history = alloca [4 x i32], align 4
  %thread = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %lane = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %address = shl i32 %thread, 3
  %pair = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %input, i32 %address, i32 undef)
  %left = extractvalue %dx.types.ResRet.i32 %pair, 0
  %right = extractvalue %dx.types.ResRet.i32 %pair, 1
  %row = mul i32 %lane, 2
  %even = add i32 0, %row
  %even.slot = getelementptr [128 x i32], [128 x i32] addrspace(3)* @tile, i32 0, i32 %even
  store i32 %left, i32 addrspace(3)* %even.slot, align 4
  %row.2 = mul i32 %lane, 2
  %odd = add i32 1, %row.2
  %odd.slot = getelementptr [128 x i32], [128 x i32] addrspace(3)* @tile, i32 0, i32 %odd
  store i32 %right, i32 addrspace(3)* %odd.slot, align 4
  %own = load i32, i32 addrspace(3)* %even.slot, align 4
  %never.used = load i32, i32 addrspace(3)* @spare, align 4
  call void @dx.op.barrier(i32 80, i32 9)
  %outside = icmp ugt i32 %lane, 63
  br i1 %outside, label %done, label %prepare

prepare:
  %words = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %settings, i32 0)
  %radius = extractvalue %dx.types.CBufRet.i32 %words, 0
  %trips = and i32 %radius, 3
  br label %loop

loop:
  %i = phi i32 [ 0, %prepare ], [ %next, %step ]
  %total = phi i32 [ %own, %prepare ], [ %clamped, %step ]
  %words.2 = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %settings, i32 0)
  %stride = extractvalue %dx.types.CBufRet.i32 %words.2, 1
  %distance = mul i32 %i, %stride
  %unwrapped = add i32 %distance, %even
  %index = and i32 %unwrapped, 127
  %slot = getelementptr [128 x i32], [128 x i32] addrspace(3)* @tile, i32 0, i32 %index
  %value = load i32, i32 addrspace(3)* %slot, align 4
  %sum = add i32 %total, %value
  %record = getelementptr [4 x i32], [4 x i32]* %history, i32 0, i32 %i
  store i32 %sum, i32* %record, align 4
  %carry = icmp ult i32 %sum, %total
  br i1 %carry, label %saturate, label %step

saturate:
  br label %step

step:
  %clamped = phi i32 [ -1, %saturate ], [ %sum, %loop ]
  %next = add nuw nsw i32 %i, 1
  %again = icmp ule i32 %next, %trips
  br i1 %again, label %loop, label %leave

leave:
  br label %finish

finish:
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %output, i32 %address, i32 undef, i32 %clamped, i32 undef, i32 undef, i32 undef, i8 1)
  %is.full = icmp eq i32 %clamped, -1
  br i1 %is.full, label %count, label %done

count:
  %before = atomicrmw add i32 addrspace(3)* @full, i32 1 seq_cst
  br label %done

done:
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) #1
declare i32 @dx.op.threadId.i32(i32, i32) #0
declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #0
declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32) #1
declare %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32, %dx.types.Handle, i32) #1
declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8) #2
declare void @dx.op.barrier(i32, i32) #3

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind readonly }
attributes #2 = { nounwind }
attributes #3 = { noduplicate nounwind }

!dx.version = !{!0}
!dx.valver = !{!1}
!dx.shaderModel = !{!2}
!dx.resources = !{!3}
!dx.entryPoints = !{!10}

!0 = !{i32 1, i32 0}
!1 = !{i32 1, i32 8}
!2 = !{!"cs", i32 6, i32 0}
!3 = !{!4, !6, !8, null}
!4 = !{!5}
!5 = !{i32 0, %Bytes* undef, !"input", i32 0, i32 0, i32 1, i32 11, i32 0, null}
!6 = !{!7}
!7 = !{i32 0, %Bytes* undef, !"output", i32 0, i32 0, i32 1, i32 11, i1 false, i1 false, i1 false, null}
!8 = !{!9}
!9 = !{i32 0, %Settings* undef, !"settings", i32 0, i32 0, i32 1, i32 8, null}
!10 = !{void ()* @main, !"main", null, !3, !11}
!11 = !{i32 0, i64 16, i32 4, !12}
!12 = !{i32 64, i32 1, i32 1}
