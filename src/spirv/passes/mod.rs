//! The passes on SPIR-V, under the names of spirv-opt's flags.

mod ccp;
mod combine_access_chains;
mod common_uniform;
mod copy_propagate_arrays;
mod dead_branches;
mod dead_code;
mod dead_functions;
mod dead_stores;
mod dead_variables;
mod if_conversion;
mod inline;
mod inout_arguments;
mod legalise;
mod loop_unroll;
mod merge_blocks;
mod merge_return;
mod optimise;
mod private_to_local;
mod reduce_load_size;
mod redundancy;
mod redundant_loads;
mod scalar_replacement;
mod ssa_rewrite;
mod strip_debug;
mod vector_dce;

use super::limits;
use super::prelude::*;
use super::tidy::tidy;
use crate::opt;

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
        transform: |module, _| Ok(copy_propagate_arrays::run(module)),
    },
    Pass {
        name: "eliminate-common-uniform",
        summary: "Loads each uniform once, and a block of up to 256 bytes whole, so all of it must be bound",
        transform: |module, _| Ok(common_uniform::run(module)),
    },
    Pass { name: "O", summary: "Optimises for speed", transform: optimise::for_speed },
    Pass { name: "Os", summary: "Optimises for size: like -O, but unrolls no loop", transform: optimise::for_size },
    Pass { name: "legalize-hlsl", summary: "Makes an HLSL front end's output valid", transform: legalise::run },
    Pass {
        name: "fix-storage-class",
        summary: "Gives pointers the storage class and layout of what they point into",
        transform: |module, _| Ok(module.edit_functions(legalise::fix_pointer_types)),
    },
    Pass {
        name: "eliminate-dead-functions",
        summary: "Removes functions that nothing can call",
        transform: |module, _| Ok(dead_functions::run(module)),
    },
    Pass {
        name: "eliminate-dead-variables",
        summary: "Removes unused global variables, constants and types",
        transform: |module, context| Ok(dead_variables::run(module, context.options)),
    },
    Pass {
        name: "private-to-local",
        summary: "Makes Private variables local to their entry points",
        transform: |module, _| Ok(private_to_local::run(module)),
    },
    Pass {
        name: "scalar-replacement",
        summary: "Splits local structs and arrays of up to 100 members, or =N; 0 is no limit",
        transform: scalar_replacement::run,
    },
    Pass {
        name: "ssa-rewrite",
        summary: "Keeps local variables in values",
        transform: |module, _| Ok(module.edit_functions(ssa_rewrite::run)),
    },
    Pass {
        name: "ccp",
        summary: "Propagates constants along the paths that can run",
        transform: |module, _| Ok(ccp::run(module)),
    },
    Pass {
        name: "eliminate-dead-branches",
        summary: "Resolves branches on constants and removes unreachable code",
        transform: |module, _| Ok(module.edit_functions(dead_branches::run)),
    },
    Pass {
        name: "merge-blocks",
        summary: "Joins blocks that run one after the other, and skips empty ones",
        transform: |module, _| Ok(module.edit_functions(merge_blocks::run)),
    },
    Pass {
        name: "redundancy-elimination",
        summary: "Reuses values and read-only loads that were computed before",
        transform: |module, _| Ok(module.edit_functions(redundancy::run)),
    },
    Pass {
        name: "eliminate-redundant-loads",
        summary: "Replaces a load by the value that an earlier load or store shows",
        transform: |module, _| Ok(module.edit_functions(redundant_loads::run)),
    },
    Pass {
        name: "reuse-uniform-loads",
        summary: "Shares the uniform loads that every path makes, and widens none",
        transform: |module, _| Ok(module.edit_functions(common_uniform::reuse)),
    },
    Pass {
        name: "eliminate-dead-stores",
        summary: "Removes stores that are overwritten before any read",
        transform: |module, _| Ok(module.edit_functions(dead_stores::run)),
    },
    Pass {
        name: "eliminate-dead-code-aggressive",
        summary: "Removes all that no side effect depends on",
        transform: dead_code::run,
    },
    Pass {
        name: "if-conversion",
        summary: "Turns short ifs into selects",
        transform: |module, _| Ok(module.edit_functions(if_conversion::run)),
    },
    Pass { name: "loop-unroll", summary: "Fully unrolls loops marked Unroll", transform: loop_unroll::run },
    Pass {
        name: "vector-dce",
        summary: "Stops computing lanes and members that nothing reads",
        transform: |module, _| Ok(module.edit_functions(vector_dce::run)),
    },
    Pass {
        name: "reduce-load-size",
        summary: "Loads only the used members of a struct or array",
        transform: |module, _| Ok(module.edit_functions(reduce_load_size::run)),
    },
    Pass {
        name: "combine-access-chains",
        summary: "Joins an access chain with the one that it starts from",
        transform: |module, _| Ok(module.edit_functions(combine_access_chains::run)),
    },
    Pass {
        name: "eliminate-local-single-store",
        summary: "Runs --ssa-rewrite, which covers it",
        transform: |module, _| Ok(module.edit_functions(ssa_rewrite::run)),
    },
    Pass {
        name: "eliminate-local-multi-store",
        summary: "Runs --ssa-rewrite, which covers it",
        transform: |module, _| Ok(module.edit_functions(ssa_rewrite::run)),
    },
    Pass {
        name: "convert-local-access-chains",
        summary: "Runs --ssa-rewrite, which covers it",
        transform: |module, _| Ok(module.edit_functions(ssa_rewrite::run)),
    },
    Pass {
        name: "eliminate-local-single-block",
        summary: "Runs --eliminate-redundant-loads, which covers it",
        transform: |module, _| Ok(module.edit_functions(redundant_loads::run)),
    },
    Pass {
        name: "local-redundancy-elimination",
        summary: "Runs --redundancy-elimination, which covers it",
        transform: |module, _| Ok(module.edit_functions(redundancy::run)),
    },
    Pass {
        name: "eliminate-dead-inserts",
        summary: "Runs --vector-dce, which covers it",
        transform: |module, _| Ok(module.edit_functions(vector_dce::run)),
    },
    Pass {
        name: "cfg-cleanup",
        summary: "Removes unreachable blocks",
        transform: |module, _| Ok(module.edit_functions(Module::prune_unreachable_blocks)),
    },
    Pass {
        name: "strip-debug",
        summary: "Removes names, sources, lines and debug information",
        transform: |module, _| Ok(strip_debug::run(module)),
    },
    Pass {
        name: "simplify-instructions",
        summary: "Folds arithmetic, overflow checks and composites by the combiner's rules",
        transform: |module, context| Ok(super::combine::run(module, context.combine, context.statistics)),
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
    pub(crate) combine: &'a opt::Options,
    pub(crate) statistics: &'a mut opt::Statistics,
    /// The text after `=` in the pass's flag.
    pub(crate) argument: Option<&'a str>,
    pub(crate) warnings: &'a mut Vec<String>,
    /// What unrolling has added since the module was read.
    pub(crate) unrolled_words: &'a mut usize,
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
    /// Whether merged returns break from a loop that runs once, wherever selections would need a flag or nest deeply.
    pub(crate) merge_return_loop_wrapper: bool,
    /// Whether the target takes a computed texel offset on any image instruction, and not just on gathers.
    pub(crate) allow_computed_offsets: bool,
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
            allow_computed_offsets: false,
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
