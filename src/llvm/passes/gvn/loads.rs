//! What memory is known to hold.
//!
//! Objects are dealt into a fixed number of partitions, and each write makes a new version of the partitions that
//! it may touch. A load finds what was stored or loaded at its address in the current version, or in an earlier one
//! if the stores in between went elsewhere. Where paths with different versions meet, nothing is known.

use rustc_hash::FxHashMap;

use crate::analysis::BlockIndex;
use crate::llvm::ir::{Block, Instruction, Type, Value};
use crate::llvm::memory::{Address, Touch, is_private, may_overlap, object_of};
use crate::llvm::passes::flow::Flow;

/// A set of partitions.
type Partitions = u32;
/// An index into `Memory::history`.
type Version = u32;
type Versions = [Version; Partitions::BITS as usize];
/// A pointer and the type that is read or written there.
type Access = (Value, Type);

/// Serves the pointers whose object is unknown, so every write touches it.
const UNKNOWN: u32 = 0;
/// Holds the constant globals, so nothing touches it.
const CONSTANT: u32 = 1;
const FIRST_SHARED: u32 = 2;
const FIRST_PRIVATE: u32 = 12;
const SHARED: Partitions = (1 << FIRST_PRIVATE) - (1 << FIRST_SHARED) + (1 << UNKNOWN);
const WRITABLE: Partitions = !(1 << CONSTANT);
/// How many stores a load looks past.
const MAX_STEPS: usize = 32;

pub(super) struct Memory<'f> {
    flow: &'f Flow,
    partitions: FxHashMap<Value, u32>,
    /// For a version that one plain store made: the version before it, and the store.
    history: Vec<Option<(Version, Instruction)>>,
    known: FxHashMap<(Version, Address), Value>,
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
        let predecessors =
            self.flow.cfg.predecessors(index).iter().filter(|&&from| self.flow.dominators.is_reachable(from));
        let ends = predecessors.map(|&from| self.at_end[from as usize].as_ref());
        let Some(&first) = ends.clone().flatten().next() else { return };
        let differing = ends.fold(0, |differing, end| match end {
            Some(end) => (0..Partitions::BITS)
                .filter(|&at| end[at as usize] != first[at as usize])
                .fold(differing, |set, at| set | 1 << at),
            None => differing | self.written_in_cycle[index as usize],
        });
        self.current = first;
        self.advance(differing, None);
    }

    pub(super) fn leave(&mut self, block: Block) {
        self.at_end[self.flow.index(block) as usize] = Some(self.current);
    }

    /// The value that a load would give, if one is at hand in `block`.
    pub(super) fn content(&mut self, access: Access, block: Block) -> Option<Value> {
        let key = self.key(access);
        let value = *self.known.get(&key)?;
        value.as_instruction().is_none_or(|source| self.flow.dominates(source.block(), block)).then_some(value)
    }

    pub(super) fn note_load(&mut self, load: Instruction) {
        let key = self.key((load.operand(0), load.ty()));
        self.known.insert(key, load.value());
    }

    pub(super) fn note_writes(&mut self, instruction: Instruction) {
        let written = self.written_by(instruction);
        let stored = instruction.simple_access();
        self.advance(written, stored.map(|_| instruction));
        if let Some(access) = stored.filter(|&(pointer, _)| written & 1 << self.partition(pointer) != 0) {
            let key = self.key(access);
            self.known.insert(key, instruction.operand(0));
        }
    }

    /// The address, with the oldest version in reach that holds the same value there.
    fn key(&mut self, access: Access) -> (Version, Address) {
        let partition = self.partition(access.0);
        let mut version = self.current[partition as usize];
        for _ in 0..MAX_STEPS {
            match self.history[version as usize] {
                Some((before, store)) if store.simple_access().is_some_and(|store| !may_overlap(store, access)) => {
                    version = before
                }
                _ => break,
            }
        }
        (version, Address::of(access.0, access.1))
    }

    fn advance(&mut self, mut partitions: Partitions, store: Option<Instruction>) {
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
            Touch::Shared => SHARED,
            Touch::Anything => WRITABLE,
            Touch::Through(pointer) => match self.partition(pointer) {
                UNKNOWN | CONSTANT => WRITABLE,
                partition => 1 << partition | 1 << UNKNOWN,
            },
        }
    }

    fn partition(&mut self, pointer: Value) -> u32 {
        let Some(object) = object_of(pointer) else { return UNKNOWN };
        let next = self.partitions.len() as u32;
        *self.partitions.entry(object).or_insert_with(|| match object.as_global() {
            Some(global) if global.is_read_only() => CONSTANT,
            _ if is_private(object) => FIRST_PRIVATE + next % (Partitions::BITS - FIRST_PRIVATE),
            _ => FIRST_SHARED + next % (FIRST_PRIVATE - FIRST_SHARED),
        })
    }
}

/// Stretches of the dominator tree's preorder such that every cycle lies within one. A cycle's backward edges
/// span all of it, so this joins the spans that overlap. It holds for irreducible flow too.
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
