//! The combiner on LLVM IR and DXIL: lifts a function into its graph, and writes the edits back.

mod addresses;
mod calls;
mod composites;
mod host;
mod lift;
mod pair_uses;
mod shader;
mod values;
mod write_back;

use self::host::LlvmHost;
use self::shader::Shader;
use super::ir::{Function, Module};
use super::target::{Dialect, Target};
use crate::combine::{self, Options, Statistics};

/// The combiner, set up for one module.
pub(in crate::llvm) struct Combiner<'a> {
    module: Module,
    target: Target,
    dialect: Dialect,
    options: &'a Options,
    shader: Shader,
}

type Work = fn(combine::Function, &Options, &mut Statistics) -> bool;

impl<'a> Combiner<'a> {
    pub(in crate::llvm) fn new(module: Module, target: Target, dialect: Dialect, options: &'a Options) -> Self {
        Self { module, target, dialect, options, shader: Shader::of(module) }
    }

    pub(in crate::llvm) fn combine(&self, function: Function, statistics: &mut Statistics) -> bool {
        let lowered = self.target == Target::Dxil && self.lower_overflow(function, statistics);
        self.run(function, statistics, combine::combine, false) || lowered
    }

    pub(in crate::llvm) fn lower_overflow(&self, function: Function, statistics: &mut Statistics) -> bool {
        let calls = pair_uses::intrinsic_calls(function);
        if calls.is_empty() {
            return false;
        }
        pair_uses::leave_only_extracts(&calls);
        self.run(function, statistics, combine::lower_overflow, true)
    }

    fn run(&self, function: Function, statistics: &mut Statistics, work: Work, is_lowering: bool) -> bool {
        let mut host = LlvmHost::new(self, function, is_lowering);
        let (mut graph, flow) = host.lift();
        let lifted =
            combine::Function { graph: &mut graph, cfg: &flow.cfg, dominators: &flow.dominators, host: &mut host };
        let changed = work(lifted, self.options, statistics);
        if changed {
            host.write_back(&graph, &flow);
        }
        changed
    }
}
