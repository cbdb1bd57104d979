//! The compiled form of the rules, which `build/emit` writes.

pub(in crate::combine) use self::compiled::RULES;
use super::Matcher;
use crate::combine::graph::{Op, Value};

/// How many of the root's operands the index looks at.
pub(super) const KEYED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::combine) enum Kind {
    Rewrite,
    /// Shows what it matches as this operation.
    View(Op),
    Expansion,
}

pub(in crate::combine) struct Rule {
    pub(in crate::combine) name: &'static str,
    pub(in crate::combine) text: &'static str,
    pub(in crate::combine) kind: Kind,
    pub(super) root: Op,
    /// What each of the root's first operands may be. An empty list allows anything.
    pub(super) operands: [&'static [Op]; KEYED],
    /// It is also tried with the root's first two operands exchanged.
    pub(super) is_exchanged_too: bool,
    /// The result equals the root only in the bits that its users read.
    pub(in crate::combine) reads_demand: bool,
    /// It asks whether the sweep is `late`, or what is `demanded`.
    pub(super) is_late: bool,
    /// It never makes more than the one instruction that it replaces, so it may also run on a planned one.
    pub(super) is_eager: bool,
    /// Takes a value, the node that shows it as `root`, and that node's first operands. Gives the result.
    pub(super) apply: fn(&mut Matcher, Value, Value, [Value; KEYED]) -> Option<Value>,
}

#[allow(unused_variables, unused_parens, unused_braces, unreachable_code, clippy::all)]
mod compiled {
    use super::{Kind, Matcher, Rule};
    use crate::analysis::facts::{mask, sign_bit};
    use crate::combine::fold::{self, Constant};
    use crate::combine::graph::{Flags, Op, Type, Value};

    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}
