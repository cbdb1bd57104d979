//! Below a branch, its condition is a constant.

use rustc_hash::FxHashMap;

use super::Function;
use crate::analysis::BlockIndex;
use crate::graph::{Graph, Op, Type, Use, Value};

pub(super) fn run(function: &mut Function) -> bool {
    if !function.host.trusts_conditions() {
        return false;
    }
    let (flow, graph) = (function.graph.flow(), &mut *function.graph);
    let mut uses = other_uses(graph, flow.dominators.preorder());
    if uses.is_empty() {
        return false;
    }
    // For each condition, the latest block that is entered only when it is true, or only when it is false.
    let mut facts: FxHashMap<Value, (BlockIndex, bool)> = FxHashMap::default();
    let mut changed = false;
    for &block in flow.dominators.preorder() {
        let known = |facts: &FxHashMap<_, (BlockIndex, bool)>, condition| {
            facts
                .get(&condition)
                .filter(|&&(above, _)| flow.dominators.dominates(above, block))
                .map(|&(_, truth)| truth)
        };
        if let Some((condition, truth)) = flow.sole_predecessor(block).and_then(|from| of_edge(graph, from, block))
            && known(&facts, condition).is_none()
        {
            facts.insert(condition, (block, truth));
        }
        for Use { user, index } in uses.remove(&block).unwrap_or_default() {
            let condition = graph.operand(user, index);
            let into_phi = graph.block(user).filter(|_| graph.op(user) == Op::Phi);
            let on_edge = into_phi.and_then(|to| of_edge(graph, block, to)).filter(|edge| edge.0 == condition);
            if let Some(truth) = known(&facts, condition).or(on_edge.map(|edge| edge.1)) {
                let constant = graph.constant(Type::int(1), truth.into());
                graph.set_operand(user, index, constant);
                changed = true;
            }
        }
    }
    changed
}

/// The uses of each branch's condition, if it has several, by the block in which they read it. An opaque instruction
/// may hand its operand to other lanes, for which the branch says nothing.
fn other_uses(graph: &Graph, blocks: &[BlockIndex]) -> FxHashMap<BlockIndex, Vec<Use>> {
    let branches = blocks.iter().map(|&block| graph.terminator(block)).filter(|&it| graph.op(it) == Op::Branch);
    let mut conditions: Vec<Value> = branches.map(|branch| graph.operand(branch, 0)).collect();
    conditions.retain(|&condition| graph.use_count(condition) > 1 && !graph.is_literal(condition));
    conditions.sort_unstable();
    conditions.dedup();
    let mut uses = FxHashMap::<_, Vec<_>>::default();
    for operand @ Use { user, index } in conditions.into_iter().flat_map(|condition| graph.uses(condition)) {
        let block = match graph.op(user) {
            Op::Opaque => None,
            Op::Phi => Some(graph.incoming_block(user, index)),
            _ => graph.block(user),
        };
        block.into_iter().for_each(|block| uses.entry(block).or_default().push(operand));
    }
    uses
}

/// The computed condition that decides an edge, and its value there.
fn of_edge(graph: &Graph, from: BlockIndex, to: BlockIndex) -> Option<(Value, bool)> {
    let branch = Some(graph.terminator(from)).filter(|&branch| graph.op(branch) == Op::Branch)?;
    let condition = graph.operand(branch, 0);
    let &[yes, no] = graph.successors(from) else { return None };
    (!graph.is_literal(condition) && yes != no).then_some((condition, yes == to))
}
