//! Loops that count from zero to a constant in steps of one, with the counter in a phi or in a variable.

use super::timeline::Timeline;
use crate::spirv::prelude::*;

pub(super) struct CountedLoop {
    pub(super) header: Id,
    /// The phi or the variable.
    counter: Id,
    pub(super) trips: u32,
    /// The block that leaves the loop when the count is reached. There is no other way to the merge block.
    test: Id,
    pub(super) preheader: Id,
    pub(super) merge: Id,
    continue_target: Id,
}

impl CountedLoop {
    /// The innermost loop around `block`, if it is counted and runs `block` once on each trip.
    pub(super) fn running(module: &Module, timeline: &Timeline, block: Id) -> Option<Self> {
        let (structure, flow) = (&timeline.structure, &timeline.flow);
        let header = structure.of_code_in(block).loop_header;
        let (merge, continue_target) = (module.merge_block(header)?, module.continue_target(header)?);
        let [test] = module.predecessors(merge)[..] else { return None };
        let branch = module.terminator(test);
        let condition = module.arg(branch, 0);
        let compared = module.arg(condition, 0);
        let counter = if module.op(compared) == Op::Load { module.arg(compared, 0) } else { compared };
        let trips = module.index_value(module.arg(condition, 1)).filter(|&trips| trips <= i16::MAX as u32)?;
        let preheader = flow.immediate_dominator(header)?;
        let found = Self { header, counter, trips, test, preheader, merge, continue_target };
        let is_counted = module.op(branch) == Op::BranchConditional
            && module.arg(branch, 2) == merge
            && matches!(module.op(condition), Op::ULessThan | Op::SLessThan | Op::INotEqual)
            && module.width(module.ty(compared)).is_some_and(|width| width >= 16)
            && module.predecessors(header).len() == 2
            && found.is_counter(module, timeline, compared)
            && (found.counts_in_phi(module) || found.counts_in_variable(module));
        let runs_block =
            block != found.test && flow.dominates(found.test, block) && flow.dominates(block, continue_target);
        (is_counted && runs_block).then_some(found)
    }

    /// Whether the value is the number of the current trip.
    pub(super) fn is_counter(&self, module: &Module, timeline: &Timeline, value: Id) -> bool {
        if module.op(self.counter) == Op::Phi {
            return value == self.counter;
        }
        let (flow, block) = (&timeline.structure.flow, module.parent(value));
        module.op(value) == Op::Load
            && module.arg(value, 0) == self.counter
            && flow.dominates(self.header, block)
            && !flow.dominates(self.continue_target, block)
            && !flow.dominates(self.merge, block)
    }

    fn counts_in_phi(&self, module: &Module) -> bool {
        module.op(self.counter) == Op::Phi
            && module.parent(self.counter) == self.header
            && module.incoming(self.counter).all(|(value, from)| match from == self.preheader {
                true => module.int_value(value) == Some(0),
                false => incremented(module, value) == Some(self.counter),
            })
    }

    fn counts_in_variable(&self, module: &Module) -> bool {
        let mut others = module.users(self.counter).filter(|&user| module.op(user) != Op::Load);
        let (Some(a), Some(b), None) = (others.next(), others.next(), others.next()) else { return false };
        let (start, step) = if module.parent(a) == self.preheader { (a, b) } else { (b, a) };
        let stored_in = |store, block| {
            let is_there = module.op(store) == Op::Store && module.parent(store) == block;
            (is_there && module.arg(store, 0) == self.counter).then(|| module.arg(store, 1))
        };
        let is_current = |load| {
            module.op(load) == Op::Load
                && module.arg(load, 0) == self.counter
                && module.parent(load) == self.continue_target
        };
        module.op(self.counter) == Op::Variable
            && !module.is_global(self.counter)
            && module.merge_instruction(self.continue_target).is_none()
            && stored_in(start, self.preheader).and_then(|value| module.int_value(value)) == Some(0)
            && stored_in(step, self.continue_target)
                .and_then(|value| incremented(module, value))
                .is_some_and(is_current)
    }
}

/// The `x` of `x + 1`.
fn incremented(module: &Module, value: Id) -> Option<Id> {
    (module.op(value) == Op::IAdd && module.int_value(module.arg(value, 1)) == Some(1)).then(|| module.arg(value, 0))
}
