//! The `dx.op` operations, classified by opcode.
//!
//! Names and attributes are no guide: derivatives share a `readnone` declaration with `sin`, and finished DXIL has
//! lost its `convergent` marks. An opcode that is not listed here is taken to have side effects.

use super::ir::{Instruction, Value};

/// The opcode in argument 0 of a `dx.op` call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DxOp(pub(crate) u32);

/// What an operation depends on and does, beside its arguments and its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DxClass {
    /// Only computes.
    Arithmetic,
    /// Reads something that is fixed for the invocation, at a constant place.
    SystemValue,
    /// Reads something that is fixed, at a place that may be out of range: an input, a handle, a read-only resource.
    Lookup,
    /// Loads through the handle in argument 1, which may name a UAV.
    ResourceLoad,
    /// Reads state that other operations change.
    StateLoad,
    /// Reads the neighbours in its quad, or depends on which lanes are active.
    CrossLane,
    /// Hands a value to the next stage, and touches no memory that the shader can point to.
    Output,
    /// Has any other side effect.
    SideEffect,
}

/// The first opcode of the experimental table.
pub(crate) const EXPERIMENTAL: u32 = 1 << 31;
const UAV_CLASS: u64 = 1;
/// The bit of a handle's first property word that marks a UAV.
const UAV_PROPERTY: u64 = 1 << 12;

impl DxOp {
    pub(crate) const CREATE_HANDLE: Self = Self(57);
    pub(crate) const CHECK_ACCESS_FULLY_MAPPED: Self = Self(71);
    pub(crate) const DISCARD: Self = Self(82);
    pub(crate) const ANNOTATE_HANDLE: Self = Self(216);
    pub(crate) const CREATE_HANDLE_FROM_BINDING: Self = Self(217);
    const CREATE_HANDLE_FROM_HEAP: Self = Self(218);

    /// `None` for all but calls of a `dx.op` declaration with a constant opcode.
    pub(crate) fn of(instruction: Instruction) -> Option<Self> {
        let callee = instruction.callee()?;
        let opcode = instruction.arguments().next()?.as_int()?;
        (callee.name().starts_with(b"dx.op.") && callee.is_declaration()).then_some(Self(opcode.try_into().ok()?))
    }

    /// For an operation that picks a descriptor, the positions of the index and of its non-uniform mark.
    pub(crate) fn descriptor_arguments(self) -> Option<(usize, usize)> {
        match self {
            Self::CREATE_HANDLE => Some((3, 4)),
            Self::CREATE_HANDLE_FROM_BINDING => Some((2, 3)),
            Self::CREATE_HANDLE_FROM_HEAP => Some((1, 3)),
            _ => None,
        }
    }

    /// Whether equal arguments give every lane of a wave the same result, throughout the shader.
    pub(crate) fn is_same_for_all_lanes(self) -> bool {
        // Handles, constant buffers, the group's id, the lane count.
        matches!(self.0, 57..=59 | 94 | 112 | 216..=218)
    }

    /// Whether the result comes from the contents of a texture or a buffer, other than a constant buffer.
    pub(crate) fn reads_resource(self) -> bool {
        // Samples at a given level or gradient, and gathers.
        self.class() == DxClass::ResourceLoad || matches!(self.0, 62 | 63 | 65 | 73 | 74 | 223 | 224 | 254)
    }

    pub(crate) fn class(self) -> DxClass {
        match self.0 {
            // FAbs to Dot4, MakeDouble and SplitDouble, casts, packed dot products, packing, vector reductions.
            6..=56 | 101 | 102 | 124..=134 | 162..=164 | 219 | 220 | 309..=311 => DxClass::Arithmetic,
            // Sample count and index, coverage, thread ids, tessellator and primitive ids, lane count, view id.
            77 | 90..=96 | 100 | 105 | 107 | 108 | 112 | 138 | 256 | 257 => DxClass::SystemValue,
            // What a ray tracing shader knows of its ray and its hit, but for RayTCurrent.
            141..=144 | 153 | 161 | 213 => DxClass::SystemValue,
            145..=152 => DxClass::Lookup,
            // LoadInput, attribute evaluation, AttributeAtVertex.
            4 | 87..=89 | 137 => DxClass::Lookup,
            // Making and annotating the handles of resources and nodes.
            57 | 160 | 216..=218 | 247..=251 => DxClass::Lookup,
            // Constant buffers, samples at a given level or gradient, gathers, dimensions, sample positions.
            58 | 59 | 62 | 63 | 65 | 71..=76 | 223 | 224 | 254 => DxClass::Lookup,
            // Hit objects are plain values.
            265 | 266 | 269..=287 => DxClass::Lookup,
            // TextureLoad, BufferLoad, RawBufferLoad, RawBufferVectorLoad.
            66 | 68 | 139 | 303 => DxClass::ResourceLoad,
            // Indexable registers, a hull shader's own outputs, RayTCurrent, IsHelperLane. The lane index changes when
            // a ray tracing shader is rescheduled.
            0 | 2 | 103 | 104 | 111 | 154 | 221 => DxClass::StateLoad,
            // The mesh payload, ray queries, node records, and hit objects made from a query.
            170 | 184..=212 | 214 | 215 | 239 | 242 | 252 | 253 | 263 | 264 | 288 => DxClass::StateLoad,
            // Samples at an implicit level, CalculateLOD, derivatives.
            60 | 61 | 64 | 81 | 83..=86 | 255 => DxClass::CrossLane,
            // Wave and quad operations.
            110 | 113..=123 | 135 | 136 | 165..=167 | 222 => DxClass::CrossLane,
            // StoreOutput, Discard, the streams of a geometry shader, StorePatchConstant, mesh outputs.
            5 | 82 | 97..=99 | 106 | 169 | 171 | 172 => DxClass::Output,
            // The wave's place in its group, and further facts about a hit.
            EXPERIMENTAL.. if matches!(self.0 - EXPERIMENTAL, 1..=10) => DxClass::StateLoad,
            _ => DxClass::SideEffect,
        }
    }
}

/// Whether `handle` is known to name something other than a UAV, so that nothing can write through it.
pub(crate) fn is_read_only_handle(handle: Value) -> bool {
    let says_so = |call: Instruction| {
        let argument = |index| call.arguments().nth(index);
        match DxOp::of(call)? {
            DxOp::CREATE_HANDLE => Some(argument(1)?.as_int()? != UAV_CLASS),
            DxOp::CREATE_HANDLE_FROM_BINDING => Some(argument(1)?.element(3)?.as_int()? != UAV_CLASS),
            DxOp::ANNOTATE_HANDLE => Some(argument(2)?.element(0)?.as_int()? & UAV_PROPERTY == 0),
            _ => None,
        }
    };
    handle.as_instruction().and_then(says_so).unwrap_or(false)
}
