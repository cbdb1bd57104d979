//! Integer operations on constants.

use super::Constant;
use crate::analysis::facts::{mask, sign_bit, signed};
use crate::graph::{Op, Type};

pub(super) fn fold(op: Op, ty: Type, operands: &[Constant]) -> Option<u64> {
    let width = operands.first()?.ty.width();
    let bits = match *operands {
        [a] => unary(op, a.bits, width)?,
        [a, b] => binary(op, a.bits, b.bits, width)?,
        [a, b, c] if op == Op::Mad => a.bits.wrapping_mul(b.bits).wrapping_add(c.bits),
        [size, offset, source] => extract_field(op, size.bits, offset.bits, source.bits, width)?,
        [size, offset, field, base] if op == Op::Bfi => {
            let offset = offset.bits % u64::from(width);
            let place = mask((size.bits % u64::from(width)) as u32) << offset;
            field.bits << offset & place | base.bits & !place
        }
        _ => return None,
    };
    Some(bits & mask(ty.width()))
}

/// `unary` for one operation, which the compiled rules name by its position in `Op::ALL`.
#[inline]
pub(in crate::opt) fn unary_as<const OP: usize>(a: u64, from: u32, to: u32) -> u64 {
    unary(const { Op::ALL[OP] }, a, from).expect("the operation takes one integer") & mask(to)
}

/// `binary` for one operation.
#[inline]
pub(in crate::opt) fn binary_as<const OP: usize>(a: u64, b: u64, width: u32) -> Option<u64> {
    binary(const { Op::ALL[OP] }, a, b, width).map(|bits| bits & mask(width))
}

/// `binary_as` for an operation that is never undefined.
#[inline]
pub(in crate::opt) fn total_as<const OP: usize>(a: u64, b: u64, width: u32) -> u64 {
    binary_as::<OP>(a, b, width).expect("the operation is defined everywhere")
}

#[inline(always)]
fn unary(op: Op, a: u64, width: u32) -> Option<u64> {
    let leading_zeros = |bits: u64| u64::from(bits.leading_zeros() - (64 - width));
    let from_top = |bits: u64| if bits == 0 { u64::MAX } else { leading_zeros(bits) };
    Some(match op {
        Op::Zext | Op::Trunc => a,
        Op::Sext => signed(a, width) as u64,
        Op::Abs => signed(a, width).unsigned_abs(),
        Op::Nabs => signed(a, width).unsigned_abs().wrapping_neg(),
        Op::CountBits => a.count_ones().into(),
        Op::FirstBitLow if a == 0 => u64::MAX,
        Op::FirstBitLow | Op::Ctz => a.trailing_zeros().min(width).into(),
        Op::FirstBitHigh => from_top(a),
        Op::FirstBitSignedHigh => from_top(if a & sign_bit(width) == 0 { a } else { !a & mask(width) }),
        Op::ReverseBits => a.reverse_bits() >> (64 - width),
        Op::Clz => leading_zeros(a),
        _ => return None,
    })
}

/// The result may have bits above `width`.
#[inline(always)]
fn binary(op: Op, a: u64, b: u64, width: u32) -> Option<u64> {
    let (x, y) = (signed(a, width), signed(b, width));
    let (wide_x, wide_y, product) = (i128::from(x), i128::from(y), u128::from(a) * u128::from(b));
    let wraps_signed = |exact: i128| u64::from(exact != signed(exact as u64, width).into());
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => product as u64,
        Op::Udiv => a.checked_div(b)?,
        Op::Urem => a.checked_rem(b)?,
        Op::Sdiv | Op::Srem if a == sign_bit(width) && y == -1 => return None,
        Op::Sdiv => x.checked_div(y)? as u64,
        Op::Srem => x.checked_rem(y)? as u64,
        Op::Shl | Op::Lshr | Op::Ashr if b >= width.into() => return None,
        Op::Shl => a << b,
        Op::Lshr => a >> b,
        Op::Ashr => (x >> b) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Umin => a.min(b),
        Op::Umax => a.max(b),
        Op::Smin => x.min(y) as u64,
        Op::Smax => x.max(y) as u64,
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Ult | Op::UsubOverflow | Op::UsubBorrow => (a < b).into(),
        Op::Ule => (a <= b).into(),
        Op::Slt => (x < y).into(),
        Op::Sle => (x <= y).into(),
        Op::UaddOverflow | Op::UaddCarry => (a > mask(width) - b).into(),
        Op::UmulOverflow => (product >> width != 0).into(),
        Op::UmulHigh => (product >> width) as u64,
        Op::SaddOverflow => wraps_signed(wide_x + wide_y),
        Op::SsubOverflow => wraps_signed(wide_x - wide_y),
        Op::SmulOverflow => wraps_signed(wide_x * wide_y),
        _ => return None,
    })
}

fn extract_field(op: Op, size: u64, offset: u64, source: u64, width: u32) -> Option<u64> {
    let (size, offset) = ((size % u64::from(width)) as u32, (offset % u64::from(width)) as u32);
    match op {
        Op::Ubfe => Some(source >> offset & mask(size)),
        Op::Sbfe if size == 0 => Some(0),
        Op::Sbfe => Some(signed(source >> offset, size.min(width - offset)) as u64),
        _ => None,
    }
}
