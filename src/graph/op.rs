//! The operations.

use crate::analysis::Effect;
use crate::analysis::facts::Outcomes;

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Integers are signless, and an operation on vectors works lane by lane.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum Op {
            $($(#[$doc])* $name,)*
        }

        impl Op {
            pub(crate) const ALL: &[Self] = &[$(Op::$name),*];
            pub(crate) const COUNT: usize = Self::ALL.len();
        }
    };
}

operations! {
    /// A scalar, or a vector with equal lanes.
    Constant,
    Undef,
    /// Anything that the graph does not model, in or outside the function.
    Opaque,
    Phi,
    /// Goes to the block's only successor.
    Jump,
    /// Tests its operand. The block's first successor is taken on true, the second on false.
    Branch,
    /// Operand 0 is the selector. Operand `n` is the constant that leads to successor `n`.
    Switch,
    /// The address of an object that no other variable overlaps.
    Variable,
    /// A base and its indices.
    Address,
    /// The same address as another type of pointer.
    Recast,
    /// Marks where the variable behind its operand starts or stops being used.
    Lifetime,
    /// From operand 0; neither volatile nor atomic.
    Load,
    /// Operand 0 to operand 1; neither volatile nor atomic.
    Store,
    /// A vector or aggregate, and the indices of a member.
    Extract,
    /// A vector or aggregate, the new value of a member, and that member's indices.
    Insert,
    /// Two vectors, and for each lane of the result undef or an index into the lanes of both.
    Shuffle,
    /// From its members; a vector also from shorter vectors. Outside the function it is a constant, whose members the
    /// host keeps if there are no operands.
    Construct,
    /// An aggregate with the same members as its operand, in a type with another layout.
    Retype,

    /// Two results from two operands, which only the halves below read.
    UaddPair,
    SaddPair,
    UsubPair,
    SsubPair,
    UmulPair,
    SmulPair,
    /// Both halves of the double-width unsigned product.
    UmulWide,
    /// The wrapped result of a pair.
    PairValue,

    /// From here on, an operation computes its result from its operands alone. These read a pair.
    UaddOverflow,
    SaddOverflow,
    UsubOverflow,
    SsubOverflow,
    UmulOverflow,
    SmulOverflow,
    /// The overflow as 0 or 1, in the operands' type.
    UaddCarry,
    UsubBorrow,
    UmulHigh,

    Add,
    Sub,
    Mul,
    Udiv,
    Sdiv,
    Urem,
    Srem,
    Shl,
    Lshr,
    Ashr,
    And,
    Or,
    Xor,
    Umin,
    Umax,
    Smin,
    Smax,
    /// The least integer is its own absolute value.
    Abs,
    Mad,
    /// This and the three searches give 32 bits. A search that finds nothing gives -1.
    CountBits,
    FirstBitLow,
    /// Counts from the top.
    FirstBitHigh,
    FirstBitSignedHigh,
    ReverseBits,
    /// Width, offset, source. Width and offset are taken modulo the type's width.
    Ubfe,
    Sbfe,
    /// Width, offset, field, base.
    Bfi,

    /// The greater-than forms are these with `Flags::MIRRORED`.
    Eq,
    Ne,
    Ult,
    Ule,
    Slt,
    Sle,
    Select,
    Zext,
    Sext,
    Trunc,
    /// Between an integer and a float with the same width and lanes.
    Bitcast,
    Uitofp,
    Sitofp,
    Fptoui,
    Fptosi,
    Fpext,
    Fptrunc,

    /// Operand 0 is a 4-bit constant, the outcomes that give true: equal 1, greater 2, less 4, unordered 8.
    Fcmp,
    Fadd,
    Fsub,
    Fmul,
    Fdiv,
    Frem,
    Fneg,
    Fabs,
    /// These two give the operand that is not NaN.
    Fmin,
    Fmax,
    /// NaN gives zero.
    Saturate,
    /// Rounds after the product.
    Fmad,
    /// Rounds once.
    Fma,
    /// The lanes of one vector, then those of the other.
    Dot2,
    Dot3,
    Dot4,
    RoundEven,
    Floor,
    Ceil,
    RoundToZero,
    Fraction,
    Sqrt,
    IsNan,
    IsInfinite,
    IsFinite,
    IsNormal,
    /// Between a float and the bits of a half in a 32-bit integer.
    PackHalf,
    UnpackHalf,
    /// Hardware only approximates these. Exponentials and logarithms have base 2.
    Rsqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,

    /// The rest occur in rules only; `rules/prelude.rules` explains them.
    In,
    Ucmp,
    Scmp,
    Both,
    Either,
    Nabs,
    Clz,
    Ctz,
}

impl Op {
    /// Whether the result is a function of the operands that the folder knows.
    pub(crate) fn is_arithmetic(self) -> bool {
        self >= Self::UaddOverflow
    }

    #[inline]
    pub(crate) const fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | Umin | Umax | Smin | Smax | Eq | Ne | Fadd | Fmul | Fmin | Fmax)
            || matches!(self, UaddPair | SaddPair | UmulPair | SmulPair | UmulWide)
    }

    /// Whether the first two inputs may be exchanged, also of a pair's half or of a product with a sum.
    #[inline]
    pub(crate) const fn exchanges_inputs(self) -> bool {
        match self.pair() {
            Some(pair) => pair.is_commutative(),
            None => self.is_commutative() || matches!(self, Self::Mad | Self::Fmad | Self::Both | Self::Either),
        }
    }

    pub(crate) fn is_division(self) -> bool {
        matches!(self, Self::Udiv | Self::Sdiv | Self::Urem | Self::Srem)
    }

    pub(crate) fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Lshr | Self::Ashr)
    }

    /// The operations that carry fast-math flags.
    pub(crate) fn is_float_arithmetic(self) -> bool {
        (Self::Fcmp..=Self::Tanh).contains(&self)
    }

    pub(crate) fn is_approximate(self) -> bool {
        (Self::Rsqrt..=Self::Tanh).contains(&self)
    }

    /// For an integer comparison, the outcomes that make it true.
    #[inline]
    pub(crate) fn outcomes(self) -> Option<Outcomes> {
        Some(match self {
            Self::Eq => Outcomes::EQUAL,
            Self::Ne => !Outcomes::EQUAL,
            Self::Ult => Outcomes::BELOW,
            Self::Ule => !Outcomes::ABOVE,
            Self::Slt => Outcomes::LESS,
            Self::Sle => !Outcomes::GREATER,
            _ => return None,
        })
    }

    /// For the second half of a pair, that pair.
    #[inline]
    pub(crate) const fn pair(self) -> Option<Self> {
        Some(match self {
            Self::UaddOverflow | Self::UaddCarry => Self::UaddPair,
            Self::SaddOverflow => Self::SaddPair,
            Self::UsubOverflow | Self::UsubBorrow => Self::UsubPair,
            Self::SsubOverflow => Self::SsubPair,
            Self::UmulOverflow => Self::UmulPair,
            Self::SmulOverflow => Self::SmulPair,
            Self::UmulHigh => Self::UmulWide,
            _ => return None,
        })
    }

    /// For a pair, the operation that gives its wrapped result.
    #[inline]
    pub(crate) fn wrapping(self) -> Option<Self> {
        Some(match self {
            Self::UaddPair | Self::SaddPair => Self::Add,
            Self::UsubPair | Self::SsubPair => Self::Sub,
            Self::UmulPair | Self::SmulPair | Self::UmulWide => Self::Mul,
            _ => return None,
        })
    }

    pub(crate) fn effect(self) -> Effect {
        match self {
            Self::Jump | Self::Branch | Self::Switch | Self::Store | Self::Lifetime => Effect::Writes,
            Self::Load => Effect::Reads,
            _ if self.is_division() => Effect::Trapping,
            _ => Effect::Pure,
        }
    }
}
