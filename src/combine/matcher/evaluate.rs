//! Evaluates the conditions and the result of a matched rule.

use smallvec::SmallVec;

use super::pattern::Frame;
use super::program::{Expression, Query, TypeOf};
use super::{Matcher, Term, Terms};
use crate::analysis::facts::{Facts, mask, sign_bit};
use crate::combine::fold::{self, Constant};
use crate::combine::graph::{Op, Type};
use crate::combine::host::Denormals;
use crate::combine::knowledge::{Purity, transfer};

impl Matcher<'_> {
    /// `None` makes the rule fail: a constant is undefined, or the target cannot hold an instruction.
    #[inline]
    pub(super) fn evaluate(&mut self, expression: &Expression, frame: &Frame) -> Option<Term> {
        match *expression {
            Expression::Register(register) => Some(frame.registers[usize::from(register)]),
            Expression::Build(op, flags, ty, operands) => {
                let operands = self.evaluate_all(operands, frame)?;
                let flags = if op.is_float_arithmetic() { frame.floats.shared() } else { flags };
                self.build(op, flags, self.resolve(ty, frame), operands)
            }
            _ => self.constant(expression, frame).map(Term::Constant),
        }
    }

    pub(super) fn evaluate_all(&mut self, expressions: &[Expression], frame: &Frame) -> Option<Terms> {
        let mut terms = Terms::new();
        for expression in expressions {
            terms.push(self.evaluate(expression, frame)?);
        }
        Some(terms)
    }

    /// Stops as soon as the answer is known, so that one test can guard another.
    pub(super) fn truth(&mut self, condition: &Expression, frame: &Frame) -> Option<bool> {
        match condition {
            Expression::Fold(Op::And, _, [a, b]) => Some(self.truth(a, frame)? && self.truth(b, frame)?),
            Expression::Fold(Op::Or, _, [a, b]) => Some(self.truth(a, frame)? || self.truth(b, frame)?),
            _ => Some(self.constant(condition, frame)?.bits == 1),
        }
    }

    #[inline]
    fn operand(&mut self, expression: &Expression, frame: &Frame) -> Option<Constant> {
        match *expression {
            Expression::Register(register) => frame.registers[usize::from(register)].constant(),
            _ => self.constant(expression, frame),
        }
    }

    fn constant(&mut self, expression: &Expression, frame: &Frame) -> Option<Constant> {
        let (ty, bits) = match *expression {
            Expression::Register(register) => return frame.registers[usize::from(register)].constant(),
            Expression::Build(..) => return None,
            Expression::Integer(value, ty) => (self.resolve(ty, frame), value as u64),
            Expression::Float(value, ty) => {
                let ty = self.resolve(ty, frame);
                (ty, fold::float_bits(value, ty.width()))
            }
            Expression::Fold(Op::Select, _, [condition, yes, no]) => {
                let arm = if self.truth(condition, frame)? { yes } else { no };
                return self.constant(arm, frame);
            }
            // The common case. Both operands have one type, which the result has too unless it is a Boolean.
            Expression::Fold(op, ty, [a, b]) if (Op::Add..=Op::Sle).contains(&op) => {
                let left = self.operand(a, frame)?;
                let right =
                    if let Expression::Integer(value, _) = *b { value as u64 } else { self.operand(b, frame)?.bits };
                let width = left.ty.width();
                let bits = fold::binary(op, left.bits, right & mask(width), width)?;
                (if op < Op::Eq { left.ty } else { self.resolve(ty, frame) }, bits)
            }
            Expression::Fold(op, ty, operands) => {
                let ty = self.resolve(ty, frame);
                let mut constants = SmallVec::<[Constant; 4]>::new();
                for operand in operands {
                    constants.push(self.constant(operand, frame)?);
                }
                (ty, fold::fold(op, ty, &constants, &self.settings.semantics)?)
            }
            Expression::Ask(query, ty, operands) => {
                let ty = self.resolve(ty, frame);
                (ty, self.ask(query, ty.width(), operands.first(), frame)?)
            }
        };
        Some(Constant { ty, bits: bits & mask(ty.width()) })
    }

    #[inline]
    fn resolve(&self, ty: TypeOf, frame: &Frame) -> Type {
        let lanes = || self.ty(frame.registers[0]).lanes();
        match ty {
            TypeOf::Like(register) => self.ty(frame.registers[usize::from(register)]),
            TypeOf::IntOf(width) => Type::Int { width, lanes: lanes() },
        }
    }

    fn ask(&mut self, query: Query, width: u32, operand: Option<&Expression>, frame: &Frame) -> Option<u64> {
        let (options, semantics) = (self.settings.options, self.settings.semantics);
        Some(match (query, operand) {
            (Query::OwnWidth, _) => width.into(),
            (Query::Min, _) => sign_bit(width),
            (Query::Max, _) => mask(width) >> 1,
            (Query::Demanded, _) => self.demanded,
            (Query::DivisionTraps, _) => semantics.division_traps.into(),
            (Query::KeepsDenormals, _) => (semantics.denormals != Denormals::Flushed).into(),
            (Query::Strong, _) => options.strong.into(),
            (Query::Late, _) => self.settings.is_late.into(),
            (Query::Reassociating, _) => options.reassociate_floats.into(),
            (Query::Proves | Query::Refutes, Some(&Expression::Build(op, _, _, operands))) => {
                let operands = [self.evaluate(operands.first()?, frame)?, self.evaluate(operands.get(1)?, frame)?];
                (self.decide(op, &operands) == Some(matches!(query, Query::Proves))).into()
            }
            (_, operand) => {
                let term = self.evaluate(operand?, frame)?;
                self.ask_about(query, term)?
            }
        })
    }

    fn ask_about(&self, query: Query, term: Term) -> Option<u64> {
        Some(match query {
            Query::Lowest => self.facts(term).umin,
            Query::Highest => self.facts(term).umax,
            Query::Least => self.facts(term).smin as u64,
            Query::Greatest => self.facts(term).smax as u64,
            Query::Zeros => self.facts(term).zeros,
            Query::Ones => self.facts(term).ones,
            Query::Width => self.ty(term).width().into(),
            Query::Digits => fold::significand_digits(self.ty(term).width()).into(),
            Query::IsPowerOfTwo => {
                let Constant { ty, bits } = term.constant()?;
                (bits & mask(fold::significand_digits(ty.width()) - 1) == 0).into()
            }
            Query::OneUse => matches!(term, Term::Existing(value) if self.graph.use_count(value) == 1).into(),
            Query::Defined => (self.forced || self.purity(term) != Purity::MayBeUndef).into(),
            Query::NeverPoison => (self.purity(term) == Purity::Fixed).into(),
            Query::IsConstant => term.constant().is_some().into(),
            Query::IsCostly => (self.ty(term).width() == 64).into(),
            Query::Holds(op) => self.holds(op, self.ty(term)).into(),
            _ => return None,
        })
    }

    /// The answer to a comparison or an overflow test, if the analyses know it.
    pub(super) fn decide(&self, op: Op, operands: &[Term]) -> Option<bool> {
        let &[a, b] = operands else { return None };
        if let (Term::Existing(a), Term::Existing(b)) = (a, b) {
            return self.knowledge.decide(self.graph, op, a, b);
        }
        transfer::decide(op, &self.facts(a), &self.facts(b))
    }

    #[inline]
    fn facts(&self, term: Term) -> Facts {
        match term {
            Term::Existing(value) => *self.knowledge.facts(value),
            Term::Constant(Constant { ty, bits }) => Facts::exactly(ty.width(), bits),
            Term::Planned(index) => {
                let planned = &self.plan[index];
                transfer::result(&planned.shape, |position| self.facts(planned.operands[position]))
            }
        }
    }

    fn purity(&self, term: Term) -> Purity {
        match term {
            Term::Existing(value) => self.knowledge.purity(value),
            Term::Constant(_) => Purity::Fixed,
            Term::Planned(index) => self.plan[index]
                .operands
                .iter()
                .map(|&operand| self.purity(operand))
                .fold(Purity::MayBePoison, Ord::max),
        }
    }
}
