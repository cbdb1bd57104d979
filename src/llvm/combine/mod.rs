//! The combiner on LLVM IR and DXIL: lifts a function into its graph, and writes the edits back.

mod addresses;
mod calls;
mod composites;
mod constant_calls;
mod host;
mod lift;
mod pair_uses;
mod values;
mod wide_checks;
mod write_back;

use self::host::LlvmHost;
use super::flow::Flow;
use super::ir::{Function, Module};
use super::shader::Shader;
use super::target::{Dialect, Target};
use crate::combine::graph::Graph;
use crate::combine::{self, Options, Statistics};

/// The combiner, set up for one module.
pub(in crate::llvm) struct Combiner<'a> {
    module: Module,
    target: Target,
    dialect: Dialect,
    options: &'a Options,
    pub(in crate::llvm) shader: Shader,
}

type Work = fn(combine::Function, &Options, &mut Statistics) -> bool;

impl<'a> Combiner<'a> {
    pub(in crate::llvm) fn new(module: Module, target: Target, dialect: Dialect, options: &'a Options) -> Self {
        Self { module, target, dialect, options, shader: Shader::of(module, target) }
    }

    pub(in crate::llvm) fn combine(&self, function: Function, statistics: &mut Statistics) -> bool {
        let (changed, has_128_bits) = self.combine_once(function, statistics);
        if !has_128_bits || self.options.rewrite_limit.is_some() {
            return changed;
        }
        let last_before = self.module.newest_functions().next();
        let narrowed = wide_checks::narrow(function) && self.combine_once(function, statistics).0;
        let declared = self.module.newest_functions().take_while(|&new| Some(new) != last_before);
        declared.filter(|new| !new.is_used()).for_each(Function::erase);
        changed || narrowed
    }

    /// Says whether it changed anything, and whether the function has 128-bit integers.
    fn combine_once(&self, function: Function, statistics: &mut Statistics) -> (bool, bool) {
        let mut host = LlvmHost::new(self, function, false);
        let mut lifted = host.lift();
        let lowered = self.target == Target::Dxil && host.calls_overflow && self.lower_overflow(function, statistics);
        if lowered {
            host = LlvmHost::new(self, function, false);
            lifted = host.lift();
        }
        (host.run(lifted, combine::combine, statistics) || lowered, host.values.has_128_bits())
    }

    pub(in crate::llvm) fn lower_overflow(&self, function: Function, statistics: &mut Statistics) -> bool {
        let calls: Vec<_> = function.instructions().filter(|&call| calls::is_overflow_intrinsic(call)).collect();
        if calls.is_empty() {
            return false;
        }
        let prepared = pair_uses::prepare(function, calls);
        let mut host = LlvmHost::new(self, function, true);
        let lifted = host.lift();
        host.run(lifted, combine::lower_overflow, statistics) || prepared
    }
}

impl LlvmHost<'_> {
    fn run(&mut self, (mut graph, flow): (Graph, Flow), work: Work, statistics: &mut Statistics) -> bool {
        let options = self.combiner.options;
        let function =
            combine::Function { graph: &mut graph, cfg: &flow.cfg, dominators: &flow.dominators, host: self };
        let changed = work(function, options, statistics);
        if changed {
            self.write_back(&graph, &flow);
        }
        changed
    }
}
