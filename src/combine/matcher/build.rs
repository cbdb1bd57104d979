//! Plans one instruction: folds or simplifies it, finds it in the function, or spells it in a form that the target holds.

use smallvec::SmallVec;

use super::index::{INDEX, Table};
use super::pattern::{commuting, is_undefined};
use super::{Matcher, Planned, Term, Terms};
use crate::analysis::Effect;
use crate::analysis::place::{self, Before};
use crate::combine::fold::{self, Constant};
use crate::combine::graph::{Flags, Op, Shape, Type, Value};
use crate::combine::knowledge::Purity;

/// An equal instruction is looked for only among the users of a value that has at most this many.
pub(in crate::combine) const SEARCHED_USES: u32 = 16;

/// Twice what the longest expansion needs. It ends eager rules that undo each other.
const LONGEST_PLAN: usize = 96;

impl Matcher<'_> {
    pub(super) fn build(&mut self, op: Op, flags: Flags, ty: Type, mut operands: Terms) -> Option<Term> {
        let Some(op) = resizing(op, self.ty(operands[0]), ty) else { return Some(operands[0]) };
        if let Some(bits) = self.known_result(op, ty, &operands) {
            return Some(Term::Constant(Constant { ty, bits }));
        }
        if self.plan.len() == LONGEST_PLAN || !self.are_legal_operands(op, ty, &operands) {
            return None;
        }
        let flags = put_constant_right(op, flags, &mut operands);
        let is_same = |other: &Planned| (other.shape.op, other.shape.ty) == (op, ty) && other.operands == operands;
        if let Some(index) = self.plan.iter().position(|other| is_same(other) && other.shape.flags == flags) {
            return Some(Term::Planned(index));
        }

        // The entry stays in the plan only while it is the answer, so that the search above finds nothing else.
        let index = self.plan.len();
        let operand_type = self.ty(operands[usize::from(matches!(op, Op::Select | Op::Fcmp))]);
        self.plan.push(Planned { shape: Shape::new(op, ty).with(flags), operands, twin: None });
        let other = match self.rewritten(&INDEX.simplifications[op as usize], index) {
            Some(simpler) => Some(simpler),
            None if !self.holds(op, operand_type) => self.rewritten(&INDEX.expansions[op as usize], index),
            None => match self.existing(index) {
                None => return Some(Term::Planned(index)),
                existing => existing,
            },
        };
        self.plan[index].shape.op = Op::Opaque;
        other
    }

    fn rewritten(&mut self, table: &Table, index: usize) -> Option<Term> {
        let Shape { op, ty, .. } = self.plan[index].shape;
        let found = self.first_match(table, Term::Planned(index), op, &mut |matcher, rule, frame| {
            matcher.evaluate(&rule.result, frame).filter(|&result| matcher.ty(result) == ty)
        });
        found.map(|(_, result)| result)
    }

    fn known_result(&self, op: Op, ty: Type, operands: &[Term]) -> Option<u64> {
        match operands.iter().map(|operand| operand.constant()).collect::<Option<SmallVec<[_; 4]>>>() {
            Some(constants) => fold::fold(op, ty, &constants, &self.settings.semantics),
            None => (ty.width() == 1).then(|| self.decide(op, operands))?.map(u64::from),
        }
    }

    fn are_legal_operands(&self, op: Op, ty: Type, operands: &[Term]) -> bool {
        let (selector, values) = operands.split_at(matches!(op, Op::Fcmp | Op::Ucmp | Op::Scmp).into());
        let has_predicate = op != Op::Fcmp
            || selector[0]
                .constant()
                .is_some_and(|it| matches!(it.bits, 0 | 15) || self.host.holds_float_predicate(it.bits));
        // A select of pointers or handles may be rearranged, but never made from anything else.
        let may_select = !matches!(ty, Type::Other(_)) || self.graph.op(self.root) == Op::Select;
        has_predicate
            && may_select
            && !is_undefined(op, operands)
            && values.iter().all(|&operand| self.op(operand) != Op::Undef && self.ty(operand).lanes() == ty.lanes())
    }

    /// An instruction that already computes a planned one and is available at the root. One that the root dominates
    /// becomes the planned instruction's twin instead.
    fn existing(&mut self, index: usize) -> Option<Term> {
        let (graph, dominators, root) = (self.graph, self.settings.dominators, self.root);
        let Planned { shape, ref operands, .. } = self.plan[index];
        let known =
            operands.iter().filter_map(|&operand| if let Term::Existing(value) = operand { Some(value) } else { None });
        let rarest =
            known.min_by_key(|&value| graph.use_count(value)).filter(|&it| graph.use_count(it) <= SEARCHED_USES)?;
        let freedoms = |flags: Flags| flags & (Flags::POISON | Flags::FAST);
        let mut twin = None;
        for other in graph.users(rarest).filter(|&other| other != root && self.computes(other, &self.plan[index])) {
            let flags = graph.shape(other).flags;
            if place::is_available(graph, dominators, other, Before(root)) {
                let flags_hold = !flags.intersects(Flags::FAST) && self.knowledge.purity(other) == Purity::Fixed;
                if flags_hold || shape.flags.contains(freedoms(flags)) {
                    return Some(Term::Existing(other));
                }
            } else if shape.effect == Effect::Pure
                && flags.contains(freedoms(shape.flags))
                && place::is_available(graph, dominators, root, Before(other))
            {
                twin = twin.max(Some(other));
            }
        }
        self.plan[index].twin = twin;
        None
    }

    /// Flags aside.
    pub(super) fn computes(&self, value: Value, planned: &Planned) -> bool {
        let Shape { op, ty, .. } = *self.graph.shape(value);
        if (op, ty) != (planned.shape.op, planned.shape.ty) || self.graph.block(value).is_none() {
            return false;
        }
        let mut operands: Terms = self.graph.inputs(value).map(|input| self.term(input)).collect();
        operands == planned.operands
            || commuting(op).is_some_and(|first| {
                operands.swap(first, first + 1);
                operands == planned.operands
            })
    }
}

/// In a result, a cast goes whichever way the widths ask. `None` if they are equal.
fn resizing(op: Op, from: Type, to: Type) -> Option<Op> {
    let (wider, narrower) = match op {
        Op::Zext | Op::Trunc => (Op::Zext, Op::Trunc),
        Op::Sext => (Op::Sext, Op::Trunc),
        Op::Fpext | Op::Fptrunc => (Op::Fpext, Op::Fptrunc),
        Op::Bitcast => (op, op),
        _ => return Some(op),
    };
    (from != to).then_some(if from.width() < to.width() { wider } else { narrower })
}

fn put_constant_right(op: Op, flags: Flags, operands: &mut [Term]) -> Flags {
    let [left, right] = [0, 1].map(|position| operands.get(position).is_some_and(|it| it.constant().is_some()));
    match commuting(op) {
        Some(_) if left && !right => operands.swap(0, 1),
        None if op.outcomes().is_some() && left => return flags | Flags::MIRRORED,
        None if right => return flags - Flags::MIRRORED,
        _ => {}
    }
    flags
}
