//! The combiner on LLVM IR and DXIL: lifts a function into its graph, and writes the edits back.

mod addresses;
mod calls;
mod composites;
mod constant_calls;
mod host;
mod lift;
mod pair_uses;
mod shader;
mod values;
mod wide_checks;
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
        let (changed, has_128_bits) = self.combine_once(function, statistics);
        if !has_128_bits || self.options.rewrite_limit.is_some() {
            return changed;
        }
        let declared_before = self.module.functions().count();
        let narrowed = wide_checks::narrow(function) && self.combine_once(function, statistics).0;
        self.module.functions().skip(declared_before).filter(|new| !new.is_used()).for_each(Function::erase);
        changed || narrowed
    }

    /// Says whether it changed anything, and whether the function has 128-bit integers.
    fn combine_once(&self, function: Function, statistics: &mut Statistics) -> (bool, bool) {
        let lowered = self.target == Target::Dxil && self.lower_overflow(function, statistics);
        let mut host = LlvmHost::new(self, function, false);
        (host.run(combine::combine, statistics) || lowered, host.values.has_128_bits())
    }

    pub(in crate::llvm) fn lower_overflow(&self, function: Function, statistics: &mut Statistics) -> bool {
        let calls = pair_uses::intrinsic_calls(function);
        if calls.is_empty() {
            return false;
        }
        let prepared = pair_uses::prepare(function, calls);
        LlvmHost::new(self, function, true).run(combine::lower_overflow, statistics) || prepared
    }
}

impl LlvmHost<'_> {
    fn run(&mut self, work: Work, statistics: &mut Statistics) -> bool {
        let ((mut graph, flow), options) = (self.lift(), self.combiner.options);
        let function =
            combine::Function { graph: &mut graph, cfg: &flow.cfg, dominators: &flow.dominators, host: self };
        let changed = work(function, options, statistics);
        if changed {
            self.write_back(&graph, &flow);
        }
        changed
    }
}
