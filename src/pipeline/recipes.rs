//! The pipelines, as data. Each step is a pass, which the run times, lists and verifies like any other.

use super::Ir;

pub(super) struct Recipe {
    pub(super) name: &'static str,
    pub(super) ir: Ir,
    pub(super) summary: &'static str,
    pub(super) phases: &'static [Phase],
}

/// Passes that take turns until none of them finds work.
pub(super) struct Phase {
    pub(super) passes: &'static [&'static str],
    /// Each round takes linear time, and real shaders settle in a few.
    pub(super) most_rounds: usize,
}

const fn once(passes: &'static [&'static str]) -> Phase {
    Phase { passes, most_rounds: 1 }
}

const OPTIMISE_LLVM: &[Phase] = &[
    Phase { passes: &["instcombine", "gvn", "mem2reg", "sccp", "dce", "adce", "simplifycfg"], most_rounds: 8 },
    once(&["sweep"]),
];

pub(super) const RECIPES: &[Recipe] = &[
    Recipe {
        name: "O",
        ir: Ir::Llvm,
        summary: "Repeats the passes on values, memory and branches, then sweeps",
        phases: OPTIMISE_LLVM,
    },
    // `O` never makes a module larger, so it serves for size too.
    Recipe { name: "Os", ir: Ir::Llvm, summary: "The same as O", phases: OPTIMISE_LLVM },
];
