//! The edges and dominators of one function, as they were when asked for.
//!
//! A `Flow` stays true while instructions come and go, and turns stale with the first change to a block or a branch.
//! Until then, asking for it again costs nothing.

use std::cell::RefCell;
use std::rc::Rc;

use crate::analysis::place::{self, Before, Layout};
use crate::analysis::{self, BlockIndex, Cfg};
use crate::spirv::prelude::*;

/// What has been computed for each function since its control flow last changed.
#[derive(Clone, Default)]
pub(in crate::spirv) struct Cache(RefCell<IdMap<Cached>>);

#[derive(Clone, Default)]
pub(in crate::spirv) struct Cached {
    real: Option<Flow>,
    structural: Option<Flow>,
    pub(in crate::spirv) structure: Option<Structure>,
}

impl Cache {
    pub(in crate::spirv) fn forget(&self, function: Id) {
        self.0.borrow_mut().remove(&function);
    }

    pub(in crate::spirv) fn get<T: Clone>(
        &self,
        function: Id,
        slot: fn(&mut Cached) -> &mut Option<T>,
        compute: impl FnOnce() -> T,
    ) -> T {
        let known = slot(self.0.borrow_mut().entry(function).or_default()).clone();
        known.unwrap_or_else(|| {
            let value = compute();
            slot(self.0.borrow_mut().entry(function).or_default()).insert(value).clone()
        })
    }
}

#[derive(Clone)]
pub(crate) struct Flow(Rc<Blocks>);

impl std::ops::Deref for Flow {
    type Target = Blocks;

    fn deref(&self) -> &Blocks {
        &self.0
    }
}

pub(crate) struct Blocks {
    blocks: Vec<Id>,
    indices: Indices,
    analysed: Rc<analysis::Flow>,
}

impl std::ops::Deref for Blocks {
    type Target = analysis::Flow;

    fn deref(&self) -> &analysis::Flow {
        &self.analysed
    }
}

/// The index of each label. A large function fills much of the range of its ids, and a table over that range is read
/// in the order of the code, where a hash table would miss the cache on each look-up.
enum Indices {
    Dense { first: usize, table: Vec<BlockIndex> },
    Sparse(IdMap<BlockIndex>),
}

impl Indices {
    const ABSENT: BlockIndex = BlockIndex::MAX;
    const MOST_IDS_PER_BLOCK: usize = 32;

    fn new(blocks: &[Id]) -> Self {
        let ids = || blocks.iter().map(|block| block.index());
        let (first, last) = (ids().min().unwrap_or(0), ids().max().unwrap_or(0));
        if last - first > Self::MOST_IDS_PER_BLOCK * blocks.len() {
            return Self::Sparse(blocks.iter().copied().zip(0..).collect());
        }
        let mut table = vec![Self::ABSENT; last - first + 1];
        ids().zip(0..).for_each(|(id, index)| table[id - first] = index);
        Self::Dense { first, table }
    }

    fn get(&self, block: Id) -> Option<BlockIndex> {
        match self {
            Self::Dense { first, table } => {
                table.get(block.index().wrapping_sub(*first)).copied().filter(|&index| index != Self::ABSENT)
            }
            Self::Sparse(map) => map.get(&block).copied(),
        }
    }
}

impl Flow {
    pub(crate) fn new(module: &Module, function: Id) -> Self {
        module.graphs.get(function, |cached| &mut cached.real, || Self::with_edges(module, function, false))
    }

    /// With an edge from each header to its merge block and continue target, as the rules of structure count them.
    /// Reverse postorder then lists each construct in one piece.
    pub(crate) fn structural(module: &Module, function: Id) -> Self {
        module.graphs.get(function, |cached| &mut cached.structural, || Self::with_edges(module, function, true))
    }

    fn with_edges(module: &Module, function: Id, structural: bool) -> Self {
        let blocks: Vec<Id> = module.blocks(function).collect();
        let indices = Indices::new(&blocks);
        let mut edges = Vec::with_capacity(2 * blocks.len());
        let mut last_source = vec![BlockIndex::MAX; blocks.len()];
        for (&block, from) in blocks.iter().zip(0..) {
            let merge = if structural { module.merge_instruction(block).unwrap_or(Id::NONE) } else { Id::NONE };
            let declared = [module.arg(merge, 1), module.arg(merge, 0)];
            let taken = module.successors(block).filter(|target| !declared.contains(target));
            for to in taken.chain(declared.into_iter().filter_map(Id::some)).filter_map(|target| indices.get(target)) {
                if std::mem::replace(&mut last_source[to as usize], from) != from {
                    edges.push((from, to));
                }
            }
        }
        let analysed = Rc::new(analysis::Flow::new(Cfg::new(blocks.len(), &edges)));
        Self(Rc::new(Blocks { blocks, indices, analysed }))
    }

    /// The same, by the indices of blocks.
    pub(crate) fn analysed(&self) -> &Rc<analysis::Flow> {
        &self.analysed
    }

    /// Every block, reachable or not, in layout order. A block's position here is its index.
    pub(crate) fn blocks(&self) -> &[Id] {
        &self.blocks
    }

    pub(crate) fn block(&self, index: BlockIndex) -> Id {
        self.blocks[index as usize]
    }

    pub(crate) fn index(&self, block: Id) -> Option<BlockIndex> {
        self.indices.get(block)
    }

    fn named<'a>(
        &'a self,
        indices: &'a [BlockIndex],
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone {
        indices.iter().map(|&index| self.block(index))
    }

    /// Each predecessor once, unreachable ones too.
    pub(crate) fn predecessors(&self, block: Id) -> impl ExactSizeIterator<Item = Id> + Clone {
        self.named(self.index(block).map_or(&[], |index| self.cfg.predecessors(index)))
    }

    pub(crate) fn reverse_postorder(&self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone {
        self.named(self.dominators.reverse_postorder())
    }

    /// The reachable blocks, each followed directly by all those that it dominates.
    pub(crate) fn preorder(&self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone {
        self.named(self.dominators.preorder())
    }

    pub(crate) fn is_reachable(&self, block: Id) -> bool {
        self.index(block).is_some_and(|index| self.dominators.is_reachable(index))
    }

    pub(crate) fn immediate_dominator(&self, block: Id) -> Option<Id> {
        Some(self.block(self.dominators.immediate(self.index(block)?)?))
    }

    pub(crate) fn common_dominator(&self, a: Id, b: Id) -> Option<Id> {
        Some(self.block(self.dominators.common(self.index(a)?, self.index(b)?)?))
    }

    /// Of blocks. A reachable block dominates itself; an unreachable one is in no such relation.
    pub(crate) fn dominates(&self, above: Id, below: Id) -> bool {
        self.index(above).zip(self.index(below)).is_some_and(|(above, below)| self.dominators.dominates(above, below))
    }

    /// Whether `value` is ready just before the instruction `user`. Globals and parameters always are.
    pub(crate) fn is_available(&self, module: &Module, value: Id, user: Id) -> bool {
        match module.block_of(value) {
            Some(block) if block == module.parent(user) => module.precedes(value, user),
            Some(block) => self.dominates(block, module.parent(user)),
            None => module.is_alive(value),
        }
    }

    /// The latest position that dominates each of `replaced` and has `operands` ready.
    pub(crate) fn place(&self, module: &Module, replaced: &[Id], operands: &[Id]) -> Option<At> {
        let local = operands.iter().copied().filter(|&operand| module.block_of(operand).is_some());
        let Before(next) = place::replacing(&self.layout(module), &self.dominators, replaced.iter().copied(), local)?;
        Some(At::Before(next))
    }

    /// What the functions of `analysis::place` take. They must only be given instructions of this function's blocks.
    pub(crate) fn layout<'a>(&'a self, module: &'a Module) -> impl Layout<Instruction = Id> {
        FunctionLayout { module, flow: self }
    }
}

struct FunctionLayout<'a> {
    module: &'a Module,
    flow: &'a Flow,
}

impl Layout for FunctionLayout<'_> {
    type Instruction = Id;

    fn block_of(&self, inst: Id) -> BlockIndex {
        self.flow.index(self.module.parent(inst)).expect("the instruction is in this function")
    }

    fn precedes(&self, a: Id, b: Id) -> bool {
        self.module.precedes(a, b)
    }

    fn first_open(&self, block: BlockIndex) -> Id {
        self.module.first_open(self.flow.block(block))
    }

    fn last_open(&self, block: BlockIndex) -> Id {
        self.module.last_open(self.flow.block(block))
    }
}
