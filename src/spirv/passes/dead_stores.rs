//! `--eliminate-dead-stores`: removes a store that a later one in its block overwrites before anything can read it.

use rustc_hash::FxHashMap;

use crate::spirv::memory::{Region, Regions, Touch};
use crate::spirv::path::Path;
use crate::spirv::prelude::*;

/// The most later stores that are remembered for one region.
const MOST_STORES_KEPT: usize = 32;

pub(super) fn run(module: &mut Module, function: Id) -> bool {
    let mut regions = Regions::default();
    let mut dead = Vec::new();
    for block in module.blocks(function) {
        // The places that are overwritten before they are read, apart for confined and for exposed regions.
        let mut doomed: [FxHashMap<Region, Vec<Path>>; 2] = Default::default();
        for inst in std::iter::successors(module.last_child(block), |&inst| module.previous(inst)) {
            match regions.touch(module, inst) {
                Touch::Nothing | Touch::WritesBuffers => {}
                Touch::ReadsAnything | Touch::Anything => doomed[1] = FxHashMap::default(),
                Touch::Load(region, read) => {
                    if let Some(places) = doomed[usize::from(region.is_exposed())].get_mut(&region) {
                        places.retain(|place| !place.may_overlap(&read, module));
                    }
                }
                Touch::Store(region, written) => {
                    let places = doomed[usize::from(region.is_exposed())].entry(region).or_default();
                    if places.iter().any(|place| place.contains(&written)) {
                        dead.push(inst);
                    } else {
                        places.truncate(MOST_STORES_KEPT - 1);
                        places.insert(0, written);
                    }
                }
            }
        }
    }
    dead.iter().for_each(|&store| module.remove(store));
    !dead.is_empty()
}
