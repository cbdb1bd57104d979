//! The shader flags, and the feature bits that a container derives from them.

pub(in crate::dxil) const DOUBLES: u64 = 1 << 2;
pub(in crate::dxil) const LOW_PRECISION: u64 = 1 << 5;
pub(in crate::dxil) const DOUBLE_EXTENSIONS: u64 = 1 << 6;
pub(in crate::dxil) const MSAD: u64 = 1 << 7;
const VIEWPORT_INDEX: u64 = 1 << 9;
pub(in crate::dxil) const INNER_COVERAGE: u64 = 1 << 10;
const STENCIL_REFERENCE: u64 = 1 << 11;
pub(in crate::dxil) const TILED_RESOURCES: u64 = 1 << 12;
pub(in crate::dxil) const TYPED_UAV_LOADS: u64 = 1 << 13;
const LEVEL_9_FILTERING: u64 = 1 << 14;
const MANY_UAVS: u64 = 1 << 15;
const UAVS_AT_EVERY_STAGE: u64 = 1 << 16;
const BUFFERS_IN_MODEL_4: u64 = 1 << 17;
const ORDERED_VIEWS: u64 = 1 << 18;
pub(in crate::dxil) const WAVE_OPERATIONS: u64 = 1 << 19;
pub(in crate::dxil) const INT64: u64 = 1 << 20;
pub(in crate::dxil) const VIEW_ID: u64 = 1 << 21;
pub(in crate::dxil) const BARYCENTRICS: u64 = 1 << 22;
pub(in crate::dxil) const NATIVE_LOW_PRECISION: u64 = 1 << 23;
pub(in crate::dxil) const SHADING_RATE: u64 = 1 << 24;
pub(in crate::dxil) const RAYTRACING_1_1: u64 = 1 << 25;
pub(in crate::dxil) const SAMPLER_FEEDBACK: u64 = 1 << 26;
pub(in crate::dxil) const TYPED_ATOMICS_64: u64 = 1 << 27;
pub(in crate::dxil) const SHARED_ATOMICS_64: u64 = 1 << 28;
pub(in crate::dxil) const MESH_DERIVATIVES: u64 = 1 << 29;
pub(in crate::dxil) const RESOURCE_HEAP: u64 = 1 << 30;
pub(in crate::dxil) const SAMPLER_HEAP: u64 = 1 << 31;
pub(in crate::dxil) const HEAP_ATOMICS_64: u64 = 1 << 32;
pub(in crate::dxil) const NO_ALIASING: u64 = 1 << 33;
pub(in crate::dxil) const ADVANCED_TEXTURES: u64 = 1 << 34;
pub(in crate::dxil) const WRITABLE_MSAA: u64 = 1 << 35;
pub(in crate::dxil) const COMPARE_GRADIENT_OR_BIAS: u64 = 1 << 37;
pub(in crate::dxil) const COMMAND_INFORMATION: u64 = 1 << 38;
// These two describe functions of a library, and never a whole module.
pub(in crate::dxil) const DERIVATIVES: u64 = 1 << 39;
pub(in crate::dxil) const THREAD_GROUP: u64 = 1 << 40;

/// Each flag with the number of its feature bit.
const FEATURES: [(u64, u32); 33] = [
    (DOUBLES, 0),
    (BUFFERS_IN_MODEL_4, 1),
    (UAVS_AT_EVERY_STAGE, 2),
    (MANY_UAVS, 3),
    (DOUBLE_EXTENSIONS, 5),
    (MSAD, 6),
    (LEVEL_9_FILTERING, 7),
    (TILED_RESOURCES, 8),
    (STENCIL_REFERENCE, 9),
    (INNER_COVERAGE, 10),
    (TYPED_UAV_LOADS, 11),
    (ORDERED_VIEWS, 12),
    (VIEWPORT_INDEX, 13),
    (WAVE_OPERATIONS, 14),
    (INT64, 15),
    (VIEW_ID, 16),
    (BARYCENTRICS, 17),
    (SHADING_RATE, 19),
    (RAYTRACING_1_1, 20),
    (SAMPLER_FEEDBACK, 21),
    (TYPED_ATOMICS_64, 22),
    (SHARED_ATOMICS_64, 23),
    (MESH_DERIVATIVES, 24),
    (RESOURCE_HEAP, 25),
    (SAMPLER_HEAP, 26),
    (HEAP_ATOMICS_64, 28),
    (ADVANCED_TEXTURES, 29),
    (WRITABLE_MSAA, 30),
    (COMPARE_GRADIENT_OR_BIAS, 31),
    (COMMAND_INFORMATION, 32),
    (DERIVATIVES, 40),
    (THREAD_GROUP, 41),
    (LOW_PRECISION, MINIMUM_PRECISION_FEATURE),
];

const MINIMUM_PRECISION_FEATURE: u32 = 4;
const NATIVE_16_BIT_FEATURE: u32 = 18;

pub(in crate::dxil) fn features(flags: u64) -> u64 {
    let is_native = flags & NATIVE_LOW_PRECISION != 0;
    let bit = |&(flag, bit)| {
        u64::from(flags & flag != 0) << if flag == LOW_PRECISION && is_native { NATIVE_16_BIT_FEATURE } else { bit }
    };
    FEATURES.iter().map(bit).sum()
}

/// Changes only those `declared` bits whose causes came or went. The others may have causes outside the code.
pub(in crate::dxil) fn follow(declared: u64, before: u64, after: u64) -> u64 {
    let changed = before ^ after;
    declared & !changed | after & changed
}

pub(in crate::dxil) fn when(condition: bool, flags: u64) -> u64 {
    if condition { flags } else { 0 }
}
