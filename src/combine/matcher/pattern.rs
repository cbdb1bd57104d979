//! Matches one pattern, going back to try the other order of operands that commute.

use super::index::{INDEX, KEYED, Table};
use super::program::{Expression, RULES, Rule, Step};
use super::{Matcher, Term, Terms};
use crate::analysis::facts::mask;
use crate::combine::graph::{Flags, Op, Type};

const REGISTERS: usize = 20;

/// The integer widths at which rules are proved, as a set of bits from width 1 up.
const PROVED_WIDTHS: u64 = 1 | 1 << 7 | 1 << 15 | 1 << 31 | 1 << 63;

pub(super) struct Frame {
    pub(super) registers: [Term; REGISTERS],
    pub(super) floats: FloatFlags,
}

/// The fast-math flags of the float operations that were matched.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FloatFlags {
    /// What all of them have.
    shared: Option<Flags>,
    any_precise: bool,
    any_relaxed: bool,
}

impl FloatFlags {
    fn of(op: Op, flags: Flags) -> Self {
        let shared = op.is_float_arithmetic().then_some(flags & Flags::FAST);
        let any_precise = shared.is_some_and(|flags| flags.is_empty());
        Self { shared, any_precise, any_relaxed: shared.is_some() && !any_precise }
    }

    #[inline]
    fn and(self, other: Self) -> Self {
        if other.shared.is_none() {
            return self;
        }
        Self {
            shared: other.shared.map(|flags| flags & self.shared.unwrap_or(flags)),
            any_precise: self.any_precise || other.any_precise,
            any_relaxed: self.any_relaxed || other.any_relaxed,
        }
    }

    /// What a new float operation may have.
    pub(super) fn shared(self) -> Flags {
        self.shared.unwrap_or_default()
    }
}

/// A value, seen as one operation.
#[derive(Clone, Debug)]
pub(super) struct Opened {
    operands: Terms,
    flags: Flags,
    floats: FloatFlags,
}

/// Turns a match into an outcome, or declines so that the search goes on.
type Finish<'f, 'a, T> = &'f mut dyn FnMut(&mut Matcher<'a>, &'static Rule, &Frame) -> Option<T>;

impl<'a> Matcher<'a> {
    /// Tries the rules of `table` on `root`, seen as `op`.
    pub(super) fn first_match<T>(
        &mut self,
        table: &Table,
        root: Term,
        op: Op,
        finish: Finish<'_, 'a, T>,
    ) -> Option<(&'static Rule, T)> {
        if table.is_empty() {
            return None;
        }
        // Most roots meet no rule, which the index tells before their operands are gathered.
        let (key, mut opened): ([Op; KEYED], _) = match root {
            Term::Existing(value) if self.graph.op(value) == op => {
                let mut inputs = self.graph.inputs(value);
                (std::array::from_fn(|_| inputs.next().map_or(Op::Opaque, |input| self.graph.op(input))), None)
            }
            _ => {
                let opened = self.open(root, op)?;
                (std::array::from_fn(|at| opened.operands.get(at).map_or(Op::Opaque, |&it| self.op(it))), Some(opened))
            }
        };
        let mut frame = None;
        let is_all_demanded = self.demanded == u64::MAX;
        for number in table.candidates(key, commuting(op) == Some(0)) {
            let rule = &RULES[number];
            if self.settings.disabled[number] && !self.forced || rule.reads_demand && is_all_demanded {
                continue;
            }
            let opened = match &mut opened {
                Some(opened) => opened,
                unopened => unopened.insert(self.open(root, op)?),
            };
            let frame =
                frame.get_or_insert_with(|| Frame { registers: [root; REGISTERS], floats: FloatFlags::default() });
            frame.floats = FloatFlags::default();
            if let Some(outcome) = self.enter(rule, rule.steps, opened, frame, finish) {
                return Some((rule, outcome));
            }
        }
        None
    }

    /// Sees `term` as `op`, directly or through a view.
    pub(super) fn open(&mut self, term: Term, op: Op) -> Option<Opened> {
        let own = self.op(term);
        if own != op {
            let (_, table) = INDEX.views[own as usize].iter().find(|(view, _)| *view == op)?;
            return self.view(term, op, table);
        }
        let (operands, flags): (Terms, _) = match term {
            Term::Existing(value) => {
                let mut operands = Terms::new();
                self.graph.inputs(value).for_each(|input| operands.push(self.term(input)));
                (operands, self.graph.shape(value).flags)
            }
            Term::Planned(index) => (self.plan[index].operands.clone(), self.plan[index].shape.flags),
            Term::Constant(_) => return None,
        };
        (!is_undefined(op, &operands)).then(|| Opened { operands, flags, floats: FloatFlags::of(op, flags) })
    }

    fn view(&mut self, term: Term, op: Op, table: &Table) -> Option<Opened> {
        if let Term::Existing(value) = term {
            let earlier = self.seen.iter().find(|seen| (seen.0, seen.1) == (value, op));
            if earlier.is_some() || self.refused.contains(&(value, op)) {
                return earlier.map(|(.., opened)| opened.clone());
            }
        }
        let found = self.first_match(table, term, self.op(term), &mut |matcher, rule, frame| {
            let Expression::Build(_, flags, _, operands) = rule.result else { return None };
            let operands = matcher.evaluate_all(operands, frame)?;
            Some(Opened { operands, flags: flags | frame.floats.shared(), floats: frame.floats })
        });
        let opened = found.map(|(_, opened)| opened);
        match (term, &opened) {
            (Term::Existing(value), Some(opened)) => self.seen.push((value, op, opened.clone())),
            (Term::Existing(value), None) => self.refused.push((value, op)),
            _ => {}
        }
        opened
    }

    /// Goes on from an `Open` step, the first of `steps`, whose value is `opened`.
    fn enter<T>(
        &mut self,
        rule: &'static Rule,
        steps: &'static [Step],
        opened: &Opened,
        frame: &mut Frame,
        finish: Finish<'_, 'a, T>,
    ) -> Option<T> {
        let [Step::Open { op, flags, to, is_ordered, .. }, rest @ ..] = steps else { return None };
        let (to, floats) = (usize::from(*to), frame.floats.and(opened.floats));
        // What a rule builds is precise if any part was. A part that it keeps might not be.
        let mixes_precision =
            self.settings.semantics.marks_precise && floats.any_precise && floats.any_relaxed && rule.built().is_none();
        if !opened.flags.contains(*flags) || mixes_precision {
            return None;
        }
        match opened.operands[..] {
            [a, b] => (frame.registers[to], frame.registers[to + 1]) = (a, b),
            ref operands => frame.registers[to..][..operands.len()].copy_from_slice(operands),
        }
        frame.floats = floats;
        self.run(rule, rest, frame, finish).or_else(|| {
            let first = to + commuting(*op).filter(|_| !is_ordered)?;
            frame.registers.swap(first, first + 1);
            frame.floats = floats;
            self.run(rule, rest, frame, finish)
        })
    }

    #[inline]
    fn run<T>(
        &mut self,
        rule: &'static Rule,
        steps: &'static [Step],
        frame: &mut Frame,
        finish: Finish<'_, 'a, T>,
    ) -> Option<T> {
        for (position, step) in steps.iter().enumerate() {
            if let Step::Open { from, op, .. } = *step {
                let opened = self.open(frame.registers[usize::from(from)], op)?;
                return self.enter(rule, &steps[position..], &opened, frame, finish);
            }
            if !self.passes(rule, step, frame) {
                return None;
            }
        }
        let planned = self.plan.len();
        finish(self, rule, frame).or_else(|| {
            self.plan.truncate(planned);
            None
        })
    }

    #[inline]
    fn passes(&mut self, rule: &Rule, step: &Step, frame: &Frame) -> bool {
        let at = |register: &u8| frame.registers[usize::from(*register)];
        match step {
            Step::IsConstant(register) => at(register).constant().is_some(),
            Step::IsInteger(register, value) => {
                at(register).constant().is_some_and(|found| found.bits == *value as u64 & mask(found.ty.width()))
            }
            Step::Equals(register, expression) => self.evaluate(expression, frame) == Some(at(register)),
            Step::Same(a, b) => at(a) == at(b),
            Step::SameType(a, b) => self.ty(at(a)) == self.ty(at(b)),
            Step::IsInt(register, wanted) => matches!(self.ty(at(register)), Type::Int { width, .. }
                if if *wanted == 0 { PROVED_WIDTHS >> (width - 1) & 1 == 1 } else { *wanted == width.into() }),
            Step::IsFloat(register, wanted) => {
                matches!(self.ty(at(register)), Type::Float { width, .. } if *wanted == 0 || *wanted == width.into())
            }
            Step::Lacks(flags) => match at(&0) {
                Term::Existing(root) => !self.graph.shape(root).flags.contains(*flags),
                _ => false,
            },
            Step::IsViewed => self.op(at(&0)) != rule.root(),
            Step::Require(condition) => self.truth(condition, frame) == Some(true),
            Step::Open { .. } => unreachable!("`run` opens"),
        }
    }
}

/// The first of two neighbouring operands that may be exchanged.
#[inline]
pub(super) fn commuting(op: Op) -> Option<usize> {
    let is_product = matches!(op, Op::Mad | Op::Fmad);
    (op.pair().unwrap_or(op).is_commutative() || is_product || matches!(op, Op::Both | Op::Either)).then_some(0)
}

/// A division by zero or an oversized shift. Shipped shaders have both, so no rule touches or makes one.
pub(super) fn is_undefined(op: Op, operands: &[Term]) -> bool {
    (op.is_division() || op.is_shift())
        && operands[1]
            .constant()
            .is_some_and(|it| if op.is_shift() { it.bits >= it.ty.width().into() } else { it.bits == 0 })
}
