//! Overflow checks that widen to 128 bits. The combiner has no such integers, so these become intrinsics first.

use super::calls;
use crate::combine::graph::Op;
use crate::llvm::ir::{Function, Instruction, Opcode, Predicate, Value};

/// An addition, subtraction or product of two extended integers, wide enough not to wrap.
#[derive(Clone, Copy, PartialEq)]
struct Exact {
    instruction: Instruction,
    operands: [Value; 2],
    is_signed: bool,
    /// Of the operands.
    width: u32,
}

/// The values from the first to the second.
type Span = (i128, i128);

/// Says whether it found any.
pub(super) fn narrow(function: Function) -> bool {
    let is_test = |test: &Instruction| test.ty().int_width() == Some(1) && test.is_used();
    let found = function.instructions().filter(is_test).filter_map(|test| Some((test, check(test)?)));
    let checks: Vec<_> = found.collect();
    checks.iter().for_each(|&(test, (exact, fits))| replace(test, exact, fits));
    !checks.is_empty()
}

/// The arithmetic that a Boolean tests, and whether it is true when the result fits.
fn check(test: Instruction) -> Option<(Exact, bool)> {
    if let Some((exact, span, inside)) = range_test(test) {
        let is_limits = |span| exact.possible(span) == exact.possible(exact.limits());
        return if is_limits(span) {
            Some((exact, inside))
        } else {
            is_limits(opposite(span)?).then_some((exact, !inside))
        };
    }
    let [a, b] = [0, 1].map(|index| (index < test.operand_count()).then(|| test.operand(index)));
    match (test.opcode(), test.predicate()) {
        (Opcode::ICmp, Some(predicate @ (Predicate::Eq | Predicate::Ne))) => {
            Some((round_trip(a?, b?).or_else(|| round_trip(b?, a?))?, predicate == Predicate::Eq))
        }
        // Both limits, tested apart.
        (join @ (Opcode::And | Opcode::Or), _) => {
            let inside = join == Opcode::And;
            let side = |value: Value| {
                let (exact, span, is_inside) = range_test(value.as_instruction()?)?;
                Some((exact, if is_inside == inside { span } else { opposite(span)? }))
            };
            let ((exact, x), (other, y)) = (side(a?)?, side(b?)?);
            (exact == other && (x.0.max(y.0), x.1.min(y.1)) == exact.limits()).then_some((exact, inside))
        }
        _ => None,
    }
}

/// All other values, for the span of a signed compare.
fn opposite((first, last): Span) -> Option<Span> {
    (first == i128::MIN).then_some((last.checked_add(1)?, i128::MAX))
}

/// For a compare with a constant: the span of results, read as signed, and whether the compare is true inside it.
fn range_test(compare: Instruction) -> Option<(Exact, Span, bool)> {
    use Predicate::*;
    let predicate = compare.predicate().filter(|_| compare.operand(0).ty().int_width() == Some(128))?;
    let (value, bound, is_mirrored) = match (constant(compare.operand(0)), constant(compare.operand(1))) {
        (_, Some(bound)) => (compare.operand(0), bound, false),
        (bound, None) => (compare.operand(1), bound?, true),
    };
    let (is_less, is_strict) =
        (matches!(predicate, Ult | Ule | Slt | Sle) != is_mirrored, matches!(predicate, Ult | Ugt | Slt | Sgt));
    let last = if is_less == is_strict { bound.checked_sub(1)? } else { bound };
    let operand = |opcode| {
        (value.opcode() == opcode).then(|| Some((Exact::of(value.operand(0))?, constant(value.operand(1))?)))?
    };
    match predicate {
        Eq | Ne => {
            let (exact, _) =
                operand(Opcode::LShr).filter(|&(exact, amount)| amount == exact.width.into() && bound == 0)?;
            Some((exact, (0, (1 << exact.width) - 1), predicate == Eq))
        }
        Slt | Sle | Sgt | Sge => {
            // The product of two unsigned 64-bit integers may look negative.
            let exact = Exact::of(value).filter(|it| it.is_signed || it.instruction.opcode() != Opcode::Mul)?;
            Some((exact, (i128::MIN, last), is_less))
        }
        _ => {
            let negated = || operand(Opcode::Add).and_then(|(exact, offset)| Some((exact, offset.checked_neg()?)));
            let (exact, first) =
                Exact::of(value).map(|exact| (exact, 0)).or_else(|| operand(Opcode::Sub)).or_else(negated)?;
            Some((exact, (first, first.checked_add(Some(last).filter(|&last| last >= 0)?)?), is_less))
        }
    }
}

/// `extended` is the result, cut to the operands' width and extended again.
fn round_trip(extended: Value, result: Value) -> Option<Exact> {
    let exact = Exact::of(result)?;
    let cut = (extended.opcode() == exact.extension()).then(|| extended.operand(0))?;
    (cut.opcode() == Opcode::Trunc && cut.operand(0) == result && cut.ty() == exact.operands[0].ty()).then_some(exact)
}

fn constant(value: Value) -> Option<i128> {
    let &[low, high] = &value.as_wide_int()?[..] else { return None };
    Some((u128::from(high) << 64 | u128::from(low)) as i128)
}

impl Exact {
    fn of(value: Value) -> Option<Self> {
        let is_arithmetic = |it: &Instruction| matches!(it.opcode(), Opcode::Add | Opcode::Sub | Opcode::Mul);
        let instruction = value.as_instruction().filter(|it| it.ty().int_width() == Some(128) && is_arithmetic(it))?;
        let extended =
            instruction.operands().find(|operand| matches!(operand.opcode(), Opcode::ZExt | Opcode::SExt))?;
        let (narrow, is_signed) = (extended.operand(0).ty(), extended.opcode() == Opcode::SExt);
        let mut exact =
            Self { instruction, operands: [extended; 2], is_signed, width: narrow.int_width().filter(|&it| it <= 64)? };
        for (index, operand) in instruction.operands().enumerate() {
            exact.operands[index] = match constant(operand) {
                Some(value) => {
                    (exact.limits().0..=exact.limits().1).contains(&value).then(|| narrow.constant(value as u64))?
                }
                None => (operand.opcode() == extended.opcode())
                    .then(|| operand.operand(0))
                    .filter(|it| it.ty() == narrow)?,
            };
        }
        Some(exact)
    }

    fn extension(&self) -> Opcode {
        if self.is_signed { Opcode::SExt } else { Opcode::ZExt }
    }

    fn limits(&self) -> Span {
        if self.is_signed { (-1 << (self.width - 1), (1 << (self.width - 1)) - 1) } else { (0, (1 << self.width) - 1) }
    }

    /// The part of a span that the result can reach. An unsigned sum never falls below the limits, nor a difference above.
    fn possible(&self, (first, last): Span) -> Span {
        match (self.is_signed, self.instruction.opcode()) {
            (false, Opcode::Add) => (first.max(0), last),
            (false, Opcode::Sub) => (first, last.min(self.limits().1)),
            _ => (first, last),
        }
    }

    fn pair(&self) -> Op {
        let [unsigned, signed] = match self.instruction.opcode() {
            Opcode::Add => [Op::UaddPair, Op::SaddPair],
            Opcode::Sub => [Op::UsubPair, Op::SsubPair],
            _ => [Op::UmulPair, Op::SmulPair],
        };
        if self.is_signed { signed } else { unsigned }
    }
}

/// The pair goes where the wide arithmetic is, which dominates the test and each narrowing of the result.
fn replace(test: Instruction, exact: Exact, is_true_if_fits: bool) {
    let (module, narrow) = (test.block().function().module(), exact.operands[0].ty());
    let put = |new: Instruction, origin: Instruction| {
        new.place_before(exact.instruction).set_location(origin.location());
        new.value()
    };
    let take_over = |old: Instruction, new: Value| {
        new.take_name(*old);
        old.replace_all_uses_with(new);
    };
    let callee = calls::intrinsic(module, exact.pair(), narrow).expect("every pair has an intrinsic");
    let pair = put(Instruction::call(callee, &exact.operands), exact.instruction);
    let wraps = put(Instruction::extract_value(pair, &[1]), test);
    let fits = || put(Instruction::binary(Opcode::Xor, wraps, wraps.ty().constant(1)), test);
    take_over(test, if is_true_if_fits { fits() } else { wraps });
    for cut in
        exact.instruction.users().filter(|user| user.opcode() == Opcode::Trunc && user.ty() == narrow && user.is_used())
    {
        take_over(cut, put(Instruction::extract_value(pair, &[0]), cut));
    }
}
