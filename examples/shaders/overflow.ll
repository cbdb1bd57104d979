; A compute shader with two overflow checks, in the form that DXC prints.
;
;   RWByteAddressBuffer words : register(u0);
;
;   [numthreads(64, 1, 1)]
;   void main(uint id : SV_DispatchThreadID) {
;     uint word = words.Load(id * 4);
;     uint low = word & 0xffff, high = word >> 16;
;     uint sum = low + high;
;     if (sum < low) sum = 0xffffffff;                 // Two halves never overflow.
;     uint64_t wide = (uint64_t)sum + word;
;     words.Store(id * 4, wide > 0xffffffff ? 0xffffffff : (uint)wide);   // This needs no 64-bit maths.
;   }

target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%struct.RWByteAddressBuffer = type { i32 }

define void @main() {
entry:
  %words = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %offset = shl i32 %id, 2
  %loaded = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %words, i32 %offset, i32 undef)
  %word = extractvalue %dx.types.ResRet.i32 %loaded, 0
  %low = and i32 %word, 65535
  %high = lshr i32 %word, 16
  %sum = add i32 %low, %high
  %wrapped = icmp ult i32 %sum, %low
  %clamped = select i1 %wrapped, i32 -1, i32 %sum
  %clamped.64 = zext i32 %clamped to i64
  %word.64 = zext i32 %word to i64
  %wide = add i64 %clamped.64, %word.64
  %too.big = icmp ugt i64 %wide, 4294967295
  %total = trunc i64 %wide to i32
  %result = select i1 %too.big, i32 -1, i32 %total
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %words, i32 %offset, i32 undef, i32 %result, i32 undef, i32 undef, i32 undef, i8 1)
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) #0
declare i32 @dx.op.threadId.i32(i32, i32) #1
declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32) #0
declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8) #2

attributes #0 = { nounwind readonly }
attributes #1 = { nounwind readnone }
attributes #2 = { nounwind }

!dx.version = !{!0}
!dx.valver = !{!1}
!dx.shaderModel = !{!2}
!dx.resources = !{!3}
!dx.entryPoints = !{!6}

!0 = !{i32 1, i32 0}
!1 = !{i32 1, i32 8}
!2 = !{!"cs", i32 6, i32 0}
!3 = !{null, !4, null, null}
!4 = !{!5}
!5 = !{i32 0, %struct.RWByteAddressBuffer* undef, !"", i32 0, i32 0, i32 1, i32 11, i1 false, i1 false, i1 false, null}
!6 = !{void ()* @main, !"main", null, !3, !7}
!7 = !{i32 0, i64 1048592, i32 4, !8}
!8 = !{i32 64, i32 1, i32 1}
