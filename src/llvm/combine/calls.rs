//! The calls that are operations of the graph: `dx.op` arithmetic and LLVM's intrinsics.

use crate::combine::graph::{Op, Type};
use crate::llvm::dx_op::DxOp;
use crate::llvm::ir::{self, Function, Instruction, Module};

/// A `dx.op` operation: its opcode, the class in its function's name, and the widths that it is overloaded for.
pub(super) struct DxCall {
    pub(super) op: Op,
    pub(super) opcode: u32,
    class: &'static str,
    /// How many arguments follow the opcode.
    pub(super) arity: usize,
    widths: &'static [u32],
}

const ALL: &[u32] = &[16, 32, 64];
const NARROW: &[u32] = &[16, 32];
const WORD: &[u32] = &[32];

macro_rules! dx_calls {
    ($($class:literal $arity:literal $widths:ident: $($op:ident $opcode:literal),+;)*) => {
        &[$($(DxCall { op: Op::$op, opcode: $opcode, class: $class, arity: $arity, widths: $widths },)+)*]
    };
}

const DX_CALLS: &[DxCall] = dx_calls! {
    "binary" 2 ALL: Fmax 35, Fmin 36, Smax 37, Smin 38, Umax 39, Umin 40;
    "tertiary" 3 ALL: Fmad 46, Fma 47, Mad 49, Mad 48;
    "unary" 1 ALL: Fabs 6, Saturate 7, ReverseBits 30;
    "unary" 1 NARROW: Cos 12, Sin 13, Tan 14, Acos 15, Asin 16, Atan 17, Cosh 18, Sinh 19, Tanh 20, Exp 21, Fraction 22;
    "unary" 1 NARROW: Log 23, Sqrt 24, Rsqrt 25, RoundEven 26, Floor 27, Ceil 28, RoundToZero 29;
    "isSpecialFloat" 1 WORD: IsNan 8, IsInfinite 9, IsFinite 10, IsNormal 11;
    "unaryBits" 1 ALL: CountBits 31, FirstBitLow 32, FirstBitHigh 33, FirstBitSignedHigh 34;
    "tertiary" 3 WORD: Sbfe 51, Ubfe 52;
    "quaternary" 4 WORD: Bfi 53;
    "dot2" 4 NARROW: Dot2 54;
    "dot3" 6 NARROW: Dot3 55;
    "dot4" 8 NARROW: Dot4 56;
    "binaryWithTwoOuts" 2 WORD: UmulWide 42;
    "binaryWithCarryOrBorrow" 2 WORD: UaddPair 44, UsubPair 45;
    "legacyF32ToF16" 1 WORD: PackHalf 130;
    "legacyF16ToF32" 1 WORD: UnpackHalf 131;
};

const INTRINSICS: &[(Op, &str)] = &[
    (Op::UaddPair, "llvm.uadd.with.overflow"),
    (Op::SaddPair, "llvm.sadd.with.overflow"),
    (Op::UsubPair, "llvm.usub.with.overflow"),
    (Op::SsubPair, "llvm.ssub.with.overflow"),
    (Op::UmulPair, "llvm.umul.with.overflow"),
    (Op::SmulPair, "llvm.smul.with.overflow"),
    (Op::Umin, "llvm.umin"),
    (Op::Umax, "llvm.umax"),
    (Op::Smin, "llvm.smin"),
    (Op::Smax, "llvm.smax"),
    (Op::Abs, "llvm.abs"),
    (Op::ReverseBits, "llvm.bitreverse"),
    (Op::Fabs, "llvm.fabs"),
    (Op::Fmin, "llvm.minnum"),
    (Op::Fmax, "llvm.maxnum"),
    (Op::Floor, "llvm.floor"),
    (Op::Ceil, "llvm.ceil"),
    (Op::RoundToZero, "llvm.trunc"),
    (Op::RoundEven, "llvm.roundeven"),
];

impl DxCall {
    pub(super) fn of(operation: DxOp) -> Option<&'static Self> {
        DX_CALLS.iter().find(|call| call.opcode == operation.0)
    }

    /// The call that does `op` on operands of this type.
    pub(super) fn doing(op: Op, ty: Type) -> Option<&'static Self> {
        DX_CALLS.iter().find(|call| call.op == op && ty.lanes() == 1 && call.widths.contains(&ty.width()))
    }

    pub(super) fn declaration(&self, module: Module, operand: ir::Type, result: ir::Type) -> Function {
        let suffix = operand
            .int_width()
            .map_or_else(|| format!("f{}", operand.float_width().unwrap_or(0)), |width| format!("i{width}"));
        let name = format!("dx.op.{}.{suffix}", self.class);
        module.function(&name).unwrap_or_else(|| {
            let parameters = [vec![module.int_type(32)], vec![operand; self.arity]].concat();
            let function = module.declare(&name, result.function_of(&parameters));
            function.add_attribute("nounwind");
            // Newer LLVMs spell it `memory(none)`, whose value is zero.
            function.add_attribute(if cfg!(feature = "llvm14") { "readnone" } else { "memory" });
            function
        })
    }

    /// The type that DXIL gives the two results of a pair.
    pub(super) fn pair_type(&self, module: Module) -> ir::Type {
        let (name, second) = if self.op == Op::UmulWide { ("dx.types.twoi32", 32) } else { ("dx.types.i32c", 1) };
        module.named_struct(name, &[module.int_type(32), module.int_type(second)])
    }
}

/// The operation of an overloaded intrinsic, whose name ends in its type.
pub(super) fn intrinsic_op(callee: Function) -> Option<Op> {
    let name = callee.name();
    let base = &name[..name.iter().rposition(|&byte| byte == b'.').filter(|_| name.starts_with(b"llvm."))?];
    INTRINSICS.iter().find(|(_, known)| known.as_bytes() == base).map(|&(op, _)| op)
}

/// A call of `llvm.*.with.overflow`.
pub(super) fn is_overflow_intrinsic(call: Instruction) -> bool {
    call.callee().and_then(intrinsic_op).is_some_and(|op| op.wrapping().is_some())
}

pub(super) fn has_intrinsic(op: Op) -> bool {
    INTRINSICS.iter().any(|&(known, _)| known == op)
}

pub(super) fn intrinsic(module: Module, op: Op, operand: ir::Type) -> Option<Function> {
    INTRINSICS.iter().find(|&&(known, _)| known == op).map(|(_, name)| module.intrinsic(name, operand))
}

/// What member `index` of a pair's result is.
pub(super) fn half(pair: Op, index: u32) -> Op {
    match (pair, index) {
        (Op::UmulWide, 0) => Op::UmulHigh,
        (Op::UmulWide, _) | (_, 0) => Op::PairValue,
        (Op::UaddPair, _) => Op::UaddOverflow,
        (Op::SaddPair, _) => Op::SaddOverflow,
        (Op::UsubPair, _) => Op::UsubOverflow,
        (Op::SsubPair, _) => Op::SsubOverflow,
        (Op::UmulPair, _) => Op::UmulOverflow,
        _ => Op::SmulOverflow,
    }
}

/// The greatest value that a `dx.op` call gives. `axis` is its first argument, and `group` the declared group size.
pub(super) fn upper_bound(
    operation: DxOp,
    axis: impl FnOnce() -> Option<u64>,
    group: impl FnOnce() -> Option<[u64; 3]>,
) -> Option<u64> {
    const MOST_LANES: u64 = 128;
    match operation.0 {
        // ThreadIdInGroup and FlattenedThreadIdInGroup.
        95 => Some(group()?.get(axis()? as usize)? - 1),
        96 => Some(group()?.iter().product::<u64>() - 1),
        // WaveGetLaneIndex and WavePrefixBitCount; WaveGetLaneCount and WaveAllBitCount.
        111 | 136 => Some(MOST_LANES - 1),
        112 | 135 => Some(MOST_LANES),
        _ => None,
    }
}
