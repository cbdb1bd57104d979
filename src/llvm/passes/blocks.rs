//! What the passes ask of blocks and phis, and the edits that they make to them.

use crate::llvm::ir::{Block, Instruction, Value};

impl Block {
    /// The instructions after the phis, but for debug intrinsics. The terminator comes last.
    pub(super) fn body(self) -> impl Iterator<Item = Instruction> {
        self.instructions().filter(|instruction| !instruction.is_phi() && !instruction.is_debug())
    }

    /// The source of the only edge into the block.
    pub(super) fn sole_predecessor(self) -> Option<Block> {
        let mut uses = self.value().uses();
        let branch = uses.next().filter(|_| uses.next().is_none())?.user.as_instruction()?;
        Some(branch.block())
    }
}

impl Instruction {
    /// Rewrites a phi's inputs in one go, since removing them one by one takes quadratic time.
    pub(super) fn set_incoming(self, inputs: &[(Value, Block)]) {
        for (index, &(value, block)) in (0..).zip(inputs) {
            if index < self.operand_count() {
                self.set_operand(index, value);
                self.set_incoming_block(index, block);
            } else {
                self.add_incoming(value, block);
            }
        }
        (inputs.len() as u32..self.operand_count()).rev().for_each(|index| self.remove_incoming(index));
    }

    pub(super) fn input_from(self, from: Block) -> Option<Value> {
        self.incoming().find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    /// The value that a phi has on every edge that does not bring the phi itself.
    pub(super) fn sole_input(self) -> Option<Value> {
        let mut inputs = self.incoming().map(|(value, _)| value).filter(|&value| value != self.value());
        let first = inputs.next()?;
        inputs.all(|value| value == first).then_some(first)
    }
}
