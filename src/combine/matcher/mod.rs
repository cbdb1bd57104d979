//! Runs the compiled rules against an instruction. Matching only plans: the graph stays as it is.

mod build;
mod cost;
mod evaluate;
mod index;
mod pattern;
mod program;

use smallvec::SmallVec;

pub(super) use build::SEARCHED_USES;
pub(super) use program::{Kind, RULES};

use self::index::INDEX;
use self::pattern::{Frame, Opened};
use self::program::Rule;
use super::fold::Constant;
use super::graph::{Flags, Graph, Op, Shape, Type, Value};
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
    /// The views of existing values that were tried.
    seen: SmallVec<[(Value, Op, Option<Opened>); 4]>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        knowledge: &'a Knowledge,
        host: &'a dyn Host,
        settings: &'a Settings,
        root: Value,
    ) -> Self {
        let (plan, seen) = (Vec::new(), SmallVec::new());
        Self { graph, knowledge, host, settings, root, demanded: u64::MAX, forced: false, plan, seen }
    }

    /// The first rule that matches the root and is worth its cost, with its rewrite.
    pub(super) fn find(mut self, demanded: u64) -> Option<(&'static Rule, Rewrite)> {
        if self.guards_division() {
            return None;
        }
        self.demanded = demanded;
        let (root, op) = (Term::Existing(self.root), self.graph.op(self.root));
        let mut found = self.first_match(&INDEX.rewrites[op as usize], root, op, &mut Self::worthwhile_result);
        // Plain arithmetic is only seen below the root, whose own rules chose its form.
        for &(view, _) in
            INDEX.views[op as usize].iter().filter(|(view, _)| !matches!(view, Op::Add | Op::Mul | Op::Udiv | Op::Sext))
        {
            found = found
                .or_else(|| self.first_match(&INDEX.rewrites[view as usize], root, view, &mut Self::worthwhile_result));
        }
        found.map(|(rule, result)| (rule, Rewrite { plan: self.plan, result }))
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

    /// A test of a divisor for zero stays as it is, since only in that form does it make the division safe.
    fn guards_division(&self) -> bool {
        let (graph, root) = (self.graph, self.root);
        let is_divisor = |value| {
            graph.use_count(value) <= SEARCHED_USES
                && graph.uses(value).any(|it| it.index == 1 && graph.op(it.user).is_division())
        };
        matches!(graph.op(root), Op::Eq | Op::Ne)
            && graph.as_constant(graph.operand(root, 1)) == Some(0)
            && is_divisor(graph.operand(root, 0))
    }

    /// `x - x != 0` and its like test for NaN or infinity, so their author expects those whatever the flags say.
    fn feeds_special_value_test(&self) -> bool {
        let may_test = |op| matches!(op, Op::Fcmp | Op::Bitcast) || (Op::IsNan..=Op::IsNormal).contains(&op);
        self.graph.users(self.root).any(|user| may_test(self.graph.op(user)))
    }

    fn holds(&self, op: Op, ty: Type) -> bool {
        op < Op::In && self.host.holds(op, ty)
    }

    fn term(&self, value: Value) -> Term {
        match *self.graph.shape(value) {
            Shape { op: Op::Constant, ty, detail, .. } => Term::Constant(Constant { ty, bits: detail }),
            _ => Term::Existing(value),
        }
    }

    fn op(&self, term: Term) -> Op {
        match term {
            Term::Existing(value) => self.graph.op(value),
            Term::Constant(_) => Op::Constant,
            Term::Planned(index) => self.plan[index].shape.op,
        }
    }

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
