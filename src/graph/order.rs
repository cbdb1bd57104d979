//! The order of instructions in their blocks.

use super::{Graph, NONE, Node, Op, Value};
use crate::analysis::BlockIndex;
use crate::analysis::place::Layout;

/// The distance between the order numbers of neighbours, which leaves room for later instructions.
const SPACING: u64 = 1 << 30;

impl Graph {
    /// Includes the erased instructions, as `next` does.
    pub(crate) fn instructions(&self, block: BlockIndex) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first(block), |&value| self.next(value))
    }

    /// Those that are not erased.
    pub(crate) fn code(&self, block: BlockIndex) -> impl Iterator<Item = Value> {
        self.instructions(block).filter(|&value| !self.is_erased(value))
    }

    /// The same, last first.
    pub(crate) fn code_backwards(&self, block: BlockIndex) -> impl Iterator<Item = Value> {
        let all = std::iter::successors(self.terminator(block).present(), |&value| self.previous(value));
        all.filter(|&value| !self.is_erased(value))
    }

    pub(crate) fn phis(&self, block: BlockIndex) -> impl Iterator<Item = Value> {
        self.instructions(block).take_while(|&value| self.op(value) == Op::Phi).filter(|&phi| !self.is_erased(phi))
    }

    /// What stands between the phis and the terminator.
    pub(crate) fn body(&self, block: BlockIndex) -> impl Iterator<Item = Value> {
        self.code(block).filter(move |&value| self.op(value) != Op::Phi && value != self.terminator(block))
    }

    /// Each new or moved instruction of a block, in order, with the lifted one before which it belongs. That may be erased: it
    /// still marks the place of what replaces it, which is above its debug values.
    pub(crate) fn additions(&self, block: BlockIndex) -> Vec<(Value, Value)> {
        let (mut placed, mut waiting) = (Vec::new(), Vec::new());
        for value in self.instructions(block) {
            if self.origin(value) == value && !self.has_moved(value) {
                placed.extend(waiting.drain(..).map(|new| (new, value)));
            } else if !self.is_erased(value) {
                waiting.push(value);
            }
        }
        placed
    }

    #[inline]
    pub(crate) fn first(&self, block: BlockIndex) -> Option<Value> {
        self.blocks[block as usize].first.present()
    }

    #[inline]
    pub(crate) fn next(&self, value: Value) -> Option<Value> {
        self.node(value).next.present()
    }

    #[inline]
    pub(crate) fn previous(&self, value: Value) -> Option<Value> {
        self.node(value).previous.present()
    }

    #[inline]
    pub(crate) fn terminator(&self, block: BlockIndex) -> Value {
        self.blocks[block as usize].last
    }

    pub(super) fn link_last(&mut self, value: Value, block: BlockIndex) {
        let previous = std::mem::replace(&mut self.blocks[block as usize].last, value);
        let order = previous.present().map_or(0, |previous| self.node(previous).order) + SPACING;
        self.link(value, block, previous, Value::NONE, order);
    }

    pub(super) fn link_before(&mut self, value: Value, next: Value) {
        let (block, previous) = (self.node(next).block, self.node(next).previous);
        debug_assert_ne!(block, NONE);
        let floor = previous.present().map_or(0, |previous| self.node(previous).order);
        self.link(value, block, previous, next, floor);
        self.nodes[next.index()].previous = value;
        self.spread_from(value, floor);
    }

    /// Not for a terminator.
    pub(super) fn unlink(&mut self, value: Value) {
        let &Node { block, previous, next, .. } = self.node(value);
        let ends = &mut self.blocks[block as usize];
        if ends.first_open == value {
            ends.first_open = next;
        }
        match previous.present() {
            Some(previous) => self.nodes[previous.index()].next = next,
            None => ends.first = next,
        }
        self.nodes[next.index()].previous = previous;
    }

    fn link(&mut self, value: Value, block: BlockIndex, previous: Value, next: Value, order: u64) {
        let node = &mut self.nodes[value.index()];
        (node.block, node.previous, node.next, node.order) = (block, previous, next, order);
        let ends = &mut self.blocks[block as usize];
        if node.shape.op != Op::Phi && ends.first_open == next {
            ends.first_open = value;
        }
        match previous.present() {
            Some(previous) => self.nodes[previous.index()].next = value,
            None => ends.first = value,
        }
    }

    /// Renumbers just enough instructions to make room, as in Dietz and Sleator's order maintenance.
    fn spread_from(&mut self, first: Value, floor: u64) {
        let (mut count, mut end) = (2, self.next(first));
        while let Some(value) = end.filter(|&value| self.node(value).order - floor <= count * count) {
            (count, end) = (count + 1, self.next(value));
        }
        let step = end.map_or(SPACING, |end| (self.node(end).order - floor) / count);
        let mut value = first;
        for position in 1..count {
            self.nodes[value.index()].order = floor + position * step;
            value = self.node(value).next;
        }
    }
}

impl Layout for Graph {
    type Instruction = Value;

    fn block_of(&self, instruction: Value) -> BlockIndex {
        self.node(instruction).block
    }

    fn precedes(&self, a: Value, b: Value) -> bool {
        self.node(a).order < self.node(b).order
    }

    fn first_open(&self, block: BlockIndex) -> Value {
        self.blocks[block as usize].first_open
    }

    fn last_open(&self, block: BlockIndex) -> Value {
        self.terminator(block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::place::Before;
    use crate::graph::{Shape, Type};

    #[test]
    fn order_survives_many_insertions_at_one_spot() {
        let (mut graph, shape) = (Graph::new(1), Shape::new(Op::Opaque, Type::int(32)));
        graph.append(0, shape, 0);
        let mut spot = graph.append(0, shape, 0);
        for round in 0..2000 {
            let new = graph.insert(Before(spot), shape, &[], spot);
            spot = if round % 3 == 0 { new } else { spot };
        }
        let listed: Vec<_> = graph.instructions(0).collect();
        assert_eq!(listed.len(), 2002);
        assert!(listed.windows(2).all(|pair| graph.precedes(pair[0], pair[1])));
    }
}
