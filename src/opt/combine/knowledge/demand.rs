//! Which bits of each value its users read.

use crate::analysis::facts::{mask, sign_bit};
use crate::analysis::{BlockIndex, Dominators};
use crate::graph::{Graph, Op, Value};

/// For each value, the bits that matter. A value of which all do has all 64 set.
///
/// A user's poison flags do not count, so whoever changes the other bits must drop those flags.
pub(in crate::opt::combine) fn demanded_bits(graph: &Graph, dominators: &Dominators, block_count: usize) -> Vec<u64> {
    let mut demanded = vec![0; graph.value_count()];
    // Phis and unreachable code read values that come later, so they go first.
    for block in 0..block_count as BlockIndex {
        let is_reachable = dominators.is_reachable(block);
        for user in graph.instructions(block).take_while(|&user| !is_reachable || graph.op(user) == Op::Phi) {
            graph.operands(user).for_each(|operand| demanded[operand.index()] = u64::MAX);
        }
    }
    for &block in dominators.preorder().iter().rev() {
        for user in std::iter::successors(Some(graph.terminator(block)), |&value| graph.previous(value)) {
            let all = mask(graph.ty(user).width());
            let wanted = demanded[user.index()] & all;
            if wanted == all {
                demanded[user.index()] = u64::MAX;
            }
            let reads_all = !graph.op(user).is_arithmetic() || wanted == all && passes_all_bits_on(graph.op(user));
            for (position, operand) in graph.operands(user).enumerate() {
                if demanded[operand.index()] != u64::MAX {
                    demanded[operand.index()] |=
                        if reads_all { u64::MAX } else { of_operand_in(graph, user, position, wanted) };
                }
            }
        }
    }
    demanded
}

/// The commonest operations that need every bit of their operands for every bit of their result.
fn passes_all_bits_on(op: Op) -> bool {
    matches!(op, Op::Add | Op::Sub | Op::Xor | Op::Select | Op::Mad | Op::Zext | Op::Eq | Op::Ne)
}

fn of_operand_in(graph: &Graph, user: Value, position: usize, wanted: u64) -> u64 {
    let (op, ty) = (graph.op(user), graph.ty(graph.operand(user, position)));
    if !ty.is_int() {
        return u64::MAX;
    }
    let other = (graph.operands(user).len() == 2).then(|| graph.as_constant(graph.operand(user, 1 - position)));
    of_operand(op, position, ty.width(), other.flatten(), wanted)
}

/// The bits of an operand that decide the bits `wanted` of the result. `other` is the other of two operands, if constant.
pub(in crate::opt::combine) fn of_operand(op: Op, position: usize, width: u32, other: Option<u64>, wanted: u64) -> u64 {
    let (all, sign) = (mask(width), sign_bit(width));
    let at_or_below = mask(64 - wanted.leading_zeros());
    let amount = other.filter(|&amount| amount < width.into());
    match (op, position, other, amount) {
        (Op::And, _, Some(bits), _) => wanted & bits,
        (Op::Or, _, Some(bits), _) => wanted & !bits,
        (Op::And | Op::Or | Op::Xor | Op::Trunc | Op::Zext, ..) | (Op::Select, 1 | 2, ..) => wanted,
        (Op::Mul, _, Some(factor @ 1..), _) => at_or_below >> factor.trailing_zeros(),
        (Op::Add | Op::Sub | Op::Mul | Op::Mad, ..) => at_or_below,
        (Op::Shl, 0, _, Some(amount)) => wanted >> amount,
        (Op::Shl, 0, ..) => at_or_below,
        (Op::Lshr, 0, _, Some(amount)) => wanted << amount,
        (Op::Ashr, 0, _, Some(amount)) if wanted > all >> amount => wanted << amount | sign,
        (Op::Ashr, 0, _, Some(amount)) => wanted << amount,
        (Op::Sext, ..) if wanted > all => wanted | sign,
        (Op::Sext, ..) => wanted,
        (Op::Slt, 0, Some(0), _) => sign,
        (Op::Slt, 1, Some(bits), _) if bits == all => sign,
        (Op::Ult, 0, Some(bound @ 1..), _) => all << bound.trailing_zeros(),
        (Op::Ult, 1, Some(bound), _) if bound < all => all << bound.trailing_ones(),
        _ => u64::MAX,
    }
}
