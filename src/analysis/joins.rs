//! Where writes in different blocks meet, after Cytron et al., and which of them reaches a block.

use super::{BlockIndex, Flow};

/// Answers for many variables of one function, each in time that depends on that variable alone.
pub(crate) struct Joins<'a> {
    flow: &'a Flow,
    /// For each block, the number of the last query that found it.
    found_by: Vec<u32>,
    queries: u32,
}

/// For each stretch of the dominator tree's preorder, the nearest dominating block of some set.
pub(crate) struct Nearest(Vec<(u32, Option<BlockIndex>)>);

impl<'a> Joins<'a> {
    pub(crate) fn new(flow: &'a Flow) -> Self {
        Self { flow, found_by: vec![0; flow.cfg.block_count()], queries: 0 }
    }

    /// The iterated dominance frontier of `writers`, as far as it lies strictly below `top`.
    pub(crate) fn of(&mut self, writers: impl IntoIterator<Item = BlockIndex>, top: BlockIndex) -> Vec<BlockIndex> {
        let flow = self.flow;
        self.filtered(writers, |join| join != top && flow.dominators.dominates(top, join))
    }

    /// The iterated dominance frontier of `writers`, as far as it can be reached through blocks that are admitted.
    pub(crate) fn filtered(
        &mut self,
        writers: impl IntoIterator<Item = BlockIndex>,
        admits: impl Fn(BlockIndex) -> bool,
    ) -> Vec<BlockIndex> {
        self.queries += 1;
        let mut pending: Vec<BlockIndex> = writers.into_iter().collect();
        pending.dedup();
        let mut joins = Vec::new();
        while let Some(block) = pending.pop() {
            for &join in self.flow.frontier(block) {
                if admits(join) && std::mem::replace(&mut self.found_by[join as usize], self.queries) != self.queries {
                    joins.push(join);
                    pending.push(join);
                }
            }
        }
        joins
    }

    /// Prepares [`Joins::nearest`] for a set of reachable blocks.
    pub(crate) fn index(&self, blocks: impl IntoIterator<Item = BlockIndex>) -> Nearest {
        let mut blocks: Vec<_> =
            blocks.into_iter().map(|block| (self.flow.dominators.span(block), Some(block))).collect();
        blocks.sort_unstable_by_key(|(span, _)| span.start);
        let mut stretches = Vec::with_capacity(2 * blocks.len());
        let mut open: Vec<(u32, Option<BlockIndex>)> = Vec::new();
        for (span, block) in blocks.into_iter().chain([(u32::MAX..u32::MAX, None)]) {
            while let Some((end, _)) = open.pop_if(|(end, _)| *end <= span.start) {
                stretches.push((end, open.last().and_then(|&(_, outer)| outer)));
            }
            stretches.push((span.start, block));
            open.push((span.end, block));
        }
        Nearest(stretches)
    }

    /// The nearest block of the set that dominates `block`, perhaps itself.
    pub(crate) fn nearest(&self, Nearest(stretches): &Nearest, block: BlockIndex) -> Option<BlockIndex> {
        let position = self.flow.dominators.span(block).start;
        stretches[..stretches.partition_point(|&(start, _)| start <= position)].last()?.1
    }
}
