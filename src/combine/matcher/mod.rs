//! Runs the compiled rules against an instruction. Matching only plans: the graph stays as it is.

mod build;
mod cost;
mod evaluate;
mod index;
mod pattern;
mod program;

use smallvec::SmallVec;

pub(super) use build::SEARCHED_USES;
pub(super) use program::{Kind, RULES, Rule};

use self::index::INDEX;
use self::pattern::{Frame, Opened};
use super::fold::Constant;
use super::graph::{Flags, Graph, Op, Shape, Type, Use, Value};
use super::host::{Host, Semantics};
use super::knowledge::Knowledge;
use super::options::Options;
use crate::analysis::Dominators;

/// A value that exists or is planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Term {
    /// Never a constant.
    Existing(Value),
    Constant(Constant),
    /// An index into the plan.
    Planned(usize),
}

pub(super) type Terms = SmallVec<[Term; 4]>;

#[derive(Clone, Debug)]
pub(super) struct Planned {
    pub(super) shape: Shape,
    /// For the half of a pair, those of the pair.
    pub(super) operands: Terms,
    /// An equal instruction further down, which this one takes over.
    pub(super) twin: Option<Value>,
}

/// A replacement for an instruction. Each planned instruction follows its operands, and the result may not need all.
pub(super) struct Rewrite {
    pub(super) plan: Vec<Planned>,
    pub(super) result: Term,
}

/// What stays the same while a function is combined.
pub(super) struct Settings<'a> {
    pub(super) options: &'a Options,
    pub(super) semantics: Semantics,
    pub(super) dominators: &'a Dominators,
    /// For each of `RULES`.
    pub(super) disabled: Vec<bool>,
    /// False during the first sweep, which leaves idioms whole for the rules that know them.
    pub(super) is_late: bool,
}

pub(super) struct Matcher<'a> {
    graph: &'a Graph,
    knowledge: &'a Knowledge,
    host: &'a dyn Host,
    settings: &'a Settings<'a>,
    /// The instruction at which the plan would run.
    root: Value,
    /// The bits of the root that its users read.
    demanded: u64,
    /// Takes every value as defined, for a lowering that cannot decline.
    forced: bool,
    plan: Vec<Planned>,
    /// The views of existing values that applied.
    seen: Vec<(Value, Op, Opened)>,
    /// Those that did not apply, which most do not.
    refused: SmallVec<[(Value, Op); 8]>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        knowledge: &'a Knowledge,
        host: &'a dyn Host,
        settings: &'a Settings,
        root: Value,
    ) -> Self {
        let (plan, seen, refused) = Default::default();
        Self { graph, knowledge, host, settings, root, demanded: u64::MAX, forced: false, plan, seen, refused }
    }

    /// The first rule that matches the root and is worth its cost, with its rewrite. `only_late` skips the rules that
    /// could have fired in the first sweep.
    pub(super) fn find(&mut self, demanded: u64, only_late: bool) -> Option<(&'static Rule, Rewrite)> {
        self.demanded = demanded;
        let (root, op) = (Term::Existing(self.root), self.graph.op(self.root));
        let tables = if only_late { &INDEX.late_rewrites } else { &INDEX.rewrites };
        // Plain arithmetic is only seen below the root, whose own rules chose its form.
        let is_root_view = |view: &Op| !matches!(view, Op::Add | Op::Mul | Op::Udiv | Op::Sext);
        let mut seen_as =
            [op].into_iter().chain(INDEX.views[op as usize].iter().map(|(view, _)| *view).filter(is_root_view));
        let (rule, result) =
            seen_as.find_map(|op| self.first_match(&tables[op as usize], root, op, &mut Self::worthwhile_result))?;
        (!self.is_informative_test()).then(|| (rule, Rewrite { plan: std::mem::take(&mut self.plan), result }))
    }

    /// Plans `op` on the operands of the root, which is a pair, in a form that the target holds and at any cost.
    pub(super) fn lower(mut self, op: Op, ty: Type) -> Option<Rewrite> {
        self.forced = true;
        let defined = |operand| match self.graph.op(operand) {
            Op::Undef => Term::Constant(Constant { ty: self.graph.ty(operand), bits: 0 }),
            _ => self.term(operand),
        };
        let operands = self.graph.operands(self.root).map(defined).collect();
        let result = self.build(op, Flags::empty(), ty, operands)?;
        Some(Rewrite { plan: self.plan, result })
    }

    fn worthwhile_result(&mut self, rule: &'static Rule, frame: &Frame) -> Option<Term> {
        if rule.assumes_finite && self.feeds_special_value_test() {
            return None;
        }
        let result =
            self.evaluate(&rule.result, frame).filter(|&result| self.ty(result) == self.graph.ty(self.root))?;
        let growth =
            if self.settings.options.strong { rule.growth.min(self.host.growth_in_pipelines()) } else { rule.growth };
        self.is_worthwhile(result, growth).then_some(result)
    }

    /// Whether the root tests a divisor for zero, or bounds what goes round a loop. Only in that form does it tell
    /// the analyses about the division or the loop, so it stays.
    fn is_informative_test(&self) -> bool {
        let (graph, root) = (self.graph, self.root);
        let Some(outcomes) = graph.op(root).outcomes() else { return false };
        let is_zero_test = outcomes == outcomes.mirrored() && graph.as_constant(graph.operand(root, 1)) == Some(0);
        let is_bound =
            matches!(graph.op(root), Op::Ult | Op::Slt) && graph.operands(root).any(|it| graph.op(it) == Op::Constant);
        let is_branched_on = || graph.users(root).take(SEARCHED_USES as usize).any(|user| graph.op(user) == Op::Branch);
        let goes_back = |phi: Value| {
            graph
                .block(phi)
                .zip(graph.block(root))
                .is_some_and(|(header, here)| self.settings.dominators.dominates(header, here))
        };
        let informs = |Use { user, index }| match graph.op(user) {
            Op::Phi => is_bound && goes_back(user) && is_branched_on(),
            op => op.is_division() && index == 1 && is_zero_test,
        };
        let mut tested = graph
            .operands(root)
            .filter(|&value| graph.block(value).is_some() && graph.use_count(value) <= SEARCHED_USES);
        (is_bound || is_zero_test) && tested.any(|value| graph.uses(value).any(informs))
    }

    /// `x - x != 0` and its like test for NaN or infinity, so their author expects those whatever the flags say.
    fn feeds_special_value_test(&self) -> bool {
        let may_test = |op| matches!(op, Op::Fcmp | Op::Bitcast) || (Op::IsNan..=Op::IsNormal).contains(&op);
        self.graph.users(self.root).any(|user| may_test(self.graph.op(user)))
    }

    fn holds(&self, op: Op, ty: Type) -> bool {
        op < Op::In && self.host.holds(op, ty)
    }

    #[inline]
    fn term(&self, value: Value) -> Term {
        match *self.graph.shape(value) {
            Shape { op: Op::Constant, ty, detail, .. } => Term::Constant(Constant { ty, bits: detail }),
            _ => Term::Existing(value),
        }
    }

    #[inline]
    fn op(&self, term: Term) -> Op {
        match term {
            Term::Existing(value) => self.graph.op(value),
            Term::Constant(_) => Op::Constant,
            Term::Planned(index) => self.plan[index].shape.op,
        }
    }

    #[inline]
    fn ty(&self, term: Term) -> Type {
        match term {
            Term::Existing(value) => self.graph.ty(value),
            Term::Constant(constant) => constant.ty,
            Term::Planned(index) => self.plan[index].shape.ty,
        }
    }
}

impl Term {
    fn constant(self) -> Option<Constant> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }
}

/// Which instructions of `plan` the result needs.
pub(super) fn needed(plan: &[Planned], result: Term) -> SmallVec<[bool; 32]> {
    let mut needed = SmallVec::from_elem(false, plan.len());
    let mark = |needed: &mut [bool], term: Term| {
        if let Term::Planned(index) = term {
            needed[index] = true;
        }
    };
    mark(&mut needed, result);
    for (index, planned) in plan.iter().enumerate().rev() {
        if needed[index] {
            planned.operands.iter().for_each(|&operand| mark(&mut needed, operand));
        }
    }
    needed
}
