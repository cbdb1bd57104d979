//! A function's control flow, for the passes that read or reshape it.

use std::ffi::CStr;

use inkwell::llvm_sys::core::LLVMGetNamedGlobal;
use inkwell::llvm_sys::prelude::LLVMBasicBlockRef;
use rustc_hash::FxHashMap;

use crate::analysis::{BlockIndex, Cfg, Dominators};
use crate::llvm::ir::{Block, Function, Instruction, Module, Value, ValueKind, ffi};

unsafe extern "C" {
    fn shadefold_append_block(to: LLVMBasicBlockRef, from: LLVMBasicBlockRef);
}

/// A snapshot of the blocks and edges. Its orders follow the code alone, unlike those of LLVM's use lists.
pub(in crate::llvm) struct Flow {
    pub(in crate::llvm) blocks: Vec<Block>,
    indices: FxHashMap<Block, BlockIndex>,
    pub(in crate::llvm) cfg: Cfg,
    pub(in crate::llvm) dominators: Dominators,
}

impl Flow {
    pub(in crate::llvm) fn of(function: Function) -> Self {
        let blocks: Vec<Block> = function.blocks().collect();
        let indices: FxHashMap<Block, BlockIndex> = blocks.iter().copied().zip(0..).collect();
        let mut edges = Vec::new();
        for (from, block) in (0..).zip(&blocks) {
            edges.extend(block.successors().map(|successor| (from, indices[&successor])));
        }
        let cfg = Cfg::new(blocks.len(), &edges);
        Self { dominators: Dominators::new(&cfg), blocks, indices, cfg }
    }

    pub(in crate::llvm) fn index(&self, block: Block) -> BlockIndex {
        self.indices[&block]
    }

    pub(in crate::llvm) fn block(&self, index: BlockIndex) -> Block {
        self.blocks[index as usize]
    }

    pub(in crate::llvm) fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominators.dominates(self.index(above), self.index(below))
    }

    /// The reachable blocks, each after its predecessors but for back edges.
    pub(in crate::llvm) fn reverse_postorder(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.dominators.reverse_postorder().iter().map(|&index| self.block(index))
    }
}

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

    /// Moves all of `other` to the end of this block.
    pub(super) fn append(self, other: Block) {
        ffi!(shadefold_append_block(self.raw(), other.raw()));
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

impl Module {
    pub(super) fn has_global(self, name: &CStr) -> bool {
        !ffi!(LLVMGetNamedGlobal(self.raw(), name.as_ptr())).is_null()
    }
}

impl Value {
    pub(super) fn is_undef_or_poison(self) -> bool {
        matches!(self.kind(), ValueKind::Undef | ValueKind::Poison)
    }
}
