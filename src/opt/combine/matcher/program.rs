//! The compiled form of the rules, which `build/emit` writes.

pub(in crate::opt::combine) use self::compiled::RULES;
use super::Matcher;
use crate::graph::{Op, Value};

/// How many of the root's operands the index looks at.
pub(super) const KEYED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::opt::combine) enum Kind {
    Rewrite,
    /// Shows what it matches as this operation.
    View(Op),
    Expansion,
}

pub(in crate::opt::combine) struct Rule {
    pub(in crate::opt::combine) name: &'static str,
    pub(in crate::opt::combine) text: &'static str,
    pub(in crate::opt::combine) kind: Kind,
    pub(super) root: Op,
    pub(super) operands: [Operand; KEYED],
    /// It is also tried with the root's first two operands exchanged.
    pub(super) is_exchanged_too: bool,
    /// It is tried only where all of these hold.
    pub(super) occasion: Occasion,
    pub(super) traits: Traits,
    /// Takes a value, the node that shows it as `root`, and that node's first operands. Gives the result.
    pub(super) apply: fn(&mut Matcher, Value, Value, [Value; KEYED]) -> Option<Value>,
}

impl Rule {
    /// Whether the result equals the root only in the bits that its users read.
    pub(in crate::opt::combine) fn reads_demand(&self) -> bool {
        self.occasion.contains(Occasion::PARTLY_READ)
    }
}

/// What one of the root's first operands may be.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Any,
    Constant,
    Integer(i64),
    OneOf(&'static [Op]),
}

bitflags::bitflags! {
    /// When and why rules are tried.
    #[derive(Clone, Copy)]
    pub(super) struct Occasion: u8 {
        const STRONG = 1;
        const LATE = 2;
        /// Some bits of the root are not demanded.
        const PARTLY_READ = 4;
        /// Not only the sweep or the demanded bits are new.
        const WHOLE_VISIT = 8;
        /// The value is no draft. A rule does without this if it is eager: it makes at most one instruction.
        const AT_ROOT = 16;
    }

    /// What holds for the root's first operands.
    #[derive(Clone, Copy)]
    pub(super) struct Traits: u8 {
        const FIRST_TWO_SAME = 1;
        const THIRD_REPEATS = 2;
        const BOOLEAN_SECOND = 4;
    }
}

#[allow(unused_variables, unused_parens, unused_braces, unreachable_code, clippy::all)]
mod compiled {
    use super::{Kind, Matcher, Occasion, Operand, Rule, Traits};
    use crate::analysis::facts::{mask, sign_bit};
    use crate::graph::{Flags, Op, Type, Value};
    use crate::opt::fold::{self, Constant};

    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}
