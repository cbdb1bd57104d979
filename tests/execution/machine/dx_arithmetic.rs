//! The `dx.op` operations that only compute, as the DXIL specification defines them.

use super::float::Arithmetic;
use super::integer;
use super::value::{Kind, Lane, Value};
use crate::syntax::{Flags, Type};

/// The error allowed to a transcendental function, in units in the last place.
const TRANSCENDENTAL_ULPS: f64 = 2.0;

/// Whether [`call`] knows the opcode.
pub fn models(opcode: u64) -> bool {
    matches!(opcode, 6..=49 | 51..=56 | 101 | 102 | 124..=131)
}

pub fn call(opcode: u64, floats: Arithmetic, arguments: &[Value], ty: &Type) -> Value {
    let x: Vec<Lane> = arguments.iter().map(Value::lane).collect();
    match opcode {
        41..=45 => two_results(opcode, x[0], x[1]),
        101 => Value::One(Lane::joined(Kind::Double, &x)),
        102 => Value::pair(x[0].field(0, 32), x[0].field(32, 32)),
        124..=129 => arguments[0].reinterpreted(ty),
        130 => {
            // Devices differ in how they round.
            let half = Lane::real(Kind::Half, x[0].to_real());
            let rounded =
                Lane::new(Kind::Int(32), half.bits).loosened(if half.to_real() == x[0].to_real() { 0 } else { 0xffff });
            Value::One(rounded.depending_on(&x))
        }
        131 => Value::One(floats.apply(Kind::Float, &[x[0].reinterpreted(Kind::Half)], 0.0, |x| x[0])),
        _ if x[0].kind.is_float() => Value::lanewise(arguments, |x| on_floats(opcode, floats, x)),
        _ => Value::lanewise(arguments, |x| Lane::new(ty.kind(), on_integers(opcode, x)).depending_on(x)),
    }
}

fn two_results(opcode: u64, a: Lane, b: Lane) -> Value {
    let word = |bits: u64| Lane::new(a.kind, bits).depending_on(&[a, b]);
    match opcode {
        41 | 42 => {
            let product = integer::number(a, opcode == 41) * integer::number(b, opcode == 41);
            Value::pair(word((product >> a.kind.width()) as u64), word(product as u64))
        }
        43 => Value::pair(
            word(a.bits.checked_div(b.bits).unwrap_or(u64::MAX)),
            word(a.bits.checked_rem(b.bits).unwrap_or(u64::MAX)),
        ),
        _ => {
            let operation = if opcode == 44 { "add" } else { "sub" };
            Value::pair(
                integer::arithmetic(operation, Flags::default(), a, b),
                integer::overflows(operation, a, b, false),
            )
        }
    }
}

fn on_integers(opcode: u64, x: &[Lane]) -> u64 {
    let a = x[0];
    let width = u64::from(a.kind.width());
    let from_the_top = |lane: Lane| if lane.bits == 0 { u64::MAX } else { integer::leading_zeros(lane).into() };
    match opcode {
        30 => integer::reversed(a),
        31 => a.bits.count_ones().into(),
        32 if a.bits == 0 => u64::MAX,
        32 => a.bits.trailing_zeros().into(),
        34 if a.signed() < 0 => from_the_top(Lane::new(a.kind, !a.bits)),
        33 | 34 => from_the_top(a),
        37..=40 => integer::extreme(opcode % 2 == 1, a, x[1], opcode < 39).bits,
        48 | 49 => a.bits.wrapping_mul(x[1].bits).wrapping_add(x[2].bits),
        51 | 52 => {
            let (count, offset) = (a.bits % width, x[1].bits % width);
            let shifted = (integer::number(x[2], opcode == 51) >> offset) as u64;
            if count == 0 {
                0
            } else {
                integer::number(Lane::new(Kind::Int(count as u32), shifted), opcode == 51) as u64
            }
        }
        _ => {
            let offset = x[1].bits % width;
            let field = ((1 << (a.bits % width)) - 1) << offset;
            x[2].bits << offset & field | x[3].bits & !field
        }
    }
}

fn on_floats(opcode: u64, floats: Arithmetic, x: &[Lane]) -> Lane {
    let a = x[0];
    let exact = |function: fn(f64) -> f64| floats.apply(a.kind, x, 0.0, |x| function(x[0]));
    let nearly = |function: fn(f64) -> f64| floats.apply(a.kind, x, TRANSCENDENTAL_ULPS, |x| function(x[0]));
    // Over a wide range, the ends say nothing about the values between them.
    let periodic = |function| nearly(function).loosened_if(a.error > 1e-4);
    let relaxed =
        |flags: Flags| Arithmetic { flags: if floats.flags.precise { floats.flags } else { flags }, ..floats };
    let signless = relaxed(Flags { nsz: true, ..floats.flags });
    let fast = relaxed(floats.flags.with_fast_math());
    match opcode {
        6 => signless.apply(a.kind, x, 0.0, |x| x[0].abs()),
        7 => signless.extreme(false, signless.extreme(true, a, Lane::real(a.kind, 0.0)), Lane::real(a.kind, 1.0)),
        8 => floats.test(x, |x| x[0].is_nan()),
        9 => floats.test(x, |x| x[0].is_infinite()),
        10 => floats.test(x, |x| x[0].is_finite()),
        11 => floats.test(x, |x| x[0].is_finite() && x[0].abs() >= 2f64.powi(a.kind.precision().1)),
        12 => periodic(f64::cos),
        13 => periodic(f64::sin),
        14 => nearly(f64::tan).loosened_if(a.error != 0.0),
        15 => nearly(f64::acos),
        16 => nearly(f64::asin),
        17 => nearly(f64::atan),
        18 => nearly(f64::cosh),
        19 => nearly(f64::sinh),
        20 => nearly(f64::tanh),
        21 => nearly(f64::exp2),
        22 => exact(|x| x - x.floor()).loosened_if((a.to_real() - a.error).floor() < (a.to_real() + a.error).floor()),
        23 => nearly(f64::log2),
        24 => exact(f64::sqrt),
        25 => nearly(|x| 1.0 / x.sqrt()),
        26 => exact(f64::round_ties_even),
        27 => exact(f64::floor),
        28 => exact(f64::ceil),
        29 => exact(f64::trunc),
        35 | 36 => signless.extreme(opcode == 35, a, x[1]),
        46 => fast.binary("fadd", fast.binary("fmul", a, x[1]), x[2]),
        47 => fast.apply(a.kind, x, 0.0, |x| x[0].mul_add(x[1], x[2])),
        _ => {
            let (left, right) = x.split_at(x.len() / 2);
            let products = left.iter().zip(right).map(|(&a, &b)| fast.binary("fmul", a, b));
            products.reduce(|sum, product| fast.binary("fadd", sum, product)).unwrap_or(a)
        }
    }
}
