//! `--eliminate-redundant-loads`: replaces a load by what a dominating load or store shows to be in its place.
//!
//! The walk keeps, for each region of memory, the writes on the way down the dominator tree. Where paths that write
//! meet, it records a write to the whole region. A store of what is already there goes too.
//!
//! What is learnt in a loop is not used after it. Lanes leave a loop at different times, and lavapipe 22.3 loses what
//! the early ones loaded.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::spirv::joins::Joins;
use crate::spirv::memory::{Region, Regions, Touch};
use crate::spirv::path::{Path, Step};
use crate::spirv::prelude::*;

/// The most writes to other places that are checked before a known value is given up.
const MOST_WRITES_PASSED: usize = 32;

/// What a write may change: one region, or with `None` every exposed one.
type Reach = Option<Region>;

pub(super) fn run(module: &mut Module, function: Id) -> bool {
    let flow = Flow::new(module, function);
    let mut regions = Regions::default();
    let code = flow.preorder().flat_map(|block| module.children(block));
    let touches = code.map(|inst| (inst, regions.touch(module, inst)));
    let touches: Vec<(Id, Touch)> = touches.filter(|(_, touch)| !matches!(touch, Touch::Nothing)).collect();
    let mut meetings = meeting_writes(module, &flow, &touches);
    let mut touches = touches.into_iter().peekable();
    let structure = Structure::new(module, function);
    let (block, loop_exit, writes, contents) = Default::default();
    let mut walk = Walk { flow: &flow, block, loop_exit, writes, contents };
    let mut changed = false;
    for block in flow.preorder() {
        walk.block = block;
        meetings.remove(&block).into_iter().flatten().for_each(|reach| walk.writes_to(reach).push((block, None)));
        while let Some((inst, touch)) = touches.next_if(|(inst, _)| module.parent(*inst) == block) {
            walk.loop_exit = module.merge_block(structure.of_code_in(block).loop_header);
            // An index may have been a load that is replaced by now.
            let place = |module: &Module| Path::of(module, module.arg(inst, 0));
            match touch {
                // Value numbering shares descriptors, and knows where that is safe.
                Touch::Load(Region::Constant, _) if module.is_handle_type(module.ty(inst)) => {}
                Touch::Load(region, _) => changed |= walk.load(module, inst, region, place(module)),
                Touch::Store(region, _) => changed |= walk.store(module, inst, region, place(module)),
                touch => reach_of(&touch).into_iter().for_each(|reach| walk.writes_to(reach).push((block, None))),
            }
        }
    }
    changed
}

fn reach_of(touch: &Touch) -> Option<Reach> {
    match touch {
        Touch::Store(region, _) => Some(Some(*region)),
        Touch::WritesBuffers => Some(Some(Region::Buffers)),
        Touch::Anything => Some(None),
        Touch::Nothing | Touch::Load(..) | Touch::ReadsAnything => None,
    }
}

/// For each block, what may have been written on some of the paths that meet there.
fn meeting_writes(module: &Module, flow: &Flow, touches: &[(Id, Touch)]) -> IdMap<Vec<Reach>> {
    let mut writers = BTreeMap::<Reach, Vec<Id>>::new();
    for (inst, touch) in touches {
        if let Some(reach) = reach_of(touch) {
            writers.entry(reach).or_default().push(module.parent(*inst));
        }
    }
    let mut joins = Joins::new(flow);
    let mut meetings = IdMap::<Vec<Reach>>::default();
    for (reach, blocks) in writers {
        joins.of(blocks, flow.block(0)).into_iter().for_each(|join| meetings.entry(join).or_default().push(reach));
    }
    meetings
}

/// A value that a place held, and how many writes had been made by then.
struct Content {
    block: Id,
    loop_exit: Option<Id>,
    value: Id,
    is_loaded: bool,
    region_writes: usize,
    general_writes: usize,
}

/// Each list here is a stack, from which what does not dominate `block` is dropped when the list is next used.
struct Walk<'a> {
    flow: &'a Flow,
    block: Id,
    /// The merge block of the innermost loop around `block`.
    loop_exit: Option<Id>,
    /// Each write's block, and its place if that is known.
    writes: FxHashMap<Reach, Vec<(Id, Option<Path>)>>,
    contents: FxHashMap<Path, Vec<Content>>,
}

impl Walk<'_> {
    fn writes_to(&mut self, reach: Reach) -> &mut Vec<(Id, Option<Path>)> {
        let writes = self.writes.entry(reach).or_default();
        while writes.pop_if(|(block, _)| !self.flow.dominates(*block, self.block)).is_some() {}
        writes
    }

    fn record(&mut self, region: Region, place: Path, value: Id, is_loaded: bool) {
        let (region_writes, general_writes) = (self.writes_to(Some(region)).len(), self.writes_to(None).len());
        let contents = self.contents.entry(place).or_default();
        while contents.pop_if(|old| old.block == self.block || !self.flow.dominates(old.block, self.block)).is_some() {}
        contents.push(Content {
            block: self.block,
            loop_exit: self.loop_exit,
            value,
            is_loaded,
            region_writes,
            general_writes,
        });
    }

    /// The value of `outer`, if it is known and its part `place` has not changed since. With it comes whether a load
    /// gave that value.
    fn content(&mut self, module: &Module, region: Region, outer: &Path, place: &Path) -> Option<(Id, bool)> {
        let contents = self.contents.get_mut(outer)?;
        while contents.pop_if(|old| !self.flow.dominates(old.block, self.block)).is_some() {}
        let is_in_reach = |it: &&Content| it.loop_exit.is_none_or(|exit| !self.flow.dominates(exit, self.block));
        let &Content { value, is_loaded, region_writes, general_writes, loop_exit, .. } =
            contents.last().filter(is_in_reach)?;
        // A loop may be waiting for another invocation's write.
        if loop_exit != self.loop_exit && module.storage_class(place.root) == Some(StorageClass::Workgroup) {
            return None;
        }
        if region.is_exposed() && self.writes_to(None).len() != general_writes {
            return None;
        }
        let since = &self.writes_to(Some(region))[region_writes..];
        let misses =
            |(_, written): &(Id, Option<Path>)| written.as_ref().is_some_and(|it| !it.may_overlap(place, module));
        (since.len() <= MOST_WRITES_PASSED && since.iter().all(misses)).then_some((value, is_loaded))
    }

    fn load(&mut self, module: &mut Module, load: Id, region: Region, place: Path) -> bool {
        let mut outer = place.clone();
        loop {
            if let Some((value, is_loaded)) = self.content(module, region, &outer, &place)
                && may_stand_for(module, value, is_loaded, load, region)
                && let Some(path) = extraction(module, value, &place.steps[outer.steps.len()..])
            {
                if path.len() == 1 {
                    module.forward(value, load);
                } else {
                    module.define(load, Op::CompositeExtract, module.ty(load), &path);
                }
                return true;
            }
            if outer.steps.pop().is_none() {
                self.record(region, place, load, true);
                return false;
            }
        }
    }

    fn store(&mut self, module: &mut Module, store: Id, region: Region, place: Path) -> bool {
        let value = module.arg(store, 1);
        // What is there already will do for an undefined value.
        if module.op(value) == Op::Undef
            || self.content(module, region, &place, &place).is_some_and(|(held, _)| held == value)
        {
            module.remove(store);
            return true;
        }
        let block = self.block;
        self.writes_to(Some(region)).push((block, Some(place.clone())));
        self.record(region, place, value, false);
        false
    }
}

fn may_stand_for(module: &Module, value: Id, is_loaded: bool, load: Id, region: Region) -> bool {
    let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
    // A store to a buffer does nothing in a helper invocation, nor out of bounds under robust access.
    if is_loaded {
        !is_relaxed(value) || is_relaxed(load)
    } else {
        region != Region::Buffers && !module.is_rounded_for_store(value)
    }
}

/// The operands of the `OpCompositeExtract` that follows `path` into `value`.
fn extraction(module: &Module, value: Id, path: &[Step]) -> Option<Operands> {
    let (mut operands, mut ty) = (Operands::from_slice(&[Ref(value)]), module.ty(value));
    let is_restricted = |part| module.is_storage_only(part) || module.is_handle_type(part);
    for index in path {
        let literal = index.literal()?;
        let member = literal.literal().filter(|&member| Some(member) < module.member_count(ty))?;
        ty = module.member_type(ty, member);
        operands.push(literal);
    }
    (path.is_empty() || !module.any_part(ty, is_restricted) && !module.is_foreign_type(module.ty(value)))
        .then_some(operands)
}
