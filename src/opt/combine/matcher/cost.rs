//! Weighs the instructions that a rewrite makes against those that it lets die.

use smallvec::SmallVec;

use super::{Entry, Matcher};
use crate::graph::{Flags, Op, Value};

/// No pattern is larger, so more deaths need not be counted.
const COUNTED_DEATHS: usize = 12;

impl Matcher<'_> {
    /// Whether replacing the root with `result` is a change, and adds at most `growth` instructions.
    pub(super) fn is_worthwhile(&self, result: Value, growth: i8) -> bool {
        let (graph, root) = (&*self.graph, self.root);
        if !self.is_draft(result) || self.is_constant(result) {
            // The validator rejects undef as the operand of most instructions.
            return result != root && graph.op(result) != Op::Undef;
        }
        if self.computes(root, result) {
            return !self.has(root, graph.shape(result).flags & Flags::POISON);
        }
        let needed = self.needed(result);
        if self.is_kept(root, &needed) {
            return false;
        }
        let (made, growth) = (needed.iter().filter(|entry| entry.twin.is_none()).count() as isize, isize::from(growth));
        let dying = self.dying(&needed);
        // Trading work in an earlier block for work here would sink it, perhaps into a loop.
        let nearby = dying.iter().filter(|&&value| graph.block(value) == graph.block(root)).count();
        made <= dying.len() as isize + growth && made <= nearby as isize + growth.max(0)
    }

    fn is_kept(&self, value: Value, needed: &[Entry]) -> bool {
        needed.iter().any(|entry| self.graph.operands(entry.draft).any(|operand| operand == value))
    }

    /// The root, and what only the dying use.
    fn dying(&self, needed: &[Entry]) -> SmallVec<[Value; 16]> {
        let graph = &*self.graph;
        let (mut dying, mut released) = (SmallVec::<[Value; 16]>::new(), SmallVec::<[Value; 32]>::new());
        dying.push(self.root);
        let mut next = 0;
        while next < dying.len().min(COUNTED_DEATHS) {
            for operand in graph.operands(dying[next]) {
                let op = graph.op(operand);
                if !(op.is_arithmetic() || op.wrapping().is_some()) || self.is_kept(operand, needed) {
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
