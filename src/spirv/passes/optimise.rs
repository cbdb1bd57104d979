//! `-O`, `-Os` and `--legalize-hlsl`: inline everything, then run the other passes in turn until none finds work.

use super::{Context, PASSES, Pass, dead_code, inout_arguments};
use crate::opt;
use crate::spirv::prelude::*;

/// Each round takes linear time, and real shaders settle in a few.
const MOST_ROUNDS: usize = 12;

/// Callees are tidied before they are copied.
const OPENING: &[&str] = &[
    "eliminate-dead-functions",
    "eliminate-dead-branches",
    INOUT_ARGUMENTS.name,
    "ssa-rewrite",
    "redundancy-elimination",
    "merge-blocks",
    "inline-entry-points-exhaustive",
    "fix-storage-class",
    "eliminate-dead-functions",
];

const INOUT_ARGUMENTS: Pass = Pass {
    name: "inout-arguments",
    summary: "Passes large inout arguments without copies",
    transform: |module, _| Ok(module.edit_functions(inout_arguments::pass_in_place)),
};

/// Globals hold no pass back, so they are swept just once, at the end.
const DEAD_CODE: Pass =
    Pass { name: "dead-code", summary: "Removes dead code", transform: |module, _| Ok(dead_code::remove_code(module)) };

const ROUND: &[&str] = &[
    "private-to-local",
    "scalar-replacement=0",
    "ssa-rewrite",
    "combine-access-chains",
    // A call that had to stay in a continue construct may be out of it by now.
    "inline-entry-points-exhaustive",
    "eliminate-dead-functions",
    DEAD_CODE.name,
    "simplify-instructions",
    "ccp",
    "eliminate-dead-branches",
    "merge-blocks",
    "loop-unroll",
    "redundancy-elimination",
    "copy-propagate-arrays",
    "eliminate-redundant-loads",
    "reuse-uniform-loads",
    "reduce-load-size",
    "vector-dce",
    "if-conversion",
];

pub(super) fn for_speed(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    run(module, context, &[])
}

pub(super) fn for_size(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    run(module, context, &["loop-unroll"])
}

pub(super) fn for_legality(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    run(module, context, &["if-conversion"])
}

fn run(module: &mut Module, context: &mut Context, left_out: &[&str]) -> Result<bool, Error> {
    let combine = opt::Options { strong: true, ..context.combine.clone() };
    let Context { options, statistics, warnings, unrolled_words, .. } = context;
    let mut context = Context { options, combine: &combine, statistics, argument: None, warnings, unrolled_words };
    let mut changed = false;
    for name in OPENING {
        changed |= step(module, &mut context, name)?;
    }
    let round: Vec<&str> = ROUND.iter().copied().filter(|name| !left_out.contains(name)).collect();
    let mut idle = 0;
    for (steps, name) in round.iter().cycle().take(MOST_ROUNDS * round.len()).enumerate() {
        if steps % round.len() == 0 {
            module.compact_if_sparse();
        }
        idle = if step(module, &mut context, name)? { 0 } else { idle + 1 };
        changed |= idle == 0;
        if idle == round.len() {
            break;
        }
    }
    Ok(step(module, &mut context, "eliminate-dead-variables")? || changed)
}

fn step(module: &mut Module, context: &mut Context, flag: &'static str) -> Result<bool, Error> {
    let (name, argument) = flag.split_once('=').map_or((flag, None), |(name, argument)| (name, Some(argument)));
    context.argument = argument;
    let pass = PASSES
        .iter()
        .chain([&INOUT_ARGUMENTS, &DEAD_CODE])
        .find(|pass| pass.name == name)
        .expect("each step names a pass");
    let start = std::time::Instant::now();
    let changed = (pass.transform)(module, context)?;
    tracing::debug!(pass = name, changed, microseconds = start.elapsed().as_micros());
    Ok(changed)
}
