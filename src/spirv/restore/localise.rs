//! Makes images, samplers and pointers again near their users, wherever an edit has moved them apart.
//!
//! SPIR-V wants an image or sampler used in the block that loads or combines it. Translators to source languages also
//! need a pointer to be in scope, as they have no variable that could carry one out of a selection or loop.

use rustc_hash::FxHashMap;

use crate::spirv::prelude::*;

pub(in crate::spirv) fn function(module: &mut Module, function: Id) {
    if module.next(module.entry_block(function)).is_none() {
        return;
    }
    let structure = Structure::new(module, function);
    let is_stranded = |module: &Module, value, user| {
        let Some(home) = module.block_of(value).filter(|&home| home != module.parent(user)) else { return false };
        is_tied_to_block(module, value)
            || is_derived_pointer(module, value) && !is_in_scope(module, &structure, home, module.parent(user))
    };
    let is_affected = |&user: &Id| {
        module.args(user).any(|value| is_stranded(module, value, user))
            && module.op(user) != Op::Phi
            && !module.is_debug(user)
    };
    let users: Vec<Id> = module.body(function).filter(is_affected).collect();
    let mut copies = FxHashMap::default();
    let mut originals = Vec::new();
    for user in users {
        let mut pending = vec![user];
        while let Some(inst) = pending.pop() {
            for index in 0..module.operands(inst).len() {
                let value = module.arg(inst, index);
                if !is_stranded(module, value, inst) {
                    continue;
                }
                let key = (value, module.parent(inst));
                let copy = copies.get(&key).copied().filter(|&copy| module.precedes(copy, inst)).unwrap_or_else(|| {
                    let copy = module.duplicate(value, At::Before(inst));
                    module.forget_uniformity(copy);
                    pending.push(copy);
                    originals.push(value);
                    copy
                });
                copies.insert(key, copy);
                module.set_arg(inst, index, copy);
            }
        }
    }
    originals.into_iter().for_each(|value| module.remove_if_unused(value));
}

/// Whether the value is an image or sampler that can be made again.
pub(in crate::spirv) fn is_tied_to_block(module: &Module, value: Id) -> bool {
    let is_image = |ty| matches!(module.op(ty), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage);
    match module.op(value) {
        Op::SampledImage | Op::Image => true,
        Op::Load => module.loads_descriptor(value) && is_image(module.innermost_element(module.ty(value))),
        Op::CopyObject | Op::CompositeExtract => is_image(module.innermost_element(module.ty(value))),
        _ => false,
    }
}

fn is_derived_pointer(module: &Module, value: Id) -> bool {
    let op = module.op(value);
    (op.is_access_chain() || matches!(op, Op::CopyObject | Op::ImageTexelPointer)) && module.is_logical_pointer(value)
}

/// Whether `block` comes before the end of every construct that the code of `home` is in. A continue construct is not
/// in the scope of its loop's body.
fn is_in_scope(module: &Module, structure: &Structure, home: Id, block: Id) -> bool {
    let flow = &structure.flow;
    let loop_exit = module.continue_target(home).and(module.merge_block(home));
    !flow.is_reachable(block) || flow.dominates(home, block) && !loop_exit.is_some_and(|it| flow.dominates(it, block))
}
