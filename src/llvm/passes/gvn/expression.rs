//! What makes two instructions compute the same value.

use smallvec::SmallVec;

use super::loads::Version;
use crate::analysis::Effect;
use crate::llvm::dx_op::DxOp;
use crate::llvm::ir::{Block, Instruction, Opcode, Predicate, Type, Value};

/// All of an instruction but its flags and attachments. Operands that commute are ordered by address, which
/// decides only what is equal to what, and so never shows in the output.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Expression {
    opcode: Opcode,
    ty: Type,
    indexed: Option<Type>,
    operands: SmallVec<[Value; 4]>,
    /// A predicate, indices, a shuffle's mask, or the attributes of a call's result.
    details: SmallVec<[usize; 1]>,
    /// A marked access costs a loop over the lanes, and an unmarked one is wrong where they differ.
    is_non_uniform: bool,
    /// For what needs the same lanes to be active.
    block: Option<Block>,
    /// For what reads a resource that the shader may write through another binding.
    resources: Option<Version>,
}

impl Expression {
    /// `None` for an instruction that no other can stand for. `resources` is their state, if that can change.
    pub(super) fn of(instruction: Instruction, resources: Option<Version>) -> Option<Self> {
        if !matches!(instruction.effect(), Effect::Pure | Effect::Trapping) || instruction.ty().is_void() {
            return None;
        }
        let opcode = instruction.opcode();
        let mut operands: SmallVec<[Value; 4]> = instruction.operands().collect();
        let mut details = SmallVec::new();
        let mut order = |first: usize| {
            let swap = operands.get(first + 1).is_some_and(|second| second.raw() < operands[first].raw());
            if swap {
                operands.swap(first, first + 1);
            }
            swap
        };
        match opcode {
            Opcode::Add | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor | Opcode::FAdd | Opcode::FMul => {
                order(0);
            }
            Opcode::ICmp | Opcode::FCmp => {
                let predicate = instruction.predicate()?;
                details.push(if order(0) { mirrored(predicate) } else { predicate } as usize);
            }
            Opcode::Call => {
                // The integer minima and maxima, the wide products, UAddc, and the factors of the multiply-adds.
                if DxOp::of(instruction).is_some_and(DxOp::commutes) {
                    order(1);
                }
                // Attributes such as `range` can make a result poison.
                details.extend(instruction.result_attributes());
            }
            Opcode::Phi => {
                let mut inputs: Vec<_> = instruction.incoming().collect();
                inputs.sort_unstable_by_key(|(_, block)| block.raw());
                operands = inputs.into_iter().map(|(value, _)| value).chain([instruction.block().value()]).collect();
            }
            Opcode::ShuffleVector => details.extend(instruction.shuffle_mask().into_iter().map(|lane| lane as usize)),
            _ => details.extend(instruction.indices().iter().map(|&index| index as usize)),
        }
        Some(Self {
            opcode,
            ty: instruction.ty(),
            indexed: instruction.source_element_type(),
            operands,
            details,
            is_non_uniform: instruction.is_marked_non_uniform(),
            block: instruction.relies_on_uniform_index().then(|| instruction.block()),
            resources: resources.filter(|_| DxOp::of(instruction).is_some_and(DxOp::reads_resource)),
        })
    }
}

/// The predicate that gives the same answer with its operands swapped.
fn mirrored(predicate: Predicate) -> Predicate {
    use Predicate::*;
    const PAIRS: [(Predicate, Predicate); 8] =
        [(Ugt, Ult), (Uge, Ule), (Sgt, Slt), (Sge, Sle), (FOgt, FOlt), (FOge, FOle), (FUgt, FUlt), (FUge, FUle)];
    let mut both_ways = PAIRS.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    both_ways.find(|&(from, _)| from == predicate).map_or(predicate, |(_, to)| to)
}
