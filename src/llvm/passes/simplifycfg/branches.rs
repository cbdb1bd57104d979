//! Removes the edges that are never taken, and the blocks that are then out of reach.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::BlockIndex;
use crate::llvm::break_marks;
use crate::llvm::dx_op::DxOp;
use crate::llvm::flow::Flow;
use crate::llvm::ir::{Block, Instruction, Opcode, Value};
use crate::llvm::target::Target;

pub(super) fn fold(flow: &Flow, target: Target) -> bool {
    let mut decided = decisions(flow);
    let mut roots = vec![0];
    if target == Target::Dxil {
        keep_valid(flow, &mut decided, &mut roots);
    }
    let live = reachable(flow, &decided, roots);
    let mut changed = false;
    let mut dead = Vec::new();
    for (index, &block) in flow.blocks.iter().enumerate() {
        match decided[index] {
            _ if !live[index] => dead.push(block),
            Some(taken) => {
                branch_straight(block, flow.block(taken));
                changed = true;
            }
            None => changed |= drop_default_cases(block.terminator()),
        }
    }
    changed |= !dead.is_empty();
    if changed {
        let is_live = |block: &Block| live[flow.index(*block) as usize];
        flow.blocks.iter().copied().filter(is_live).for_each(|block| drop_stale_inputs(block, is_live));
        Block::erase_all(&dead);
    }
    changed
}

/// For each block whose conditional branch or switch always goes one way, that successor.
fn decisions(flow: &Flow) -> Vec<Option<BlockIndex>> {
    let infer = !break_marks::are_in(flow.blocks[0].function().module());
    let mut decided = vec![None; flow.blocks.len()];
    // For each condition, the latest block that is entered only when it is true, or only when it is false.
    let mut facts: FxHashMap<Value, (BlockIndex, u64)> = FxHashMap::default();
    for &index in flow.dominators.preorder() {
        let known = |facts: &FxHashMap<_, _>, condition: Value| {
            let fact = facts.get(&condition).filter(|&&(above, _)| flow.dominators.dominates(above, index));
            condition.as_int().or(fact.map(|&(_, truth)| truth))
        };
        if let &[from] = flow.cfg.predecessors(index)
            && let branch = flow.block(from).terminator()
            && let Some(condition) = branch.condition().filter(|_| infer && branch.opcode() == Opcode::Br)
            && known(&facts, condition).is_none()
        {
            facts.insert(condition, (index, u64::from(flow.cfg.successors(from)[0] == index)));
        }
        let terminator = flow.block(index).terminator();
        let Some(condition) = terminator.condition() else { continue };
        let successors = flow.cfg.successors(index);
        decided[index as usize] = match known(&facts, condition) {
            _ if successors.iter().all(|&successor| successor == successors[0]) => Some(successors[0]),
            Some(truth) if terminator.opcode() == Opcode::Br => Some(successors[usize::from(truth == 0)]),
            Some(number) => {
                let case = terminator.cases().position(|(value, _)| value.as_int() == Some(number));
                Some(successors[case.map_or(0, |case| case + 1)])
            }
            None => None,
        };
    }
    decided
}

fn successors<'f>(flow: &'f Flow, decided: &'f [Option<BlockIndex>], block: BlockIndex) -> &'f [BlockIndex] {
    let taken = &decided[block as usize];
    if taken.is_some() { taken.as_slice() } else { flow.cfg.successors(block) }
}

/// Marks `pending` and all the blocks that `next` leads to from there.
fn closure<I: Iterator<Item = BlockIndex>>(
    flow: &Flow,
    mut pending: Vec<BlockIndex>,
    next: impl Fn(BlockIndex) -> I,
) -> Vec<bool> {
    let mut marked = vec![false; flow.blocks.len()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut marked[block as usize], true) {
            pending.extend(next(block));
        }
    }
    marked
}

fn reachable(flow: &Flow, decided: &[Option<BlockIndex>], roots: Vec<BlockIndex>) -> Vec<bool> {
    closure(flow, roots, |block| successors(flow, decided, block).iter().copied())
}

/// Takes back the decisions that would leave a loop without an exit, or lose an operation that the validator
/// demands to see. The blocks on the way to one are added to `roots`, as they may be unreachable already.
fn keep_valid(flow: &Flow, decided: &mut [Option<BlockIndex>], roots: &mut Vec<BlockIndex>) {
    let live = reachable(flow, decided, roots.clone());
    if live.iter().all(|&live| live) && decided.iter().all(Option::is_none) {
        return;
    }
    let all = || 0..flow.blocks.len() as BlockIndex;
    let demands = |block| flow.block(block).instructions().filter_map(demanded_operation);
    let kept: FxHashSet<_> = all().filter(|&block| live[block as usize]).flat_map(demands).collect();
    let at_risk = all().filter(|&block| !live[block as usize] && demands(block).any(|demand| !kept.contains(&demand)));

    let predecessors = |block| flow.cfg.predecessors(block).iter().copied();
    let leads_to_demand =
        closure(flow, at_risk.collect(), |block| predecessors(block).filter(|&from| !live[from as usize]));
    roots.extend(all().filter(|&block| leads_to_demand[block as usize]));
    let exits = all().filter(|&block| flow.cfg.successors(block).is_empty()).collect();
    let reaches_exit = closure(flow, exits, |block| {
        let decided = &*decided;
        predecessors(block).filter(move |&from| decided[from as usize].is_none_or(|taken| taken == block))
    });
    for block in all() {
        let successors = flow.cfg.successors(block);
        let loses_edge = successors.iter().any(|&to| Some(to) != decided[block as usize]);
        let loses_demand = successors.iter().any(|&to| leads_to_demand[to as usize]);
        if loses_edge && (loses_demand || !reaches_exit[block as usize]) {
            decided[block as usize] = None;
        }
    }
}

/// The opcode and the place of a store to an output, or of a call that a mesh or amplification shader must make.
fn demanded_operation(instruction: Instruction) -> Option<SmallVec<[Value; 4]>> {
    let identifying = match DxOp::of(instruction)?.0 {
        5 | 106 | 171 | 172 => 4,
        168 | 173 => 1,
        _ => return None,
    };
    Some(instruction.arguments().take(identifying).collect())
}

/// Replaces a block's terminator with a plain branch. Hints on how to branch have lost their subject.
pub(super) fn branch_straight(block: Block, to: Block) {
    let old = block.terminator();
    let new = Instruction::branch(to).place_before(old);
    let loop_hints = block.function().module().metadata_kind("llvm.loop");
    new.set_location(old.location());
    new.attach(loop_hints, old.attachment(loop_hints));
    old.erase();
}

/// Removes the cases of a switch that go where its default goes.
fn drop_default_cases(terminator: Instruction) -> bool {
    let default = terminator.successors().next();
    let cases = terminator.cases().enumerate().rev();
    let redundant: Vec<u32> = cases.filter(|&(_, (_, to))| Some(to) == default).map(|(case, _)| case as u32).collect();
    if !redundant.is_empty() {
        // Branch weights are listed by case.
        terminator.attach(terminator.block().function().module().metadata_kind("prof"), None);
    }
    redundant.iter().for_each(|&case| terminator.remove_case(case));
    !redundant.is_empty()
}

/// Leaves each phi of `block` one input for each edge from a live block.
fn drop_stale_inputs(block: Block, is_live: impl Fn(&Block) -> bool) {
    let mut edges: FxHashMap<Block, usize> = FxHashMap::default();
    block.predecessors().filter(is_live).for_each(|from| *edges.entry(from).or_default() += 1);
    let count = edges.values().sum::<usize>() as u32;
    for phi in block.phis().filter(|phi| phi.operand_count() != count) {
        let mut left = edges.clone();
        let mut has_edge = |from| left.get_mut(&from).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        phi.set_incoming(&phi.incoming().filter(|&(_, from)| has_edge(from)).collect::<Vec<_>>());
    }
}
