//! The instructions that are one operation of the graph. The table serves both ways.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use self::Layout::{Field, FromZero, Mirrored, Outcomes, Plain, WithOnes};
use self::Numbers::{Bool, Float, Int};
use self::Signs::{Free, Same, Signed, Unsigned};
use crate::graph::Op as GraphOp;
use crate::graph::Type;
use crate::spirv::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Name {
    Core(Op),
    Glsl(u32),
}

impl Name {
    pub(super) fn of(module: &Module, inst: Id) -> Self {
        module.glsl_op(inst).map_or(Self::Core(module.op(inst)), Self::Glsl)
    }

    /// The position of the first argument among the operands.
    pub(super) fn first_argument(self) -> usize {
        if matches!(self, Self::Glsl(_)) { 2 } else { 0 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Numbers {
    Bool,
    Int,
    Float,
}

impl Numbers {
    pub(super) fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::Int { width: 1, .. } => Some(Bool),
            Type::Int { .. } => Some(Int),
            Type::Float { .. } => Some(Float),
            Type::Other(_) => None,
        }
    }
}

/// How the operands in the graph follow from the instruction's arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Plain,
    /// Exchanged.
    Mirrored,
    /// All ones come second.
    WithOnes,
    /// Zero comes first.
    FromZero,
    /// The outcomes of a float comparison come first.
    Outcomes(u8),
    /// In reverse order. Offset and count must be constants that are in range.
    Field,
}

/// What an instruction asks of the signedness of its integer types.
///
/// SPIR-V itself asks little. But naga drops the `S` or `U` of most instructions, and goes by the types instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signs {
    Free,
    /// The operands have the result's. The amount of a shift is always free.
    Same,
    /// Every integer among the operands and the result is.
    Signed,
    Unsigned,
}

pub(super) struct Operation {
    pub(super) name: Name,
    pub(super) op: GraphOp,
    pub(super) arity: usize,
    pub(super) from: Numbers,
    pub(super) to: Numbers,
    pub(super) layout: Layout,
    pub(super) signs: Signs,
}

macro_rules! operations {
    ($($arity:literal $from:ident -> $to:ident, $signs:ident: $($set:ident::$name:ident $op:ident $($layout:expr)?),+;)*) => {
        /// Where several rows could spell an operation, the first is the best.
        pub(super) static OPERATIONS: &[Operation] = &[$($(Operation {
            name: operations!(@name $set $name),
            op: GraphOp::$op,
            arity: $arity,
            from: $from,
            to: $to,
            layout: operations!(@layout $($layout)?),
            signs: $signs,
        },)+)*];
    };
    (@name Op $name:ident) => { Name::Core(Op::$name) };
    (@name Glsl $name:ident) => { Name::Glsl(Glsl::$name) };
    (@layout) => { Plain };
    (@layout $layout:expr) => { $layout };
}

// FMin and FMax are missing because, unlike the graph's, they may give either operand if one is NaN.
operations! {
    2 Float -> Float, Free: Op::FMul Fmul, Op::FAdd Fadd, Op::FSub Fsub, Op::FDiv Fdiv, Glsl::NMin Fmin, Glsl::NMax Fmax;
    1 Int -> Int, Free: Op::Not Xor WithOnes;
    1 Int -> Int, Signed: Op::SNegate Sub FromZero, Glsl::SAbs Abs;
    2 Int -> Int, Free: Op::IAdd Add, Op::ISub Sub, Op::IMul Mul, Op::BitwiseAnd And, Op::BitwiseOr Or, Op::BitwiseXor Xor;
    2 Int -> Int, Same: Op::ShiftLeftLogical Shl;
    2 Int -> Int, Signed: Op::SDiv Sdiv, Op::SRem Srem, Op::ShiftRightArithmetic Ashr, Glsl::SMin Smin, Glsl::SMax Smax;
    2 Int -> Int, Unsigned:
        Op::ShiftRightLogical Lshr, Glsl::UMin Umin, Glsl::UMax Umax,
        Op::UDiv Udiv, Op::UMod Urem, Op::IAddCarry UaddPair, Op::ISubBorrow UsubPair, Op::UMulExtended UmulWide;
    2 Int -> Bool, Free:
        Op::IEqual Eq, Op::INotEqual Ne,
        Op::UGreaterThan Ult Mirrored, Op::UGreaterThanEqual Ule Mirrored, Op::ULessThan Ult, Op::ULessThanEqual Ule,
        Op::SGreaterThan Slt Mirrored, Op::SGreaterThanEqual Sle Mirrored, Op::SLessThan Slt, Op::SLessThanEqual Sle;
    1 Bool -> Bool, Free: Op::LogicalNot Xor WithOnes;
    2 Bool -> Bool, Free: Op::LogicalAnd And, Op::LogicalOr Or, Op::LogicalNotEqual Xor, Op::LogicalEqual Eq;
    2 Float -> Bool, Free:
        Op::FOrdEqual Fcmp Outcomes(1), Op::FUnordEqual Fcmp Outcomes(9),
        Op::FOrdGreaterThan Fcmp Outcomes(2), Op::FUnordGreaterThan Fcmp Outcomes(10),
        Op::FOrdGreaterThanEqual Fcmp Outcomes(3), Op::FUnordGreaterThanEqual Fcmp Outcomes(11),
        Op::FOrdLessThan Fcmp Outcomes(4), Op::FUnordLessThan Fcmp Outcomes(12),
        Op::FOrdLessThanEqual Fcmp Outcomes(5), Op::FUnordLessThanEqual Fcmp Outcomes(13),
        Op::FOrdNotEqual Fcmp Outcomes(6), Op::FUnordNotEqual Fcmp Outcomes(14);
    1 Int -> Float, Unsigned: Op::ConvertUToF Uitofp;
    1 Int -> Float, Signed: Op::ConvertSToF Sitofp;
    1 Int -> Float, Free: Op::Bitcast Bitcast;
    1 Float -> Int, Unsigned: Op::ConvertFToU Fptoui;
    1 Float -> Int, Signed: Op::ConvertFToS Fptosi;
    1 Float -> Int, Free: Op::Bitcast Bitcast;
    1 Int -> Int, Free: Op::SConvert Trunc;
    1 Int -> Int, Signed: Op::SConvert Sext;
    1 Int -> Int, Unsigned: Op::UConvert Zext, Op::UConvert Trunc;
    1 Int -> Int, Same: Op::BitReverse ReverseBits, Op::BitCount CountBits, Glsl::FindILsb FirstBitLow;
    3 Int -> Int, Unsigned: Op::BitFieldUExtract Ubfe Field;
    3 Int -> Int, Signed: Op::BitFieldSExtract Sbfe Field;
    4 Int -> Int, Same: Op::BitFieldInsert Bfi Field;
    1 Float -> Bool, Free: Op::IsNan IsNan, Op::IsInf IsInfinite;
    1 Float -> Float, Free:
        Op::FNegate Fneg, Op::FConvert Fpext, Op::FConvert Fptrunc, Glsl::FAbs Fabs,
        Glsl::RoundEven RoundEven, Glsl::Floor Floor, Glsl::Ceil Ceil, Glsl::Trunc RoundToZero, Glsl::Fract Fraction,
        Glsl::Sqrt Sqrt, Glsl::InverseSqrt Rsqrt, Glsl::Exp2 Exp, Glsl::Log2 Log,
        Glsl::Sin Sin, Glsl::Cos Cos, Glsl::Tan Tan, Glsl::Asin Asin, Glsl::Acos Acos, Glsl::Atan Atan,
        Glsl::Sinh Sinh, Glsl::Cosh Cosh, Glsl::Tanh Tanh;
}

impl Operation {
    pub(super) fn named(name: Name) -> impl Iterator<Item = &'static Self> {
        static BY_NAME: LazyLock<FxHashMap<Name, Vec<&Operation>>> = LazyLock::new(|| {
            let mut rows = FxHashMap::<_, Vec<_>>::default();
            OPERATIONS.iter().for_each(|row| rows.entry(row.name).or_default().push(row));
            rows
        });
        BY_NAME.get(&name).map_or(&[][..], Vec::as_slice).iter().copied()
    }

    pub(super) fn doing(op: GraphOp, operand: Type) -> impl Iterator<Item = &'static Self> {
        OPERATIONS.iter().filter(move |row| row.op == op && Some(row.from) == Numbers::of(operand))
    }

    /// Whether the operation exists for these types. A pair is asked with the type of its members.
    pub(super) fn fits(&self, operand: Type, result: Type) -> bool {
        let (from, to) = (operand.width(), result.width());
        let widths_fit = match self.op {
            GraphOp::Zext | GraphOp::Sext | GraphOp::Fpext => from < to,
            GraphOp::Trunc | GraphOp::Fptrunc => from > to,
            GraphOp::Bitcast => from == to,
            op if (GraphOp::CountBits..=GraphOp::Bfi).contains(&op) => (from, to) == (32, 32),
            _ => self.from != self.to || from == to,
        };
        widths_fit
            && (Numbers::of(operand), Numbers::of(result)) == (Some(self.from), Some(self.to))
            && operand.lanes() == result.lanes()
    }
}
