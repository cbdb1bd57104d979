//! The one place that decides where a new instruction goes.
//!
//! A position lies after the operands, dominates whatever must see the new value, and is open to ordinary code: after
//! phis and variables, and not past a merge instruction. Asking changes nothing, and fails when there is no such position.

use super::{BlockIndex, Dominators};

/// The order of a function's instructions.
pub(crate) trait Layout {
    type Instruction: Copy + Eq;

    fn block_of(&self, instruction: Self::Instruction) -> BlockIndex;

    /// Whether `a` comes strictly before `b`, in the block that holds both.
    fn precedes(&self, a: Self::Instruction, b: Self::Instruction) -> bool;

    /// The first instruction that ordinary code may be put before: the one after the phis and variables.
    fn first_open(&self, block: BlockIndex) -> Self::Instruction;

    /// The last instruction that ordinary code may be put before: the merge instruction, or else the terminator.
    fn last_open(&self, block: BlockIndex) -> Self::Instruction;
}

/// A position, named by the instruction that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Before<I>(pub(crate) I);

/// The latest position for a value that takes over every use of each of `replaced`.
///
/// `operands` lists the instructions that the value reads; constants and parameters need no mention. For a value that
/// only has to be visible to some users, pass those as `replaced`, with a predecessor's `last_open` for a phi's use.
pub(crate) fn replacing<L: Layout>(
    layout: &L,
    dominators: &Dominators,
    replaced: impl IntoIterator<Item = L::Instruction>,
    operands: impl IntoIterator<Item = L::Instruction>,
) -> Option<Before<L::Instruction>> {
    let mut replaced = replaced.into_iter();
    let mut latest = open_position_at(layout, replaced.next()?);
    for next in replaced {
        let next = open_position_at(layout, next);
        let block = dominators.common(layout.block_of(latest), layout.block_of(next))?;
        latest = match (layout.block_of(latest) == block, layout.block_of(next) == block) {
            (true, true) if layout.precedes(next, latest) => next,
            (true, _) => latest,
            (false, true) => next,
            (false, false) => layout.last_open(block),
        };
    }
    after_operands(layout, dominators, Before(latest), operands)
}

/// Whether code at `position` may read the result of `definition`.
pub(crate) fn is_available<L: Layout>(
    layout: &L,
    dominators: &Dominators,
    definition: L::Instruction,
    Before(position): Before<L::Instruction>,
) -> bool {
    let (above, below) = (layout.block_of(definition), layout.block_of(position));
    if above == below { layout.precedes(definition, position) } else { dominators.dominates(above, below) }
}

fn after_operands<L: Layout>(
    layout: &L,
    dominators: &Dominators,
    position: Before<L::Instruction>,
    operands: impl IntoIterator<Item = L::Instruction>,
) -> Option<Before<L::Instruction>> {
    let ready = dominators.is_reachable(layout.block_of(position.0))
        && operands.into_iter().all(|operand| is_available(layout, dominators, operand, position));
    ready.then_some(position)
}

fn open_position_at<L: Layout>(layout: &L, instruction: L::Instruction) -> L::Instruction {
    let block = layout.block_of(instruction);
    let (first, last) = (layout.first_open(block), layout.last_open(block));
    if layout.precedes(instruction, first) {
        first
    } else if layout.precedes(last, instruction) {
        last
    } else {
        instruction
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Cfg;

    /// Instruction `10 * b + n` is the nth of block b. Each block has phis at 0 and 1, and a merge at 8.
    struct Decimal;

    impl Layout for Decimal {
        type Instruction = u32;

        fn block_of(&self, instruction: u32) -> BlockIndex {
            instruction / 10
        }

        fn precedes(&self, a: u32, b: u32) -> bool {
            a < b
        }

        fn first_open(&self, block: BlockIndex) -> u32 {
            block * 10 + 2
        }

        fn last_open(&self, block: BlockIndex) -> u32 {
            block * 10 + 8
        }
    }

    /// In a diamond of blocks 0 to 3, beside the unreachable block 4.
    fn place(replaced: &[u32], operands: &[u32]) -> Option<u32> {
        let dominators = Dominators::new(&Cfg::new(5, &[(0, 1), (0, 2), (1, 3), (2, 3), (4, 3)]));
        replacing(&Decimal, &dominators, replaced.iter().copied(), operands.iter().copied()).map(|before| before.0)
    }

    #[test]
    fn dominates_every_replaced_value() {
        assert_eq!(place(&[16, 14], &[3]), Some(14));
        assert_eq!(place(&[35, 4], &[3]), Some(4));
        assert_eq!(place(&[14, 24], &[3]), Some(8));
    }

    #[test]
    fn keeps_clear_of_phis_and_merges() {
        assert_eq!(place(&[30], &[31]), Some(32));
        assert_eq!(place(&[9], &[]), Some(8));
    }

    #[test]
    fn refuses_when_an_operand_comes_too_late() {
        assert_eq!(place(&[16, 14], &[15]), None);
        assert_eq!(place(&[14], &[14]), None);
        assert_eq!(place(&[35], &[13]), None);
        assert_eq!(place(&[45], &[]), None);
    }
}
