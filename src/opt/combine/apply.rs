//! The one door for edits, which keeps the knowledge and the worklist in step with the graph.

use smallvec::SmallVec;

use super::driver::Combiner;
use super::matcher::{Planned, Rewrite, Term};
use crate::analysis::place::{self, Before};
use crate::graph::{Flags, Shape, State, Type, Use, Value};

pub(super) type Values = SmallVec<[Value; 8]>;

impl Combiner<'_> {
    /// Replaces `root` as planned. The new instructions also dominate `anchor`, and the twins that they take over.
    pub(super) fn rewrite(
        &mut self,
        name: &'static str,
        root: Value,
        anchor: Value,
        rewrite: &Rewrite,
        is_approximate: bool,
    ) {
        let Term::Planned(top) = rewrite.result else {
            let new = self.value_of(rewrite.result, &[]);
            if self.replace_by_step(name, root, new, is_approximate) {
                self.record_inner(&rewrite.inner_rules);
            }
            return;
        };
        if self.only_confirms_claim(root, rewrite) {
            self.graph.confirm_nsw(root);
            self.agenda.unsettle(root);
            self.visit_next(&[root]);
            return;
        }
        let plan = || rewrite.plan.iter().enumerate();
        let twins = plan().filter_map(|(_, planned)| planned.twin);
        let existing = plan().flat_map(|(_, planned)| &planned.operands).filter_map(|&operand| match operand {
            Term::Existing(value) => Some(value),
            _ => None,
        });
        let Some(position) = self.position_replacing([root, anchor].into_iter().chain(twins), existing) else { return };
        self.record(name);
        self.record_inner(&rewrite.inner_rules);
        if is_approximate {
            self.drop_promises_below(root);
        }

        let mut made = Values::new();
        for (index, planned) in plan() {
            let mut operands = Values::new();
            planned.operands.iter().for_each(|&operand| operands.push(self.value_of(operand, &made)));
            made.push(if index == top && !is_approximate && self.can_reuse(root, planned, &operands) {
                self.modify(root, planned.shape.flags, &operands);
                root
            } else {
                self.insert(position, planned.shape, &operands, planned.twin.filter(|_| index != top).unwrap_or(root))
            });
        }
        for (index, planned) in plan() {
            if let Some(twin) = planned.twin {
                self.replace(twin, made[index], false);
            }
        }
        if made[top] != root {
            self.replace(root, made[top], is_approximate);
        }
        self.visit_next(&made);
    }

    /// Whether the rewrite proves the `nsw` that the root has in the input, and so changes nothing there.
    fn only_confirms_claim(&self, root: Value, rewrite: &Rewrite) -> bool {
        let [planned] = &rewrite.plan[..] else { return false };
        let shape = self.graph.shape(root);
        let is_same = |(term, operand): (&Term, Value)| match *term {
            Term::Existing(value) => value == operand,
            Term::Constant(constant) => self.graph.as_constant(operand) == Some(constant.bits),
            Term::Planned(_) => false,
        };
        shape.flags.contains(Flags::CLAIMED_NSW)
            && (planned.shape.op, planned.shape.flags - shape.flags) == (shape.op, Flags::NSW)
            && planned.operands.iter().zip(self.graph.operands(root)).all(is_same)
    }

    pub(super) fn position_replacing(
        &self,
        replaced: impl IntoIterator<Item = Value>,
        operands: impl IntoIterator<Item = Value>,
    ) -> Option<Before<Value>> {
        let inside = operands.into_iter().filter(|&operand| self.graph.block(operand).is_some());
        place::replacing(&*self.graph, self.settings.dominators, replaced, inside)
    }

    pub(super) fn insert(&mut self, position: Before<Value>, shape: Shape, operands: &[Value], origin: Value) -> Value {
        let value = self.graph.insert(position, shape, operands, origin);
        self.admit();
        value
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let value = self.graph.constant(ty, bits);
        self.admit();
        value
    }

    /// Takes note of the values that were added to the graph.
    #[inline]
    pub(super) fn admit(&mut self) {
        self.knowledge.admit(self.graph);
        self.agenda.admit(self.graph);
    }

    pub(super) fn set_operand(&mut self, user: Value, index: usize, operand: Value) {
        self.graph.set_operand(user, index, operand);
        self.agenda.unsettle(user);
    }

    pub(super) fn set_flags(&mut self, value: Value, flags: Flags) {
        self.graph.set_flags(value, flags);
        self.agenda.unsettle(value);
    }

    /// Replaces `old` with a value that is available there, if the step may fire. Says whether any use changed.
    pub(super) fn replace_by_step(&mut self, name: &'static str, old: Value, new: Value, is_approximate: bool) -> bool {
        if !self.may_fire(name) || !self.graph.uses(old).any(|operand| self.accepts(operand, new)) {
            self.agenda.retry(old);
            return false;
        }
        self.record(name);
        if is_approximate {
            self.drop_promises_below(old);
        }
        self.replace(old, new, is_approximate);
        true
    }

    /// A use that the host wants kept keeps `old` alive.
    pub(super) fn replace(&mut self, old: Value, new: Value, is_approximate: bool) {
        if self.graph.is_erased(old) {
            return;
        }
        let mut uses = SmallVec::<[Use; 16]>::new();
        self.graph.uses(old).for_each(|operand| uses.push(operand));
        for operand in uses {
            if self.accepts(operand, new) {
                self.set_operand(operand.user, operand.index, new);
                self.visit_later(operand.user);
            }
        }
        if self.is_dead(old) {
            self.erase(old, if is_approximate { State::Approximated(new) } else { State::Replaced(new) });
        } else {
            self.agenda.retry(old);
        }
    }

    pub(super) fn accepts(&self, operand: Use, new: Value) -> bool {
        self.graph.block(new).is_some() || self.host.accepts(self.graph, operand, new)
    }

    /// Gives an instruction other operands and exactly these flags, unless the operands stay, when it gains the flags.
    pub(super) fn modify(&mut self, value: Value, flags: Flags, operands: &[Value]) {
        let old = self.operands(value);
        let is_same = old.as_slice() == operands;
        let kept = if is_same { self.graph.shape(value).flags } else { Flags::empty() };
        self.set_flags(value, kept | flags);
        for (index, &operand) in operands.iter().enumerate().filter(|&(index, &operand)| old[index] != operand) {
            self.set_operand(value, index, operand);
        }
        if !is_same {
            self.release(old);
        }
    }

    /// Also erases what only this instruction used.
    pub(super) fn erase(&mut self, value: Value, state: State) {
        let operands = self.operands(value);
        self.graph.erase(value, state);
        self.release(operands);
    }

    /// Looks at values that have lost a use.
    pub(super) fn release(&mut self, mut values: Values) {
        while let Some(value) = values.pop() {
            if self.is_dead(value) {
                self.graph.operands(value).for_each(|operand| values.push(operand));
                self.graph.erase(value, State::Erased);
            } else if self.graph.op(value).wrapping().is_some() {
                self.visit_later(value);
            } else if self.graph.use_count(value) == 1 && self.graph.op(value).is_arithmetic() {
                // Its last user may now be worth rewriting.
                let last = self.graph.users(value).next();
                last.into_iter().for_each(|user| self.visit_later(user));
            }
        }
    }

    fn operands(&self, user: Value) -> Values {
        let mut operands = Values::new();
        self.graph.operands(user).for_each(|operand| operands.push(operand));
        operands
    }

    fn is_dead(&self, value: Value) -> bool {
        self.graph.use_count(value) == 0
            && self.graph.block(value).is_some()
            && !self.graph.is_erased(value)
            && self.host.may_erase(self.graph, value)
    }

    fn can_reuse(&self, root: Value, planned: &Planned, operands: &[Value]) -> bool {
        let (graph, Shape { op, ty, .. }) = (&*self.graph, planned.shape);
        (graph.op(root), graph.ty(root)) == (op, ty)
            && op.pair().is_none()
            && planned.twin.is_none()
            && graph.operands(root).zip(operands).all(|(old, &new)| graph.ty(old) == graph.ty(new))
    }

    fn value_of(&mut self, term: Term, made: &[Value]) -> Value {
        match term {
            Term::Existing(value) => value,
            Term::Constant(constant) => self.constant(constant.ty, constant.bits),
            Term::Planned(index) => made[index],
        }
    }

    /// Before bits of `value` that nobody reads are changed: the flags of what is computed from it may rest on them.
    fn drop_promises_below(&mut self, value: Value) {
        let mut pending: Vec<Value> = self.graph.users(value).collect();
        while let Some(user) = pending.pop() {
            let Shape { op, flags, .. } = *self.graph.shape(user);
            if !op.is_arithmetic() {
                continue;
            }
            if flags.intersects(Flags::POISON) {
                self.set_flags(user, flags - Flags::POISON);
            }
            let is_partly_read = self.demanded.get(user.index()).is_some_and(|&bits| bits != u64::MAX);
            if is_partly_read && !std::mem::replace(&mut self.relaxed[user.index()], true) {
                pending.extend(self.graph.users(user));
            }
        }
    }
}
