//! The passes on SPIR-V, under the names of spirv-opt's flags.

mod common_uniform;
mod copy_propagate_arrays;
mod inline;
mod merge_return;

use super::prelude::*;
use super::{limits, ssa};
use crate::combine;

pub(crate) static PASSES: &[Pass] = &[
    Pass {
        name: "inline-entry-points-exhaustive",
        summary: "Inlines every call that an entry point or exported function reaches",
        transform: inline::run,
    },
    Pass { name: "merge-return", summary: "Leaves each function one return", transform: merge_return::run },
    Pass {
        name: "copy-propagate-arrays",
        summary: "Reads a local copy of an array or struct from its source",
        transform: copy_propagate_arrays::run,
    },
    Pass {
        name: "eliminate-common-uniform",
        summary: "Loads each uniform once, and a block of up to 256 bytes whole, so all of it must be bound",
        transform: common_uniform::run,
    },
];

pub(crate) struct Pass {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    /// Says whether it changed anything. It may leave to [`tidy`] what that puts right.
    transform: fn(&mut Module, &mut Context) -> Result<bool, Error>,
}

pub(crate) struct Context<'a> {
    pub(crate) options: &'a Options,
    pub(crate) combine: &'a combine::Options,
    pub(crate) statistics: &'a mut combine::Statistics,
    /// The text after `=` in the pass's flag.
    pub(crate) argument: Option<&'a str>,
    pub(crate) warnings: &'a mut Vec<String>,
}

impl Context<'_> {
    /// Adds a warning, unless it was given before.
    pub(crate) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub(crate) preserve_bindings: bool,
    pub(crate) preserve_spec_constants: bool,
    pub(crate) preserve_interface: bool,
    /// Whether merged returns break from a loop that runs once, rather than from a switch with only a default.
    pub(crate) merge_return_loop_wrapper: bool,
    /// The most instructions that inlining may add.
    pub(crate) inline_limit: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            preserve_bindings: false,
            preserve_spec_constants: false,
            preserve_interface: false,
            merge_return_loop_wrapper: false,
            inline_limit: limits::INLINED_INSTRUCTIONS,
        }
    }
}

impl Pass {
    /// Says whether the module changed.
    pub(crate) fn run(&self, module: &mut Module, context: &mut Context) -> Result<bool, Error> {
        warn_of_unknowns(module, context);
        let changed = (self.transform)(module, context)?;
        if changed {
            tidy(module);
        }
        Ok(changed)
    }
}

/// Restores the rules that passes need not keep as they go: blocks follow their dominators, an `OpSampledImage` is in
/// the block of its users, and a debug instruction follows its operands.
fn tidy(module: &mut Module) {
    let has_sampled_images = module.section(Section::Globals).any(|ty| module.op(ty) == Op::TypeSampledImage);
    let has_debug_info = module.has_debug_info();
    for function in module.editable_functions() {
        module.restore_block_order(function);
        if has_sampled_images {
            ssa::localise_sampled_images(module, function);
        }
        if has_debug_info {
            module.settle_debug_instructions(function);
        }
    }
}

fn warn_of_unknowns(module: &Module, context: &mut Context) {
    const MOST_WARNINGS: usize = 20;
    let extensions = module.section(Section::Extensions).filter(|&inst| module.op(inst) == Op::Extension);
    let unknown = extensions.map(|inst| module.string(inst, 0)).filter(|name| !is_known_extension(name));
    for name in unknown.take(MOST_WARNINGS) {
        context
            .warn(format!("unknown extension {name:?} is kept; only functions with unknown instructions are skipped"));
    }
    let mut reported = IdSet::default();
    let first_of_each =
        module.input.opaque.iter().filter(|(inst, _)| reported.insert(module.function_of(*inst).unwrap_or(*inst)));
    for (inst, what) in first_of_each.take(MOST_WARNINGS) {
        context.warn(match module.function_of(*inst) {
            Some(function) => {
                format!("function {} is neither optimised nor inlined: it has {what}", module.describe(function))
            }
            None => format!("{what} is kept with all that it may refer to, and ids are not renumbered"),
        });
    }
}
