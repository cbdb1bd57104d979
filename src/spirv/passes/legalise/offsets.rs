//! Vulkan takes a computed texel offset only on a gather. A front end writes `Offset` for whatever it cannot fold itself,
//! such as a parameter or a loop's counter, and counts on it becoming `ConstOffset`.

use crate::spirv::passes::Options;
use crate::spirv::prelude::*;

/// The positions of an image instruction's mask and of its `Offset` among the operands.
fn find_offset(module: &Module, inst: Id) -> Option<(usize, usize)> {
    (module.op(inst).class() == Class::Image && !module.is_opaque(inst)).then_some(())?;
    let position = module.operands(inst).iter().position(|operand| operand.literal().is_some())?;
    let mask = module.literal(inst, position)?;
    // A gradient takes two operands.
    let earlier = (mask & (ImageOperands::Offset - 1)).count_ones() + (mask & ImageOperands::Grad).count_ones();
    (mask & ImageOperands::Offset != 0).then_some((position, position + 1 + earlier as usize))
}

/// The computed offset of an instruction that may not have one.
pub(super) fn illegal_offset(module: &Module, inst: Id, options: &Options) -> Option<Id> {
    let is_gather = matches!(
        module.op(inst),
        Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather | Op::ImageGatherQCOM
    );
    let (_, offset) = find_offset(module, inst).filter(|_| !is_gather && !options.allow_computed_offsets)?;
    Some(module.arg(inst, offset))
}

pub(in crate::spirv::passes) fn make_constant(module: &mut Module, function: Id) -> bool {
    let sites: Vec<_> = module.body(function).filter_map(|inst| Some((inst, find_offset(module, inst)?))).collect();
    let mut changed = false;
    for (inst, (position, offset)) in sites {
        let (mask, value) = (module.literal(inst, position).unwrap_or(0), module.arg(inst, offset));
        let Some(constant) = as_constant(module, value) else { continue };
        // The two are neighbours in the mask, so the operand keeps its place.
        module.set_operand(inst, position, Literal(mask & !ImageOperands::Offset | ImageOperands::ConstOffset));
        module.set_arg(inst, offset, constant);
        module.remove_if_unused(value);
        changed = true;
    }
    changed
}

/// Specialisation constants will do.
fn as_constant(module: &mut Module, value: Id) -> Option<Id> {
    let is_declared = |id| module.op(id).class() == Class::ConstantCreation;
    let ty = module.ty(value);
    let is_lane = |lane| is_declared(lane) && module.ty(lane) == module.member_type(ty, 0);
    if module.op(value) == Op::CompositeConstruct && module.args(value).all(is_lane) {
        let lanes = Operands::from(module.operands(value));
        return Some(module.intern(Op::SpecConstantComposite, ty, &lanes));
    }
    is_declared(value).then_some(value)
}
