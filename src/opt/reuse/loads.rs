//! What memory is known to hold: the value that a dominating load or store shows to be in a place.

use rustc_hash::FxHashMap;

use super::Extent;
use super::writes::{Moment, Writes};
use crate::analysis::BlockIndex;
use crate::graph::{Op, Place, State, Value};
use crate::opt::combine::steps::{FORWARD_MEMORY, NEEDLESS_STORE};
use crate::opt::regions::{Region, Touch};
use crate::opt::{Function, Permit};

#[derive(Clone, Copy)]
struct Content {
    access: Value,
    block: BlockIndex,
    since: Moment,
}

pub(super) struct Contents {
    extent: Extent,
    /// Stacks, from which what does not dominate the current block is dropped when they are next used.
    known: FxHashMap<Place, Vec<Content>>,
}

impl Contents {
    pub(super) fn new(extent: Extent) -> Self {
        Self { extent, known: FxHashMap::default() }
    }

    /// Says whether the load gave way.
    pub(super) fn load(
        &mut self,
        function: &mut Function,
        writes: &mut Writes,
        load: Value,
        region: Region,
        permit: Permit,
    ) -> bool {
        let (graph, place) = (&*function.graph, function.graph.place(load));
        let may_pass_end = |access| function.host.may_pass_end(graph, graph.address(access));
        let shows_value = |&access: &Value| match graph.op(access) {
            // Out of range, a load that promises to be in range gives anything, and not zero.
            Op::Load => may_pass_end(access) || !may_pass_end(load),
            _ => !may_pass_end(access) && !may_pass_end(load),
        };
        let has_same_lanes = |&access: &Value| {
            graph.block(access) == graph.block(load) || !function.host.relies_on_active_lanes(graph, load)
        };
        let known = self.last_access(writes, region, &place).filter(shows_value).filter(has_same_lanes);
        match known.map(|access| graph.contents(access)).filter(|&value| graph.op(value) != Op::Undef) {
            Some(value) if function.can_replace(load, value) && permit(FORWARD_MEMORY) => {
                function.graph.replace(load, value);
                true
            }
            _ => {
                self.record(writes, region, place, load);
                false
            }
        }
    }

    /// Says whether the store went, for changing nothing.
    pub(super) fn store(
        &mut self,
        function: &mut Function,
        writes: &mut Writes,
        store: Value,
        region: Region,
        permit: Permit,
    ) -> bool {
        let (place, graph) = (function.graph.place(store), &mut *function.graph);
        let held = self.last_access(writes, region, &place).map(|access| graph.contents(access));
        if held == Some(graph.contents(store)) && permit(NEEDLESS_STORE) {
            graph.erase(store, State::Erased);
            return true;
        }
        writes.add(Touch::Store(region), Some(place.clone()));
        self.record(writes, region, place, store);
        false
    }

    fn record(&mut self, writes: &mut Writes, region: Region, place: Place, access: Value) {
        let (block, contents) = (writes.block, self.known.entry(place).or_default());
        while contents.pop_if(|old| old.block == block || !writes.flow.dominators.dominates(old.block, block)).is_some()
        {
        }
        contents.push(Content { access, block, since: writes.now(region) });
    }

    /// The last load or store of a place, if nothing can have changed it since.
    fn last_access(&mut self, writes: &mut Writes, region: Region, place: &Place) -> Option<Value> {
        let contents = self.known.get_mut(place)?;
        while contents.pop_if(|old| !writes.flow.dominators.dominates(old.block, writes.block)).is_some() {}
        let last = *contents.last().filter(|last| self.extent == Extent::Everything || last.block == writes.block)?;
        writes.is_unchanged(region, place, last.since).then_some(last.access)
    }
}
