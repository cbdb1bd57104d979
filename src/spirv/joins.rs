//! Where writes in different blocks meet, after Cytron et al., and which of them reaches a block.

use smallvec::SmallVec;

use super::prelude::*;
use crate::analysis::BlockIndex;

/// Answers for many variables of one function, each in time that depends on that variable alone.
pub(crate) struct Joins<'a> {
    flow: &'a Flow,
    frontiers: Vec<SmallVec<[BlockIndex; 4]>>,
    /// For each block, the positions in the dominator tree's preorder of those that it dominates.
    spans: Vec<std::ops::Range<u32>>,
    /// For each block, the number of the last query that found it.
    found_by: Vec<u32>,
    queries: u32,
}

/// For each stretch of the preorder, the nearest dominating block of some set.
pub(crate) struct Nearest(Vec<(u32, Id)>);

impl<'a> Joins<'a> {
    pub(crate) fn new(flow: &'a Flow) -> Self {
        let tree = &flow.dominators;
        let mut spans = vec![u32::MAX..u32::MAX; flow.blocks().len()];
        for (position, &block) in tree.preorder().iter().enumerate().rev() {
            let below = tree.children(block).iter().map(|&child| spans[child as usize].end).max();
            spans[block as usize] = position as u32..below.unwrap_or(position as u32 + 1);
        }
        Self { flow, frontiers: flow.frontiers(), found_by: vec![0; spans.len()], spans, queries: 0 }
    }

    fn span(&self, block: Id) -> std::ops::Range<u32> {
        self.flow.index(block).map_or(u32::MAX..u32::MAX, |index| self.spans[index as usize].clone())
    }

    /// The block's place in the preorder. Unreachable blocks come last.
    pub(crate) fn position(&self, block: Id) -> u32 {
        self.span(block).start
    }

    /// The iterated dominance frontier of `writers`, as far as it lies strictly below `top`.
    pub(crate) fn of(&mut self, writers: impl IntoIterator<Item = Id>, top: Id) -> Vec<Id> {
        let top = self.span(top);
        self.filtered(writers, |span| span.start > top.start && span.start < top.end)
    }

    /// The iterated dominance frontier of `writer`, as far as it can be reached without passing a dominator of `writer`.
    pub(crate) fn beyond(&mut self, writer: Id) -> Vec<Id> {
        let position = self.position(writer);
        self.filtered([writer], |span| !span.contains(&position))
    }

    fn filtered(
        &mut self,
        writers: impl IntoIterator<Item = Id>,
        admits: impl Fn(&std::ops::Range<u32>) -> bool,
    ) -> Vec<Id> {
        self.queries += 1;
        let mut pending: Vec<BlockIndex> = writers.into_iter().filter_map(|block| self.flow.index(block)).collect();
        pending.dedup();
        let mut joins = Vec::new();
        while let Some(block) = pending.pop() {
            for &join in &self.frontiers[block as usize] {
                if admits(&self.spans[join as usize])
                    && std::mem::replace(&mut self.found_by[join as usize], self.queries) != self.queries
                {
                    joins.push(self.flow.block(join));
                    pending.push(join);
                }
            }
        }
        joins
    }

    /// Prepares [`Joins::nearest`] for a set of reachable blocks.
    pub(crate) fn index(&self, blocks: impl IntoIterator<Item = Id>) -> Nearest {
        let mut blocks: Vec<_> = blocks.into_iter().map(|block| (self.span(block), block)).collect();
        blocks.sort_unstable_by_key(|(span, _)| span.start);
        let mut stretches = Vec::with_capacity(2 * blocks.len());
        let mut open: Vec<(u32, Id)> = Vec::new();
        for (span, block) in blocks.into_iter().chain([(u32::MAX..u32::MAX, Id::NONE)]) {
            while let Some((end, _)) = open.pop_if(|(end, _)| *end <= span.start) {
                stretches.push((end, open.last().map_or(Id::NONE, |&(_, outer)| outer)));
            }
            stretches.push((span.start, block));
            open.push((span.end, block));
        }
        Nearest(stretches)
    }

    /// The nearest block of the set that dominates `block`, perhaps itself.
    pub(crate) fn nearest(&self, Nearest(stretches): &Nearest, block: Id) -> Option<Id> {
        let position = self.position(block);
        let passed = stretches.partition_point(|&(start, _)| start <= position);
        stretches[..passed].last()?.1.some()
    }
}
