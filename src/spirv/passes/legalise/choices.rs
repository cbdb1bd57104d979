//! Where a shader chooses among resources at run time, each use becomes a switch with one case for each resource.
//!
//! An instruction that takes derivatives must not move into a case. It runs on every candidate where it stands, and the
//! switch only picks among the results.

use super::tags::{self, Tags, Trace};
use crate::analysis::Effect;
use crate::spirv::prelude::*;

/// The most choices that one instruction may depend on, as with a texture and a sampler. Their cases multiply.
const MOST_CHOICES: u32 = 2;

/// The most instructions between a choice and its use.
const LONGEST_DERIVATION: u32 = 16;

pub(super) fn resolve(module: &mut Module, function: Id) -> bool {
    if !module.body(function).any(|inst| tags::is_choice(module, inst)) {
        return false;
    }
    let mut changed = module.prune_unreachable_blocks(function);
    let mut tags = Tags::default();
    // The last first, so that splitting a block moves each instruction once.
    let mut pending: Vec<(Id, u32)> =
        module.body(function).filter(|&inst| is_use(module, inst)).map(|inst| (inst, 0)).collect();
    while let Some((user, resolved)) = pending.pop() {
        let Some(choice) = find_choice(module, user, LONGEST_DERIVATION).filter(|_| resolved < MOST_CHOICES) else {
            continue;
        };
        let Some(trace) = tags.trace(module, choice) else { continue };
        let stays = module.effect(user) == Effect::Convergent;
        // Another candidate's index could name a descriptor that is not bound.
        if stays && trace.candidates.iter().any(|&number| tags.sources[number as usize].has_computed_index()) {
            continue;
        }
        let copies = dispatch(module, &mut tags, user, choice, &trace, stays);
        pending.extend(copies.into_iter().map(|copy| (copy, resolved + 1)));
        changed = true;
    }
    changed
}

/// Whether the instruction yields a resource, or a pointer into one, from those that it is given.
fn is_derivation(module: &Module, inst: Id) -> bool {
    let ty = module.ty(inst);
    (module.is_logical_pointer(inst) || module.is_handle_type(ty))
        && module.block_of(inst).is_some()
        && !matches!(module.op(inst), Op::Variable | Op::FunctionCall)
}

/// Whether the instruction may do something with a resource other than hand it on.
fn is_use(module: &Module, inst: Id) -> bool {
    let handed_on = if module.op(inst) == Op::Store { module.arg(inst, 1) } else { inst };
    !module.is_debug(inst) && !module.op(inst).is_terminator() && !module.holds_resource(module.ty(handed_on))
}

fn find_choice(module: &Module, inst: Id, depth: u32) -> Option<Id> {
    module.args(inst).filter(|&operand| depth > 0 && is_derivation(module, operand)).find_map(|operand| {
        if tags::is_choice(module, operand) { Some(operand) } else { find_choice(module, operand, depth - 1) }
    })
}

/// Copies `inst`, and the instructions between it and `choice`, with `resource` in place of that.
fn specialise(module: &mut Module, inst: Id, choice: Id, resource: Id, at: At, depth: u32) -> Id {
    let mut operands = Operands::from(module.operands(inst));
    for operand in &mut operands {
        match *operand {
            Ref(id) if id == choice => *operand = Ref(resource),
            Ref(id)
                if depth > 0
                    && is_derivation(module, id)
                    && !tags::is_choice(module, id)
                    && reaches(module, id, choice, depth) =>
            {
                *operand = Ref(specialise(module, id, choice, resource, at, depth - 1));
            }
            _ => {}
        }
    }
    let copy = module.duplicate(inst, at);
    module.set_operands(copy, &operands);
    copy
}

fn reaches(module: &Module, inst: Id, choice: Id, depth: u32) -> bool {
    let leads_there =
        |id| is_derivation(module, id) && !tags::is_choice(module, id) && reaches(module, id, choice, depth - 1);
    depth > 0 && module.args(inst).any(|operand| operand == choice || leads_there(operand))
}

/// Replaces `user` by one copy for each candidate, and gives those.
fn dispatch(module: &mut Module, tags: &mut Tags, user: Id, choice: Id, trace: &Trace, stays: bool) -> Vec<Id> {
    let tag = tags.twin(module, choice, trace);
    if module.continue_target(module.parent(user)).is_some() {
        module.split_loop_header(module.parent(user));
    }
    let header = module.parent(user);
    let merge = module.split_block(user);
    let selector = tags::number_in(module, tag, At::End(header));
    let mut targets = Operands::from_slice(&[Ref(selector)]);
    let mut results = Vec::new();
    for &number in &trace.candidates {
        let case = module.insert_block(At::Before(merge));
        module.set_branch(case, merge);
        // The first candidate is the default.
        targets.extend((!results.is_empty()).then_some(Literal(number)).into_iter().chain([Ref(case)]));
        let at = At::End(if stays { header } else { case });
        let resource = tags.sources[number as usize].rebuild(module, tag, at);
        results.push((specialise(module, user, choice, resource, at, LONGEST_DERIVATION), case));
    }
    module.insert(At::End(header), Op::SelectionMerge, Id::NONE, &[Ref(merge), Literal(0)]);
    module.set_terminator(header, Op::Switch, &targets);
    if module.is_used(user) {
        let phi = module.insert_phi(merge, module.ty(user), results.iter().copied());
        module.inherit_decoration(user, phi, Decoration::RelaxedPrecision);
        module.replace_uses(user, phi);
    }
    module.remove(user);
    results.into_iter().map(|(copy, _)| copy).collect()
}
