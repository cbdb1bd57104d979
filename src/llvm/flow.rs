//! A function's control flow, for the passes that read or reshape it.

use super::ir::{AddressMap, Block, Function};
use crate::analysis::{BlockIndex, Cfg, Dominators};

/// A snapshot of the blocks and edges. Its orders follow the code alone, unlike those of LLVM's use lists.
pub(super) struct Flow {
    pub(super) blocks: Vec<Block>,
    indices: AddressMap<Block, BlockIndex>,
    pub(super) cfg: Cfg,
    pub(super) dominators: Dominators,
}

impl Flow {
    pub(super) fn of(function: Function) -> Self {
        let blocks: Vec<Block> = function.blocks().collect();
        let indices: AddressMap<Block, BlockIndex> = blocks.iter().copied().zip(0..).collect();
        let mut edges = Vec::new();
        for (from, block) in (0..).zip(&blocks) {
            edges.extend(block.successors().map(|successor| (from, indices[&successor])));
        }
        let cfg = Cfg::new(blocks.len(), &edges);
        Self { dominators: Dominators::new(&cfg), blocks, indices, cfg }
    }

    pub(super) fn index(&self, block: Block) -> BlockIndex {
        self.indices[&block]
    }

    pub(super) fn block(&self, index: BlockIndex) -> Block {
        self.blocks[index as usize]
    }

    pub(super) fn is_reachable(&self, block: Block) -> bool {
        self.dominators.is_reachable(self.index(block))
    }

    pub(super) fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominators.dominates(self.index(above), self.index(below))
    }

    /// The reachable blocks, each after its predecessors but for back edges.
    pub(super) fn reverse_postorder(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.dominators.reverse_postorder().iter().map(|&index| self.block(index))
    }
}
