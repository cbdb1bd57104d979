//! `simplifycfg`: fewer blocks and branches.
//!
//! No step duplicates code, sinks it, or changes which lanes run a wave operation or a derivative together. Loops
//! keep their back edges, and a branch marked `[branch]` stays a branch. Each step is one sweep over the function.

mod branches;
mod bypass;
mod merge;
mod selects;

use crate::llvm::flow::Flow;
use crate::llvm::ir::Function;
use crate::llvm::target::Target;

pub(super) fn run(function: Function, target: Target) -> bool {
    let steps: [fn(&Flow, Target) -> bool; 4] = [branches::fold, merge::run, bypass::run, selects::run];
    let mut flow = Flow::of(function);
    super::repeat(|| {
        steps.iter().fold(false, |changed, step| {
            let stepped = step(&flow, target);
            if stepped {
                flow = Flow::of(function);
            }
            changed | stepped
        })
    })
}
