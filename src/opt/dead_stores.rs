//! Erases the stores that a later one in their block overwrites before anything can look.

use std::collections::VecDeque;

use super::combine::steps::NEEDLESS_STORE;
use super::regions::{Region, Regions, Touch};
use super::{Function, Pass, Permit};
use crate::graph::{Place, State};

/// How many later stores are remembered.
const MOST_STORES_KEPT: usize = 32;

pub(crate) const PASS: Pass = Pass {
    name: "dse",
    summary: "Removes stores that are overwritten before any read",
    run: |function, context| run(function, &mut |name| context.take_turn(name)),
    edits_blocks: false,
};

pub(super) fn run(function: &mut Function, permit: Permit) -> bool {
    if !function.graph.has_accesses() {
        return false;
    }
    let (graph, mut regions, mut dead) = (&*function.graph, Regions::default(), Vec::new());
    for &block in graph.flow().dominators.preorder() {
        let mut overwritten: VecDeque<(Region, Place)> = VecDeque::new();
        for instruction in graph.code_backwards(block) {
            match regions.touch(function, instruction) {
                Some(Touch::Store(region)) => {
                    let written = (region, graph.place(instruction));
                    if overwritten.iter().any(|(_, later)| later.contains(&written.1)) {
                        dead.push(instruction);
                    } else {
                        overwritten.truncate(MOST_STORES_KEPT - 1);
                        overwritten.push_front(written);
                    }
                }
                Some(Touch::Load(read)) if !overwritten.is_empty() => {
                    let loaded = graph.place(instruction);
                    overwritten.retain(|(region, place)| !region.may_overlap(read) || !place.may_overlap(&loaded));
                }
                Some(Touch::Other(reach)) => overwritten.retain(|(region, _)| !region.memory().intersects(reach.reads)),
                _ => {}
            }
        }
    }
    dead.retain(|_| permit(NEEDLESS_STORE));
    dead.iter().for_each(|&store| function.graph.erase(store, State::Erased));
    !dead.is_empty()
}
