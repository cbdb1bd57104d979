//! A snapshot of a function's control-flow edges.

/// Blocks are numbered from zero, the entry.
pub(crate) type BlockIndex = u32;

pub(crate) struct Cfg {
    successors: Adjacency,
    predecessors: Adjacency,
}

impl Cfg {
    /// Edges keep their order, and an edge given twice is listed twice.
    pub(crate) fn new(block_count: usize, edges: &[(BlockIndex, BlockIndex)]) -> Self {
        Self {
            successors: Adjacency::new(block_count, edges.iter().copied()),
            predecessors: Adjacency::new(block_count, edges.iter().map(|&(from, to)| (to, from))),
        }
    }

    pub(crate) fn block_count(&self) -> usize {
        self.successors.starts.len() - 1
    }

    pub(crate) fn successors(&self, block: BlockIndex) -> &[BlockIndex] {
        self.successors.of(block)
    }

    pub(crate) fn predecessors(&self, block: BlockIndex) -> &[BlockIndex] {
        self.predecessors.of(block)
    }
}

/// A list of blocks for each block, in one allocation.
pub(super) struct Adjacency {
    starts: Vec<u32>,
    targets: Vec<BlockIndex>,
}

impl Adjacency {
    pub(super) fn new(block_count: usize, pairs: impl Iterator<Item = (BlockIndex, BlockIndex)> + Clone) -> Self {
        let mut starts = vec![0; block_count + 1];
        for (from, _) in pairs.clone() {
            starts[from as usize + 1] += 1;
        }
        for block in 0..block_count {
            starts[block + 1] += starts[block];
        }
        let mut next = starts.clone();
        let mut targets = vec![0; starts[block_count] as usize];
        for (from, to) in pairs {
            targets[next[from as usize] as usize] = to;
            next[from as usize] += 1;
        }
        Self { starts, targets }
    }

    pub(super) fn of(&self, block: BlockIndex) -> &[BlockIndex] {
        &self.targets[self.starts[block as usize] as usize..self.starts[block as usize + 1] as usize]
    }
}

/// One depth-first walk from the entry.
pub(super) struct Walk {
    pub(super) preorder: Vec<BlockIndex>,
    pub(super) postorder: Vec<BlockIndex>,
    /// For each position in `preorder`, the position of the block that led there.
    pub(super) parent: Vec<u32>,
}

impl Walk {
    /// Takes the last successor first, so that reverse postorder lists successors in their own order.
    pub(super) fn new<'a>(block_count: usize, successors: impl Fn(BlockIndex) -> &'a [BlockIndex]) -> Self {
        let mut walk = Self { preorder: Vec::new(), postorder: Vec::new(), parent: Vec::new() };
        if block_count == 0 {
            return walk;
        }
        let mut seen = vec![false; block_count];
        seen[0] = true;
        walk.preorder.push(0);
        walk.parent.push(0);
        let mut stack = vec![(0, successors(0).iter().rev())];
        while let Some((position, pending)) = stack.last_mut() {
            let position = *position;
            match pending.find(|&&block| !seen[block as usize]) {
                Some(&block) => {
                    seen[block as usize] = true;
                    stack.push((walk.preorder.len() as u32, successors(block).iter().rev()));
                    walk.preorder.push(block);
                    walk.parent.push(position);
                }
                None => {
                    walk.postorder.push(walk.preorder[position as usize]);
                    stack.pop();
                }
            }
        }
        walk
    }
}
