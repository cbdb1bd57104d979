//! Integer arithmetic. Results are computed exactly in 128 bits and then held against the type.

use super::value::{Kind, Lane};
use crate::syntax::Flags;

/// The exact sum, difference or product. One that exceeds 128 bits saturates, and so does not fit.
fn exact(operation: &str, a: Lane, b: Lane, signed: bool) -> i128 {
    let (a, b) = (number(a, signed), number(b, signed));
    match operation {
        "add" => a + b,
        "sub" => a - b,
        _ => a.saturating_mul(b),
    }
}

pub fn number(lane: Lane, signed: bool) -> i128 {
    if signed { lane.signed().into() } else { lane.bits.into() }
}

/// The least and greatest value of an integer type.
pub fn limits(kind: Kind, signed: bool) -> (i128, i128) {
    let half = i128::from(kind.sign_bit());
    if signed { (-half, half - 1) } else { (0, 2 * half - 1) }
}

fn fits(value: i128, kind: Kind, signed: bool) -> bool {
    let (least, greatest) = limits(kind, signed);
    (least..=greatest).contains(&value)
}

pub fn overflows(operation: &str, a: Lane, b: Lane, signed: bool) -> Lane {
    Lane::truth(!fits(exact(operation, a, b, signed), a.kind, signed)).depending_on(&[a, b])
}

pub fn saturating(operation: &str, a: Lane, b: Lane, signed: bool) -> Lane {
    let (least, greatest) = limits(a.kind, signed);
    Lane::new(a.kind, exact(operation, a, b, signed).clamp(least, greatest) as u64).depending_on(&[a, b])
}

/// `add`, `sub` or `mul`.
pub fn arithmetic(operation: &str, flags: Flags, a: Lane, b: Lane) -> Lane {
    let bits = match operation {
        "add" => a.bits.wrapping_add(b.bits),
        "sub" => a.bits.wrapping_sub(b.bits),
        _ => a.bits.wrapping_mul(b.bits),
    };
    let may_overflow = |signed| {
        let flag = overflows(operation, a, b, signed);
        flag.bits == 1 || flag.is_vague()
    };
    // A free bit reaches every bit above it through the carries.
    let scaled = |a: Lane, b: Lane| {
        a.loose.unbounded_shl(if operation == "mul" { (b.bits | b.loose).trailing_zeros() } else { 0 })
    };
    let loose = scaled(a, b) | scaled(b, a);
    Lane::new(a.kind, bits)
        .loosened(loose | loose.wrapping_neg())
        .poisoned_by(&[a, b])
        .poisoned_if(flags.nuw && may_overflow(false) || flags.nsw && may_overflow(true))
}

/// `and`, `or` or `xor`.
pub fn logic(operation: &str, a: Lane, b: Lane) -> Lane {
    let (bits, decided) = match operation {
        "and" => (a.bits & b.bits, !(a.bits | a.loose) | !(b.bits | b.loose)),
        "or" => (a.bits | b.bits, a.bits & !a.loose | b.bits & !b.loose),
        _ => (a.bits ^ b.bits, 0),
    };
    Lane::new(a.kind, bits).loosened((a.loose | b.loose) & !decided).poisoned_by(&[a, b])
}

/// `shl`, `lshr` or `ashr`.
pub fn shift(operation: &str, flags: Flags, a: Lane, amount: Lane) -> Lane {
    let width = u64::from(a.kind.width());
    let by = amount.bits % width;
    let shifted = |bits: u64| match operation {
        "shl" => bits << by,
        "lshr" => bits >> by,
        _ => (Lane::new(a.kind, bits).signed() >> by) as u64,
    };
    let result = Lane::new(a.kind, shifted(a.bits));
    let broken = flags.nuw && result.bits >> by != a.bits
        || flags.nsw && result.signed() >> by != a.signed()
        || flags.exact && a.bits & ((1 << by) - 1) != 0
        || (flags.nuw || flags.nsw || flags.exact) && (a.is_vague() || amount.is_vague());
    result
        .loosened(shifted(a.loose))
        .depending_on(&[amount])
        .poisoned_if(a.poison || broken || amount.bits | amount.loose >= width)
}

/// `udiv`, `sdiv`, `urem` or `srem`, and whether the division may be by zero or overflow.
pub fn divide(operation: &str, flags: Flags, a: Lane, b: Lane) -> (Lane, bool) {
    let signed = operation.starts_with('s');
    let (dividend, divisor) = (number(a, signed), number(b, signed));
    let may_be = |lane: Lane, bits: u64| lane.poison || (lane.bits ^ bits) & !lane.loose & lane.kind.mask() == 0;
    let faults = may_be(b, 0) || signed && may_be(b, u64::MAX) && may_be(a, a.kind.sign_bit());
    let remainder = dividend.checked_rem(divisor).unwrap_or(-1);
    let result = if operation.ends_with("rem") { remainder } else { dividend.checked_div(divisor).unwrap_or(-1) };
    let result = Lane::new(a.kind, result as u64).depending_on(&[a, b]).loosened_if(faults);
    (result.poisoned_if(flags.exact && (remainder != 0 || result.is_vague())), faults)
}

pub fn compare(predicate: &str, a: Lane, b: Lane) -> Lane {
    let signed = predicate.starts_with('s');
    let order = number(a, signed).cmp(&number(b, signed));
    let holds = match predicate.trim_start_matches(['s', 'u']) {
        "eq" => order.is_eq() && a.kind == b.kind,
        "ne" => order.is_ne() || a.kind != b.kind,
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        _ => order.is_ge(),
    };
    Lane::truth(holds).depending_on(&[a, b])
}

/// `trunc`, `zext` or `sext`.
pub fn resize(a: Lane, to: Kind, signed: bool) -> Lane {
    let extended = |bits| number(Lane::new(a.kind, bits), signed) as u64;
    Lane::new(to, extended(a.bits)).loosened(extended(a.loose)).poisoned_by(&[a])
}

/// The smaller or larger operand.
pub fn extreme(larger: bool, a: Lane, b: Lane, signed: bool) -> Lane {
    let first = (number(a, signed) > number(b, signed)) == larger;
    Lane::new(a.kind, if first { a.bits } else { b.bits }).depending_on(&[a, b])
}

pub fn leading_zeros(a: Lane) -> u32 {
    a.bits.leading_zeros() - (64 - a.kind.width())
}

pub fn reversed(a: Lane) -> u64 {
    a.bits.reverse_bits() >> (64 - a.kind.width())
}
