//! The meaning of the integer operations, after LLVM's language reference and the DXIL specification.

use crate::smt::{Bits, any, bit, is_set, number, resize, slice};

/// The result, poison aside.
pub fn value(name: &str, operands: &[Bits], to: u32) -> Option<String> {
    let values: Vec<&str> = operands.iter().map(|operand| operand.value.as_str()).collect();
    let width = operands.last()?.width;
    let zero = number(0, width);
    Some(match (name, &values[..]) {
        ("add" | "sub" | "mul" | "shl" | "lshr" | "ashr" | "and" | "or" | "xor", [a, b]) => {
            format!("(bv{name} {a} {b})")
        }
        // Direct3D defines the unsigned ones at zero. The signed ones give some value there, which `obligation` adds.
        ("udiv" | "sdiv" | "srem", [a, b]) => format!("(bv{name} {a} {b})"),
        ("urem", [a, b]) => format!("(ite (= {b} {zero}) {} (bvurem {a} {b}))", number(-1, width)),
        ("umin" | "smin", [a, b]) => format!("(ite (bv{}lt {a} {b}) {a} {b})", &name[..1]),
        ("umax" | "smax", [a, b]) => format!("(ite (bv{}lt {a} {b}) {b} {a})", &name[..1]),
        ("abs", [a]) => format!("(ite (bvslt {a} {zero}) (bvneg {a}) {a})"),
        ("nabs", [a]) => format!("(ite (bvslt {a} {zero}) {a} (bvneg {a}))"),
        ("mad", [a, b, c]) => format!("(bvadd (bvmul {a} {b}) {c})"),
        ("eq", [a, b]) => bit(&format!("(= {a} {b})")),
        ("ne", [a, b]) => bit(&format!("(distinct {a} {b})")),
        ("ult" | "ule" | "slt" | "sle", [a, b]) => bit(&format!("(bv{name} {a} {b})")),
        ("in", [x, low, high]) => bit(&format!("(bvule (bvsub {x} {low}) (bvsub {high} {low}))")),
        ("ucmp" | "scmp", [wanted, a, b]) => {
            let [equal, greater, less] = [0, 1, 2].map(|outcome| slice(wanted, outcome, outcome));
            format!("(ite (= {a} {b}) {equal} (ite (bv{}lt {a} {b}) {less} {greater}))", &name[..1])
        }
        ("both", [a, b]) => format!("(bvand {a} {b})"),
        ("either", [a, b]) => format!("(bvor {a} {b})"),
        ("select", [condition, a, b]) => format!("(ite {} {a} {b})", is_set(condition)),
        ("zext" | "trunc" | "bitcast", [a]) => resize("zero_extend", a, width, to),
        ("sext", [a]) => resize("sign_extend", a, width, to),
        ("umul-high", [a, b]) => slice(&exact("umul", a, b, width), 2 * width - 1, width),
        (_, [a, b]) if name.contains('-') => resize("zero_extend", &bit(&wraps(&name[..4], a, b, width)), 1, to),
        _ => bit_operation(name, &values, width, to)?,
    })
}

fn bit_operation(name: &str, values: &[&str], width: u32, to: u32) -> Option<String> {
    let at = |value: &str, position: u32| slice(value, position, position);
    // The least count whose bit is set.
    let search = |value: &str, position: &dyn Fn(u32) -> u32, none: i128| {
        (0..width).rev().fold(number(none, to), |rest, count| {
            format!("(ite {} {} {rest})", is_set(&at(value, position(count))), number(count.into(), to))
        })
    };
    let (from_bottom, from_top) = (|count| count, |count| width - 1 - count);
    let reduced = |amount: &str| format!("(bvand {amount} {})", number(i128::from(width) - 1, width));
    let low_bits = |size: &str| format!("(bvnot (bvshl {} {}))", number(-1, width), reduced(size));
    Some(match (name, values) {
        ("ctz", [a]) => search(a, &from_bottom, width.into()),
        ("clz", [a]) => search(a, &from_top, width.into()),
        ("first-bit-low", [a]) => search(a, &from_bottom, -1),
        ("first-bit-high", [a]) => search(a, &from_top, -1),
        ("first-bit-signed-high", [a]) => {
            search(&format!("(ite {} (bvnot {a}) {a})", is_set(&at(a, width - 1))), &from_top, -1)
        }
        ("count-bits", [a]) => (0..width).fold(number(0, to), |sum, position| {
            format!("(bvadd {sum} {})", resize("zero_extend", &at(a, position), 1, to))
        }),
        ("reverse-bits", [a]) => {
            (1..width).fold(at(a, 0), |upper, position| format!("(concat {upper} {})", at(a, position)))
        }
        ("ubfe", [size, offset, source]) => format!("(bvand (bvlshr {source} {}) {})", reduced(offset), low_bits(size)),
        ("sbfe", [size, offset, source]) => {
            let (size, offset, whole, zero) =
                (reduced(size), reduced(offset), number(width.into(), width), number(0, width));
            let field =
                format!("(bvashr (bvshl {source} (bvsub {whole} (bvadd {size} {offset}))) (bvsub {whole} {size}))");
            format!(
                "(ite (= {size} {zero}) {zero} (ite (bvult (bvadd {size} {offset}) {whole}) {field} (bvashr {source} {offset})))"
            )
        }
        ("bfi", [size, offset, field, base]) => {
            let place = format!("(bvshl {} {})", low_bits(size), reduced(offset));
            format!("(bvor (bvand (bvshl {field} {}) {place}) (bvand {base} (bvnot {place})))", reduced(offset))
        }
        _ => return None,
    })
}

fn extension(operation: &str) -> &'static str {
    if operation.starts_with('u') { "zero_extend" } else { "sign_extend" }
}

/// `uadd`, `smul` and so on, wide enough not to wrap.
fn exact(operation: &str, a: &str, b: &str, width: u32) -> String {
    let [a, b] = [a, b].map(|operand| resize(extension(operation), operand, width, exact_width(operation, width)));
    format!("(bv{} {a} {b})", &operation[1..])
}

fn exact_width(operation: &str, width: u32) -> u32 {
    if operation.ends_with("mul") { 2 * width } else { width + 1 }
}

fn wraps(operation: &str, a: &str, b: &str, width: u32) -> String {
    let exact = exact(operation, a, b, width);
    format!(
        "(distinct {exact} {})",
        resize(extension(operation), &slice(&exact, width - 1, 0), width, exact_width(operation, width))
    )
}

/// When the result is poison.
pub fn poison(name: &str, flags: &[String], operands: &[Bits], result: &str) -> String {
    let spread = any(operands.iter().map(|operand| &operand.poison));
    match (name, operands) {
        ("select", [condition, a, b]) => {
            format!("(or {} (ite {} {} {}))", condition.poison, is_set(&condition.value), a.poison, b.poison)
        }
        // One operand that settles the answer hides the other's poison.
        ("both" | "either", _) => {
            let settling = if name == "both" { "#b0" } else { "#b1" };
            let settles = |operand: &Bits| format!("(and (not {}) (= {} {settling}))", operand.poison, operand.value);
            format!("(and {spread} (not {}))", any(operands.iter().map(settles)))
        }
        (_, [a, b]) => {
            let broken =
                flags.iter().filter_map(|flag| broken_promise(name, flag, &a.value, &b.value, result, a.width));
            any(broken.chain(is_oversized_shift(name, b)).chain([spread]))
        }
        _ => spread,
    }
}

fn broken_promise(name: &str, flag: &str, a: &str, b: &str, result: &str, width: u32) -> Option<String> {
    Some(match (name, flag) {
        ("add" | "sub" | "mul", "nuw" | "nsw") => wraps(&format!("{}{name}", &flag[1..2]), a, b, width),
        ("shl", "nuw") => format!("(distinct {a} (bvlshr {result} {b}))"),
        ("shl", "nsw") => format!("(distinct {a} (bvashr {result} {b}))"),
        ("lshr" | "ashr", "exact") => format!("(distinct {a} (bvshl {result} {b}))"),
        ("udiv" | "sdiv", "exact") => format!("(distinct {} (bv{}rem {a} {b}))", number(0, width), &name[..1]),
        (_, crate::rules::operators::MIRRORED) => return None,
        _ => panic!("{name} has no flag {flag}"),
    })
}

pub fn is_oversized_shift(name: &str, amount: &Bits) -> Option<String> {
    let most = number(i128::from(amount.width) - 1, amount.width);
    matches!(name, "shl" | "lshr" | "ashr").then(|| format!("(bvugt {} {most})", amount.value))
}

pub fn divides_by_zero(name: &str, divisor: &Bits) -> Option<String> {
    matches!(name, "udiv" | "sdiv" | "urem" | "srem")
        .then(|| format!("(= {} {})", divisor.value, number(0, divisor.width)))
}

/// The least integer, or poison, divided by -1.
pub fn division_overflows(name: &str, a: &Bits, b: &Bits) -> Option<String> {
    let (least, minus_one) = (number(1 << (a.width - 1), a.width), number(-1, a.width));
    matches!(name, "sdiv" | "srem")
        .then(|| format!("(and (or {} (= {} {least})) (= {} {minus_one}))", a.poison, a.value, b.value))
}
