//! `-O`: the order of the passes.

use super::{Context, dce, gvn, repeat, simplifycfg, sweep};
use crate::combine;
use crate::llvm::combine::Combiner;
use crate::llvm::ir::{Function, Module};

pub(super) fn run(module: Module, context: &mut Context) -> bool {
    let options = combine::Options { strong: true, ..context.combine.clone() };
    let combiner = Combiner::new(module, context.target, context.dialect, &options);
    let changed = context.each_function(module, |function, context| optimise(function, &combiner, context));
    let swept = context.only.is_none() && sweep::run(module, context.target, |_| true);
    changed || swept
}

fn optimise(function: Function, combiner: &Combiner, context: &mut Context) -> bool {
    let target = context.target;
    repeat(|| {
        combiner.combine(function, context.statistics)
            | gvn::run(function, target, &combiner.shader)
            | dce::run(function)
            | simplifycfg::run(function, target)
    })
}
