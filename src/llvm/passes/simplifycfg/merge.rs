//! Removes the phis that have one value, and joins each block to a predecessor that leads nowhere else.

use rustc_hash::FxHashMap;

use crate::llvm::flow::Flow;
use crate::llvm::ir::{Block, Opcode};
use crate::llvm::passes::can_replace;
use crate::llvm::target::Target;

pub(super) fn run(flow: &Flow, target: Target) -> bool {
    let mut changed = false;
    let mut merged_into: FxHashMap<Block, Block> = FxHashMap::default();
    let mut emptied = Vec::new();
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
        if let Some(head) = block.sole_predecessor().filter(leads_only_here).filter(|_| block.phis().next().is_none()) {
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
