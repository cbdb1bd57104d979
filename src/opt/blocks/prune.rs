//! Removes the edges that are never taken, and the blocks that are then out of reach.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{BlockIndex, Flow};
use crate::graph::{Graph, Op, Value};
use crate::opt::Function;

/// For each block whose conditional branch or switch always goes one way, that successor.
type Decisions = Vec<Option<BlockIndex>>;

pub(super) fn run(function: &mut Function) -> bool {
    let flow = function.graph.flow();
    let mut decided: Decisions = flow.blocks().map(|block| decision(function.graph, &flow, block)).collect();
    let mut live = reachable(&flow, &decided, vec![0]);
    let is_lost =
        |live: &[bool], graph: &Graph, block: BlockIndex| !live[block as usize] && !graph.is_block_erased(block);
    if decided.iter().any(Option::is_some) || flow.blocks().any(|block| is_lost(&live, function.graph, block)) {
        let roots = keep_valid(function, &flow, &mut decided, &live);
        live = reachable(&flow, &decided, roots);
    }
    let (graph, mut changed) = (&mut *function.graph, false);
    for block in flow.blocks() {
        match decided[block as usize] {
            _ if is_lost(&live, graph, block) => graph.erase_block(block),
            _ if !live[block as usize] => continue,
            Some(taken) => graph.jump(block, taken),
            None if drop_default_cases(graph, block) => {}
            None => continue,
        }
        changed = true;
    }
    if changed {
        let flow = graph.flow();
        flow.blocks().for_each(|block| drop_stale_inputs(graph, &flow, block));
    }
    changed
}

fn decision(graph: &Graph, flow: &Flow, block: BlockIndex) -> Option<BlockIndex> {
    if !flow.dominators.is_reachable(block) || !matches!(graph.op(graph.terminator(block)), Op::Branch | Op::Switch) {
        return None;
    }
    let successors = graph.successors(block);
    graph.taken_successor(block).or(successors.iter().all(|&to| to == successors[0]).then_some(successors[0]))
}

fn reachable(flow: &Flow, decided: &Decisions, roots: Vec<BlockIndex>) -> Vec<bool> {
    flow.closure(roots, |block| {
        let taken = &decided[block as usize];
        if taken.is_some() { taken.as_slice() } else { flow.cfg.successors(block) }.iter().copied()
    })
}

/// Takes back the decisions that would leave a loop without an exit, or lose an instruction that the module must hold.
/// Gives the entry and the blocks on the way to such an instruction, as those may be unreachable already.
fn keep_valid(
    Function { graph, host }: &Function,
    flow: &Flow,
    decided: &mut Decisions,
    live: &[bool],
) -> Vec<BlockIndex> {
    let demands = |block| graph.code(block).filter_map(|instruction| host.demand(graph, instruction));
    let lost: Vec<_> =
        flow.blocks().filter(|&block| !live[block as usize] && demands(block).next().is_some()).collect();
    let kept: FxHashSet<_> =
        flow.blocks().filter(|&block| !lost.is_empty() && live[block as usize]).flat_map(demands).collect();
    let at_risk = lost.into_iter().filter(|&block| demands(block).any(|demand| !kept.contains(&demand))).collect();

    let predecessors = |block| flow.cfg.predecessors(block).iter().copied();
    let leads_to_demand = flow.closure(at_risk, |block| predecessors(block).filter(|&from| !live[from as usize]));
    let exits = flow.blocks().filter(|&block| flow.cfg.successors(block).is_empty()).collect();
    let reaches_exit = flow.closure(exits, |block| {
        let decided = &*decided;
        predecessors(block).filter(move |&from| decided[from as usize].is_none_or(|taken| taken == block))
    });
    for block in flow.blocks() {
        let successors = flow.cfg.successors(block);
        let loses_edge = successors.iter().any(|&to| Some(to) != decided[block as usize]);
        let loses_demand = successors.iter().any(|&to| leads_to_demand[to as usize]);
        if loses_edge && (loses_demand || host.keeps_loop_forms() && !reaches_exit[block as usize]) {
            decided[block as usize] = None;
        }
    }
    flow.blocks().filter(|&block| block == 0 || leads_to_demand[block as usize]).collect()
}

/// Removes the cases of a switch that go where its default goes.
fn drop_default_cases(graph: &mut Graph, block: BlockIndex) -> bool {
    let (switch, successors) = (graph.terminator(block), graph.successors(block));
    if graph.op(switch) != Op::Switch || !successors[1..].contains(&successors[0]) {
        return false;
    }
    let edges = graph.operands(switch).zip(successors.iter().copied()).enumerate();
    let (operands, kept): (Vec<Value>, Vec<BlockIndex>) =
        edges.filter(|&(position, (_, to))| position == 0 || to != successors[0]).map(|(_, edge)| edge).unzip();
    graph.set_operands(switch, operands.into_iter());
    graph.set_successors(block, &kept);
    true
}

/// Leaves each phi of `block` one input for each edge.
fn drop_stale_inputs(graph: &mut Graph, flow: &Flow, block: BlockIndex) {
    let sources = flow.cfg.predecessors(block);
    for phi in graph.phis(block).filter(|&phi| graph.operand_count(phi) != sources.len()).collect::<Vec<_>>() {
        let mut left = FxHashMap::<BlockIndex, usize>::default();
        sources.iter().for_each(|&from| *left.entry(from).or_default() += 1);
        let mut has_edge = |from| left.get_mut(&from).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        let inputs: Vec<_> = graph.incoming(phi).filter(|&(_, from)| has_edge(from)).collect();
        graph.set_inputs(phi, &inputs);
    }
}
