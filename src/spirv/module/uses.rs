//! For each instruction, the operands that name it. Debug instructions and annotations have lists of their own, so
//! that they never keep a value alive or block a rewrite.

use super::{Id, Module, Operand};
use crate::spirv::grammar::Op;

/// Operand `index` of `user`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub(crate) user: Id,
    pub(crate) index: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// The first slot in each list of the operands that name an instruction.
    first: [u32; 4],
    /// The slots set aside for its own operands.
    capacity: u32,
}

impl Usage {
    pub(super) fn with_capacity(capacity: u32) -> Self {
        Self { capacity, ..Self::default() }
    }
}

/// An operand's place in a list of uses.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    user: Id,
    previous: u32,
    next: u32,
}

#[derive(Clone, Copy)]
enum List {
    Real,
    Debug,
    Annotation,
    /// Apart, so that asking whether a struct is a block does not go through all its members.
    MemberAnnotation,
}

impl Module {
    /// The uses that matter to execution, latest made first. Result types, annotations, debug instructions and the
    /// interface lists of entry points are not among them.
    pub(crate) fn uses(&self, id: Id) -> impl Iterator<Item = Use> {
        self.walk(id, List::Real)
    }

    /// The user of each of [`Module::uses`].
    pub(crate) fn users(&self, id: Id) -> impl Iterator<Item = Id> {
        self.uses(id).map(|found| found.user)
    }

    pub(crate) fn is_used(&self, id: Id) -> bool {
        self.usage[id.index()].first[List::Real as usize] != 0
    }

    pub(crate) fn debug_uses(&self, id: Id) -> impl Iterator<Item = Use> {
        self.walk(id, List::Debug)
    }

    /// The names and decorations of `id` and of its members, latest made first.
    pub(crate) fn annotations(&self, id: Id) -> impl Iterator<Item = Id> {
        self.own_annotations(id).chain(self.walk(id, List::MemberAnnotation).map(|found| found.user))
    }

    /// Like [`Module::annotations`], without those of members.
    pub(crate) fn own_annotations(&self, id: Id) -> impl Iterator<Item = Id> {
        self.walk(id, List::Annotation).map(|found| found.user)
    }

    fn walk(&self, id: Id, list: List) -> impl Iterator<Item = Use> {
        let mut slot = self.usage[id.index()].first[list as usize];
        std::iter::from_fn(move || {
            let link = self.links[slot as usize];
            let found =
                (slot != 0).then(|| Use { user: link.user, index: (slot - self.node(link.user).start) as usize });
            slot = link.next;
            found
        })
    }

    /// The id that operand `index` of `user` names, and the list in which that counts.
    fn list_of(&self, user: Id, index: usize) -> Option<(Id, List)> {
        let node = self.node(user);
        let id = self.operands[node.start as usize + index].id()?.some()?;
        let list = match node.op {
            Op::EntryPoint if index > 1 => return None,
            Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString if index == 0 => List::MemberAnnotation,
            op if index == 0 && op.is_annotation() => List::Annotation,
            _ if node.set.is_debug() && !node.opaque => List::Debug,
            _ => List::Real,
        };
        Some((id, list))
    }

    pub(super) fn add_use(&mut self, user: Id, index: usize) {
        let Some((id, list)) = self.list_of(user, index) else { return };
        let slot = self.node(user).start + index as u32;
        let next = std::mem::replace(&mut self.usage[id.index()].first[list as usize], slot);
        self.links[slot as usize] = Link { user, previous: 0, next };
        if next != 0 {
            self.links[next as usize].previous = slot;
        }
    }

    pub(super) fn drop_use(&mut self, user: Id, index: usize) {
        let Some((id, list)) = self.list_of(user, index) else { return };
        let Link { previous, next, .. } = self.links[self.node(user).start as usize + index];
        match previous {
            0 => self.usage[id.index()].first[list as usize] = next,
            _ => self.links[previous as usize].next = next,
        }
        if next != 0 {
            self.links[next as usize].previous = previous;
        }
    }

    pub(crate) fn set_operand(&mut self, user: Id, index: usize, operand: Operand) {
        if self.operands(user).get(index).is_some_and(|&old| old != operand) {
            // A new condition changes no edge.
            if index == 0 && matches!(self.op(user), Op::BranchConditional | Op::Switch) {
                self.edited = true;
            } else {
                self.note_edit(user);
            }
            self.drop_use(user, index);
            let slot = self.node(user).start as usize + index;
            self.operands[slot] = operand;
            self.add_use(user, index);
        }
    }

    pub(crate) fn set_arg(&mut self, user: Id, index: usize, id: Id) {
        self.set_operand(user, index, Operand::Ref(id));
    }

    /// Keeps the first `length` operands.
    pub(crate) fn truncate_operands(&mut self, inst: Id, length: usize) {
        for index in length..self.operands(inst).len() {
            self.drop_use(inst, index);
        }
        let node = self.node_mut(inst);
        node.length = node.length.min(length as u32);
        self.note_edit(inst);
    }

    pub(crate) fn push_operands(&mut self, inst: Id, operands: &[Operand]) {
        if inst == Id::NONE {
            return;
        }
        let length = self.operands(inst).len();
        if length + operands.len() > self.usage[inst.index()].capacity as usize {
            self.relocate(inst, 2 * length + operands.len());
        }
        let node = self.node_mut(inst);
        node.length += operands.len() as u32;
        let start = node.start as usize;
        self.operands[start + length..][..operands.len()].copy_from_slice(operands);
        for index in length..length + operands.len() {
            self.add_use(inst, index);
        }
        self.note_edit(inst);
    }

    fn relocate(&mut self, inst: Id, capacity: usize) {
        let (old, length, start) = (self.node(inst).start as usize, self.operands(inst).len(), self.operands.len());
        (0..length).for_each(|index| self.drop_use(inst, index));
        self.operands.extend_from_within(old..old + length);
        self.operands.resize(start + capacity, Operand::Literal(0));
        self.links.resize(start + capacity, Link::default());
        self.node_mut(inst).start = start as u32;
        self.usage[inst.index()].capacity = capacity as u32;
        (0..length).for_each(|index| self.add_use(inst, index));
    }

    /// Makes every use of `old`, debug uses too, a use of `new`. Names and decorations stay with `old`.
    pub(crate) fn replace_uses(&mut self, old: Id, new: Id) {
        let all = self.uses(old).chain(self.debug_uses(old));
        let uses: smallvec::SmallVec<[Use; 8]> = all.filter(|found| !self.is_opaque(found.user)).collect();
        for Use { user, index } in uses {
            self.set_arg(user, index, new);
        }
    }
}
