//! Whether anything that could change a variable may run between two instructions.
//!
//! Instructions are numbered in structured order, in which each loop is one stretch. A write that comes before a load
//! cannot run between it and a read that it dominates, as the way back leads through the load again. Nor can a write
//! that comes after the read, and after every loop that holds the read but not the load.

use crate::analysis::Effect;
use crate::spirv::prelude::*;

pub(super) type Time = u32;

pub(super) struct Timeline {
    pub(super) structure: Structure,
    /// The real graph, where that of `structure` has edges that are never taken.
    pub(super) flow: Flow,
    times: IdMap<Time>,
    /// The writes to each variable, in order. Variables that may alias share the entry for `Id::NONE`.
    writes: IdMap<Vec<Time>>,
    /// The writes through pointers whose variable is not known.
    stray_writes: Vec<Time>,
    /// Calls, barriers, atomics, subgroup operations and all else that may change, or reveal changes to, any global.
    effects: Vec<Time>,
    /// The merge blocks of loops.
    loop_exits: Vec<Time>,
}

impl Timeline {
    pub(super) fn new(module: &Module, function: Id) -> Self {
        let (structure, flow) = (Structure::new(module, function), Flow::new(module, function));
        let code: Vec<Id> = structure
            .flow
            .reverse_postorder()
            .flat_map(|block| std::iter::once(block).chain(module.children(block)))
            .collect();
        let (times, writes, stray_writes, effects, loop_exits) = Default::default();
        let mut timeline = Self { structure, flow, times, writes, stray_writes, effects, loop_exits };
        for (inst, time) in code.into_iter().zip(1..) {
            timeline.record(module, inst, time);
        }
        let loops = module.blocks(function).filter(|&block| module.continue_target(block).is_some());
        timeline.loop_exits = loops.filter_map(|header| Some(timeline.time(module.merge_block(header)?))).collect();
        timeline.loop_exits.sort_unstable();
        timeline
    }

    fn record(&mut self, module: &Module, inst: Id, time: Time) {
        let op = module.op(inst);
        if matches!(op, Op::Label | Op::Load | Op::Store | Op::CopyMemory | Op::ImageTexelPointer | Op::ExtInst) {
            self.times.insert(inst, time);
        }
        if module.is_subgroup_operation(inst) {
            self.effects.push(time);
        }
        if op.class() == Class::ControlFlow || module.is_debug(inst) || module.effect(inst) != Effect::Writes {
            return;
        }
        // A store with memory operands may make other writes visible.
        let is_store = matches!(op, Op::Store | Op::CopyMemory) && module.operands(inst).len() == 2;
        if !is_store {
            self.effects.push(time);
        }
        for pointer in module.args(inst).take(if is_store { 1 } else { usize::MAX }).filter(|&id| module.is_pointer(id))
        {
            match memory_of(module, pointer) {
                Some(memory) => self.writes.entry(memory).or_default().push(time),
                None => self.stray_writes.push(time),
            }
        }
    }

    /// When a label or an access to memory comes. Zero stands for an unreachable one.
    pub(super) fn time(&self, inst: Id) -> Time {
        self.times.get(&inst).copied().unwrap_or(0)
    }

    /// Whether what `root` points to stays the same from `start`, which dominates `reads`, to each of them.
    pub(super) fn is_stable(&self, module: &Module, root: Id, start: Time, reads: impl Iterator<Item = Id>) -> bool {
        if module.is_read_only(root) {
            return true;
        }
        let Some(memory) = memory_of(module, root).filter(|_| module.is_structured() && !is_shared_live(module, root))
        else {
            return false;
        };
        let end = reads.map(|read| self.last_chance(module, start, read)).max().unwrap_or(start);
        let is_clear = |times: &[Time]| has_none_between(times, start, end);
        is_clear(self.writes.get(&memory).map_or(&[], Vec::as_slice))
            && is_clear(&self.stray_writes)
            && (!module.is_global(root) || is_clear(&self.effects))
    }

    /// Whether lanes that were apart at `start` may have met again at `read`, which it dominates.
    pub(super) fn may_reconverge(&self, start: Time, read: Id) -> bool {
        !has_none_between(&self.loop_exits, start, self.time(read))
    }

    /// The time from which a write can no longer come between `start` and `read`.
    fn last_chance(&self, module: &Module, start: Time, read: Id) -> Time {
        let mut end = self.time(read);
        let mut header = self.structure.of_code_in(module.parent(read)).loop_header;
        while self.time(header) > start {
            end = module.merge_block(header).map_or(Time::MAX, |merge| self.time(merge));
            header = self.structure.around(header).loop_header;
        }
        end
    }
}

fn has_none_between(times: &[Time], start: Time, end: Time) -> bool {
    times.get(times.partition_point(|&time| time <= start)).is_none_or(|&time| time >= end)
}

/// A key that is equal for pointers that may overlap, if anything is known about this one.
fn memory_of(module: &Module, pointer: Id) -> Option<Id> {
    let root = module.pointer_root(pointer);
    match module.storage_class(pointer)? {
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::Image => Some(Id::NONE),
        _ if module.op(root) != Op::Variable => None,
        StorageClass::Workgroup if module.holds_block(root) => Some(Id::NONE),
        _ => Some(root),
    }
}

/// Whether the shader expects to see the variable change without a barrier.
fn is_shared_live(module: &Module, variable: Id) -> bool {
    module.is_volatile_pointer(variable)
        || module.storage_class(variable) == Some(StorageClass::Input)
        || module.is_coherent(variable)
}
