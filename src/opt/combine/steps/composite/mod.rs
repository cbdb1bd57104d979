//! Steps on vectors and aggregates. None makes more instructions than it replaces.

mod aggregates;
mod trace;
mod vectors;

use self::trace::Tracer;
use super::COMPOSITE;
use crate::graph::{Op, Shape, Value};
use crate::opt::combine::driver::Combiner;
use crate::opt::combine::knowledge::Purity;
use crate::opt::host::HostFold;

/// The most lanes that are looked at one by one.
const LONGEST_VECTOR: u16 = 16;

/// A new instruction, which takes the result of `first` at `position` among its other operands.
struct TwoSteps {
    first: HostFold,
    shape: Shape,
    operands: Vec<Value>,
    position: usize,
}

impl Combiner<'_> {
    pub(super) fn simplify_composite(&mut self, value: Value) -> bool {
        let Shape { op, ty, .. } = *self.graph.shape(value);
        let is_lane_wise = ty.lanes() > 1 && op >= Op::PairValue;
        if !is_lane_wise && !(Op::Extract..=Op::Retype).contains(&op) || ty.lanes() > LONGEST_VECTOR {
            return false;
        }
        let found = self.traced(|tracer| tracer.in_one_step(value)).filter(|fold| self.is_progress(value, fold));
        let found = found.or_else(|| self.take_first_of_two_steps(value));
        found.is_some_and(|fold| self.carry_out(value, COMPOSITE, fold))
    }

    fn traced<T>(&mut self, search: impl FnOnce(&mut Tracer) -> T) -> T {
        let (knowledge, has_poison) = (&self.knowledge, self.host.has_poison());
        let fills_gaps = |source| !has_poison || knowledge.purity(source) == Purity::Fixed;
        let found = search(&mut Tracer { graph: self.graph, host: self.host, fills_gaps: &fills_gaps });
        self.admit();
        found
    }

    fn is_progress(&self, value: Value, fold: &HostFold) -> bool {
        let HostFold::New(shape, operands) = fold else { return true };
        let is_same = shape.op == self.graph.op(value) && self.graph.operands(value).eq(operands.iter().copied());
        !is_same && self.host.holds(shape.op, shape.ty)
    }

    fn take_first_of_two_steps(&mut self, value: Value) -> Option<HostFold> {
        let TwoSteps { first, shape, mut operands, position } = match self.graph.op(value) {
            Op::Insert => self.traced(|tracer| tracer.gather_inner_inserts(value)),
            Op::Construct if self.graph.ty(value).lanes() > 1 => self.traced(|tracer| tracer.shuffle_of_member(value)),
            _ => None,
        }
        .filter(|steps| self.is_progress(value, &steps.first) && self.may_fire(COMPOSITE))?;
        let first = match first {
            HostFold::Existing(known) => known,
            HostFold::New(shape, operands) => {
                let at = self.position_replacing([value], operands.iter().copied())?;
                let new = self.insert(at, shape, &operands, value);
                self.visit_later(new);
                new
            }
        };
        operands.insert(position, first);
        Some(HostFold::New(shape, operands))
    }
}

impl Tracer<'_> {
    fn in_one_step(&mut self, value: Value) -> Option<HostFold> {
        let Shape { op, ty, .. } = *self.graph.shape(value);
        match op {
            Op::Extract => self.read_member(value),
            Op::Retype => self.retype(value),
            Op::Insert if ty.lanes() > 1 => self.rebuild_vector(value).or_else(|| self.shorten_insert(value)),
            Op::Insert => self.shorten_insert(value).or_else(|| self.gather_inserts(value)),
            Op::Construct | Op::Shuffle if ty.lanes() > 1 => self.rebuild_vector(value),
            Op::Construct => self.assemble(ty, &self.graph.operands(value).collect::<Vec<_>>()),
            Op::Select if self.graph.is_literal(self.graph.operand(value, 0)) => self.rebuild_vector(value),
            _ => self.fold_lanes(value),
        }
    }
}
