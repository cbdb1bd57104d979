//! The compiled form of the rules, which `build/emit.rs` writes.

use crate::combine::graph::{Flags, Op};

/// Register 0 holds the root.
pub(super) type Register = u8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::combine) enum Kind {
    Rewrite,
    View,
    Expansion,
}

pub(in crate::combine) struct Rule {
    pub(in crate::combine) name: &'static str,
    pub(in crate::combine) text: &'static str,
    pub(in crate::combine) kind: Kind,
    /// The result equals the root only in the bits that its users read.
    pub(in crate::combine) reads_demand: bool,
    /// One of its conditions is `strong`.
    pub(in crate::combine) needs_strong: bool,
    /// It asks whether the sweep is `late`, or what is `demanded`.
    pub(super) is_late: bool,
    /// How many more instructions the rule may make than it lets die.
    pub(super) growth: i8,
    /// The pattern needs `nnan` or `ninf`.
    pub(super) assumes_finite: bool,
    /// It never makes more than the one instruction that it replaces, so it may also run on a planned one.
    pub(super) is_eager: bool,
    /// The first step opens the root.
    pub(super) steps: &'static [Step],
    pub(super) result: Expression,
}

pub(super) enum Step {
    /// The value is `op` with at least `flags`. Its operands go to the registers from `to` on, in either order if
    /// they commute and `is_ordered` is false.
    Open {
        from: Register,
        op: Op,
        flags: Flags,
        to: Register,
        is_ordered: bool,
    },
    IsConstant(Register),
    IsInteger(Register, i64),
    Equals(Register, Expression),
    Same(Register, Register),
    SameType(Register, Register),
    /// Width 0 stands for every width at which rules are proved.
    IsInt(Register, u32),
    IsFloat(Register, u32),
    /// The root does not have all these flags yet.
    Lacks(Flags),
    /// The root is only seen as the pattern's operation.
    IsViewed,
    Require(Expression),
}

pub(super) enum Expression {
    Register(Register),
    Integer(i64, TypeOf),
    Float(f64, TypeOf),
    /// An operation on constants.
    Fold(Op, TypeOf, &'static [Expression]),
    Build(Op, Flags, TypeOf, &'static [Expression]),
    Ask(Query, TypeOf, &'static [Expression]),
}

#[derive(Clone, Copy)]
pub(super) enum TypeOf {
    Like(Register),
    /// This has the root's lanes.
    IntOf(u8),
}

#[derive(Clone, Copy)]
pub(super) enum Query {
    Lowest,
    Highest,
    Least,
    Greatest,
    Zeros,
    Ones,
    Width,
    Digits,
    IsPowerOfTwo,
    OwnWidth,
    Min,
    Max,
    Demanded,
    OneUse,
    Defined,
    NeverPoison,
    IsConstant,
    IsCostly,
    Holds(Op),
    Proves,
    Refutes,
    DivisionTraps,
    KeepsDenormals,
    Strong,
    Late,
    Reassociating,
}

pub(in crate::combine) static RULES: &[Rule] = {
    use Expression::*;
    use Step::*;
    use TypeOf::*;
    const NO_FLAGS: Flags = Flags::empty();
    include!(concat!(env!("OUT_DIR"), "/rules.rs"))
};

impl Rule {
    pub(super) fn root(&self) -> Op {
        match self.steps[0] {
            Step::Open { op, .. } => op,
            _ => unreachable!("a pattern starts with an operation"),
        }
    }

    /// The operation that the result builds, unless it is a constant or a matched value.
    pub(super) fn built(&self) -> Option<Op> {
        if let Expression::Build(op, ..) = self.result { Some(op) } else { None }
    }
}
