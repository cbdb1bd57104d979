//! `--legalize-hlsl`: makes an HLSL front end's output valid.
//!
//! HLSL treats resources as values, so its front ends keep images and pointers to buffers in locals, pass them to
//! functions and return them. The ordinary passes remove most of that. What is here goes before and after them.

mod choices;
mod pointer_operands;
mod pointer_types;
mod tags;

pub(super) use pointer_types::fix_pointer_types;

use super::{Context, optimise};
use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    let mut changed = module.edit_functions(allow_inlining);
    changed |= module.edit_functions(fix_pointer_types);
    changed |= module.edit_functions(pointer_operands::raise);
    changed |= module.edit_functions(pointer_operands::lower);
    changed |= optimise::for_legality(module, context)?;
    let mut mended = module.edit_functions(choices::resolve);
    mended |= module.edit_functions(fix_pointer_types);
    mended |= module.edit_functions(pointer_operands::raise);
    if mended {
        optimise::for_legality(module, context)?;
    }
    warn_of_leftovers(module, context);
    Ok(changed || mended)
}

/// A function that takes a resource in a local, or returns one, is only legal once it is inlined.
fn allow_inlining(module: &mut Module, function: Id) -> bool {
    let control = module.literal(function, 0).unwrap_or(0);
    let is_in_local = |parameter| {
        module.storage_class(parameter) == Some(StorageClass::Function) && is_illegal(module, module.pointee(parameter))
    };
    let must_inline = control & FunctionControl::DontInline != 0
        && (is_illegal(module, module.ty(function)) || module.parameters(function).any(is_in_local));
    if must_inline {
        module.set_operand(function, 0, Literal(control & !FunctionControl::DontInline));
    }
    must_inline
}

/// Whether a value of the type can be neither kept in a variable nor chosen at run time.
fn is_illegal(module: &Module, ty: Id) -> bool {
    module.is_structured()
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

fn warn_of_leftovers(module: &Module, context: &mut Context) {
    let holds_resource = |&inst: &Id| match module.op(inst) {
        Op::Variable => {
            matches!(module.storage_class(inst), Some(StorageClass::Function | StorageClass::Private))
                && is_illegal(module, module.pointee(inst))
        }
        Op::Phi | Op::Select => is_illegal(module, module.ty(inst)),
        _ => pointer_operands::is_lowered(module, inst),
    };
    let code = module.functions().flat_map(|function| module.body(function));
    if let Some(inst) = module.section(Section::Globals).chain(code).find(holds_resource) {
        let within = module.function_of(inst).map(|function| format!(" in function {}", module.describe(function)));
        context.warn(format!(
            "the module is still not legal: {}{} cannot be traced to a bound resource or input",
            module.describe(inst),
            within.unwrap_or_default()
        ));
    }
}
