//! Edits of values that keep their marks, and that passes share.

use smallvec::SmallVec;

use crate::spirv::prelude::*;

impl Module {
    /// Replaces a load or phi by the value that it would give. A `NonUniform` mark that the value lacks stays on a copy.
    pub(crate) fn forward(&mut self, value: Id, load: Id) {
        if self.has_decoration(load, Decoration::NonUniform)
            && !self.has_decoration(value, Decoration::NonUniform)
            && !self.is_global(value)
        {
            self.define(load, Op::CopyObject, self.ty(load), &[Ref(value)]);
        } else {
            self.replace(load, value);
        }
    }

    /// Removes `value` if nothing uses it and it has no effect, and then the same for its operands.
    pub(crate) fn remove_if_unused(&mut self, value: Id) {
        let mut pending: SmallVec<[Id; 8]> = smallvec::smallvec![value];
        while let Some(inst) = pending.pop() {
            let is_code = self.block_of(inst).is_some() && !self.op(inst).is_variable();
            if is_code && !self.is_used(inst) && self.is_removable_when_unused(inst) {
                pending.extend(self.args(inst));
                self.remove(inst);
            }
        }
    }

    /// Replaces each phi that has just one value apart from itself and undef, and says whether there was one.
    pub(crate) fn fold_trivial_phis(&mut self, flow: &Flow) -> bool {
        let mut pending: Vec<Id> = flow.reverse_postorder().flat_map(|block| self.phis(block)).collect();
        pending.reverse();
        let mut changed = false;
        while let Some(phi) = pending.pop() {
            let Some(value) = self.sole_incoming_value(flow, phi) else { continue };
            // A wide phi would be searched again for each of its entries, so it only gets its one turn.
            pending.extend(self.users(phi).filter(|&user| self.op(user) == Op::Phi && self.operands(user).len() <= 16));
            self.forward(value, phi);
            changed = true;
        }
        changed
    }

    fn sole_incoming_value(&self, flow: &Flow, phi: Id) -> Option<Id> {
        if self.op(phi) != Op::Phi {
            return None;
        }
        let others = || self.incoming(phi).map(|(value, _)| value).filter(|&value| value != phi);
        let mut defined = others().filter(|&value| self.op(value) != Op::Undef);
        let value = defined.next().or_else(|| others().next())?;
        let is_ready = self.parent(value) != self.parent(phi) && flow.is_available(self, value, phi);
        (is_ready && defined.all(|other| other == value)).then_some(value)
    }

    /// Runs an edit that declares constants while it is still deciding. If it reports no change, they go again.
    pub(crate) fn tentatively(&mut self, edit: impl FnOnce(&mut Module) -> bool) -> bool {
        let (last, edited) = (self.last_child(Section::Globals.id()), self.edited);
        let changed = edit(self);
        if let (false, Some(last)) = (changed, last) {
            self.onward_from(last).skip(1).collect::<Vec<_>>().into_iter().for_each(|added| self.remove(added));
            self.edited = edited;
        }
        changed
    }

    /// Runs `edit` on each function that may be edited, and says whether any of them changed.
    pub(crate) fn edit_functions(&mut self, mut edit: impl FnMut(&mut Module, Id) -> bool) -> bool {
        self.editable_functions().into_iter().fold(false, |changed, function| edit(self, function) | changed)
    }
}
