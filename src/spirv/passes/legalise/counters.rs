//! Unrolls the loops whose counters stand where only a constant is legal: in a texel offset, in the lane of a
//! broadcast, or in an index into resources that no descriptor array holds.

use super::{is_illegal, offsets, resource_structs};
use crate::spirv::passes::{Context, Options, loop_unroll};
use crate::spirv::prelude::*;

/// Those that `--loop-unroll` left because unrolling would not pay.
pub(super) fn unroll_marked_loops(module: &mut Module, context: &mut Context) -> bool {
    unroll(module, context, loop_unroll::is_marked)
}

/// The last resort, for any loop that does not forbid it.
pub(super) fn unroll_other_loops(module: &mut Module, context: &mut Context) -> bool {
    unroll(module, context, |module, header| {
        module.literal(module.last_open(header), 2).unwrap_or(0) & LoopControl::DontUnroll == 0
    })
}

fn unroll(module: &mut Module, context: &mut Context, is_allowed: fn(&Module, Id) -> bool) -> bool {
    let options = context.options;
    loop_unroll::for_legality(module, context, |module, function| {
        let mut headers = loops_behind(module, function, needed_constants(module, function, options));
        headers.retain(|&header| is_allowed(module, header));
        headers
    })
}

/// The computed lane of a broadcast, which needs SPIR-V 1.5.
pub(super) fn illegal_lane(module: &Module, inst: Id) -> Option<Id> {
    let is_broadcast = matches!(module.op(inst), Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast);
    let lane = (is_broadcast && module.version() < (1, 5)).then(|| module.arg(inst, 2))?;
    (module.op(lane).class() != Class::ConstantCreation).then_some(lane)
}

/// The values that must become constants.
fn needed_constants(module: &Module, function: Id, options: &Options) -> Vec<Id> {
    let (mut values, mut verdicts) = (Vec::new(), IdMap::default());
    let must_be_split = |root| match module.storage_class(root) {
        Some(StorageClass::Function | StorageClass::Private) => is_illegal(module, module.pointee(root)),
        _ => resource_structs::is_struct_of_resources(module, root),
    };
    for inst in module.body(function) {
        values.extend(offsets::illegal_offset(module, inst, options).or(illegal_lane(module, inst)));
        if module.op(inst).is_access_chain() {
            let root = module.pointer_root(inst);
            if *verdicts.entry(root).or_insert_with(|| must_be_split(root)) {
                values.extend(module.args(inst).skip(1));
            }
        }
    }
    values
}

/// The headers of the loops that the values depend on: through arithmetic, local arrays, branches and loop bounds.
fn loops_behind(module: &Module, function: Id, mut pending: Vec<Id>) -> IdSet {
    let (mut headers, mut seen) = (IdSet::default(), IdSet::default());
    let condition = |block| module.arg(module.terminator(block), 0);
    while let Some(value) = pending.pop() {
        let Some(block) = module.block_of(value).filter(|_| seen.insert(value)) else { continue };
        match module.op(value) {
            Op::Phi if module.continue_target(block).is_none() => {
                pending.extend(Flow::new(module, function).immediate_dominator(block).map(condition));
            }
            Op::Phi if headers.insert(block) => {
                let exits = module.merge_block(block).into_iter().flat_map(|exit| module.predecessors(exit));
                pending.extend(exits.map(condition));
            }
            Op::Variable => {
                let accesses = module.accesses(value).unwrap_or_default().loads_and_stores;
                pending.extend(accesses.into_iter().filter(|&access| module.op(access) == Op::Store));
            }
            // No constant comes out of a buffer or an image.
            Op::Load => match module.storage_class(module.arg(value, 0)) {
                Some(StorageClass::Function | StorageClass::Private) => {}
                _ => continue,
            },
            op if op.class() == Class::Image => continue,
            _ => {}
        }
        pending.extend(module.args(value));
    }
    headers
}
