//! An instruction that repeats a dominating one gives way to it, and so does a load whose value is known.
//!
//! Nothing moves, and nothing runs that did not before. A wave operation, or a read of what may change unseen, is never
//! merged: equal operands do not make the results equal. Derivatives are merged within a block.

mod expression;
mod loads;
mod writes;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use self::expression::Expression;
use self::loads::Contents;
use self::writes::Writes;
use super::regions::{Regions, Touch};
use super::{Function, Pass, Permit, conditions, cost, repeat};
use crate::analysis::Flow;
use crate::graph::{Flags, Value};

pub(crate) const PASS: Pass = Pass {
    name: "gvn",
    summary: "Computes each value once, and reuses loads whose memory has not changed",
    // A phi sees the values on its back edges before they are numbered, so merging those can make more phis equal.
    run: |function, context| {
        repeat(|| walk(function, Extent::Everything, &mut |name| context.take_turn(name))) | conditions::run(function)
    },
    edits_blocks: false,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Everything,
    LoadsInBlocks,
}

pub(super) fn loads_in_blocks(function: &mut Function, permit: Permit) -> bool {
    walk(function, Extent::LoadsInBlocks, permit)
}

fn walk(function: &mut Function, extent: Extent, permit: Permit) -> bool {
    let flow = function.graph.flow();
    let mut regions = Regions::default();
    let code = flow.dominators.preorder().iter().flat_map(|&block| function.graph.code(block));
    let touches: Vec<(Value, Touch)> =
        code.filter_map(|value| Some((value, regions.touch(function, value)?))).collect();
    if extent == Extent::LoadsInBlocks && touches.iter().all(|(_, touch)| matches!(touch, Touch::Other(_))) {
        return false;
    }
    let mut writes = Writes::new(function.graph, &flow, &touches);
    let (mut contents, mut numbering) =
        (Contents::new(extent), Numbering { flow: &flow, latest: FxHashMap::default() });
    let (mut touches, mut code, mut changed) = (touches.into_iter().peekable(), Vec::new(), false);
    for &block in flow.dominators.preorder() {
        writes.enter(block);
        code.extend(function.graph.code(block));
        for instruction in code.drain(..) {
            let touch = touches.next_if(|&(next, _)| next == instruction).map(|(_, touch)| touch);
            changed |= match touch {
                Some(Touch::Load(region)) => contents.load(function, &mut writes, instruction, region, permit),
                Some(Touch::Store(region)) => contents.store(function, &mut writes, instruction, region, permit),
                _ => {
                    touch.into_iter().for_each(|touch| writes.add(touch, None));
                    extent == Extent::Everything
                        && numbering.visit(function, instruction, writes.version_read_by(touch))
                }
            };
        }
    }
    changed
}

struct Numbering<'a> {
    flow: &'a Flow,
    /// The latest instruction that computes each expression. Blocks come in the dominator tree's preorder, so one that
    /// does not dominate the current block dominates no later block either.
    latest: FxHashMap<Expression, Value>,
}

impl Numbering<'_> {
    /// Says whether the instruction gave way.
    fn visit(&mut self, function: &mut Function, instruction: Value, version: u32) -> bool {
        if function.graph.sole_input(instruction).is_some_and(|input| function.try_replace(instruction, input)) {
            return true;
        }
        let Some(expression) = Expression::of(function, instruction, version) else { return false };
        let graph = &mut *function.graph;
        let dominates = |earlier| {
            graph
                .block(earlier)
                .zip(graph.block(instruction))
                .is_some_and(|(a, b)| self.flow.dominators.dominates(a, b))
        };
        match self.latest.entry(expression) {
            Entry::Occupied(earlier)
                if dominates(*earlier.get()) && cost::is_worth_keeping(graph, *earlier.get(), instruction) =>
            {
                // The survivor promises only what both did, and is precise if either was.
                let (survivor, flags) = (*earlier.get(), graph.shape(*earlier.get()).flags);
                let lost = (flags - graph.shape(instruction).flags) & (Flags::POISON | Flags::FAST);
                if !lost.is_empty() {
                    graph.set_flags(survivor, flags - lost);
                }
                graph.replace(instruction, survivor);
                true
            }
            entry => {
                entry.insert_entry(instruction);
                false
            }
        }
    }
}
