//! Removes the phis that have one value, and joins each block to a predecessor that leads nowhere else.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{BlockIndex, Effect, Loops};
use crate::llvm::flow::Flow;
use crate::llvm::ir::{Block, Instruction, Opcode};
use crate::llvm::passes::can_replace;
use crate::llvm::target::Target;

pub(super) fn run(flow: &Flow, target: Target) -> bool {
    let mut changed = false;
    let mut merged_into: FxHashMap<Block, Block> = FxHashMap::default();
    let mut emptied = Vec::new();
    let on_way_out = lane_dependent_breaks(flow);
    // In this order a chain grows from its head, so each instruction moves once.
    for block in flow.reverse_postorder() {
        for phi in block.phis() {
            if let Some(input) = phi.sole_input().filter(|&input| can_replace(target, phi.value(), input)) {
                phi.replace_all_uses_with(input);
                phi.erase();
                changed = true;
            }
        }
        let leads_only_here = |from: &Block| from.terminator().opcode() == Opcode::Br && from.successors().len() == 1;
        if let Some(head) = block.sole_predecessor().filter(leads_only_here)
            && block.phis().next().is_none()
            && !on_way_out.contains(&head)
        {
            head.terminator().erase();
            head.append(block);
            merged_into.insert(block, head);
            emptied.push(block);
        }
    }
    if emptied.is_empty() {
        return changed;
    }
    for phi in flow.blocks.iter().flat_map(|block| block.phis()) {
        for (index, (_, from)) in (0..).zip(phi.incoming()) {
            if let Some(&head) = merged_into.get(&from) {
                phi.set_incoming_block(index, head);
            }
        }
    }
    Block::erase_all(&emptied);
    true
}

/// The blocks on the way out of a waterfall loop whose code depends on the active lanes. Lanes run such a block round
/// by round, and what follows it together, so the two stay apart.
fn lane_dependent_breaks(flow: &Flow) -> FxHashSet<Block> {
    let loops = Loops::new(&flow.cfg, &flow.dominators);
    let sees_lanes = |block: Block| block.instructions().any(|it| it.effect() == Effect::Convergent);
    let waterfalls: FxHashSet<_> = (0..flow.blocks.len() as BlockIndex)
        .filter_map(|index| loops.innermost(index).filter(|_| sees_lanes(flow.block(index))))
        .collect();
    let mut leaving = vec![false; flow.blocks.len()];
    let mut breaks = FxHashSet::default();
    for &index in flow.dominators.reverse_postorder() {
        let &[from] = flow.cfg.predecessors(index) else { continue };
        let is_exit = loops.leaves(from, index) && loops.innermost(from).is_some_and(|it| waterfalls.contains(&it));
        if is_exit || leaving[from as usize] && flow.cfg.successors(from).len() == 1 {
            leaving[index as usize] = true;
            let block = flow.block(index);
            breaks.extend(block.instructions().any(Instruction::depends_on_active_lanes).then_some(block));
        }
    }
    breaks
}
