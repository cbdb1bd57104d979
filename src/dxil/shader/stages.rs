//! The stages in which each DXIL operation may run, and the shader model that it needs in a library.

use super::{Version, stage};

const PIXEL: u32 = 1 << stage::PIXEL;
const VERTEX: u32 = 1 << stage::VERTEX;
const GEOMETRY: u32 = 1 << stage::GEOMETRY;
const HULL: u32 = 1 << stage::HULL;
const DOMAIN: u32 = 1 << stage::DOMAIN;
const COMPUTE: u32 = 1 << stage::COMPUTE;
const LIBRARY: u32 = 1 << stage::LIBRARY;
const RAY_GENERATION: u32 = 1 << stage::RAY_GENERATION;
const INTERSECTION: u32 = 1 << 8;
const ANY_HIT: u32 = 1 << 9;
const CLOSEST_HIT: u32 = 1 << 10;
const MISS: u32 = 1 << 11;
const CALLABLE: u32 = 1 << stage::CALLABLE;
const MESH: u32 = 1 << stage::MESH;
const AMPLIFICATION: u32 = 1 << stage::AMPLIFICATION;
const NODE: u32 = 1 << stage::NODE;

pub(super) const ALL: u32 = (NODE << 1) - 1;
const WITH_GROUPS: u32 = COMPUTE | MESH | AMPLIFICATION | NODE;
const WITH_QUADS: u32 = LIBRARY | PIXEL | WITH_GROUPS;
const WITH_HIT: u32 = LIBRARY | INTERSECTION | ANY_HIT | CLOSEST_HIT;
const TRACING: u32 = LIBRARY | RAY_GENERATION | CLOSEST_HIT | MISS;

/// The opcodes of the preview shader model count from here.
pub(super) const PREVIEW: u64 = crate::llvm::dx_op::EXPERIMENTAL as u64;

/// The minor number of the lowest shader model, and the mask of stages.
pub(super) fn of_operation(opcode: u64, validator: Version) -> (u32, u32) {
    match opcode {
        60 | 61 | 64 | 81 | 83..=86 if validator < (1, 8) => (0, LIBRARY | PIXEL),
        122 | 123 if validator < (1, 5) => (0, ALL),
        216 | 217 if validator == (1, 6) => (6, ALL),
        60 | 61 | 64 | 81 | 83..=86 | 122 | 123 | 222 => (0, WITH_QUADS),
        76 | 77 | 82 | 87..=92 => (0, PIXEL),
        93..=96 => (0, WITH_GROUPS),
        97..=100 => (0, GEOMETRY),
        103 | 104 => (0, DOMAIN | HULL),
        105 => (0, DOMAIN),
        106 | 107 => (0, HULL),
        108 => (0, GEOMETRY | DOMAIN | HULL),
        137 => (1, PIXEL),
        138 => (1, VERTEX | HULL | DOMAIN | GEOMETRY | PIXEL | MESH),
        141..=143 | 149..=152 | 161 => (3, WITH_HIT),
        144 | 147 | 148 | 153 | 154 => (3, WITH_HIT | MISS),
        145 | 146 => (3, WITH_HIT | TRACING | CALLABLE),
        155 | 156 => (3, ANY_HIT),
        157 => (3, TRACING),
        158 => (3, LIBRARY | INTERSECTION),
        159 => (3, TRACING | CALLABLE),
        162..=164 => (4, ALL),
        165..=167 | 176..=212 | 214 | 215 => (5, ALL),
        168..=172 => (5, MESH),
        173 => (5, AMPLIFICATION),
        174 | 175 => (5, LIBRARY | PIXEL),
        213 => (5, WITH_HIT),
        218..=221 => (6, ALL),
        223..=225 => (7, ALL),
        238..=243 | 246..=253 => (8, NODE),
        245 | 254 => (8, ALL),
        255 => (8, WITH_QUADS),
        256 | 257 => (8, VERTEX),
        258 | 303 | 304 => (9, ALL),
        268 => (9, LIBRARY | RAY_GENERATION),
        262..=289 => (9, TRACING),
        PREVIEW.. => (10, of_preview_operation(opcode - PREVIEW)),
        _ => (0, ALL),
    }
}

fn of_preview_operation(index: u64) -> u32 {
    match index {
        1 | 2 => WITH_GROUPS,
        3 | 7 => LIBRARY | ANY_HIT | CLOSEST_HIT,
        6 | 10 => TRACING,
        11..=13 | 15..=21 | 23 | 24 | 28 => COMPUTE,
        _ => ALL,
    }
}

/// What a barrier's operands add to the needs of its opcode.
pub(super) struct Barrier {
    pub(super) minor: u32,
    pub(super) stages: u32,
    pub(super) needs_group: bool,
}

impl Barrier {
    pub(super) fn of(opcode: u64, first: Option<u64>, second: Option<u64>) -> Option<Self> {
        // The bits of a memory type, those of a barrier's semantics, and the old mode that concerns no group.
        let (uavs, shared, records, all_memory) = (1, 2, 0b1100, 0b1111);
        let (group_sync, group_scope, device_scope, reorder) = (1, 2, 4, 8);
        let device_fence = 2;

        let memory = first.filter(|_| opcode == 244).unwrap_or(0);
        let named = if memory == all_memory { 0 } else { memory };
        let semantics = second.unwrap_or(0);
        let needs_group = match opcode {
            80 => first.is_some_and(|mode| mode != device_fence),
            244..=246 => named & shared != 0 || semantics & (group_sync | group_scope) != 0,
            _ => return None,
        };
        let fences_uavs = memory & uavs != 0 && semantics & (group_scope | device_scope) != 0;
        let has_old_form = named & records == 0 && (memory & shared != 0 || fences_uavs || semantics & group_sync != 0);
        let minor = if opcode == 244 && !has_old_form { 8 } else { 0 };
        let (minor, stages) = if semantics & reorder != 0 && opcode != 246 {
            (9, LIBRARY | RAY_GENERATION)
        } else if named & records != 0 || opcode == 246 {
            (minor, LIBRARY | NODE)
        } else {
            (minor, if needs_group { LIBRARY | WITH_GROUPS } else { ALL })
        };
        Some(Self { minor, stages, needs_group })
    }
}
