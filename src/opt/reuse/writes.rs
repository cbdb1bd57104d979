//! The writes on the way down the dominator tree. Where paths that write meet, a write to everything is recorded.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{BlockIndex, Flow, Joins};
use crate::graph::{Graph, Place, Value};
use crate::opt::host::Memory;
use crate::opt::regions::{Region, Touch};

/// The most writes to other places that are checked before a known value is given up.
const MOST_WRITES_PASSED: usize = 32;

/// What a list of writes is kept for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Subject {
    Region(Region),
    /// One kind of memory as a whole, by its bit.
    Kind(u8),
}

struct Write {
    block: BlockIndex,
    place: Option<Place>,
    /// No other write has the same.
    version: u32,
}

/// How many writes had been made to a region at some time, and to its kind of memory.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    to_region: usize,
    to_kind: usize,
}

pub(super) struct Writes<'a> {
    pub(super) flow: &'a Flow,
    pub(super) block: BlockIndex,
    meetings: FxHashMap<BlockIndex, Vec<Subject>>,
    /// Stacks, from which what does not dominate `block` is dropped when they are next used.
    lists: FxHashMap<Subject, Vec<Write>>,
    versions: u32,
}

impl<'a> Writes<'a> {
    pub(super) fn new(graph: &Graph, flow: &'a Flow, touches: &[(Value, Touch)]) -> Self {
        let mut writers = BTreeMap::<Subject, Vec<BlockIndex>>::new();
        for &(instruction, touch) in touches {
            subjects(touch)
                .into_iter()
                .for_each(|subject| writers.entry(subject).or_default().extend(graph.block(instruction)));
        }
        let (mut joins, mut meetings) = (Joins::new(flow), FxHashMap::<_, Vec<_>>::default());
        for (subject, blocks) in writers {
            // No load can see past the block that declares a local variable.
            let top =
                if let Subject::Region(Region::Confined(variable)) = subject { graph.block(variable) } else { None };
            joins
                .of(blocks, top.unwrap_or(0))
                .into_iter()
                .for_each(|join| meetings.entry(join).or_default().push(subject));
        }
        Self { flow, block: 0, meetings, lists: FxHashMap::default(), versions: 0 }
    }

    /// Blocks come in the dominator tree's preorder.
    pub(super) fn enter(&mut self, block: BlockIndex) {
        self.block = block;
        self.meetings.remove(&block).into_iter().flatten().for_each(|subject| self.push(subject, None));
    }

    pub(super) fn add(&mut self, touch: Touch, mut place: Option<Place>) {
        // The place means something only in its own region, which comes first.
        subjects(touch).into_iter().for_each(|subject| self.push(subject, place.take()));
    }

    pub(super) fn now(&mut self, region: Region) -> Moment {
        let to_kind = kind_of(region).map_or(0, |kind| self.list(kind).len());
        Moment { to_region: self.list(Subject::Region(region)).len(), to_kind }
    }

    /// Whether nothing can have changed a place since a moment that dominates this one.
    pub(super) fn is_unchanged(&mut self, region: Region, place: &Place, then: Moment) -> bool {
        if kind_of(region).is_some_and(|kind| self.list(kind).len() != then.to_kind) {
            return false;
        }
        let since = &self.list(Subject::Region(region))[then.to_region..];
        let misses = |write: &Write| write.place.as_ref().is_some_and(|written| !written.may_overlap(place));
        since.len() <= MOST_WRITES_PASSED && since.iter().all(misses)
    }

    /// Changes with each write to the resources, if the instruction reads those.
    pub(super) fn version_read_by(&mut self, touch: Option<Touch>) -> u32 {
        let reads_resources = matches!(touch, Some(Touch::Other(reach)) if reach.reads.contains(Memory::RESOURCES));
        let latest = reads_resources.then(|| self.list(Subject::Kind(Memory::RESOURCES.bits())).last()).flatten();
        latest.map_or(0, |write| write.version)
    }

    fn push(&mut self, subject: Subject, place: Option<Place>) {
        self.versions += 1;
        let write = Write { block: self.block, place, version: self.versions };
        self.list(subject).push(write);
    }

    fn list(&mut self, subject: Subject) -> &mut Vec<Write> {
        let list = self.lists.entry(subject).or_default();
        while list.pop_if(|write| !self.flow.dominators.dominates(write.block, self.block)).is_some() {}
        list
    }
}

/// The unknown region has every write that may reach it in its own list.
fn kind_of(region: Region) -> Option<Subject> {
    matches!(region, Region::Private(_) | Region::Shared(_) | Region::Resources)
        .then(|| Subject::Kind(region.memory().bits()))
}

fn subjects(touch: Touch) -> SmallVec<[Subject; 4]> {
    let (region, kinds) = match touch {
        Touch::Load(_) => return SmallVec::new(),
        Touch::Store(Region::Unknown) | Touch::Lifetime(Region::Unknown) => (None, Region::Unknown.memory()),
        Touch::Store(region) | Touch::Lifetime(region) => (Some(region), Memory::empty()),
        Touch::Other(reach) => (None, reach.writes),
    };
    let reaches_unknown = Region::Unknown.memory().intersects(region.map_or(kinds, Region::memory));
    let regions = region.into_iter().chain(reaches_unknown.then_some(Region::Unknown)).map(Subject::Region);
    regions.chain(kinds.iter().map(|kind| Subject::Kind(kind.bits()))).collect()
}
