//! Which memory an instruction touches, and what else may touch it.

use rustc_hash::FxHashMap;

use super::Function;
use super::host::{Memory, Reach, Storage};
use crate::graph::{Op, Value};

/// Places in different regions never overlap, unless one is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Region {
    /// Nothing writes it.
    Fixed,
    /// A local variable that only its own loads and stores reach.
    Confined(Value),
    /// A variable that calls may reach too.
    Private(Value),
    /// A variable that other invocations may reach too.
    Shared(Value),
    /// All buffers, since two bindings may hold the same one.
    Resources,
    Unknown,
}

impl Region {
    /// The kinds of memory that it may be part of.
    pub(super) fn memory(self) -> Memory {
        match self {
            Self::Fixed | Self::Confined(_) => Memory::empty(),
            Self::Private(_) => Memory::PRIVATE,
            Self::Shared(_) => Memory::SHARED,
            Self::Resources => Memory::RESOURCES,
            Self::Unknown => Memory::PRIVATE | Memory::SHARED,
        }
    }

    pub(super) fn may_overlap(self, other: Self) -> bool {
        self == other || [self, other].contains(&Self::Unknown) && self.memory().intersects(other.memory())
    }
}

#[derive(Clone, Copy)]
pub(super) enum Touch {
    Load(Region),
    Store(Region),
    /// Leaves a whole variable undefined.
    Lifetime(Region),
    Other(Reach),
}

/// Remembers the region of each root, for as long as no pointer to one gets a new kind of user.
#[derive(Default)]
pub(super) struct Regions(FxHashMap<Value, Region>);

impl Regions {
    /// `None` for an instruction that touches nothing.
    #[inline]
    pub(super) fn touch(&mut self, function: &Function, instruction: Value) -> Option<Touch> {
        Some(match function.graph.op(instruction) {
            Op::Load => Touch::Load(self.of_access(function, instruction)),
            Op::Store => Touch::Store(self.written(function, instruction)),
            Op::Lifetime => Touch::Lifetime(self.written(function, instruction)),
            Op::Opaque => Touch::Other(
                Some(function.host.reach(function.graph, instruction)).filter(|it| *it != Reach::default())?,
            ),
            _ => return None,
        })
    }

    fn written(&mut self, function: &Function, access: Value) -> Region {
        Some(self.of_access(function, access)).filter(|&region| region != Region::Fixed).unwrap_or(Region::Unknown)
    }

    fn of_access(&mut self, Function { graph, host }: &Function, access: Value) -> Region {
        let Some(root) = graph.root(graph.address(access)) else { return Region::Unknown };
        *self.0.entry(root).or_insert_with(|| match host.storage(graph, root) {
            Storage::Fixed => Region::Fixed,
            Storage::Local if graph.accesses(root).is_some() => Region::Confined(root),
            Storage::Local | Storage::Private => Region::Private(root),
            Storage::Shared => Region::Shared(root),
            Storage::Resource => Region::Resources,
            Storage::Unknown => Region::Unknown,
        })
    }
}
