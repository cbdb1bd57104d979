//! What each operation's result is known to be, given its operands.

use crate::analysis::facts::{Facts, mask};
use crate::graph::{Flags, Op, Payload, Shape};

/// `operand` gives the facts of the inputs, by position.
pub(in crate::opt::combine) fn result(shape: &Shape, operand: impl Fn(usize) -> Facts) -> Facts {
    let (op, width) = (shape.op, shape.ty.width());
    let unknown = Facts::unknown(width);
    let (nuw, nsw) = (shape.flags.contains(Flags::NUW), shape.flags.contains(Flags::NSW));
    let binary = |transfer: fn(&Facts, &Facts) -> Facts| transfer(&operand(0), &operand(1));
    let boolean =
        |answer: Option<bool>| answer.map_or(Facts::unsigned(width, 0, 1), |it| Facts::exactly(width, it.into()));
    match op {
        _ if !shape.ty.is_int() => unknown,
        Op::Constant | Op::Opaque => match shape.payload {
            Payload::Bits(bits) => Facts::exactly(width, bits),
            Payload::Bounded { greatest, .. } => Facts::unsigned(width, 0, mask(width).min(greatest.into())),
            _ => unknown,
        },
        Op::Add => operand(0).add(&operand(1), nuw, nsw),
        Op::Sub => operand(0).sub(&operand(1), nuw, nsw),
        Op::Mul => operand(0).mul(&operand(1), nuw, nsw),
        Op::Shl => operand(0).shl(&operand(1), nuw, nsw),
        Op::Mad => operand(0).mul(&operand(1), false, false).add(&operand(2), false, false),
        Op::Udiv => binary(Facts::udiv),
        Op::Sdiv => binary(Facts::sdiv),
        Op::Urem => binary(Facts::urem),
        Op::Srem => binary(Facts::srem),
        Op::Lshr => binary(Facts::lshr),
        Op::Ashr => binary(Facts::ashr),
        Op::And => binary(Facts::and),
        Op::Or => binary(Facts::or),
        Op::Xor => binary(Facts::xor),
        Op::Umin => binary(Facts::umin_of),
        Op::Umax => binary(Facts::umax_of),
        Op::Smin => binary(Facts::smin_of),
        Op::Smax => binary(Facts::smax_of),
        Op::UmulHigh => binary(Facts::mul_high),
        Op::Abs => operand(0).abs(),
        Op::Select => operand(1).union(&operand(2)),
        Op::Zext => operand(0).zext(width),
        Op::Sext => operand(0).sext(width),
        Op::Trunc => operand(0).trunc(width),
        Op::CountBits => operand(0).count_ones(width),
        Op::FirstBitLow | Op::FirstBitHigh | Op::FirstBitSignedHigh => {
            let source = operand(0);
            let finds_one = source.umin > 0 && (op != Op::FirstBitSignedHigh || !source.contains(mask(source.width)));
            Facts::signed(width, if finds_one { 0 } else { -1 }, i64::from(source.width) - 1)
        }
        Op::ReverseBits => {
            let reversed = |bits: u64| bits.reverse_bits() >> (64 - width);
            Facts::from_bits(width, reversed(operand(0).zeros), reversed(operand(0).ones))
        }
        Op::Ubfe => {
            Facts::unsigned(width, 0, mask(operand(0).umax.min(u64::from(width) - 1) as u32).min(operand(2).umax))
        }
        Op::PackHalf => Facts::unsigned(width, 0, mask(16)),
        _ if op.pair().is_some() || op.outcomes().is_some() => boolean(decide(op, &operand(0), &operand(1))),
        _ => unknown,
    }
}

/// The answer to a comparison or an overflow test.
pub(in crate::opt::combine) fn decide(op: Op, a: &Facts, b: &Facts) -> Option<bool> {
    let whole = Facts::unknown(a.width);
    let unsigned = |least: u128, most: u128| leaves(least, most, 0, whole.umax.into());
    let signed = |least: i128, most: i128| leaves(least, most, whole.smin.into(), whole.smax.into());
    let [a_low, a_high, b_low, b_high] = [a.umin, a.umax, b.umin, b.umax].map(u128::from);
    let [a_least, a_most, b_least, b_most] = [a.smin, a.smax, b.smin, b.smax].map(i128::from);
    match op {
        Op::UaddOverflow | Op::UaddCarry => unsigned(a_low + b_low, a_high + b_high),
        Op::UsubOverflow | Op::UsubBorrow => decide(Op::Ult, a, b),
        Op::UmulOverflow => unsigned(a_low * b_low, a_high * b_high),
        Op::SaddOverflow => signed(a_least + b_least, a_most + b_most),
        Op::SsubOverflow => signed(a_least - b_most, a_most - b_least),
        Op::SmulOverflow => {
            let corners = [a_least * b_least, a_least * b_most, a_most * b_least, a_most * b_most];
            signed(corners.into_iter().min()?, corners.into_iter().max()?)
        }
        _ => op.outcomes().and_then(|wanted| a.compare(b).decide(wanted)),
    }
}

/// Whether the results from `least` to `most` lie outside `first..=last`, if all or none do.
fn leaves<T: Ord + Copy>(least: T, most: T, first: T, last: T) -> Option<bool> {
    if least > last || most < first { Some(true) } else { (least >= first && most <= last).then_some(false) }
}

/// Whether the result may be poison although no operand is.
pub(in crate::opt::combine) fn may_poison(shape: &Shape, operand: impl Fn(usize) -> Facts) -> bool {
    let promises = shape.flags & (Flags::POISON | Flags::NNAN | Flags::NINF);
    let unless = |holds: bool, flag: Flags| if holds { flag } else { Flags::empty() };
    let never = |test: Op, b: &Facts| decide(test, &operand(0), b) == Some(false);
    let wraps_never =
        |unsigned, signed, b: &Facts| unless(never(unsigned, b), Flags::NUW) | unless(never(signed, b), Flags::NSW);
    let kept = match shape.op {
        Op::Fptoui | Op::Fptosi => return true,
        op if op.is_shift() && operand(1).umax >= shape.ty.width().into() => return true,
        _ if promises.is_empty() => return false,
        Op::Add => wraps_never(Op::UaddOverflow, Op::SaddOverflow, &operand(1)),
        Op::Sub => wraps_never(Op::UsubOverflow, Op::SsubOverflow, &operand(1)),
        Op::Mul => wraps_never(Op::UmulOverflow, Op::SmulOverflow, &operand(1)),
        Op::Shl => {
            let (width, most) = (shape.ty.width(), operand(1).umax);
            let as_product = wraps_never(Op::UmulOverflow, Op::SmulOverflow, &Facts::exactly(width, 1 << most));
            as_product - unless(most + 1 == u64::from(width), Flags::NSW)
        }
        Op::Lshr | Op::Ashr => unless(operand(1).umax <= operand(0).zeros.trailing_ones().into(), Flags::EXACT),
        _ => Flags::empty(),
    };
    !kept.contains(promises)
}
