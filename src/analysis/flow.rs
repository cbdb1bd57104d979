//! A function's control flow, with the analyses of it that are made when first asked for.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::{BlockIndex, Cfg, Dominators, Loops};

pub(crate) struct Flow {
    pub(crate) cfg: Cfg,
    pub(crate) dominators: Dominators,
    loops: OnceCell<Loops>,
    frontiers: OnceCell<Vec<SmallVec<[BlockIndex; 4]>>>,
}

impl Flow {
    pub(crate) fn new(cfg: Cfg) -> Self {
        Self { dominators: Dominators::new(&cfg), cfg, loops: OnceCell::new(), frontiers: OnceCell::new() }
    }

    /// Also the unreachable ones.
    pub(crate) fn blocks(&self) -> std::ops::Range<BlockIndex> {
        0..self.cfg.block_count() as BlockIndex
    }

    pub(crate) fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.cfg, &self.dominators))
    }

    /// The source of the only edge into a block.
    pub(crate) fn sole_predecessor(&self, block: BlockIndex) -> Option<BlockIndex> {
        if let &[from] = self.cfg.predecessors(block) { Some(from) } else { None }
    }

    /// The block's dominance frontier, after Cooper, Harvey and Kennedy.
    pub(crate) fn frontier(&self, block: BlockIndex) -> &[BlockIndex] {
        &self.frontiers.get_or_init(|| {
            let mut frontiers = vec![SmallVec::new(); self.cfg.block_count()];
            for &join in self.dominators.reverse_postorder() {
                let stop = self.dominators.immediate(join);
                for &predecessor in self.cfg.predecessors(join) {
                    let mut runner = Some(predecessor).filter(|&block| self.dominators.is_reachable(block));
                    while let Some(block) = runner
                        && runner != stop
                        && frontiers[block as usize].last() != Some(&join)
                    {
                        frontiers[block as usize].push(join);
                        runner = self.dominators.immediate(block);
                    }
                }
            }
            frontiers
        })[block as usize]
    }

    /// Marks `pending` and all the blocks that `next` leads to from there.
    pub(crate) fn closure<I: IntoIterator<Item = BlockIndex>>(
        &self,
        mut pending: Vec<BlockIndex>,
        next: impl Fn(BlockIndex) -> I,
    ) -> Vec<bool> {
        let mut marked = vec![false; self.cfg.block_count()];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut marked[block as usize], true) {
                pending.extend(next(block));
            }
        }
        marked
    }
}
