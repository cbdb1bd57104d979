//! Basic blocks.

use std::fmt;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMBasicBlockRef;

use super::{Function, Instruction, Value, linked, shim};

handle!(Block(LLVMBasicBlockRef));

impl Block {
    pub(crate) fn value(self) -> Value {
        Value::wrap(ffi!(LLVMBasicBlockAsValue(self.0)))
    }

    pub(crate) fn function(self) -> Function {
        Function::from_raw(ffi!(LLVMGetBasicBlockParent(self.0))).expect("a block is in a function")
    }

    pub(crate) fn first(self) -> Option<Instruction> {
        Instruction::from_raw(ffi!(LLVMGetFirstInstruction(self.0)))
    }

    /// The instruction in hand may be erased or moved during the walk.
    pub(crate) fn instructions(self) -> impl Iterator<Item = Instruction> {
        linked(self.first(), Instruction::next)
    }

    /// Only for a block that has one.
    pub(crate) fn terminator(self) -> Instruction {
        Instruction::from_raw(ffi!(LLVMGetBasicBlockTerminator(self.0))).expect("a block ends in a terminator")
    }

    /// Once for each edge, in the order of LLVM's use list, which differs between text and bitcode.
    pub(crate) fn predecessors(self) -> impl Iterator<Item = Block> {
        self.value().users().filter(|user| user.is_terminator()).map(Instruction::block)
    }

    /// Moves all of `other` to the end of this block.
    pub(crate) fn append(self, other: Block) {
        ffi!(shim::shadefold_append_block(self.0, other.0));
    }

    /// Erases blocks that only branch to each other. Their inputs must be gone from the phis of other blocks.
    pub(crate) fn erase_all(blocks: &[Block]) {
        for instruction in blocks.iter().flat_map(|block| block.instructions()) {
            ffi!(shim::shadefold_drop_operands(instruction.raw()));
        }
        for block in blocks {
            assert!(block.predecessors().next().is_none(), "{block:?} is still a branch target");
            block.instructions().for_each(Instruction::erase);
            ffi!(LLVMDeleteBasicBlock(block.0));
        }
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "block %{}", self.value().name().escape_ascii())
    }
}
