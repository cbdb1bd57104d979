//! What memory is known to hold: the value that a dominating load or store shows to be in a place.

use rustc_hash::FxHashMap;

use super::Extent;
use super::writes::{Moment, Writes};
use crate::analysis::{BlockIndex, place};
use crate::graph::{Op, Place, Shape, State, Type, Value};
use crate::opt::combine::steps::{FORWARD_MEMORY, NEEDLESS_STORE};
use crate::opt::host::Memory;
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
        let place = function.graph.place(load);
        let (mut whole, mut path) = (place.clone(), Vec::new());
        loop {
            let access = self.last_access(function, writes, region, &whole, &place);
            if let Some(access) = access.filter(|&access| shows_value(function, access, load))
                && forward(function, function.graph.contents(access), &path, load, permit)
            {
                return true;
            }
            let Some(member) = whole.widen() else { break };
            path.insert(0, member);
        }
        self.record(writes, region, place, load);
        false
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
        let place = function.graph.place(store);
        let last = self.last_access(function, writes, region, &place, &place);
        let (value, graph) = (function.graph.contents(store), &mut *function.graph);
        // What is there already will do for an undefined value.
        let is_undefined = graph.op(value) == Op::Undef && !function.host.has_poison();
        if (is_undefined || last.is_some_and(|access| graph.contents(access) == value)) && permit(NEEDLESS_STORE) {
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

    /// The last load or store of `whole`, if nothing can have changed its `part` since.
    fn last_access(
        &mut self,
        function: &Function,
        writes: &mut Writes,
        region: Region,
        whole: &Place,
        part: &Place,
    ) -> Option<Value> {
        let (contents, flow, here) = (self.known.get_mut(whole)?, writes.flow, writes.block);
        while contents.pop_if(|old| !flow.dominators.dominates(old.block, here)).is_some() {}
        let last = *contents.last()?;
        if last.block != here && region != Region::Fixed {
            // Lanes leave a loop at different times, and lavapipe 22.3 loses what the early ones loaded.
            let is_left =
                function.host.declared_loop(last.block).is_some_and(|it| flow.dominators.dominates(it.exit, here));
            // A loop may be waiting for another invocation's write.
            let is_awaited = region.memory().contains(Memory::SHARED)
                && function.host.feeds_driver()
                && flow.loops().leaves(here, last.block);
            if is_left || is_awaited {
                return None;
            }
        }
        let is_in_extent = self.extent == Extent::Everything || last.block == here;
        (is_in_extent && writes.is_unchanged(region, part, last.since)).then_some(last.access)
    }
}

fn shows_value(Function { graph, host }: &Function, access: Value, load: Value) -> bool {
    let may_pass_end = |access| host.may_pass_end(graph, graph.address(access));
    let has_same_lanes = graph.block(access) == graph.block(load) || !host.relies_on_active_lanes(graph, load);
    has_same_lanes
        && match graph.op(access) {
            // Out of range, a load that promises to be in range gives anything, and not zero.
            Op::Load => {
                (may_pass_end(access) || !may_pass_end(load)) && host.marks(graph, access) == host.marks(graph, load)
            }
            _ => !may_pass_end(access) && !may_pass_end(load),
        }
}

/// Replaces the load with the member of `whole` at `path`, if it can.
fn forward(function: &mut Function, whole: Value, path: &[u32], load: Value, permit: Permit) -> bool {
    let (outer, ty) = (function.graph.ty(whole), function.graph.ty(load));
    let member = path.iter().try_fold(outer, |outer, &index| match outer {
        Type::Other(_) => function.host.member_type(outer, index),
        _ => (outer.lanes() > 1 && index < outer.lanes().into()).then(|| outer.with_lanes(1)),
    });
    let is_possible = member == Some(ty)
        && function.graph.op(whole) != Op::Undef
        && if path.is_empty() { function.can_replace(load, whole) } else { function.host.may_extract(outer, ty) };
    if !(is_possible && permit(FORWARD_MEMORY)) {
        return false;
    }
    let (graph, mut value) = (&mut *function.graph, whole);
    if !path.is_empty() {
        let at = place::replacing(graph, &graph.flow().dominators, [load], []).expect("the load is reachable");
        let indices = path.iter().map(|&index| graph.constant(Type::int(32), index.into()));
        let operands: Vec<Value> = [whole].into_iter().chain(indices).collect();
        value = graph.insert(at, Shape::new(Op::Extract, ty), &operands, load);
    }
    graph.replace(load, value);
    true
}
