//! A call that passes what SPIR-V cannot pass is only legal once it is inlined, whatever `[noinline]` says.

use super::is_illegal;
use crate::spirv::prelude::*;

pub(super) fn allow_inlining(module: &mut Module, function: Id) -> bool {
    let control = module.literal(function, 0).unwrap_or(0);
    let is_in_local = |parameter| {
        module.storage_class(parameter) == Some(StorageClass::Function) && is_illegal(module, module.pointee(parameter))
    };
    let must_inline = control & FunctionControl::DontInline != 0
        && (is_illegal(module, module.ty(function))
            || module.parameters(function).any(is_in_local)
            || module.users(function).any(|call| has_illegal_argument(module, call)));
    if must_inline {
        module.set_operand(function, 0, Literal(control & !FunctionControl::DontInline));
    }
    must_inline
}

/// Whether `inst` is a call that passes another type than the parameter's, or a pointer to a part of a variable.
pub(super) fn has_illegal_argument(module: &Module, inst: Id) -> bool {
    let is_wrong = |(argument, parameter)| {
        let is_part = module.op(argument).is_access_chain()
            && module.storage_class(argument) != Some(StorageClass::UniformConstant)
            && is_illegal(module, module.ty(argument));
        is_part || module.ty(argument) != module.ty(parameter)
    };
    module.op(inst) == Op::FunctionCall
        && module.is_structured()
        && module.args(inst).skip(1).zip(module.parameters(module.arg(inst, 0))).any(is_wrong)
}
