//! Sends the predecessors of an empty block straight to its successor.

use rustc_hash::FxHashMap;

use crate::analysis::{BlockIndex, Flow};
use crate::graph::{Flags, Graph, Op, Value};
use crate::opt::Function;

/// The most phi inputs that bypassing one block may create.
const MOST_NEW_INPUTS: usize = 256;

pub(super) fn run(function: &mut Function) -> bool {
    let (keeps_loop_forms, flow) = (function.host.keeps_loop_forms(), function.graph.flow());
    let graph = &mut *function.graph;
    // For each bypassed block, where its edges go now.
    let mut detours: FxHashMap<BlockIndex, BlockIndex> = FxHashMap::default();
    // Later blocks come first, so an edge goes to the end of a chain of empty blocks in one move.
    for &block in flow.dominators.reverse_postorder().iter().rev() {
        let mut pending: Vec<_> =
            flow.cfg.predecessors(block).iter().copied().filter(|&from| is_empty(graph, from)).collect();
        if detours.contains_key(&block) || pending.is_empty() {
            continue;
        }
        let (mut join, before) = (Join::new(graph, &flow, block, keeps_loop_forms), detours.len());
        while let Some(empty) = pending.pop() {
            if join.bypass(graph, empty).is_some() {
                pending.extend(flow.cfg.predecessors(empty).iter().filter(|&&from| is_empty(graph, from)));
                detours.insert(empty, block);
            }
        }
        if detours.len() > before {
            join.finish(graph);
        }
    }
    for block in flow.blocks() {
        if detours.contains_key(&block) {
            graph.erase_block(block);
        } else if graph.successors(block).iter().any(|to| detours.contains_key(to)) {
            let successors: Vec<_> = graph.successors(block).iter().map(|to| *detours.get(to).unwrap_or(to)).collect();
            graph.set_successors(block, &successors);
        }
    }
    !detours.is_empty()
}

/// Holds only phis and a jump that carries no hints.
fn is_empty(graph: &Graph, block: BlockIndex) -> bool {
    let jump = graph.shape(graph.terminator(block));
    jump.op == Op::Jump
        && !jump.flags.contains(Flags::HINTED)
        && !graph.is_pinned(block)
        && graph.body(block).next().is_none()
}

/// The inputs of a block's phis, while its edges are edited.
struct Join<'f> {
    flow: &'f Flow,
    block: BlockIndex,
    keeps_loop_forms: bool,
    /// The source of each edge, with the bypassed ones until `finish`.
    edges: Vec<BlockIndex>,
    /// The value of each phi, for each predecessor.
    rows: FxHashMap<BlockIndex, Vec<Value>>,
}

impl<'f> Join<'f> {
    fn new(graph: &Graph, flow: &'f Flow, block: BlockIndex, keeps_loop_forms: bool) -> Self {
        let sources = flow.cfg.predecessors(block);
        let mut rows: FxHashMap<BlockIndex, Vec<Value>> = sources.iter().map(|&from| (from, Vec::new())).collect();
        for (column, phi) in graph.phis(block).enumerate() {
            graph.incoming(phi).for_each(|(value, from)| rows.entry(from).or_default().resize(column + 1, value));
        }
        let edges = graph
            .phis(block)
            .next()
            .map_or(sources.to_vec(), |phi| graph.incoming(phi).map(|(_, from)| from).collect());
        Self { flow, block, keeps_loop_forms, edges, rows }
    }

    /// Gives `None` if `empty` has to stay.
    fn bypass(&mut self, graph: &Graph, empty: BlockIndex) -> Option<()> {
        let (row, sources) = (self.rows.get(&empty)?, self.flow.cfg.predecessors(empty));
        let too_wide = sources.len() > 1 && sources.len() * row.len() > MOST_NEW_INPUTS;
        let is_branch_target = sources.iter().all(|&from| graph.op(graph.terminator(from)) != Op::Opaque);
        let is_reachable = self.flow.dominators.is_reachable(empty);
        if sources.is_empty() || !is_reachable || too_wide || !is_branch_target || self.shapes_loop(empty) {
            return None;
        }
        if !graph.phis(empty).all(|phi| self.only_feeds_join(graph, phi, empty)) {
            return None;
        }
        let seen_from = |value, from| {
            let is_own_phi = graph.op(value) == Op::Phi && graph.block(value) == Some(empty);
            is_own_phi.then(|| graph.input_from(value, from)).flatten().unwrap_or(value)
        };
        let new_rows: Vec<Vec<Value>> =
            sources.iter().map(|&from| row.iter().map(|&value| seen_from(value, from)).collect()).collect();
        // Two edges from one block must bring the same values.
        if sources.iter().zip(&new_rows).any(|(from, new)| self.rows.get(from).is_some_and(|old| old != new)) {
            return None;
        }
        self.rows.remove(&empty);
        self.rows.extend(sources.iter().copied().zip(new_rows));
        self.edges.extend(sources);
        Some(())
    }

    /// Lanes meet again in a loop's latch, before they enter it and after they leave it. Without a block between them,
    /// a driver may take two loops in a row for a nest.
    fn shapes_loop(&self, empty: BlockIndex) -> bool {
        let (loops, sources) = (self.flow.loops(), self.flow.cfg.predecessors(empty));
        let (enters_loop, leaves_loop) =
            (loops.innermost(self.block) == Some(self.block), sources.iter().any(|&from| loops.leaves(from, empty)));
        loops.innermost(empty) == Some(empty)
            || self.flow.dominators.dominates(self.block, empty)
            || enters_loop && sources.len() > 1
            || self.keeps_loop_forms && (enters_loop || leaves_loop)
    }

    /// Whether a phi of an empty block is used only on that block's edge into the join.
    fn only_feeds_join(&self, graph: &Graph, phi: Value, empty: BlockIndex) -> bool {
        graph.uses(phi).all(|operand| {
            graph.op(operand.user) == Op::Phi
                && graph.block(operand.user) == Some(self.block)
                && graph.incoming_block(operand.user, operand.index) == empty
        })
    }

    fn finish(mut self, graph: &mut Graph) {
        self.edges.retain(|from| self.rows.contains_key(from));
        for (column, phi) in graph.phis(self.block).enumerate().collect::<Vec<_>>() {
            graph.set_inputs(phi, &self.edges.iter().map(|from| (self.rows[from][column], *from)).collect::<Vec<_>>());
        }
    }
}
