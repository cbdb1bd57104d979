//! Every `dx.op` operation with its opcode, in groups that behave alike.

use super::DxClass::{Arithmetic, CrossLane, Lookup, Output, ResourceLoad, SideEffect, StateLoad, SystemValue};
use super::flags::*;
use super::stages::*;
use super::{Description, DxOp, is};

macro_rules! operations {
    ($($description:expr => [$($name:ident $opcode:literal),* $(,)?])*) => {
        // The names are those of DXIL's specification.
        #[allow(non_upper_case_globals)]
        impl DxOp {
            $($(pub(crate) const $name: Self = Self($opcode);)*)*

            pub(super) fn listed(self) -> Option<&'static Description> {
                match self {
                    $($(Self::$name)|* => Some(&const { $description }),)*
                    _ => None,
                }
            }

            /// `None` for an opcode that is reserved, or newer than the table.
            pub(crate) fn name(self) -> Option<&'static str> {
                match self {
                    $($(Self::$name => Some(stringify!($name)),)*)*
                    _ => None,
                }
            }
        }
    };
}

operations! {
    // Arithmetic.
    is(Arithmetic) => [
        FAbs 6, Saturate 7, IsNaN 8, IsInf 9, IsFinite 10, IsNormal 11, Cos 12, Sin 13, Tan 14, Acos 15, Asin 16,
        Atan 17, Hcos 18, Hsin 19, Htan 20, Exp 21, Frc 22, Log 23, Sqrt 24, Rsqrt 25, Round_ne 26, Round_ni 27,
        Round_pi 28, Round_z 29, Bfrev 30, Countbits 31, FirstbitLo 32, FirstbitHi 33, FirstbitSHi 34, FMax 35, FMin 36,
        IMax 37, IMin 38, UMax 39, UMin 40, IMul 41, UMul 42, UDiv 43, UAddc 44, USubb 45, FMad 46, Fma 47, IMad 48,
        UMad 49, Ibfe 51, Ubfe 52, Bfi 53, Dot2 54, Dot3 55, Dot4 56, MakeDouble 101, SplitDouble 102,
        BitcastI16toF16 124, BitcastF16toI16 125, BitcastI32toF32 126, BitcastF32toI32 127, BitcastI64toF64 128,
        BitcastF64toI64 129, LegacyF32ToF16 130, LegacyF16ToF32 131, LegacyDoubleToFloat 132, LegacyDoubleToSInt32 133,
        LegacyDoubleToUInt32 134,
    ]
    is(Arithmetic).sets(MSAD) => [Msad 50]
    is(Arithmetic).since(4) => [Dot2AddHalf 162, Dot4AddI8Packed 163, Dot4AddU8Packed 164]
    is(Arithmetic).since(6) => [Unpack4x8 219, Pack4x8 220]
    is(Arithmetic) => [VectorReduceAnd 309, VectorReduceOr 310, FDot 311]

    // Indexable registers, inputs and outputs.
    is(StateLoad) => [TempRegLoad 0, MinPrecXRegLoad 2]
    is(SideEffect) => [TempRegStore 1, MinPrecXRegStore 3, CycleCounterLegacy 109]
    is(Lookup) => [LoadInput 4]
    is(Output) => [StoreOutput 5]
    is(SystemValue).since(1).only_in(VERTEX | HULL | DOMAIN | GEOMETRY | PIXEL | MESH).sets(VIEW_ID) => [ViewID 138]
    is(SystemValue).since(8).only_in(VERTEX).sets(COMMAND_INFORMATION) => [
        StartVertexLocation 256, StartInstanceLocation 257,
    ]

    // Handles and constant buffers.
    is(Lookup).uniform() => [
        CreateHandle 57, CBufferLoad 58, CBufferLoadLegacy 59, AnnotateHandle 216, CreateHandleFromBinding 217,
    ]
    is(Lookup).uniform().since(6) => [CreateHandleFromHeap 218]
    is(Lookup) => [CreateHandleForLib 160]

    // Textures and buffers.
    is(CrossLane).only_in(WITH_QUADS).sets(DERIVATIVES) => [
        Sample 60, SampleBias 61, SampleCmp 64, CalculateLOD 81, DerivCoarseX 83, DerivCoarseY 84, DerivFineX 85,
        DerivFineY 86,
    ]
    is(CrossLane).since(8).only_in(WITH_QUADS).sets(DERIVATIVES | COMPARE_GRADIENT_OR_BIAS) => [SampleCmpBias 255]
    is(Lookup).of_resource() => [
        SampleLevel 62, SampleGrad 63, SampleCmpLevelZero 65, TextureGather 73, TextureGatherCmp 74,
    ]
    is(Lookup).of_resource().since(7).sets(ADVANCED_TEXTURES) => [TextureGatherRaw 223, SampleCmpLevel 224]
    is(Lookup).of_resource().since(8).sets(COMPARE_GRADIENT_OR_BIAS) => [SampleCmpGrad 254]
    is(Lookup) => [GetDimensions 72, Texture2DMSGetSamplePosition 75]
    is(Lookup).sets(TILED_RESOURCES) => [CheckAccessFullyMapped 71]
    is(ResourceLoad).of_resource() => [TextureLoad 66, BufferLoad 68, RawBufferLoad 139]
    is(ResourceLoad).of_resource().since(9) => [RawBufferVectorLoad 303]
    is(SideEffect) => [
        TextureStore 67, BufferStore 69, BufferUpdateCounter 70, AtomicBinOp 78, AtomicCompareExchange 79,
        RawBufferStore 140,
    ]
    is(SideEffect).since(7).sets(ADVANCED_TEXTURES | WRITABLE_MSAA) => [TextureStoreSample 225]
    is(SideEffect).since(9) => [RawBufferVectorStore 304]
    is(SideEffect).since(5).only_in(LIBRARY | PIXEL).sets(SAMPLER_FEEDBACK) => [
        WriteSamplerFeedback 174, WriteSamplerFeedbackBias 175,
    ]
    is(SideEffect).since(5).sets(SAMPLER_FEEDBACK) => [WriteSamplerFeedbackLevel 176, WriteSamplerFeedbackGrad 177]

    // Barriers. Their operands narrow the stages further.
    is(SideEffect) => [Barrier 80, BarrierByMemoryType 244]
    is(SideEffect).since(8) => [BarrierByMemoryHandle 245]
    is(SideEffect).since(8).only_in(NODE) => [BarrierByNodeRecordHandle 246]

    // Pixel shaders.
    is(Lookup).only_in(PIXEL) => [RenderTargetGetSamplePosition 76, EvalSnapped 87, EvalSampleIndex 88, EvalCentroid 89]
    is(Lookup).since(1).only_in(PIXEL).sets(BARYCENTRICS) => [AttributeAtVertex 137]
    is(SystemValue).only_in(PIXEL) => [RenderTargetGetSampleCount 77, SampleIndex 90, Coverage 91]
    is(SystemValue).only_in(PIXEL).sets(INNER_COVERAGE) => [InnerCoverage 92]
    is(Output).only_in(PIXEL) => [Discard 82]
    is(StateLoad).since(6) => [IsHelperLane 221]

    // Thread groups.
    is(SystemValue).only_in(WITH_GROUPS) => [ThreadId 93, ThreadIdInGroup 95, FlattenedThreadIdInGroup 96]
    is(SystemValue).uniform().only_in(WITH_GROUPS) => [GroupId 94]

    // Geometry and tessellation. A hull shader can read its own outputs.
    is(Output).only_in(GEOMETRY) => [EmitStream 97, CutStream 98, EmitThenCutStream 99]
    is(SystemValue).only_in(GEOMETRY) => [GSInstanceID 100]
    is(StateLoad).only_in(DOMAIN | HULL) => [LoadOutputControlPoint 103, LoadPatchConstant 104]
    is(SystemValue).only_in(DOMAIN) => [DomainLocation 105]
    is(Output).only_in(HULL) => [StorePatchConstant 106]
    is(SystemValue).only_in(HULL) => [OutputControlPointID 107]
    is(SystemValue).only_in(GEOMETRY | DOMAIN | HULL) => [PrimitiveID 108]

    // Waves and quads. The lane's index changes when a ray tracing shader is rescheduled.
    is(StateLoad).sets(WAVE_OPERATIONS) => [WaveGetLaneIndex 111]
    is(SystemValue).uniform().sets(WAVE_OPERATIONS) => [WaveGetLaneCount 112]
    is(CrossLane).sets(WAVE_OPERATIONS) => [
        WaveIsFirstLane 110, WaveAnyTrue 113, WaveAllTrue 114, WaveActiveAllEqual 115, WaveActiveBallot 116,
        WaveReadLaneAt 117, WaveReadLaneFirst 118, WaveActiveOp 119, WaveActiveBit 120, WavePrefixOp 121,
        WaveAllBitCount 135, WavePrefixBitCount 136,
    ]
    is(CrossLane).since(5).sets(WAVE_OPERATIONS) => [WaveMatch 165, WaveMultiPrefixOp 166, WaveMultiPrefixBitCount 167]
    is(CrossLane).only_in(WITH_QUADS).sets(WAVE_OPERATIONS) => [QuadReadLaneAt 122, QuadOp 123, QuadVote 222]

    // Ray tracing shaders.
    is(SystemValue).since(3).only_in(WITH_HIT) => [InstanceID 141, InstanceIndex 142, HitKind 143, PrimitiveIndex 161]
    is(SystemValue).since(5).only_in(WITH_HIT).sets(RAYTRACING_1_1) => [GeometryIndex 213]
    is(SystemValue).since(3).only_in(WITH_HIT | MISS) => [RayFlags 144, RayTMin 153]
    is(Lookup).since(3).only_in(WITH_HIT | TRACING | CALLABLE) => [DispatchRaysIndex 145, DispatchRaysDimensions 146]
    is(Lookup).since(3).only_in(WITH_HIT | MISS) => [WorldRayOrigin 147, WorldRayDirection 148]
    is(Lookup).since(3).only_in(WITH_HIT) => [
        ObjectRayOrigin 149, ObjectRayDirection 150, ObjectToWorld 151, WorldToObject 152,
    ]
    is(StateLoad).since(3).only_in(WITH_HIT | MISS) => [RayTCurrent 154]
    is(SideEffect).entering_shader().since(3).only_in(ANY_HIT) => [IgnoreHit 155, AcceptHitAndEndSearch 156]
    is(SideEffect).entering_shader().since(3).only_in(TRACING) => [TraceRay 157]
    is(SideEffect).entering_shader().since(3).only_in(LIBRARY | INTERSECTION) => [ReportHit 158]
    is(SideEffect).entering_shader().since(3).only_in(TRACING | CALLABLE) => [CallShader 159]

    // Ray queries.
    is(SideEffect).since(5).sets(RAYTRACING_1_1) => [AllocateRayQuery 178]
    is(SideEffect).since(9).sets(RAYTRACING_1_1) => [AllocateRayQuery2 258]
    is(SideEffect).since(5) => [
        RayQuery_TraceRayInline 179, RayQuery_Proceed 180, RayQuery_Abort 181, RayQuery_CommitNonOpaqueTriangleHit 182,
        RayQuery_CommitProceduralPrimitiveHit 183,
    ]
    is(StateLoad).since(5) => [
        RayQuery_CommittedStatus 184, RayQuery_CandidateType 185, RayQuery_CandidateObjectToWorld3x4 186,
        RayQuery_CandidateWorldToObject3x4 187, RayQuery_CommittedObjectToWorld3x4 188,
        RayQuery_CommittedWorldToObject3x4 189, RayQuery_CandidateProceduralPrimitiveNonOpaque 190,
        RayQuery_CandidateTriangleFrontFace 191, RayQuery_CommittedTriangleFrontFace 192,
        RayQuery_CandidateTriangleBarycentrics 193, RayQuery_CommittedTriangleBarycentrics 194, RayQuery_RayFlags 195,
        RayQuery_WorldRayOrigin 196, RayQuery_WorldRayDirection 197, RayQuery_RayTMin 198,
        RayQuery_CandidateTriangleRayT 199, RayQuery_CommittedRayT 200, RayQuery_CandidateInstanceIndex 201,
        RayQuery_CandidateInstanceID 202, RayQuery_CandidateGeometryIndex 203, RayQuery_CandidatePrimitiveIndex 204,
        RayQuery_CandidateObjectRayOrigin 205, RayQuery_CandidateObjectRayDirection 206,
        RayQuery_CommittedInstanceIndex 207, RayQuery_CommittedInstanceID 208, RayQuery_CommittedGeometryIndex 209,
        RayQuery_CommittedPrimitiveIndex 210, RayQuery_CommittedObjectRayOrigin 211,
        RayQuery_CommittedObjectRayDirection 212, RayQuery_CandidateInstanceContributionToHitGroupIndex 214,
        RayQuery_CommittedInstanceContributionToHitGroupIndex 215,
    ]

    // Hit objects, which are plain values once they are made.
    is(SideEffect).entering_shader().since(9).only_in(TRACING) => [HitObject_TraceRay 262, HitObject_Invoke 267]
    is(SideEffect).since(9).only_in(TRACING) => [HitObject_Attributes 289]
    is(SideEffect).since(9).only_in(LIBRARY | RAY_GENERATION) => [MaybeReorderThread 268]
    is(StateLoad).since(9).only_in(TRACING) => [
        HitObject_FromRayQuery 263, HitObject_FromRayQueryWithAttrs 264, HitObject_LoadLocalRootTableConstant 288,
    ]
    is(Lookup).since(9).only_in(TRACING) => [
        HitObject_MakeMiss 265, HitObject_MakeNop 266, HitObject_IsMiss 269, HitObject_IsHit 270, HitObject_IsNop 271,
        HitObject_RayFlags 272, HitObject_RayTMin 273, HitObject_RayTCurrent 274, HitObject_WorldRayOrigin 275,
        HitObject_WorldRayDirection 276, HitObject_ObjectRayOrigin 277, HitObject_ObjectRayDirection 278,
        HitObject_ObjectToWorld3x4 279, HitObject_WorldToObject3x4 280, HitObject_GeometryIndex 281,
        HitObject_InstanceIndex 282, HitObject_InstanceID 283, HitObject_PrimitiveIndex 284, HitObject_HitKind 285,
        HitObject_ShaderTableIndex 286, HitObject_SetShaderTableIndex 287,
    ]

    // Mesh and amplification shaders.
    is(SideEffect).since(5).only_in(MESH) => [SetMeshOutputCounts 168]
    is(Output).since(5).only_in(MESH) => [EmitIndices 169, StoreVertexOutput 171, StorePrimitiveOutput 172]
    is(StateLoad).since(5).only_in(MESH) => [GetMeshPayload 170]
    is(SideEffect).since(5).only_in(AMPLIFICATION) => [DispatchMesh 173]

    // Work graphs.
    is(SideEffect).since(8).only_in(NODE) => [
        AllocateNodeOutputRecords 238, IncrementOutputCount 240, OutputComplete 241, FinishedCrossGroupSharing 243,
    ]
    is(StateLoad).since(8).only_in(NODE) => [
        GetNodeRecordPtr 239, GetInputRecordCount 242, NodeOutputIsValid 252, GetRemainingRecursionLevels 253,
    ]
    is(Lookup).since(8).only_in(NODE) => [
        CreateNodeOutputHandle 247, IndexNodeHandle 248, AnnotateNodeHandle 249, CreateNodeInputRecordHandle 250,
        AnnotateNodeRecordHandle 251,
    ]

    // The preview shader model.
    is(StateLoad).since(10).only_in(WITH_GROUPS).sets(WAVE_OPERATIONS | THREAD_GROUP) => [
        GetGroupWaveIndex 0x8000_0001, GetGroupWaveCount 0x8000_0002,
    ]
    is(StateLoad).since(10).only_in(LIBRARY | ANY_HIT | CLOSEST_HIT) => [
        ClusterID 0x8000_0003, TriangleObjectPosition 0x8000_0007,
    ]
    is(StateLoad).since(10) => [
        RayQuery_CandidateClusterID 0x8000_0004, RayQuery_CommittedClusterID 0x8000_0005,
        RayQuery_CandidateTriangleObjectPosition 0x8000_0008, RayQuery_CommittedTriangleObjectPosition 0x8000_0009,
    ]
    is(StateLoad).since(10).only_in(TRACING) => [
        HitObject_ClusterID 0x8000_0006, HitObject_TriangleObjectPosition 0x8000_000a,
    ]
    is(SideEffect).since(10).only_in(COMPUTE) => [
        LinAlgMatrixMultiplyAccumulate 0x8000_000b, LinAlgFillMatrix 0x8000_000c, LinAlgCopyConvertMatrix 0x8000_000d,
        LinAlgMatrixLoadFromMemory 0x8000_000f, LinAlgMatrixLength 0x8000_0010, LinAlgMatrixGetCoordinate 0x8000_0011,
        LinAlgMatrixGetElement 0x8000_0012, LinAlgMatrixSetElement 0x8000_0013,
        LinAlgMatrixStoreToDescriptor 0x8000_0014, LinAlgMatrixStoreToMemory 0x8000_0015,
        LinAlgMatrixMultiply 0x8000_0017, LinAlgMatrixAccumulate 0x8000_0018,
        LinAlgMatrixAccumulateToMemory 0x8000_001c,
    ]
    is(SideEffect).since(10) => [
        ExperimentalNop 0x8000_0000, LinAlgMatrixLoadFromDescriptor 0x8000_000e,
        LinAlgMatrixQueryAccumulatorLayout 0x8000_0016, LinAlgMatVecMul 0x8000_0019, LinAlgMatVecMulAdd 0x8000_001a,
        LinAlgMatrixAccumulateToDescriptor 0x8000_001b, LinAlgMatrixOuterProduct 0x8000_001d, LinAlgConvert 0x8000_001e,
        LinAlgVectorAccumulateToDescriptor 0x8000_001f, DebugBreak 0x8000_0021, IsDebuggingEnabled 0x8000_0022,
    ]
}
