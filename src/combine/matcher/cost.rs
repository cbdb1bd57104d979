//! Weighs the instructions that a rewrite makes against those that it lets die.

use smallvec::{SmallVec, smallvec};

use super::{Matcher, Term, needed};
use crate::combine::graph::{Flags, Op, Value};

/// No pattern is larger, so more deaths need not be counted.
const COUNTED_DEATHS: usize = 12;

impl Matcher<'_> {
    /// Whether replacing the root with `result` is a change, and adds at most `growth` instructions.
    pub(super) fn is_worthwhile(&self, result: Term, growth: i8) -> bool {
        let top = match result {
            Term::Planned(index) => &self.plan[index],
            // The validator rejects undef as the operand of most instructions.
            _ => return result != Term::Existing(self.root) && self.op(result) != Op::Undef,
        };
        if self.computes(self.root, top) {
            return !self.graph.shape(self.root).flags.contains(top.shape.flags & Flags::POISON);
        }
        let mut made = 0;
        let mut kept = SmallVec::<[Term; 16]>::new();
        for (planned, _) in self.plan.iter().zip(needed(&self.plan, result)).filter(|(_, needed)| *needed) {
            made += isize::from(planned.twin.is_none()) + isize::from(planned.shape.op.pair().is_some());
            kept.extend_from_slice(&planned.operands);
        }
        if kept.contains(&Term::Existing(self.root)) {
            return false;
        }
        let dying = self.dying(&kept);
        // Trading work in an earlier block for work here would sink it, perhaps into a loop.
        let nearby = dying.iter().filter(|&&value| self.graph.block(value) == self.graph.block(self.root)).count();
        made <= dying.len() as isize + isize::from(growth) && made <= nearby as isize + isize::from(growth.max(0))
    }

    /// The root, and what only the dying use.
    fn dying(&self, kept: &[Term]) -> SmallVec<[Value; 16]> {
        let graph = self.graph;
        let mut dying: SmallVec<[Value; 16]> = smallvec![self.root];
        let mut released = SmallVec::<[Value; 32]>::new();
        let mut next = 0;
        while next < dying.len().min(COUNTED_DEATHS) {
            for operand in graph.operands(dying[next]) {
                let op = graph.op(operand);
                if !(op.is_arithmetic() || op.wrapping().is_some()) || kept.contains(&Term::Existing(operand)) {
                    continue;
                }
                released.push(operand);
                if released.iter().filter(|&&value| value == operand).count() == graph.use_count(operand) as usize {
                    dying.push(operand);
                }
            }
            next += 1;
        }
        dying
    }
}
