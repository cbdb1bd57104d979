//! `dce`: deletes what no side effect needs.
//!
//! Everything counts as dead until a side effect is found to need it, so values that only feed each other go too.
//! The writes to a local array are needed only once a read of it is. Branches and loops all stay.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::dx_op::DxOp;
use crate::llvm::ir::{Block, Function, Instruction, Opcode, Value};
use crate::llvm::memory::{Address, Touch, is_private};

/// How many later stores are remembered while looking for one that overwrites an earlier store.
const STORE_WINDOW: usize = 32;

pub(super) fn run(function: Function) -> bool {
    // Deleting a load can leave a store overwritten, and deleting that store can leave a load unused.
    super::repeat(|| {
        function.blocks().fold(false, |changed, block| erase_overwritten(block) | changed) | erase_unneeded(function)
    })
}

fn erase_unneeded(function: Function) -> bool {
    // For each alloca whose uses are all known: its writes. For each load from such an alloca: the alloca.
    let mut writes_to = FxHashMap::default();
    let mut source_of = FxHashMap::default();
    for alloca in function.instructions().filter(|instruction| instruction.opcode() == Opcode::Alloca) {
        if let Some((loads, writes)) = accesses(alloca) {
            source_of.extend(loads.into_iter().map(|load| (load, alloca)));
            writes_to.insert(alloca, writes);
        }
    }
    let local_writes: FxHashSet<Instruction> = writes_to.values().flatten().copied().collect();
    let is_root = |instruction: &Instruction| has_side_effect(*instruction) && !local_writes.contains(instruction);
    let mut pending: Vec<Instruction> = function.instructions().filter(is_root).collect();
    let mut needed = FxHashSet::default();
    while let Some(instruction) = pending.pop() {
        if needed.insert(instruction) {
            pending.extend(instruction.operands().filter_map(Value::as_instruction));
            pending.extend(source_of.get(&instruction).and_then(|alloca| writes_to.remove(alloca)).unwrap_or_default());
        }
    }
    let dead: Vec<Instruction> = function.instructions().filter(|instruction| !needed.contains(instruction)).collect();
    dead.iter().rev().for_each(|instruction| instruction.erase());
    !dead.is_empty()
}

fn has_side_effect(instruction: Instruction) -> bool {
    let never_discards = || {
        DxOp::of(instruction) == Some(DxOp::DISCARD)
            && instruction.arguments().nth(1).and_then(Value::as_int) == Some(0)
    };
    !instruction.effect().is_removable_when_unused() && !never_discards()
}

/// The loads from an alloca, and its stores and lifetime markers. `None` if its address is put to another use.
fn accesses(alloca: Instruction) -> Option<(Vec<Instruction>, Vec<Instruction>)> {
    let (mut loads, mut writes) = (Vec::new(), Vec::new());
    let mut pointers = vec![alloca];
    while let Some(pointer) = pointers.pop() {
        for operand in pointer.uses() {
            let user = operand.user.as_instruction()?;
            match (user.opcode(), operand.index) {
                (Opcode::GetElementPtr | Opcode::BitCast, 0) => pointers.push(user),
                (Opcode::Load, _) if user.is_simple_access() => loads.push(user),
                (Opcode::Store, 1) if user.is_simple_access() => writes.push(user),
                _ if user.is_lifetime_marker() => writes.push(user),
                _ => return None,
            }
        }
    }
    Some((loads, writes))
}

/// Deletes the stores that a later one in the block overwrites before anything can look.
fn erase_overwritten(block: Block) -> bool {
    let mut overwritten: VecDeque<Address> = VecDeque::new();
    let mut changed = false;
    for instruction in std::iter::successors(Some(block.terminator()), |instruction| instruction.previous()) {
        let address = instruction.simple_access().map(|(pointer, ty)| Address::of(pointer, ty));
        match (instruction.opcode(), address) {
            (Opcode::Store, Some(address)) if overwritten.contains(&address) => {
                instruction.erase();
                changed = true;
            }
            (Opcode::Store, Some(address)) => {
                overwritten.push_front(address);
                overwritten.truncate(STORE_WINDOW);
            }
            (_, Some(loaded)) => overwritten.retain(|address| !address.may_overlap(&loaded)),
            _ if overwritten.is_empty() => {}
            // A discard can end the invocation before the later store.
            _ if DxOp::of(instruction) == Some(DxOp::DISCARD) => overwritten.clear(),
            _ => match instruction.reads() {
                Touch::Nothing => {}
                Touch::Shared => overwritten.retain(|address| address.object.is_some_and(is_private)),
                Touch::Through(_) | Touch::Anything => overwritten.clear(),
            },
        }
    }
    changed
}
