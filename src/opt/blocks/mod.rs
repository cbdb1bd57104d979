//! Removes the edges that are never taken and the blocks that do nothing, where control flow is not structured.
//!
//! No block is duplicated and no edge is threaded past code, so the same lanes reach each wave operation and derivative
//! together. Loops keep their back edges. Each step is one sweep over the function.

mod bypass;
mod merge;
mod prune;

use super::{Function, Pass, conditions, repeat, selects};

pub(super) const PASS: Pass = Pass {
    name: "simplifycfg",
    summary: "Folds decided branches, merges blocks, and turns small branches into selects",
    run: |function, _| repeat(|| STEPS.iter().fold(false, |changed, step| step(function) | changed)),
    edits_blocks: true,
};

const STEPS: [fn(&mut Function) -> bool; 5] = [conditions::run, prune::run, merge::run, bypass::run, selects::run];
