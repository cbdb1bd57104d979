//! The `llvm.*` intrinsics that only compute.

use super::float::Arithmetic;
use super::integer;
use super::value::{Lane, Value};
use crate::syntax::Flags;

/// The result of the intrinsic `name`, given without `llvm.`, or `None` if it is not known.
pub fn call(name: &str, floats: Arithmetic, arguments: &[Value]) -> Option<Value> {
    let (stem, suffix) = name.split_once('.')?;
    let (signed, operation) = (stem.starts_with('s'), &stem[1..]);
    if suffix.starts_with("with.overflow") {
        let result = Value::lanewise(arguments, |x| integer::arithmetic(operation, Flags::default(), x[0], x[1]));
        let flag = Value::lanewise(arguments, |x| integer::overflows(operation, x[0], x[1], signed));
        return Some(Value::Many(vec![result, flag]));
    }
    let first: Vec<Lane> = arguments.iter().map(Value::lane).collect();
    let scalar = |x: &[Lane]| match stem {
        "uadd" | "usub" | "sadd" | "ssub" => Some(integer::saturating(operation, x[0], x[1], signed)),
        "umin" | "umax" | "smin" | "smax" => Some(integer::extreme(operation == "max", x[0], x[1], signed)),
        _ if x[0].kind.is_float() => on_floats(stem, floats, x),
        _ => on_bits(stem, x),
    };
    let fallback = scalar(&first)?;
    Some(Value::lanewise(arguments, |x| scalar(x).unwrap_or(fallback)))
}

fn on_bits(name: &str, x: &[Lane]) -> Option<Lane> {
    let a = x[0];
    let width = a.kind.width();
    // The second argument of these makes one input poison.
    let excludes = |input: u64| x[1].bits == 1 && (a.bits == input || a.is_vague());
    let (bits, poison) = match name {
        "abs" => (a.signed().unsigned_abs(), excludes(a.kind.sign_bit())),
        "ctlz" => (integer::leading_zeros(a).into(), excludes(0)),
        "cttz" => (a.bits.trailing_zeros().min(width).into(), excludes(0)),
        "ctpop" => (a.bits.count_ones().into(), false),
        "bitreverse" => (integer::reversed(a), false),
        "bswap" => (a.bits.swap_bytes() >> (64 - width), false),
        "fshl" | "fshr" => {
            let by = (x[2].bits % u64::from(width)) as u32;
            let both = u128::from(a.bits) << width | u128::from(x[1].bits);
            ((both >> if name == "fshl" { width - by } else { by }) as u64, false)
        }
        _ => return None,
    };
    Some(Lane::new(a.kind, bits).depending_on(x).poisoned_if(poison))
}

fn on_floats(name: &str, floats: Arithmetic, x: &[Lane]) -> Option<Lane> {
    let unary = match name {
        "minnum" | "maxnum" => return Some(floats.extreme(name == "maxnum", x[0], x[1])),
        "fabs" => f64::abs,
        "sqrt" => f64::sqrt,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        "trunc" => f64::trunc,
        "rint" | "nearbyint" | "roundeven" => f64::round_ties_even,
        _ => return None,
    };
    Some(floats.apply(x[0].kind, x, 0.0, |x| unary(x[0])))
}
