//! The passes on LLVM IR and DXIL.

mod blocks;
mod dce;
mod gvn;
mod optimise;
mod simplifycfg;
mod sweep;

use super::combine::Combiner;
use super::ir::{Function, Module, Value};
use super::legality;
use super::shader::Shader;
use super::target::{Dialect, Target};
use crate::combine;

pub(crate) struct Pass {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    /// Returns whether it changed anything.
    run: fn(Module, &mut Context) -> bool,
}

pub(crate) const PASSES: &[Pass] = &[
    Pass {
        name: "O",
        summary: "Lowers overflow intrinsics, repeats instcombine, gvn, dce and simplifycfg, then sweeps",
        run: optimise::run,
    },
    Pass {
        name: "instcombine",
        summary: "Folds overflow checks and simplifies instructions, by proved rules",
        run: |module, context| instcombine(module, context, context.target),
    },
    Pass {
        name: "dxil-instcombine",
        summary: "The same, within DXIL's limits whatever the module's target",
        run: |module, context| instcombine(module, context, Target::Dxil),
    },
    Pass {
        name: "lower-overflow",
        summary: "Turns the llvm.*.with.overflow intrinsics into what DXIL allows",
        run: lower_overflow,
    },
    Pass {
        name: "gvn",
        summary: "Computes each value once, and reuses loads whose memory has not changed",
        run: |module, context| {
            let shader = Shader::of(module, context.target);
            context.each_function(module, |function, context| gvn::run(function, context.target, &shader))
        },
    },
    Pass {
        name: "dce",
        summary: "Deletes code that no side effect needs, and stores that nothing reads",
        run: |module, context| context.each_function(module, |function, _| dce::run(function)),
    },
    Pass {
        name: "simplifycfg",
        summary: "Folds decided branches, merges blocks, and turns small branches into selects",
        run: |module, context| {
            context.each_function(module, |function, context| simplifycfg::run(function, context.target))
        },
    },
    Pass {
        name: "sweep",
        summary: "Deletes the declarations, internal functions and globals that nothing uses",
        run: |module, context| context.only.is_none() && sweep::run(module, context.target, |_| true),
    },
];

pub(crate) struct Context<'a> {
    pub(crate) target: Target,
    pub(crate) dialect: Dialect,
    /// Confines the pass to one function. Nothing is then deleted from the module.
    pub(crate) only: Option<Function>,
    pub(crate) combine: &'a combine::Options,
    pub(crate) statistics: &'a mut combine::Statistics,
}

impl Pass {
    /// Runs the pass, and says whether it changed anything. DXIL forbids unused declarations and variables, so those
    /// whose last use the pass removed go with it.
    pub(crate) fn apply(&self, module: Module, context: &mut Context) -> bool {
        let used = (context.target == Target::Dxil && context.only.is_none()).then(|| sweep::used_symbols(module));
        let changed = (self.run)(module, context);
        if let Some(used) = used.filter(|_| changed) {
            sweep::run(module, context.target, |symbol| used.contains(&symbol));
        }
        changed
    }
}

impl Context<'_> {
    fn each_function(&mut self, module: Module, mut pass: impl FnMut(Function, &mut Self) -> bool) -> bool {
        let functions: Vec<Function> = self.only.map_or_else(|| module.functions().collect(), |only| vec![only]);
        let defined = functions.into_iter().filter(|function| !function.is_declaration());
        defined.fold(false, |changed, function| pass(function, self) | changed)
    }
}

fn instcombine(module: Module, context: &mut Context, target: Target) -> bool {
    let combiner = Combiner::new(module, target, context.dialect, context.combine);
    context.each_function(module, |function, context| combiner.combine(function, context.statistics))
}

fn lower_overflow(module: Module, context: &mut Context) -> bool {
    let combiner = Combiner::new(module, Target::Dxil, context.dialect, context.combine);
    context.each_function(module, |function, context| combiner.lower_overflow(function, context.statistics))
}

/// Whether the target lets `new` take over the uses of `old`.
fn can_replace(target: Target, old: Value, new: Value) -> bool {
    target != Target::Dxil || legality::can_replace(old, new)
}

/// Repeats `round` until it changes nothing. The cap keeps the time linear where each round only makes work for the next.
fn repeat(mut round: impl FnMut() -> bool) -> bool {
    const MAX_ROUNDS: usize = 8;
    (0..MAX_ROUNDS).take_while(|_| round()).count() > 0
}
