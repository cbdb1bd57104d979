//! The transfer functions, against every value at small widths.

use super::{demand, transfer};
use crate::analysis::facts::{Facts, Outcomes, mask};
use crate::graph::{Flags, Op, Shape, Type};
use crate::opt::fold::tests::{BINARY, breaks_flag, evaluate, folded, result_width};

const WIDTH: u32 = 3;

/// Every description by bits, by an unsigned range and by a signed one, and what two of those make together.
fn all_facts(width: u32) -> Vec<Facts> {
    let pairs = || (0..=mask(width)).flat_map(|a| (0..=mask(width)).map(move |b| (a, b)));
    let least = Facts::unknown(width).smin;
    let bits =
        pairs().filter(|(zeros, ones)| zeros & ones == 0).map(|(zeros, ones)| Facts::from_bits(width, zeros, ones));
    let ranges = pairs().filter(|(first, last)| first <= last).flat_map(|(first, last)| {
        [Facts::unsigned(width, first, last), Facts::signed(width, least + first as i64, least + last as i64)]
    });
    let plain: Vec<Facts> = bits.chain(ranges).collect();
    let mut all = Vec::new();
    for facts in plain.iter().flat_map(|a| plain.iter().map(|b| a.intersect(b))) {
        all.extend((!all.iter().any(|known| members(known).eq(members(&facts)))).then_some(facts));
    }
    all
}

fn members(facts: &Facts) -> impl Iterator<Item = u64> {
    (0..=mask(facts.width)).filter(|&bits| facts.contains(bits))
}

/// Each pair of descriptions, with the pairs of values that they allow.
fn each_pair(mut check: impl FnMut(&Facts, &Facts, &[(u64, u64)])) {
    let all = all_facts(WIDTH);
    for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        check(a, b, &members(a).flat_map(|x| members(b).map(move |y| (x, y))).collect::<Vec<_>>());
    }
}

#[test]
fn binary_operations_leave_out_no_result() {
    for &op in BINARY {
        let flag_sets: &[Flags] = match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => {
                &[Flags::empty(), Flags::NUW, Flags::NSW, Flags::NUW.union(Flags::NSW)]
            }
            Op::Lshr | Op::Ashr => &[Flags::empty(), Flags::EXACT],
            _ => &[Flags::empty()],
        };
        for &flags in flag_sets {
            let shape = Shape::new(op, Type::int(result_width(op, WIDTH))).with(flags);
            let outcome = |x, y| (evaluate(op, WIDTH, &[x, y]), breaks_flag(op, flags, WIDTH, x, y));
            let table: Vec<Vec<_>> =
                (0..=mask(WIDTH)).map(|x| (0..=mask(WIDTH)).map(|y| outcome(x, y)).collect()).collect();
            each_pair(|a, b, values| {
                let operand = |position| if position == 0 { *a } else { *b };
                let (facts, may_poison) = (transfer::result(&shape, operand), transfer::may_poison(&shape, operand));
                for &(x, y) in values {
                    let is_sound = match table[x as usize][y as usize] {
                        (_, true) => may_poison,
                        (Some(result), _) => facts.contains(result),
                        (None, _) if op.is_shift() => may_poison,
                        (None, _) => y != 0 || facts == Facts::unknown(WIDTH),
                    };
                    assert!(is_sound, "{op:?} {flags:?} of {x} in {a:?} and {y} in {b:?} gives {facts:?}");
                }
            });
        }
    }
}

#[test]
fn unary_operations_leave_out_no_result() {
    use Op::*;
    let to_word = [CountBits, FirstBitLow, FirstBitHigh, FirstBitSignedHigh].map(|op| (op, 32));
    let others = [(Abs, 4), (ReverseBits, 4), (Zext, 7), (Sext, 7), (Sext, 64), (Trunc, 1), (Trunc, 2), (Trunc, 3)];
    for facts in all_facts(4) {
        for (op, width) in to_word.into_iter().chain(others) {
            let result = transfer::result(&Shape::new(op, Type::int(width)), |_| facts);
            for x in members(&facts) {
                let found = folded(op, 4, width, &[x]).unwrap();
                assert!(result.contains(found), "{op:?} of {x} in {facts:?} gives {result:?}");
            }
        }
    }
}

#[test]
fn unions_and_conditions_leave_out_no_value() {
    let tests = [Op::Eq, Op::Ne, Op::Ult, Op::Ule, Op::Slt, Op::Sle];
    each_pair(|a, b, values| {
        assert!(values.iter().all(|&(x, y)| a.union(b).contains(x) && a.union(b).contains(y)), "{a:?} or {b:?}");
        assert!(values.iter().all(|&(x, y)| x != y || a.intersect(b).contains(x)), "{a:?} and {b:?}");
        for (op, truth) in tests.into_iter().flat_map(|op| [(op, true), (op, false)]) {
            let outcomes: Outcomes = if truth { op.outcomes().unwrap() } else { !op.outcomes().unwrap() };
            let (left, right) = (a.given(outcomes, b), b.given(outcomes.mirrored(), a));
            for &(x, y) in values.iter().filter(|&&(x, y)| evaluate(op, WIDTH, &[x, y]) == Some(truth.into())) {
                assert!(left.contains(x) && right.contains(y), "{x} in {a:?}, {y} in {b:?}, {op:?} is {truth}");
            }
        }
    });
}

/// Sums and products near 2^64 are where the transfer functions' own arithmetic could wrap.
#[test]
fn full_width_operations_leave_out_no_result() {
    let ends = [0, 1, 2, 63, 1 << 32, u64::MAX >> 1, 1 << 63, u64::MAX - 1, u64::MAX];
    let spans: Vec<(Facts, [u64; 2])> = ends
        .iter()
        .flat_map(|&a| ends.map(|b| (Facts::exactly(64, a).union(&Facts::exactly(64, b)), [a, b])))
        .collect();
    for (&op, (a, xs)) in BINARY.iter().flat_map(|op| spans.iter().map(move |span| (op, span))) {
        for (b, [y, _]) in &spans {
            let facts =
                transfer::result(
                    &Shape::new(op, Type::int(result_width(op, 64))),
                    |position| if position == 0 { *a } else { *b },
                );
            let found = folded(op, 64, facts.width, &[xs[0], *y]);
            assert!(found.is_none_or(|result| facts.contains(result)), "{op:?} of {a:?} and {b:?} gives {facts:?}");
        }
    }
}

#[test]
fn bits_that_are_not_demanded_change_no_demanded_bit() {
    let values = || 0..=mask(4);
    for (&op, position) in BINARY.iter().flat_map(|op| [(op, 0), (op, 1)]) {
        for (other, wanted) in
            values().flat_map(|other| (0..=mask(result_width(op, 4))).map(move |wanted| (other, wanted)))
        {
            let result =
                |x| evaluate(op, 4, &if position == 0 { [x, other] } else { [other, x] }).map(|bits| bits & wanted);
            for known in [None, Some(other)] {
                let demanded = demand::of_operand(op, position, 4, known, wanted);
                assert!(
                    values().all(|x| result(x) == result(x & demanded)),
                    "{op:?} at {position} with {known:?} for {wanted:#b}"
                );
            }
        }
    }
    for (op, width) in [(Op::Zext, 6), (Op::Sext, 6), (Op::Trunc, 2)] {
        for wanted in 0..=mask(width) {
            let demanded = demand::of_operand(op, 0, 4, None, wanted);
            let result = |x| folded(op, 4, width, &[x]).unwrap() & wanted;
            assert!(values().all(|x| result(x) == result(x & demanded)), "{op:?} for {wanted:#b}");
        }
    }
}
