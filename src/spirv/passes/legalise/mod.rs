//! `--legalize-hlsl`: makes an HLSL front end's output valid, or says why it cannot.
//!
//! HLSL treats resources as values, so its front ends keep images and pointers to buffers in locals, pass them to
//! functions and return them. The ordinary passes remove most of that. What is here goes before and between them.

mod calls;
mod choices;
mod counters;
mod forward_references;
mod image_formats;
mod interlock;
mod leftovers;
mod offsets;
mod pointer_operands;
mod pointer_types;
mod resource_arrays;
mod resource_loads;
mod resource_structs;
mod tables;
mod tags;
mod unassigned;
mod volatile;

pub(super) use offsets::make_constant as make_offsets_constant;
pub(super) use pointer_types::fix_pointer_types;

use super::Context;
use crate::spirv::prelude::*;

pub(super) fn prepare(module: &mut Module) -> bool {
    let mut changed = module.edit_functions(calls::allow_inlining);
    changed |= module.edit_functions(fix_pointer_types);
    changed |= module.edit_functions(pointer_operands::raise);
    changed | module.edit_functions(pointer_operands::lower)
}

pub(super) fn finish(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    let changed = module.complete_interfaces() | volatile::mark_built_ins(module) | forward_references::declare(module);
    leftovers::check(module, context.options)?;
    Ok(changed)
}

/// Takes the first step that finds work. The ordinary passes may then make the later, dearer ones needless.
pub(super) fn mend(module: &mut Module, context: &mut Context) -> bool {
    module.edit_functions(calls::allow_inlining)
        || tables::fold_loads(module)
        || counters::unroll_marked_loops(module, context)
        || module.edit_functions(resource_loads::split)
        || trace_resources(module, context)
        || module
            .edit_functions(|module, function| calls::allow_inlining_of_leftovers(module, function, context.options))
        || counters::unroll_other_loops(module, context)
        || interlock::place(module, context.options)
}

fn trace_resources(module: &mut Module, context: &mut Context) -> bool {
    let mut changed = resource_structs::split(module);
    changed |= resource_arrays::flatten(module);
    changed |= module.edit_functions(choices::resolve);
    changed |= unassigned::remove_uses(module, context);
    changed |= module.edit_functions(fix_pointer_types);
    changed |= module.edit_functions(image_formats::fix);
    changed | module.edit_functions(pointer_operands::raise)
}

/// Whether a value of the type can be neither kept in a variable nor chosen at run time.
fn is_illegal(module: &Module, ty: Id) -> bool {
    module.holds_resource(ty)
        && module.is_structured()
        && module.any_part(ty, |part| match (module.op(part), module.literal(part, 0)) {
            (Op::TypePointer, Some(StorageClass::PhysicalStorageBuffer)) => false,
            (Op::TypePointer, Some(StorageClass::Workgroup)) => !module.has_capability(Capability::VariablePointers),
            (Op::TypePointer, Some(StorageClass::StorageBuffer)) => {
                let capabilities = [Capability::VariablePointers, Capability::VariablePointersStorageBuffer];
                !capabilities.into_iter().any(|capability| module.has_capability(capability))
            }
            (Op::TypePointer | Op::TypeAccelerationStructureKHR, _) => true,
            (Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage, _) => {
                !module.has_capability(Capability::BindlessTextureNV)
            }
            _ => false,
        })
}

/// Whether it is a variable that a descriptor backs.
fn is_bound(module: &Module, global: Id) -> bool {
    module.op(global) == Op::Variable && module.has_decoration(global, Decoration::DescriptorSet)
}

/// How a message names the function that holds `inst`, if one does.
fn within(module: &Module, inst: Id) -> String {
    module.function_of(inst).map(|function| format!(" in function {}", module.describe(function))).unwrap_or_default()
}
