//! Below a branch, its condition is a constant for the branches and selects that test it again.

use rustc_hash::FxHashMap;

use super::Function;
use crate::analysis::BlockIndex;
use crate::graph::{Graph, Op, Type, Value};

pub(super) fn run(function: &mut Function) -> bool {
    if !function.host.trusts_conditions() {
        return false;
    }
    let (flow, graph) = (function.graph.flow(), &mut *function.graph);
    // For each condition, the latest block that is entered only when it is true, or only when it is false.
    let mut facts: FxHashMap<Value, (BlockIndex, bool)> = FxHashMap::default();
    let (mut code, mut changed) = (Vec::new(), false);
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
        code.extend(graph.code(block).filter(|&user| matches!(graph.op(user), Op::Branch | Op::Select)));
        for user in code.drain(..) {
            if let Some(truth) = known(&facts, graph.operand(user, 0)) {
                let constant = graph.constant(Type::int(1), truth.into());
                graph.set_operand(user, 0, constant);
                changed = true;
            }
        }
    }
    changed
}

/// The computed condition that decides an edge, and its value there.
fn of_edge(graph: &Graph, from: BlockIndex, to: BlockIndex) -> Option<(Value, bool)> {
    let branch = Some(graph.terminator(from)).filter(|&branch| graph.op(branch) == Op::Branch)?;
    let condition = graph.operand(branch, 0);
    (!graph.is_literal(condition)).then(|| (condition, graph.successors(from)[0] == to))
}
