//! Replaces each switch that has only a default, and is just there to break from. FXC and some Adreno drivers
//! miscompile those.

use crate::spirv::control::nesting::{self, Plan, Values};
use crate::spirv::control::repair;
use crate::spirv::limits;
use crate::spirv::prelude::*;

/// Unreachable blocks must have been pruned. Says whether the function changed.
pub(crate) fn replace_switches(module: &mut Module, function: Id) -> bool {
    let is_caseless = |&header: &Id| {
        let branch = module.terminator(header);
        module.op(branch) == Op::Switch && module.operands(branch).len() == 2 && module.merge_block(header).is_some()
    };
    let mut headers: Vec<Id> = module.blocks(function).filter(is_caseless).collect();
    if headers.is_empty() {
        return false;
    }
    let flow = Flow::structural(module, function);
    let is_caseless: IdSet = headers.iter().copied().collect();
    headers = flow.reverse_postorder().filter(|header| is_caseless.contains(header)).collect();
    let mut changed = false;
    for &header in &headers {
        changed |= isolate_breaks(module, &flow, header);
    }

    let structure = Structure::new(module, function);
    let (depth, allows_flags) = (nesting::depth(&structure), repair::is_possible(module, function));
    let (mut added, mut plans) = (IdMap::default(), Vec::new());
    for header in headers {
        let around = std::iter::successors(Some(header), |&block| structure.around(block).breakable.some());
        let room =
            limits::CONTROL_FLOW_DEPTH.saturating_sub(depth + around.filter_map(|it| added.get(&it)).sum::<u32>());
        let may_loop = std::cell::LazyCell::new(|| !leaves_outer_loop(module, &structure, header));
        let exits = breaks(module, &structure.flow, header);
        let plan = Plan::new(module, &structure, header, &exits)
            .filter(|plan| plan.levels <= room && (allows_flags || !plan.needs_flag()))
            .filter(|plan| plan.levels <= nesting::SHALLOW || !*may_loop);
        added.extend(plan.as_ref().map(|plan| (header, plan.levels)));
        if plan.is_some() || *may_loop {
            plans.push((header, exits, plan));
        }
    }
    if plans.is_empty() {
        return changed;
    }
    for (header, exits, plan) in plans {
        let (merge, body) = (module.arg(module.last_open(header), 0), module.arg(module.terminator(header), 1));
        module.remove(module.last_open(header));
        module.set_branch(header, body);
        match plan {
            Some(plan) => nest(module, plan, &exits, merge),
            None => nesting::wrap_in_loop(module, header, body, merge),
        }
    }
    module.order_blocks(function);
    repair::run(module, function);
    true
}

/// The blocks that branch to the merge block of `header`, without the back edge of a loop that starts there.
fn breaks(module: &Module, flow: &Flow, header: Id) -> Vec<Id> {
    let merge = module.arg(module.last_open(header), 0);
    module.predecessors(merge).into_iter().filter(|&from| !flow.dominates(merge, from)).collect()
}

/// Gives each conditional break a block of its own, in a selection.
fn isolate_breaks(module: &mut Module, flow: &Flow, header: Id) -> bool {
    let merge = module.arg(module.last_open(header), 0);
    let mut conditional = breaks(module, flow, header);
    conditional.retain(|&from| module.op(module.terminator(from)) == Op::BranchConditional);
    for &from in &conditional {
        let other = module.successors(from).find(|&target| target != merge);
        match (module.merge_instruction(from), other) {
            (None, None) => module.set_branch(from, merge),
            (None, Some(other)) => {
                let onward = module.split_edge(from, other);
                module.insert(At::End(from), Op::SelectionMerge, Id::NONE, &[Ref(onward), Literal(0)]);
                module.split_edge(from, merge);
            }
            (Some(_), _) => _ = module.split_edge(from, merge),
        }
    }
    !conditional.is_empty()
}

/// Whether the switch holds a break from the loop around it, or a continue, which a new loop would be in the way of.
fn leaves_outer_loop(module: &Module, structure: &Structure, header: Id) -> bool {
    let (flow, merge) = (&structure.flow, module.arg(module.last_open(header), 0));
    let targets = module.args(module.last_open(structure.around(header).loop_header));
    let mut sources = targets.flat_map(|target| module.predecessors(target));
    sources.any(|from| flow.dominates(header, from) && !flow.dominates(merge, from))
}

fn nest(module: &mut Module, plan: Plan, exits: &[Id], merge: Id) {
    let meeting = module.funnel(exits, merge);
    let phis: Vec<Id> = module.phis(meeting).collect();
    let mut carried = IdMap::<Values>::default();
    for (value, from) in phis.iter().flat_map(|&phi| module.incoming(phi)) {
        carried.entry(from).or_default().push(value);
    }
    let (last, values) = plan.apply(module, &phis, |_, exit| carried.get(&exit).cloned().unwrap_or_default());
    phis.into_iter().zip(values).for_each(|(phi, value)| module.replace(phi, value));
    module.set_branch(last, merge);
    module.rename_predecessor(meeting, last);
    module.remove(meeting);
}
