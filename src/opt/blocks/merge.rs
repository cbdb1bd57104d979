//! Removes the phis that have one value, and joins each block to a predecessor that leads nowhere else.

use rustc_hash::FxHashSet;

use crate::analysis::{BlockIndex, Effect, Flow};
use crate::graph::{Op, Value};
use crate::opt::Function;

pub(super) fn run(function: &mut Function) -> bool {
    let flow = function.graph.flow();
    let on_way_out = lane_dependent_breaks(function, &flow);
    let mut homes: Vec<BlockIndex> = flow.blocks().collect();
    let mut changed = false;
    // In this order a chain grows from its head, so each instruction moves once.
    for &block in flow.dominators.reverse_postorder() {
        for phi in function.graph.phis(block).collect::<Vec<_>>() {
            changed |= function.graph.sole_input(phi).is_some_and(|input| function.try_replace(phi, input));
        }
        let graph = &mut *function.graph;
        if let Some(from) = flow.sole_predecessor(block).filter(|from| !on_way_out.contains(from))
            && let head = homes[from as usize]
            && graph.op(graph.terminator(head)) == Op::Jump
            && graph.phis(block).next().is_none()
            && !graph.is_pinned(block)
        {
            graph.append_block(head, block);
            (homes[block as usize], changed) = (head, true);
        }
    }
    let graph = &mut *function.graph;
    let has_moved_input = |&phi: &Value| graph.incoming(phi).any(|(_, from)| homes[from as usize] != from);
    for phi in flow.blocks().flat_map(|block| graph.phis(block)).filter(has_moved_input).collect::<Vec<_>>() {
        let inputs: Vec<_> = graph.incoming(phi).map(|(input, from)| (input, homes[from as usize])).collect();
        graph.set_inputs(phi, &inputs);
    }
    changed
}

/// The blocks on the way out of a waterfall loop whose code depends on the active lanes. Lanes run such a block round
/// by round, and what follows it together, so the two stay apart.
fn lane_dependent_breaks(Function { graph, host }: &Function, flow: &Flow) -> FxHashSet<BlockIndex> {
    let sees_lanes = |value| graph.shape(value).effect == Effect::Convergent;
    let waterfalls: FxHashSet<_> = flow
        .blocks()
        .filter_map(|block| flow.loops().innermost(block).filter(|_| graph.code(block).any(sees_lanes)))
        .collect();
    let mut leaving = FxHashSet::default();
    for &block in flow.dominators.reverse_postorder().iter().filter(|_| !waterfalls.is_empty()) {
        let Some(from) = flow.sole_predecessor(block) else { continue };
        let is_exit =
            flow.loops().leaves(from, block) && flow.loops().innermost(from).is_some_and(|it| waterfalls.contains(&it));
        if is_exit || leaving.contains(&from) && flow.cfg.successors(from).len() == 1 {
            leaving.insert(block);
        }
    }
    leaving
        .retain(|&block| graph.code(block).any(|value| sees_lanes(value) || host.relies_on_active_lanes(graph, value)));
    leaving
}
