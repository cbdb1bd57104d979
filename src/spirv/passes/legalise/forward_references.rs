//! A struct's debug type names its methods, whose types name the struct. DXC writes that cycle with `OpExtInst`, which
//! in a non-semantic set may not look ahead.

use crate::spirv::module::strings::encode_string;
use crate::spirv::prelude::*;

const EXTENSION: &str = "SPV_KHR_relaxed_extended_instruction";

pub(super) fn declare(module: &mut Module) -> bool {
    let looks_ahead = |&inst: &Id| {
        module.op(inst) == Op::ExtInst
            && module.ext_set(inst) == ExtSet::ShaderDebug
            && !module.is_opaque(inst)
            && module.args(inst).any(|operand| module.is_global(operand) && !module.precedes(operand, inst))
    };
    let found: Vec<Id> = module.section(Section::Globals).filter(looks_ahead).collect();
    for &inst in &found {
        module.define(inst, Op::ExtInstWithForwardRefsKHR, module.ty(inst), &Operands::from(module.operands(inst)));
    }
    if !found.is_empty() && !module.section(Section::Extensions).any(|inst| module.string(inst, 0) == EXTENSION) {
        let name: Operands = encode_string(EXTENSION).map(Literal).collect();
        module.declare(Section::Extensions, Op::Extension, Id::NONE, &name);
    }
    !found.is_empty()
}
