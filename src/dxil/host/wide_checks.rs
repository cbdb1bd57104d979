//! Overflow checks that widen to 128 bits. The graph has no such integers, so these become pairs first.

use super::{Host, Target};
use crate::analysis::place;
use crate::dxil::ir::{Ir, TypeKind};
use crate::dxil::opcode::{Opcode, Predicate};
use crate::graph::{Flags, Graph, Op, Shape, Type, Value};

/// An addition, subtraction or product of two extended integers, wide enough not to wrap.
#[derive(Clone, Copy, PartialEq)]
struct Exact {
    instruction: Value,
    opcode: Opcode,
    operands: [Operand; 2],
    is_signed: bool,
    /// Of the operands.
    width: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Value(Value),
    Constant(u64),
}

/// The values from the first to the second.
type Span = (i128, i128);

/// Reads the opaque instructions on 128 bits.
struct Reader<'a, I: Ir> {
    host: &'a Host<'a, I>,
    graph: &'a Graph,
}

impl<I: Ir> Host<'_, I> {
    /// Says whether it found any.
    pub(super) fn narrow_checks(&self, graph: &mut Graph) -> bool {
        if !self.values.has_128_bits {
            return false;
        }
        let (flow, reader) = (graph.flow(), Reader { host: self, graph });
        let code = flow.dominators.preorder().iter().flat_map(|&block| graph.code(block));
        let tests = code.filter(|&test| graph.ty(test) == Type::int(1) && graph.use_count(test) > 0);
        let checks: Vec<_> = tests.filter_map(|test| Some((test, reader.check(test)?))).collect();
        checks
            .into_iter()
            .fold(false, |changed, (test, (exact, fits))| self.narrow(graph, test, exact, fits).is_some() | changed)
    }

    /// The pair takes over the test, and each narrowing of the result.
    fn narrow(&self, graph: &mut Graph, test: Value, exact: Exact, is_true_if_fits: bool) -> Option<()> {
        let (narrow, flag) = (Type::int(exact.width), Type::int(1));
        let is_cut =
            |&user: &Value| Reader { host: self, graph }.opcode(user) == Opcode::Trunc && graph.ty(user) == narrow;
        let cuts: Vec<Value> = graph.users(exact.instruction).filter(is_cut).collect();
        let operands = exact.operands.map(|operand| match operand {
            Operand::Value(value) => value,
            Operand::Constant(bits) => graph.constant(narrow, bits),
        });
        let inside = operands.into_iter().filter(|&operand| graph.block(operand).is_some());
        let position = place::replacing(&*graph, &graph.flow().dominators, [exact.instruction, test], inside)?;
        let (pair, half) = exact.pair();
        let flags = if self.setting.target == Target::Dxil { Flags::UNHELD } else { Flags::empty() };
        let pair = graph.insert(position, Shape::new(pair, Type::PAIR).with(flags), &operands, exact.instruction);
        let mut answer = graph.insert(position, Shape::new(half, flag), &[pair], test);
        if is_true_if_fits {
            let one = graph.constant(flag, 1);
            answer = graph.insert(position, Shape::new(Op::Xor, flag), &[answer, one], test);
        }
        graph.replace(test, answer);
        for cut in cuts {
            let wrapped = graph.insert(position, Shape::new(Op::PairValue, narrow), &[pair], cut);
            graph.replace(cut, wrapped);
        }
        Some(())
    }
}

impl<I: Ir> Reader<'_, I> {
    fn opcode(&self, value: Value) -> Opcode {
        self.host.operation(self.graph, value).map_or(Opcode::Other, |operation| operation.opcode)
    }

    fn is_wide(&self, value: Value) -> bool {
        self.host.type_kind(self.graph.ty(value)) == Some(TypeKind::Int(128))
    }

    fn constant(&self, value: Value) -> Option<i128> {
        Some(self.host.ir.wide_bits(self.host.values.original(value)?)? as i128)
    }

    /// For a compare of 128-bit integers.
    fn predicate(&self, compare: Value) -> Option<Predicate> {
        self.host.operation(self.graph, compare)?.predicate.filter(|_| self.is_wide(self.graph.operand(compare, 0)))
    }

    /// The arithmetic that a Boolean tests, and whether it is true when the result fits.
    fn check(&self, test: Value) -> Option<(Exact, bool)> {
        if let Some((exact, span, inside)) = self.range_test(test) {
            let is_limits = |span| exact.possible(span) == exact.possible(exact.limits());
            return if is_limits(span) {
                Some((exact, inside))
            } else {
                is_limits(opposite(span)?).then_some((exact, !inside))
            };
        }
        let operands = || [0, 1].map(|index| self.graph.operand(test, index));
        match (self.graph.op(test), self.predicate(test)) {
            (_, Some(predicate @ (Predicate::Eq | Predicate::Ne))) => {
                let [a, b] = operands();
                Some((self.round_trip(a, b).or_else(|| self.round_trip(b, a))?, predicate == Predicate::Eq))
            }
            // Both limits, tested apart.
            (join @ (Op::And | Op::Or), _) => {
                let (inside, [a, b]) = (join == Op::And, operands());
                let side = |value: Value| {
                    let (exact, span, is_inside) = self.range_test(value)?;
                    Some((exact, if is_inside == inside { span } else { opposite(span)? }))
                };
                let ((exact, x), (other, y)) = (side(a)?, side(b)?);
                (exact == other && (x.0.max(y.0), x.1.min(y.1)) == exact.limits()).then_some((exact, inside))
            }
            _ => None,
        }
    }

    /// For a compare with a constant: the span of results, read as signed, and whether the compare is true inside it.
    fn range_test(&self, compare: Value) -> Option<(Exact, Span, bool)> {
        use Predicate::*;
        let (graph, predicate) = (self.graph, self.predicate(compare)?);
        let [left, right] = [0, 1].map(|index| graph.operand(compare, index));
        let (value, bound, is_mirrored) = match (self.constant(left), self.constant(right)) {
            (_, Some(bound)) => (left, bound, false),
            (bound, None) => (right, bound?, true),
        };
        let (is_less, is_strict) =
            (matches!(predicate, Ult | Ule | Slt | Sle) != is_mirrored, matches!(predicate, Ult | Ugt | Slt | Sgt));
        let last = if is_less == is_strict { bound.checked_sub(1)? } else { bound };
        let operand = |opcode| {
            (self.opcode(value) == opcode)
                .then(|| Some((self.exact(graph.operand(value, 0))?, self.constant(graph.operand(value, 1))?)))?
        };
        match predicate {
            Eq | Ne => {
                let (exact, _) =
                    operand(Opcode::LShr).filter(|&(exact, amount)| amount == exact.width.into() && bound == 0)?;
                Some((exact, (0, (1 << exact.width) - 1), predicate == Eq))
            }
            Slt | Sle | Sgt | Sge => {
                // The product of two unsigned 64-bit integers may look negative.
                let exact = self.exact(value).filter(|it| it.is_signed || it.opcode != Opcode::Mul)?;
                Some((exact, (i128::MIN, last), is_less))
            }
            _ => {
                let negated = || operand(Opcode::Add).and_then(|(exact, offset)| Some((exact, offset.checked_neg()?)));
                let (exact, first) =
                    self.exact(value).map(|exact| (exact, 0)).or_else(|| operand(Opcode::Sub)).or_else(negated)?;
                Some((exact, (first, first.checked_add(Some(last).filter(|&last| last >= 0)?)?), is_less))
            }
        }
    }

    /// `extended` is the result, cut to the operands' width and extended again.
    fn round_trip(&self, extended: Value, result: Value) -> Option<Exact> {
        let (graph, exact) = (self.graph, self.exact(result)?);
        let extension = if exact.is_signed { Opcode::SExt } else { Opcode::ZExt };
        let cut = (self.opcode(extended) == extension).then(|| graph.operand(extended, 0))?;
        (self.opcode(cut) == Opcode::Trunc
            && graph.operand(cut, 0) == result
            && graph.ty(cut) == Type::int(exact.width))
        .then_some(exact)
    }

    fn exact(&self, instruction: Value) -> Option<Exact> {
        let (graph, opcode) = (self.graph, self.opcode(instruction));
        if !matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Mul) || !self.is_wide(instruction) {
            return None;
        }
        let extended =
            graph.operands(instruction).find(|&it| matches!(self.opcode(it), Opcode::ZExt | Opcode::SExt))?;
        let narrow = Some(graph.ty(graph.operand(extended, 0))).filter(|ty| ty.is_int())?;
        let (is_signed, width) = (self.opcode(extended) == Opcode::SExt, narrow.width());
        let mut exact = Exact { instruction, opcode, operands: [Operand::Constant(0); 2], is_signed, width };
        for (index, operand) in graph.operands(instruction).enumerate() {
            exact.operands[index] = match self.constant(operand) {
                Some(value) => {
                    let bits = value as u64 & crate::analysis::facts::mask(width);
                    (exact.limits().0..=exact.limits().1).contains(&value).then_some(Operand::Constant(bits))?
                }
                None => {
                    let source = (self.opcode(operand) == self.opcode(extended)).then(|| graph.operand(operand, 0));
                    Operand::Value(source.filter(|&source| graph.ty(source) == narrow)?)
                }
            };
        }
        Some(exact)
    }
}

/// All other values, for the span of a signed compare.
fn opposite((first, last): Span) -> Option<Span> {
    (first == i128::MIN).then_some((last.checked_add(1)?, i128::MAX))
}

impl Exact {
    fn limits(&self) -> Span {
        if self.is_signed { (-1 << (self.width - 1), (1 << (self.width - 1)) - 1) } else { (0, (1 << self.width) - 1) }
    }

    /// The part of a span that the result can reach. An unsigned sum never falls below the limits, nor a difference above.
    fn possible(&self, (first, last): Span) -> Span {
        match (self.is_signed, self.opcode) {
            (false, Opcode::Add) => (first.max(0), last),
            (false, Opcode::Sub) => (first, last.min(self.limits().1)),
            _ => (first, last),
        }
    }

    /// With its second half.
    fn pair(&self) -> (Op, Op) {
        let [unsigned, signed] = match self.opcode {
            Opcode::Add => [Op::UaddPair, Op::SaddPair],
            Opcode::Sub => [Op::UsubPair, Op::SsubPair],
            _ => [Op::UmulPair, Op::SmulPair],
        };
        let pair = if self.is_signed { signed } else { unsigned };
        (pair, super::calls::half(pair, 1))
    }
}
