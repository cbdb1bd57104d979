//! The stages in which a barrier may run, by its operands.

use crate::dxil::op::DxOp;
use crate::dxil::op::stages::{ALL, LIBRARY, NODE, RAY_GENERATION, WITH_GROUPS};

/// What a barrier's operands add to the needs of its opcode.
pub(super) struct Barrier {
    pub(super) minor: u32,
    pub(super) stages: u32,
    pub(super) needs_group: bool,
}

impl Barrier {
    pub(super) fn of(op: DxOp, first: Option<u64>, second: Option<u64>) -> Option<Self> {
        // The bits of a memory type, those of a barrier's semantics, and the old mode that concerns no group.
        let (uavs, shared, records, all_memory) = (1, 2, 0b1100, 0b1111);
        let (group_sync, group_scope, device_scope, reorder) = (1, 2, 4, 8);
        let device_fence = 2;

        let memory = first.filter(|_| op == DxOp::BarrierByMemoryType).unwrap_or(0);
        let named = if memory == all_memory { 0 } else { memory };
        let semantics = second.unwrap_or(0);
        let needs_group = match op {
            DxOp::Barrier => first.is_some_and(|mode| mode != device_fence),
            DxOp::BarrierByMemoryType | DxOp::BarrierByMemoryHandle | DxOp::BarrierByNodeRecordHandle => {
                named & shared != 0 || semantics & (group_sync | group_scope) != 0
            }
            _ => return None,
        };
        let fences_uavs = memory & uavs != 0 && semantics & (group_scope | device_scope) != 0;
        let has_old_form = named & records == 0 && (memory & shared != 0 || fences_uavs || semantics & group_sync != 0);
        let minor = if op == DxOp::BarrierByMemoryType && !has_old_form { 8 } else { 0 };
        let (minor, stages) = if semantics & reorder != 0 && op != DxOp::BarrierByNodeRecordHandle {
            (9, LIBRARY | RAY_GENERATION)
        } else if named & records != 0 || op == DxOp::BarrierByNodeRecordHandle {
            (minor, LIBRARY | NODE)
        } else {
            (minor, if needs_group { LIBRARY | WITH_GROUPS } else { ALL })
        };
        Some(Self { minor, stages, needs_group })
    }
}
