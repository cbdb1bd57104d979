//! `--simplify-instructions`: the combiner on SPIR-V.
//!
//! A function is lifted into the combiner's graph, and the edits are written back. Memory is left to other passes.

mod constants;
mod copies;
mod decorations;
mod environment;
mod evaluate;
mod host;
mod lift;
mod meaning;
mod operations;
mod signs;
mod spell;
mod write_back;

pub(super) use constants::fold;

use self::environment::Environment;
use self::host::SpirvHost;
use super::prelude::*;
use crate::opt::{self, Options, Statistics};

/// An instruction may only be understood once an operand is a constant, which takes another round.
const MOST_ROUNDS: usize = 8;

pub(super) fn run(module: &mut Module, options: &Options, statistics: &mut Statistics) -> bool {
    let functions = module.editable_functions();
    let environment = Environment::of(module, options.reassociate_floats);
    let makes_pairs = !(options.strong && module.input.is_portable);
    let mut host = SpirvHost::new(module, environment, makes_pairs);
    // `-O` has rounds of its own.
    let rounds = if options.strong { 1 } else { MOST_ROUNDS };
    let mut changed = false;
    for function in functions {
        let flow = Flow::new(host.module, function);
        changed |= (0..rounds).take_while(|_| round(&mut host, &flow, options, statistics)).count() > 0;
    }
    changed
}

fn round(host: &mut SpirvHost, flow: &Flow, options: &Options, statistics: &mut Statistics) -> bool {
    let mut changed = copies::remove(host.module, flow) | signs::retype_counts(host.module, flow);
    let mut graph = host.lift(flow);
    let combined =
        opt::combine::run(&mut opt::Function { graph: &mut graph, host }, &mut opt::Context { options, statistics });
    graph.resolve_replacements();
    // The combiner also reports the flags that it has proved, which SPIR-V does not keep.
    changed |= combined && host.write_back(&mut graph, flow);
    signs::drop_casts(host.module, &host.environment, flow) || changed
}
