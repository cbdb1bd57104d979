//! Sends the predecessors of an empty block straight to its successor.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::flow::Flow;
use crate::llvm::ir::{Block, Instruction, Opcode, Value};
use crate::llvm::target::Target;

/// The most phi inputs that bypassing one block may create.
const MAX_NEW_INPUTS: usize = 256;

pub(super) fn run(flow: &Flow, _: Target) -> bool {
    let mut gone = FxHashSet::default();
    let mut bypassed = Vec::new();
    // Later blocks come first, so an edge goes to the end of a chain of empty blocks in one move.
    for block in flow.reverse_postorder().rev() {
        let mut pending = predecessors(flow, block);
        pending.retain(|&from| is_empty(from));
        if gone.contains(&block) || pending.is_empty() {
            continue;
        }
        let mut join = Join::new(flow, block);
        while let Some(empty) = pending.pop() {
            if let Some(sources) = join.bypass(empty) {
                pending.extend(sources.into_iter().filter(|&from| is_empty(from)));
                gone.insert(empty);
                bypassed.push(empty);
            }
        }
        join.finish();
    }
    Block::erase_all(&bypassed);
    !bypassed.is_empty()
}

/// Once for each edge, in the order of the function's blocks.
fn predecessors(flow: &Flow, block: Block) -> Vec<Block> {
    let mut sources: Vec<Block> = block.predecessors().collect();
    sources.sort_unstable_by_key(|&from| flow.index(from));
    sources
}

/// Holds only phis and a plain branch that carries no hints.
fn is_empty(block: Block) -> bool {
    let branch = block.terminator();
    branch.opcode() == Opcode::Br
        && branch.successors().len() == 1
        && block.body().next() == Some(branch)
        && branch.attachments().is_empty()
}

/// The inputs of a block's phis, while its edges are edited.
struct Join<'f> {
    flow: &'f Flow,
    block: Block,
    is_loop_header: bool,
    /// The source of each edge, with the bypassed ones until `finish`.
    edges: Vec<Block>,
    /// The value of each phi, for each predecessor.
    rows: FxHashMap<Block, Vec<Value>>,
}

impl<'f> Join<'f> {
    fn new(flow: &'f Flow, block: Block) -> Self {
        let sources = predecessors(flow, block);
        let mut rows: FxHashMap<Block, Vec<Value>> = sources.iter().map(|&from| (from, Vec::new())).collect();
        for (column, phi) in block.phis().enumerate() {
            for (value, from) in phi.incoming() {
                rows.entry(from).or_default().resize(column + 1, value);
            }
        }
        let is_loop_header = sources.iter().any(|&from| flow.dominates(block, from));
        let edges = block.phis().next().map_or(sources, |phi| phi.incoming().map(|(_, from)| from).collect());
        Self { flow, block, is_loop_header, edges, rows }
    }

    /// Returns the former predecessors of `empty`, or `None` if it has to stay.
    fn bypass(&mut self, empty: Block) -> Option<Vec<Block>> {
        let row = self.rows.get(&empty)?;
        let sources = predecessors(self.flow, empty);
        // Lanes meet again in a loop's latch, and before they enter a loop.
        let shapes_loop = self.flow.dominates(self.block, empty) || self.is_loop_header && sources.len() > 1;
        let too_wide = sources.len() > 1 && sources.len() * row.len() > MAX_NEW_INPUTS;
        let reachable = self.flow.is_reachable(empty);
        let is_branch_target =
            empty.value().uses().all(|edge| matches!(edge.user.opcode(), Opcode::Br | Opcode::Switch));
        if sources.is_empty() || shapes_loop || too_wide || !reachable || !is_branch_target {
            return None;
        }
        if !empty.phis().all(|phi| self.only_feeds_join(phi)) {
            return None;
        }
        let new_rows: Vec<Vec<Value>> =
            sources.iter().map(|&from| row.iter().map(|&value| seen_from(value, empty, from)).collect()).collect();
        // Two edges from one block must bring the same values.
        if sources.iter().zip(&new_rows).any(|(from, new)| self.rows.get(from).is_some_and(|old| old != new)) {
            return None;
        }
        self.rows.remove(&empty);
        self.rows.extend(sources.iter().copied().zip(new_rows));
        self.edges.extend(&sources);
        for edge in empty.value().uses() {
            edge.user.as_instruction()?.set_operand(edge.index, self.block.value());
        }
        // The block is erased at the end of the sweep, and must not count as a predecessor until then.
        empty.terminator().erase();
        Instruction::unreachable(empty.function().module()).place_at_end(empty);
        Some(sources)
    }

    /// Whether a phi of an empty block is used only on that block's edge into the join.
    fn only_feeds_join(&self, phi: Instruction) -> bool {
        phi.uses().all(|operand| {
            let user = operand.user.as_instruction().filter(|user| user.is_phi());
            user.is_some_and(|user| user.block() == self.block && user.incoming_block(operand.index) == phi.block())
        })
    }

    fn finish(mut self) {
        self.edges.retain(|from| self.rows.contains_key(from));
        for (column, phi) in self.block.phis().enumerate() {
            phi.set_incoming(&self.edges.iter().map(|from| (self.rows[from][column], *from)).collect::<Vec<_>>());
        }
    }
}

/// What `value` is in `block` when that is entered from `from`.
fn seen_from(value: Value, block: Block, from: Block) -> Value {
    let phi = value.as_instruction().filter(|phi| phi.is_phi() && phi.block() == block);
    phi.and_then(|phi| phi.input_from(from)).unwrap_or(value)
}
