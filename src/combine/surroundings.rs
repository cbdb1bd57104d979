//! Remembers what the rules saw around each instruction, so that a later sweep need not try them again.
//!
//! A digest covers what patterns, queries and costs can read: operations, flags, facts and use counts, some operands
//! deep. Two states with one digest would only lose a fold.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::graph::{Graph, Value};
use super::knowledge::Knowledge;

/// How many operands deep patterns go.
const DEPTH: usize = 4;

#[derive(Clone, Copy, Default)]
struct Digests {
    /// Of the instruction alone, of it and its operands, and so on.
    levels: [u32; DEPTH],
    /// Of everything, at the last visit.
    seen: u32,
    demanded: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    None,
    /// Only in the bits that users read.
    Demand,
    Any,
}

#[derive(Default)]
pub(super) struct Surroundings(Vec<Digests>);

impl Surroundings {
    /// Notes how things stand at a visit, and says what has changed since the last one.
    pub(super) fn change(&mut self, graph: &Graph, knowledge: &Knowledge, value: Value, demanded: u64) -> Change {
        if self.0.len() < graph.value_count() {
            self.0.resize(graph.value_count(), Digests::default());
        }
        let (shape, mix) = (graph.shape(value), |a: u32, b: u32| (a.rotate_left(13) ^ b).wrapping_mul(0x9e37_79b9));
        let own = FxBuildHasher.hash_one((
            shape.flags,
            graph.use_count(value),
            knowledge.purity(value),
            knowledge.facts(value),
        ));
        let mut levels = [own as u32; DEPTH + 1];
        for operand in graph.operands(value) {
            let is_inside = graph.block(operand).is_some();
            let below =
                if is_inside { self.0[operand.index()].levels } else { [outside_digest(graph, operand); DEPTH] };
            for (level, below) in levels[1..].iter_mut().zip(below) {
                *level = mix(mix(*level, operand.index() as u32), below);
            }
        }
        let [levels @ .., whole] = levels;
        let seen = FxBuildHasher.hash_one((whole, knowledge.context())) as u32 | 1;
        let demanded = FxBuildHasher.hash_one(demanded) as u32;
        match std::mem::replace(&mut self.0[value.index()], Digests { levels, seen, demanded }) {
            last if last.seen != seen => Change::Any,
            last if last.demanded != demanded => Change::Demand,
            _ => Change::None,
        }
    }
}

/// The users of a parameter may be reused. Those of a constant never are.
fn outside_digest(graph: &Graph, value: Value) -> u32 {
    if graph.as_constant(value).is_some() { 0 } else { graph.use_count(value).min(super::matcher::SEARCHED_USES + 1) }
}
