//! The edges between blocks, and their edits. Whoever changes an edge sees to the phis at its ends.

use std::rc::Rc;

use super::{Graph, Op, State, Value};
use crate::analysis::{BlockIndex, Cfg, Flow};

impl Graph {
    pub(crate) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// It is kept until an edge changes. An erased block has no edges.
    pub(crate) fn flow(&self) -> Rc<Flow> {
        Rc::clone(self.flow.get_or_init(|| {
            let edges =
                (0..).zip(&self.blocks).flat_map(|(from, block)| block.successors.iter().map(move |&to| (from, to)));
            Rc::new(Flow::new(Cfg::new(self.blocks.len(), &edges.collect::<Vec<_>>())))
        }))
    }

    pub(crate) fn successors(&self, block: BlockIndex) -> &[BlockIndex] {
        &self.blocks[block as usize].successors
    }

    pub(crate) fn is_block_erased(&self, block: BlockIndex) -> bool {
        self.blocks[block as usize].is_erased
    }

    pub(crate) fn is_pinned(&self, block: BlockIndex) -> bool {
        self.blocks[block as usize].is_pinned
    }

    /// Where a block goes if its terminator is a jump, or tests a constant.
    pub(crate) fn taken_successor(&self, block: BlockIndex) -> Option<BlockIndex> {
        let terminator = self.terminator(block);
        let position = match self.op(terminator) {
            Op::Jump => 0,
            Op::Branch | Op::Switch => self.successor_for(terminator, self.as_constant(self.operand(terminator, 0))?),
            _ => return None,
        };
        self.successors(block).get(position).copied()
    }

    /// The position of the successor to which a branch or a switch goes for these bits.
    pub(crate) fn successor_for(&self, terminator: Value, bits: u64) -> usize {
        match self.op(terminator) {
            Op::Branch => usize::from(bits == 0),
            _ => self
                .operands(terminator)
                .skip(1)
                .position(|it| self.as_constant(it) == Some(bits))
                .map_or(0, |it| it + 1),
        }
    }

    /// For lifting.
    pub(crate) fn add_edges(&mut self, block: BlockIndex, successors: impl IntoIterator<Item = BlockIndex>) {
        self.blocks[block as usize].successors.extend(successors);
    }

    /// For lifting: saves computing the flow again, if this one has each edge as often as the graph does.
    pub(crate) fn offer_flow(&mut self, flow: &Rc<Flow>) {
        if flow.blocks().all(|block| flow.cfg.successors(block) == self.successors(block)) {
            self.flow = Rc::clone(flow).into();
        }
    }

    /// For lifting: something other than a branch names the block, so no edit may merge or bypass it.
    pub(crate) fn pin(&mut self, block: BlockIndex) {
        self.blocks[block as usize].is_pinned = true;
    }

    /// Gives a branch or a switch the constant that leads to one successor, if there is one. The edges stay: removing
    /// them is a pass of its own, and for structured control flow the host's business.
    pub(crate) fn decide(&mut self, block: BlockIndex, position: usize) {
        let terminator = self.terminator(block);
        let ty = self.ty(self.operand(terminator, 0));
        let bits = match (self.op(terminator), position) {
            (Op::Branch, _) => Some(u64::from(position == 0)),
            (_, 0) => self.unlisted_case(terminator),
            _ => self.as_constant(self.operand(terminator, position)),
        };
        if let Some(bits) = bits {
            let constant = self.constant(ty, bits);
            self.set_operand(terminator, 0, constant);
        }
    }

    /// The least number for which a switch takes its default.
    pub(crate) fn unlisted_case(&self, switch: Value) -> Option<u64> {
        let mut cases: Vec<u64> =
            self.operands(switch).skip(1).map(|case| self.as_constant(case)).collect::<Option<_>>()?;
        cases.sort_unstable();
        let (ty, least) =
            (self.ty(self.operand(switch, 0)), (0..).zip(&cases).take_while(|&(at, &case)| at == case).count());
        Some(least as u64).filter(|&least| ty.is_int() && least <= crate::analysis::facts::mask(ty.width()))
    }

    pub(crate) fn set_successors(&mut self, block: BlockIndex, successors: &[BlockIndex]) {
        self.blocks[block as usize].successors = successors.into();
        self.touch(self.terminator(block));
        self.flow.take();
    }

    /// Turns the terminator into a jump.
    pub(crate) fn jump(&mut self, block: BlockIndex, to: BlockIndex) {
        let terminator = self.terminator(block);
        self.set_operands(terminator, [].into_iter());
        self.nodes[terminator.index()].shape.op = Op::Jump;
        self.set_successors(block, &[to]);
    }

    /// Joins a block without phis to the one that jumps there.
    pub(crate) fn append_block(&mut self, head: BlockIndex, block: BlockIndex) {
        self.erase(self.terminator(head), State::Erased);
        let mut next = self.first(block);
        while let Some(value) = next {
            next = self.next(value);
            self.link_last(value, head);
        }
        let emptied = &mut self.blocks[block as usize];
        [emptied.first, emptied.first_open, emptied.last] = [Value::NONE; 3];
        emptied.is_erased = true;
        self.blocks[head as usize].successors = std::mem::take(&mut emptied.successors);
        self.flow.take();
    }

    /// Only blocks that are erased with it may branch there, or use its values.
    pub(crate) fn erase_block(&mut self, block: BlockIndex) {
        self.code(block).collect::<Vec<_>>().into_iter().for_each(|value| self.erase(value, State::Erased));
        let erased = &mut self.blocks[block as usize];
        erased.successors.clear();
        erased.is_erased = true;
        self.flow.take();
    }
}
