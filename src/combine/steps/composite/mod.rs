//! Steps on vectors and aggregates. Each replaces an instruction with at most one other.

mod aggregates;
mod trace;
mod vectors;

use self::trace::Tracer;
use super::COMPOSITE;
use crate::combine::driver::Combiner;
use crate::combine::graph::{Op, Shape, Value};
use crate::combine::host::HostFold;
use crate::combine::knowledge::Purity;

/// The most lanes that are looked at one by one.
const LONGEST_VECTOR: u16 = 16;

impl Combiner<'_> {
    pub(super) fn simplify_composite(&mut self, value: Value) -> bool {
        let Shape { op, ty, .. } = *self.graph.shape(value);
        if ty.lanes() == 1 && !(Op::Extract..=Op::Retype).contains(&op) {
            return false;
        }
        let (knowledge, has_poison) = (&self.knowledge, self.host.has_poison());
        let fills_gaps = |source| !has_poison || knowledge.purity(source) == Purity::Fixed;
        let mut tracer = Tracer { graph: self.graph, host: self.host, fills_gaps: &fills_gaps };
        let found = match op {
            Op::Extract => tracer.read_member(value),
            Op::Retype => tracer.retype(value),
            _ if ty.lanes() > LONGEST_VECTOR => None,
            Op::Insert if ty.lanes() > 1 => tracer.rebuild_vector(value).or_else(|| tracer.shorten_insert(value)),
            Op::Insert => tracer.shorten_insert(value).or_else(|| tracer.gather_inserts(value)),
            Op::Construct | Op::Shuffle if ty.lanes() > 1 => tracer.rebuild_vector(value),
            Op::Construct => tracer.assemble(ty, &tracer.graph.operands(value).collect::<Vec<_>>()),
            Op::Select if tracer.graph.is_literal(tracer.graph.operand(value, 0)) => tracer.rebuild_vector(value),
            _ => tracer.fold_lanes(value),
        };
        let is_progress = |fold: &HostFold| match fold {
            HostFold::Existing(_) => true,
            HostFold::New(shape, operands) => {
                let is_same = shape.op == op && self.graph.operands(value).eq(operands.iter().copied());
                !is_same && self.host.holds(shape.op, ty)
            }
        };
        let found = found.filter(is_progress).map(|fold| (COMPOSITE, fold));
        self.carry_out(value, found)
    }
}
