//! `-O`: the order of the passes.

use super::{Context, dce, gvn, repeat, simplifycfg, sweep};
use crate::llvm::ir::{Function, Module};

pub(super) fn run(module: Module, context: &mut Context) -> bool {
    let changed = context.each_function(module, optimise);
    let swept = context.only.is_none() && sweep::run(module, context.target, |_| true);
    changed || swept
}

fn optimise(function: Function, context: &mut Context) -> bool {
    let target = context.target;
    repeat(|| gvn::run(function, target) | dce::run(function) | simplifycfg::run(function, target))
}
