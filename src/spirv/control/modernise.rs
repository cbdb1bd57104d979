//! Rewrites the control flow that older producers emitted, and that SPIR-V no longer allows.

use crate::spirv::prelude::*;

pub(in crate::spirv) fn function(module: &mut Module, function: Id) {
    let loops: Vec<Id> = module.blocks(function).filter(|&block| module.continue_target(block).is_some()).collect();
    separate_merges_from_continues(module, function, &loops);
    if module.is_structured() {
        loops.into_iter().for_each(|header| declare_selection(module, header));
    }
}

/// Gives a merge block of its own to each construct that merges at the continue target of a loop around it.
fn separate_merges_from_continues(module: &mut Module, function: Id, loops: &[Id]) {
    let mut flow = None;
    for &outer in loops {
        let Some(target) = module.continue_target(outer).filter(|&target| target != outer) else { continue };
        let Some(header) = module.header_merging_at(target).filter(|&header| header != outer) else { continue };
        let own = if module.continue_target(header).is_some() {
            let flow = flow.get_or_insert_with(|| Flow::structural(module, function));
            let mut sources = module.predecessors(target);
            sources.retain(|&mut from| flow.dominates(header, from) && !flow.dominates(target, from));
            module.funnel(&sources, target)
        } else {
            // From a selection, the same branches are valid as continues.
            dead_end(module, At::Before(target))
        };
        module.set_arg(module.last_open(header), 0, own);
    }
}

/// A loop header that branches two ways into its body also starts a selection, which needs a header of its own.
fn declare_selection(module: &mut Module, header: Id) {
    let exits = [Some(header), module.merge_block(header), module.continue_target(header)];
    let mut onward = module.successors(header).filter(|&target| !exits.contains(&Some(target)));
    if onward.next().zip(onward.next()).is_some_and(|(a, b)| a != b) {
        drop(onward);
        let body = module.split_loop_header(header);
        let never = dead_end(module, At::After(body));
        module.insert(At::End(body), Op::SelectionMerge, Id::NONE, &[Ref(never), Literal(0)]);
    }
}

fn dead_end(module: &mut Module, at: At) -> Id {
    let block = module.insert_block(at);
    module.set_terminator(block, Op::Unreachable, &[]);
    block
}
