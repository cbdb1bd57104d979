//! What is put right after each pass, so that no pass has to.

pub(super) mod localise;
mod portable;

use crate::spirv::module::Use;
use crate::spirv::prelude::*;

/// Restores the rules that passes need not keep as they go: blocks follow their dominators, images and pointers are
/// near their users, a debug instruction follows its operands, no index is a negative constant, and a portable module
/// stays so.
pub(in crate::spirv) fn run(module: &mut Module) {
    unsign_negative_indices(module);
    module.restore_portability();
    let has_debug_info = module.has_debug_info();
    for function in module.editable_functions() {
        module.restore_block_order(function);
        localise::function(module, function);
        if has_debug_info {
            module.settle_debug_instructions(function);
        }
    }
}

/// The validator rejects a negative constant as an index of a logical pointer, even in code that never runs. It takes
/// the same bits in an unsigned type, which mean the same.
fn unsign_negative_indices(module: &mut Module) {
    let negative = |constant| {
        let (bits, ty) = (module.int_value(constant)?, module.ty(constant));
        let width = module.width(ty).filter(|_| module.literal(ty, 1) == Some(1))?;
        (bits >> (width - 1) == 1).then_some((constant, width, bits))
    };
    for (constant, width, bits) in module.section(Section::Globals).filter_map(negative).collect::<Vec<_>>() {
        let is_index = |found: &Use| module.op(found.user).is_access_chain() && module.is_logical_pointer(found.user);
        for Use { user, index } in module.uses(constant).filter(is_index).collect::<Vec<_>>() {
            let ty = module.int_type(width, false);
            let unsigned = module.scalar_constant(ty, bits);
            module.set_arg(user, index, unsigned);
        }
    }
}
