//! The natural loops of a function, and how they nest.
//!
//! A cycle with a second entrance has no header that dominates it, and is no loop here.

use super::{BlockIndex, Cfg, Dominators};

/// A loop is named by its header.
pub(crate) struct Loops {
    innermost: Vec<Option<BlockIndex>>,
    /// For a header, the first and the last number of its loop and those inside, in a walk of the forest.
    spans: Vec<(u32, u32)>,
}

impl Loops {
    pub(crate) fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let count = cfg.block_count();
        let (mut innermost, mut parents) = (vec![None; count], vec![None; count]);
        // For each block, a step towards the outermost header that is known so far.
        let mut outer: Vec<BlockIndex> = (0..count as BlockIndex).collect();
        let mut sizes = vec![1; count];
        let mut pending = Vec::new();
        // Inner headers come first.
        for &header in dominators.preorder().iter().rev() {
            let is_inside = |&&from: &&BlockIndex| dominators.is_reachable(from) && dominators.dominates(header, from);
            pending.extend(cfg.predecessors(header).iter().filter(is_inside));
            if !pending.is_empty() {
                innermost[header as usize] = Some(header);
            }
            while let Some(block) = pending.pop() {
                let member = outermost(&mut outer, block);
                if member == header {
                    continue;
                }
                outer[member as usize] = header;
                if innermost[member as usize].is_some() {
                    parents[member as usize] = Some(header);
                    sizes[header as usize] += sizes[member as usize];
                } else {
                    innermost[member as usize] = Some(header);
                }
                pending.extend(cfg.predecessors(member).iter().filter(is_inside));
            }
        }
        let (mut spans, mut next, mut next_root) = (vec![(0, 0); count], vec![0; count], 0);
        for &header in dominators.preorder().iter().filter(|&&block| innermost[block as usize] == Some(block)) {
            let free = parents[header as usize].map_or(&mut next_root, |parent| &mut next[parent as usize]);
            let first = std::mem::replace(free, *free + sizes[header as usize]);
            spans[header as usize] = (first, first + sizes[header as usize] - 1);
            next[header as usize] = first + 1;
        }
        Self { innermost, spans }
    }

    pub(crate) fn innermost(&self, block: BlockIndex) -> Option<BlockIndex> {
        self.innermost[block as usize]
    }

    pub(crate) fn contains(&self, header: BlockIndex, block: BlockIndex) -> bool {
        let (first, last) = self.spans[header as usize];
        self.innermost(block).is_some_and(|inner| (first..=last).contains(&self.spans[inner as usize].0))
    }

    /// Whether `to` lies outside a loop that holds `from`.
    pub(crate) fn leaves(&self, from: BlockIndex, to: BlockIndex) -> bool {
        self.innermost(from).is_some_and(|header| !self.contains(header, to))
    }
}

fn outermost(outer: &mut [BlockIndex], mut block: BlockIndex) -> BlockIndex {
    while outer[block as usize] != block {
        outer[block as usize] = outer[outer[block as usize] as usize];
        block = outer[block as usize];
    }
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The blocks that reach a back edge to `header` without passing it.
    fn natural_loop(cfg: &Cfg, dominators: &Dominators, header: BlockIndex) -> Vec<BlockIndex> {
        let sources = |block| cfg.predecessors(block).iter().copied().filter(|&from| dominators.is_reachable(from));
        let mut pending: Vec<_> = sources(header).filter(|&from| dominators.dominates(header, from)).collect();
        let mut members = if pending.is_empty() { Vec::new() } else { vec![header] };
        while let Some(block) = pending.pop() {
            if !members.contains(&block) {
                members.push(block);
                pending.extend(sources(block));
            }
        }
        members.sort_unstable();
        members
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let (mut rng, mut loops_seen) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..2000 {
            let count = rng.u32(2..12);
            let edges: Vec<_> = (0..rng.u32(..2 * count)).map(|_| (rng.u32(..count), rng.u32(1..count))).collect();
            let cfg = Cfg::new(count as usize, &edges);
            let dominators = Dominators::new(&cfg);
            let loops = Loops::new(&cfg, &dominators);
            for &header in dominators.preorder() {
                let is_header = loops.innermost(header) == Some(header);
                let members: Vec<_> = (0..count).filter(|&block| is_header && loops.contains(header, block)).collect();
                assert_eq!(members, natural_loop(&cfg, &dominators, header), "{header} in {edges:?}");
                loops_seen += usize::from(is_header);
            }
        }
        assert!(loops_seen > 500);
    }
}
