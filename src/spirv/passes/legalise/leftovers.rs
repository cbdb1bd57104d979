//! Finds what legalisation could not mend, so that an illegal module is never written.

use super::{
    calls, counters, interlock, is_illegal, offsets, pointer_operands, resource_arrays, resource_structs, within,
};
use crate::spirv::passes::Options;
use crate::spirv::prelude::*;

pub(super) fn check(module: &Module, options: &Options) -> Result<(), Error> {
    let code = module.functions().flat_map(|function| module.body(function));
    let mut all = module.section(Section::Globals).chain(code);
    let found = all.find_map(|inst| Some((inst, reason(module, inst, options)?)));
    let unplaced = || Some((interlock::unplaced(module)?, "cannot be made to run exactly once"));
    let Some((inst, reason)) = found.or_else(unplaced) else { return Ok(()) };
    let place = format!("{}{}", module.describe(inst), within(module, inst));
    Err(Error::Refused(format!("the module is still not legal: {place} {reason}")))
}

/// Why the instruction is illegal, as the rest of a sentence that names it.
pub(super) fn reason(module: &Module, inst: Id, options: &Options) -> Option<&'static str> {
    let first = module.arg(inst, 0);
    let differs_from_pointee = |value| module.pointee(first).some().is_some_and(|ty| ty != module.ty(value));
    let is_local = || matches!(module.storage_class(inst), Some(StorageClass::Function | StorageClass::Private));
    Some(match module.op(inst) {
        Op::Variable if is_local() && is_illegal(module, module.pointee(inst)) => {
            "holds a resource that cannot be traced to its binding"
        }
        Op::Variable if resource_structs::is_struct_of_resources(module, inst) => {
            "is a struct of resources that cannot be split: it is indexed at run time, used whole or too large"
        }
        Op::Variable if resource_arrays::is_array_of_arrays(module, inst) => {
            "is an array of resource arrays that cannot be flattened: a row is used whole, or has no constant length"
        }
        Op::Phi | Op::Select if is_illegal(module, module.ty(inst)) => {
            "chooses among resources that cannot be traced to their bindings"
        }
        Op::Load if differs_from_pointee(inst) => "loads another type than its pointer's, and cannot be converted",
        Op::Store if differs_from_pointee(module.arg(inst, 1)) => {
            "stores another type than its pointer's, and cannot be converted"
        }
        _ if calls::has_illegal_argument(module, inst) => {
            "passes an argument that is only legal once the call is inlined, and it cannot be"
        }
        _ if pointer_operands::is_lowered(module, inst) => "cannot be traced to a bound image or an input",
        _ if offsets::illegal_offset(module, inst, options).is_some() => {
            "has a texel offset that is not constant; with Vulkan's maintenance8, pass --allow-offset-texture-operand"
        }
        _ if counters::illegal_lane(module, inst).is_some() => "reads from a computed lane, which needs SPIR-V 1.5",
        _ => return None,
    })
}
