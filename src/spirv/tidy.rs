//! What is put right after each pass, so that no pass has to.

use super::module::Use;
use super::prelude::*;

/// Restores the rules that passes need not keep as they go: blocks follow their dominators, an `OpSampledImage` is in
/// the block of its users, a debug instruction follows its operands, and no index is a negative constant.
pub(super) fn tidy(module: &mut Module) {
    unsign_negative_indices(module);
    let has_sampled_images = module.section(Section::Globals).any(|ty| module.op(ty) == Op::TypeSampledImage);
    let has_debug_info = module.has_debug_info();
    for function in module.editable_functions() {
        module.restore_block_order(function);
        if has_sampled_images {
            localise_sampled_images(module, function);
        }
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

/// An `OpSampledImage` must be in the block that uses it, and drivers expect the same of an `OpImage` taken from one.
/// Copies each into the other blocks that now use it.
fn localise_sampled_images(module: &mut Module, function: Id) {
    let is_tied = |module: &Module, id: Id| match module.op(id) {
        Op::SampledImage => true,
        Op::Image => module.op(module.arg(id, 0)) == Op::SampledImage,
        _ => false,
    };
    // Later ones first, since a copy of an `OpImage` is a new user of its `OpSampledImage`.
    let mut tied: Vec<Id> = module.body(function).filter(|&inst| is_tied(module, inst)).collect();
    tied.sort_by_key(|&inst| module.op(inst) == Op::SampledImage);
    for value in tied {
        let is_far =
            |found: &Use| module.parent(found.user) != module.parent(value) && module.op(found.user) != Op::Phi;
        let far: Vec<Use> = module.uses(value).filter(is_far).collect();
        let mut copies = IdMap::default();
        for &Use { user, index } in &far {
            let copy = *copies.entry(module.parent(user)).or_insert_with(|| module.duplicate(value, At::Before(user)));
            if module.precedes(user, copy) {
                module.move_to(copy, At::Before(user));
            }
            module.set_arg(user, index, copy);
        }
        if !far.is_empty() && !module.is_used(value) {
            module.remove(value);
        }
    }
}
