//! What a value computes: an operation with its type, its flags and what else tells it from others.

use super::Op;
use crate::analysis::Effect;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) op: Op,
    pub(crate) effect: Effect,
    pub(crate) flags: Flags,
    pub(crate) ty: Type,
    pub(crate) payload: Payload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Payload {
    None,
    /// Of a constant.
    Bits(u64),
    /// How many composite constants of the graph lie inside each other.
    Nesting(u32),
    /// Of an address: the type that it indexes into, as the host numbers it, and the type that it leads to.
    Indexing {
        source: u32,
        target: Type,
    },
    /// Of a variable that is only reached member by member, and of an address in one. A bit for each of its indices
    /// says whether that chooses a descriptor, and whether it may lead out of its array.
    Members {
        descriptors: u32,
        unbounded: u32,
    },
    Operation(Operation),
    /// An opaque operation whose result is never above `greatest`.
    Bounded {
        operation: Operation,
        greatest: u32,
    },
}

/// The host's number for all that an opaque instruction is, but for its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation(pub(crate) u32);

impl Shape {
    pub(crate) fn new(op: Op, ty: Type) -> Self {
        Self { op, effect: op.effect(), flags: Flags::empty(), ty, payload: Payload::None }
    }

    pub(crate) fn constant(ty: Type, bits: u64) -> Self {
        Self { payload: Payload::Bits(bits), ..Self::new(Op::Constant, ty) }
    }

    pub(crate) fn with(self, flags: Flags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    #[inline]
    pub(crate) fn bits(&self) -> Option<u64> {
        if let Payload::Bits(bits) = self.payload { Some(bits) } else { None }
    }

    pub(crate) fn operation(&self) -> Option<Operation> {
        match self.payload {
            Payload::Operation(operation) | Payload::Bounded { operation, .. } => Some(operation),
            _ => None,
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Flags: u32 {
        const NUW = 1 << 0;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const INBOUNDS = 1 << 3;
        /// An `nsw` of the input that may be false. It is kept for the output, and nothing is concluded from it.
        const CLAIMED_NSW = 1 << 7;
        /// Every flag that makes a result poison, with those of newer LLVM that no rule reads or sets.
        const POISON = 0xff;

        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        /// A float operation with none of these is precise.
        const FAST = 0x7f << 8;

        /// A comparison that is written with its operands exchanged: `a < b` as `b > a`.
        const MIRRORED = 1 << 16;
        /// A pair that the target cannot hold.
        const UNHELD = 1 << 17;
        /// The result is one fixed value, whatever the operands are.
        const SETTLED = 1 << 18;
        /// The result may differ from use to use.
        const MAY_BE_UNDEF = 1 << 19;
        const MAY_BE_POISON = 1 << 20;
        /// A descriptor index that may differ between lanes.
        const NON_UNIFORM = 1 << 22;
        /// The source has put a hint on this jump or variable, which would be lost with it.
        const HINTED = 1 << 23;
        /// The source wants this branch to stay one.
        const KEEP_BRANCH = 1 << 24;
        /// The source wants both arms of this branch to run, whatever they cost.
        const FLATTEN = 1 << 25;
    }
}

/// A scalar has one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// At most 64 bits. A Boolean has one.
    Int { width: u8, lanes: u16 },
    /// 16, 32 or 64 bits.
    Float { width: u8, lanes: u16 },
    /// Any other type, as the host numbers it.
    Other(u32),
}

impl Type {
    /// The results of a pair that the combiner made. The host derives their type from the operands.
    pub(crate) const PAIR: Self = Self::Other(u32::MAX);

    pub(crate) const fn int(width: u32) -> Self {
        Self::Int { width: width as u8, lanes: 1 }
    }

    pub(crate) fn is_int(self) -> bool {
        matches!(self, Self::Int { .. })
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Float { .. })
    }

    /// Other types count as 64 bits, of which nothing is ever known.
    #[inline]
    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Int { width, .. } | Self::Float { width, .. } => width.into(),
            Self::Other(_) => 64,
        }
    }

    #[inline]
    pub(crate) fn lanes(self) -> u16 {
        match self {
            Self::Int { lanes, .. } | Self::Float { lanes, .. } => lanes,
            Self::Other(_) => 1,
        }
    }
}
