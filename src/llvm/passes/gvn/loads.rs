//! What memory is known to hold.
//!
//! Objects are dealt into a fixed number of partitions, and each write makes a new version of the partitions that
//! it may touch. A load finds what was stored or loaded at its address in the current version, or in an earlier one
//! if the stores in between went elsewhere. Where paths with different versions meet, nothing is known.

use rustc_hash::FxHashMap;

use crate::analysis::{BlockIndex, Effect};
use crate::llvm::flow::Flow;
use crate::llvm::ir::{Block, Instruction, Type, Value};
use crate::llvm::memory::{Address, Touch, is_private, may_pass_end, object_of};

/// A set of partitions.
type Partitions = u32;
/// An index into `Memory::history`.
pub(super) type Version = u32;
type Versions = [Version; Partitions::BITS as usize];

/// Serves the pointers whose object is unknown, so every write touches it.
const UNKNOWN: u32 = 0;
/// Holds the constant globals, so nothing touches it.
const CONSTANT: u32 = 1;
/// Stands for all textures and buffers.
const RESOURCES: u32 = 2;
const FIRST_SHARED: u32 = 3;
const FIRST_PRIVATE: u32 = 12;
const SHARED: Partitions = (1 << FIRST_PRIVATE) - (1 << FIRST_SHARED) + (1 << UNKNOWN);
const WRITABLE: Partitions = !(1 << CONSTANT);
/// How many stores a load looks past.
const MAX_STEPS: usize = 32;

/// An address at a time.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Cell {
    version: Version,
    address: Address,
    /// Such an access learns nothing from one that promises to be in bounds.
    may_pass_end: bool,
}

pub(super) struct Memory<'f> {
    flow: &'f Flow,
    partitions: FxHashMap<Value, u32>,
    /// For a version that one plain store made: the version before it, and an index into `stores`.
    history: Vec<Option<(Version, usize)>>,
    stores: Vec<Address>,
    known: FxHashMap<Cell, Value>,
    current: Versions,
    at_end: Vec<Option<Versions>>,
    /// For each block, the partitions that a cycle through it may write.
    written_in_cycle: Vec<Partitions>,
}

impl<'f> Memory<'f> {
    /// Blocks must then be visited in the dominator tree's preorder.
    pub(super) fn new(flow: &'f Flow) -> Self {
        let mut memory = Self {
            flow,
            partitions: FxHashMap::default(),
            history: vec![None; Partitions::BITS as usize],
            stores: Vec::new(),
            known: FxHashMap::default(),
            current: std::array::from_fn(|partition| partition as Version),
            at_end: vec![None; flow.blocks.len()],
            written_in_cycle: vec![0; flow.blocks.len()],
        };
        for region in cyclic_regions(flow) {
            let instructions = region.iter().flat_map(|&block| flow.block(block).instructions());
            let written = instructions.fold(0, |written, instruction| written | memory.written_by(instruction));
            region.iter().for_each(|&block| memory.written_in_cycle[block as usize] = written);
        }
        memory
    }

    pub(super) fn enter(&mut self, block: Block) {
        let index = self.flow.index(block);
        let flow = self.flow;
        let predecessors = flow.cfg.predecessors(index).iter().filter(|&&from| flow.dominators.is_reachable(from));
        let Some(first) = predecessors.clone().find_map(|&from| self.at_end[from as usize]) else { return };
        let differing = predecessors.fold(0, |differing, &from| match &self.at_end[from as usize] {
            Some(end) => (0..Partitions::BITS)
                .filter(|&at| end[at as usize] != first[at as usize])
                .fold(differing, |set, at| set | 1 << at),
            None if flow.dominators.dominates(index, from) => differing | self.written_in_cycle[index as usize],
            // The cycle has another entrance, and anything may have been written on the way to that.
            None => differing | WRITABLE,
        });
        self.current = first;
        self.advance(differing, None);
    }

    pub(super) fn leave(&mut self, block: Block) {
        self.at_end[self.flow.index(block) as usize] = Some(self.current);
    }

    pub(super) fn resources(&self) -> Version {
        self.current[RESOURCES as usize]
    }

    /// The address, with the oldest version in reach that holds the same value there.
    pub(super) fn cell(&mut self, pointer: Value, accessed: Type) -> Cell {
        self.cell_at(Address::of(pointer, accessed), may_pass_end(pointer))
    }

    fn cell_at(&mut self, address: Address, may_pass_end: bool) -> Cell {
        let partition = self.partition(address.object);
        let mut version = self.current[partition as usize];
        for _ in 0..MAX_STEPS {
            match self.history[version as usize] {
                Some((before, store)) if !self.stores[store].may_overlap(&address) => version = before,
                _ => break,
            }
        }
        Cell { version, address, may_pass_end }
    }

    /// The value that a load would give, if one is at hand in `block`.
    pub(super) fn content(&self, cell: &Cell, block: Block) -> Option<Value> {
        let value = *self.known.get(cell)?;
        value.as_instruction().is_none_or(|source| self.flow.dominates(source.block(), block)).then_some(value)
    }

    pub(super) fn note_load(&mut self, cell: Cell, load: Instruction) {
        self.known.insert(cell, load.value());
    }

    pub(super) fn note_store(&mut self, Cell { address, may_pass_end, .. }: Cell, store: Instruction) {
        let written = self.written_by(store);
        self.advance(written, Some(self.stores.len()));
        self.stores.push(address.clone());
        if self.partition(address.object) != CONSTANT && !may_pass_end {
            let cell = self.cell_at(address, false);
            self.known.insert(cell, store.operand(0));
        }
    }

    /// For anything but a plain load or store.
    pub(super) fn note_effects(&mut self, instruction: Instruction) {
        let written = self.written_by(instruction);
        self.advance(written, None);
    }

    fn advance(&mut self, mut partitions: Partitions, store: Option<usize>) {
        while partitions != 0 {
            let version = &mut self.current[partitions.trailing_zeros() as usize];
            let before = std::mem::replace(version, self.history.len() as Version);
            self.history.push(store.map(|store| (before, store)));
            partitions &= partitions - 1;
        }
    }

    fn written_by(&mut self, instruction: Instruction) -> Partitions {
        match instruction.writes() {
            Touch::Nothing => 0,
            Touch::Shared if instruction.effect() == Effect::Convergent => SHARED,
            Touch::Shared => SHARED | 1 << RESOURCES,
            Touch::Anything => WRITABLE,
            Touch::Through(pointer) => match self.partition(object_of(pointer)) {
                UNKNOWN | CONSTANT => WRITABLE & !(1 << RESOURCES),
                partition => 1 << partition | 1 << UNKNOWN,
            },
        }
    }

    fn partition(&mut self, object: Option<Value>) -> u32 {
        let Some(object) = object else { return UNKNOWN };
        let next = self.partitions.len() as u32;
        *self.partitions.entry(object).or_insert_with(|| match object.as_global() {
            Some(global) if global.is_read_only() => CONSTANT,
            _ if is_private(object) => FIRST_PRIVATE + next % (Partitions::BITS - FIRST_PRIVATE),
            _ => FIRST_SHARED + next % (FIRST_PRIVATE - FIRST_SHARED),
        })
    }
}

/// Stretches of the dominator tree's preorder such that every cycle lies within one. A cycle's backward edges
/// span all of it, so this joins the spans that overlap.
fn cyclic_regions(flow: &Flow) -> Vec<&[BlockIndex]> {
    let order = flow.dominators.preorder();
    let mut positions = vec![None; flow.blocks.len()];
    for (position, &block) in order.iter().enumerate() {
        positions[block as usize] = Some(position);
    }
    let mut spans: Vec<(usize, usize)> = Vec::new();
    for (start, &block) in order.iter().enumerate() {
        let latest = flow.cfg.predecessors(block).iter().filter_map(|&from| positions[from as usize]).max();
        match (latest.filter(|&end| end >= start), spans.last_mut()) {
            (Some(end), Some(open)) if start <= open.1 => open.1 = open.1.max(end),
            (Some(end), _) => spans.push((start, end)),
            (None, _) => {}
        }
    }
    spans.into_iter().map(|(start, end)| &order[start..=end]).collect()
}
