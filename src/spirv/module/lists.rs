//! The one routine that puts an instruction into a list, and so the one that knows the layout of a block.

use super::{Id, Module};

/// Where an instruction should go. The layout rules win: a phi, variable or parameter joins the end of those that
/// lead the list, a merge instruction and a terminator go last, and all else stays between them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum At {
    Before(Id),
    After(Id),
    /// As early as allowed in a block, function or section.
    Start(Id),
    /// As late as allowed in a block, function or section.
    End(Id),
}

/// The gap in rank between neighbours that were appended.
const STRIDE: u64 = 1 << 32;

/// The most that an insertion takes of a gap, so that a long run of insertions fits in one.
const STEP: u64 = 1 << 12;

impl Module {
    /// Moves `inst` to `at`, from wherever it is. It keeps its location.
    pub(crate) fn move_to(&mut self, inst: Id, at: At) {
        if matches!(at, At::Before(anchor) | At::After(anchor) if anchor == inst) {
            return;
        }
        self.detach(inst);
        let (parent, next) = self.resolve(inst, at);
        if parent != Id::NONE {
            self.link(inst, parent, next);
        }
    }

    /// Moves a type or constant, and those that it is made of, before the global `user` unless they are there.
    pub(crate) fn declare_before(&mut self, global: Id, user: Id) {
        if self.is_global(global) && self.precedes(user, global) {
            self.references(global).collect::<Vec<_>>().into_iter().for_each(|part| self.declare_before(part, user));
            self.move_to(global, At::Before(user));
        }
    }

    /// The list that `inst` would join, and the instruction that would follow it.
    fn resolve(&self, inst: Id, at: At) -> (Id, Id) {
        let (parent, wanted) = match at {
            At::Before(anchor) => (self.parent(anchor), anchor),
            At::After(anchor) => (self.parent(anchor), self.node(anchor).next),
            At::Start(parent) => (parent, self.node(parent).first_child),
            At::End(parent) => (parent, Id::NONE),
        };
        let op = self.op(inst);
        let is_section = parent.index() < super::FIRST_INSTRUCTION;
        let next = if is_section {
            wanted
        } else if op.is_terminator() {
            Id::NONE
        } else if op.is_merge() {
            self.terminator(parent)
        } else if op.is_leader() || self.op(wanted).is_leader() {
            self.first_open(parent)
        } else if wanted == Id::NONE || self.op(wanted).is_terminator() {
            self.last_open(parent)
        } else {
            wanted
        };
        (parent, next)
    }

    fn link(&mut self, inst: Id, parent: Id, next: Id) {
        let previous = next.some().map_or(self.node(parent).last_child, |next| self.node(next).previous);
        let node = self.node_mut(inst);
        (node.parent, node.previous, node.next) = (parent, previous, next);
        *self.forward_link(parent, previous) = inst;
        *self.backward_link(parent, next) = inst;
        if self.op(inst).is_leader() && parent.index() >= super::FIRST_INSTRUCTION {
            self.node_mut(parent).last_leader = inst;
        }
        self.give_rank(inst);
        self.note_edit(inst);
    }

    /// Takes `inst` out of its list, with its operands and uses intact.
    pub(super) fn detach(&mut self, inst: Id) {
        if !self.is_alive(inst) {
            return;
        }
        self.note_edit(inst);
        let node = self.node_mut(inst);
        let [parent, previous, next] = [&mut node.parent, &mut node.previous, &mut node.next].map(std::mem::take);

        *self.forward_link(parent, previous) = next;
        *self.backward_link(parent, next) = previous;
        if self.node(parent).last_leader == inst {
            self.node_mut(parent).last_leader = previous;
        }
    }

    fn forward_link(&mut self, parent: Id, from: Id) -> &mut Id {
        if from == Id::NONE { &mut self.node_mut(parent).first_child } else { &mut self.node_mut(from).next }
    }

    fn backward_link(&mut self, parent: Id, from: Id) -> &mut Id {
        if from == Id::NONE { &mut self.node_mut(parent).last_child } else { &mut self.node_mut(from).previous }
    }

    /// Dietz and Sleator's relabelling: spreads the shortest run of `n` instructions that has more than `n²` ranks to
    /// share, which takes logarithmic time, amortised.
    fn give_rank(&mut self, inst: Id) {
        let floor = self.ranks[self.node(inst).previous.index()];
        let (mut count, mut after) = (1, self.node(inst).next);
        while after != Id::NONE && self.ranks[after.index()] - floor <= count * count {
            (count, after) = (count + 1, self.node(after).next);
        }
        let room = after.some().map(|after| (self.ranks[after.index()] - floor) / (count + 1));
        let step = match room {
            Some(room) if count == 1 => room.min(STEP),
            Some(room) => room,
            None => STRIDE,
        };
        let mut current = inst;
        for position in 1..=count {
            self.ranks[current.index()] = floor + position * step;
            current = self.node(current).next;
        }
    }
}
