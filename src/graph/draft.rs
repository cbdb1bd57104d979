//! Drafts: values that the matcher makes while it plans. They read like any other, but are in no block and make no uses.

use super::{Graph, Shape, Value};

impl Graph {
    /// Until the drafts are discarded, nothing else may be added.
    pub(crate) fn draft(&mut self, shape: Shape, operands: &[Value]) -> Value {
        let (first, value) = (self.slots.len(), self.allocate(shape, operands.len()));
        self.slots[first..].iter_mut().zip(operands).for_each(|(slot, &operand)| slot.value = operand);
        value
    }

    /// Goes back to when there were `count` values.
    pub(crate) fn discard_drafts(&mut self, count: usize) {
        if let Some(first) = self.nodes.get(count) {
            self.slots.truncate(first.first_slot as usize);
            self.nodes.truncate(count);
        }
    }
}
