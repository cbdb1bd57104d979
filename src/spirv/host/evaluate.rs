//! Evaluates an instruction on constants. Those that the graph lacks are spelled out in operations that it has.

use smallvec::SmallVec;

use super::constants::{Lanes, dimensions};
use super::decorations::Marks;
use super::environment::SEMANTICS;
use super::meaning::{Input, Meaning, Reader};
use super::operations::Name;
use crate::analysis::facts::{mask, signed};
use crate::graph::{Op as GraphOp, Type};
use crate::opt::fold::{self, Constant};
use crate::spirv::prelude::*;

/// A constant scalar, vector or matrix.
struct Numbers {
    /// Of one number.
    ty: Type,
    rows: usize,
    lanes: Lanes,
}

impl Numbers {
    /// A scalar has its value in every lane.
    fn lane(&self, index: usize) -> Option<Constant> {
        Some(Constant { ty: self.ty, bits: *self.lanes.get(if self.lanes.len() == 1 { 0 } else { index })? })
    }
}

pub(super) fn evaluate(reader: Reader, inst: Id, lanes_of: &dyn Fn(Id) -> Option<Lanes>) -> Option<Lanes> {
    let Reader { module, environment } = reader;
    let described = |value, lanes| {
        let (columns, rows, scalar) = dimensions(module, module.ty(value))?;
        let ty = environment.lifted_type(module, scalar);
        let is_known = !matches!(ty, Type::Other(_)) && !environment.is_controlled(ty);
        is_known.then_some((Numbers { ty, rows, lanes }, columns * rows))
    };
    let ((result, count), marks) = (described(inst, Lanes::new())?, Marks::of(module, inst));
    let name = Name::of(module, inst);
    let arguments = module.args(inst).skip(usize::from(name.first_argument() > 0));
    let arguments: SmallVec<[Numbers; 3]> =
        arguments.map(|argument| Some(described(argument, lanes_of(argument)?)?.0)).collect::<Option<_>>()?;
    let meaning = reader.arithmetic(inst);
    // A precise result is the one that the hardware gives.
    let is_inexact = meaning.as_ref().map_or_else(|| is_inexact(name), |meaning| meaning.shape.op.is_approximate());
    if marks.is_unknown || marks.is_precise && is_inexact {
        return None;
    }
    let lane = |index| match &meaning {
        Some(meaning) => by_meaning(meaning, &arguments, name.first_argument(), index),
        None => across_lanes(module, inst, &arguments, &result, index).or_else(|| {
            let operands: SmallVec<[Constant; 3]> = arguments.iter().map(|it| it.lane(index)).collect::<Option<_>>()?;
            in_one_lane(name, &operands, result.ty)
        }),
    };
    (0..count).map(|index| lane(index).filter(|found| found.ty == result.ty).map(|found| found.bits)).collect()
}

/// Whether drivers differ in the order or the fusing of the instruction's steps.
fn is_inexact(name: Name) -> bool {
    matches!(
        name,
        Name::Glsl(Glsl::FMix | Glsl::Fma)
            | Name::Core(Op::Dot | Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix)
    )
}

fn by_meaning(meaning: &Meaning, arguments: &[Numbers], first: usize, lane: usize) -> Option<Constant> {
    let operand = |input: &Input| match *input {
        Input::At(position) => arguments.get(position - first)?.lane(lane),
        Input::Bits(ty, bits) => Some(Constant { ty: ty.with_lanes(1), bits }),
        Input::AnyLane => None,
    };
    let operands: SmallVec<[Constant; 4]> = meaning.inputs.iter().map(operand).collect::<Option<_>>()?;
    let ty = meaning.shape.ty.with_lanes(1);
    Some(Constant { ty, bits: fold::fold(meaning.shape.op, ty, &operands, &SEMANTICS)? })
}

/// An operation whose operands and result have one type.
fn apply<const N: usize>(op: GraphOp, operands: [Constant; N]) -> Option<Constant> {
    let ty = operands[0].ty;
    let fits = operands.iter().all(|operand| operand.ty == ty) && ty.is_float() == op.is_float_arithmetic();
    Some(Constant { ty, bits: fits.then(|| fold::fold(op, ty, &operands, &SEMANTICS))?? })
}

fn in_one_lane(name: Name, operands: &[Constant], ty: Type) -> Option<Constant> {
    use GraphOp::{Add, Ashr, Fadd, FirstBitHigh, FirstBitSignedHigh, Fmad, Fmax, Fmin, Fmul, Fsub, Lshr, Shl};
    use GraphOp::{Smax, Smin, Srem, Umax, Umin};
    let float = |value| Some(Constant { ty, bits: ty.is_float().then(|| fold::float_bits(value, ty.width()))? });
    let shift = |op, base: Constant, amount: Constant| apply(op, [base, Constant { bits: amount.bits, ..base }]);
    match (name, operands) {
        (Name::Core(Op::Bitcast | Op::CopyObject), &[same]) => Some(same),
        (Name::Core(Op::VectorTimesScalar | Op::MatrixTimesScalar), &[a, b]) => apply(Fmul, [a, b]),
        (Name::Core(Op::ShiftLeftLogical), &[base, amount]) => shift(Shl, base, amount),
        (Name::Core(Op::ShiftRightLogical), &[base, amount]) => shift(Lshr, base, amount),
        (Name::Core(Op::ShiftRightArithmetic), &[base, amount]) => shift(Ashr, base, amount),
        (Name::Core(Op::SMod), &[a, b]) => {
            let remainder = apply(Srem, [a, b])?;
            let signs_differ = remainder.bits != 0 && signed(remainder.bits ^ b.bits, ty.width()) < 0;
            if signs_differ { apply(Add, [remainder, b]) } else { Some(remainder) }
        }
        (Name::Glsl(Glsl::FMin), &[a, b]) => apply(Fmin, [a, b]),
        (Name::Glsl(Glsl::FMax), &[a, b]) => apply(Fmax, [a, b]),
        (Name::Glsl(Glsl::FClamp | Glsl::NClamp), &[x, low, high]) => clamp(Fmin, Fmax, [x, low, high]),
        (Name::Glsl(Glsl::UClamp), &[x, low, high]) => clamp(Umin, Umax, [x, low, high]),
        (Name::Glsl(Glsl::SClamp), &[x, low, high]) => clamp(Smin, Smax, [x, low, high]),
        (Name::Glsl(Glsl::Fma), &[a, b, c]) => apply(Fmad, [a, b, c]),
        (Name::Glsl(Glsl::FMix), &[x, y, share]) => {
            let rest = apply(Fsub, [float(1.0)?, share])?;
            apply(Fadd, [apply(Fmul, [x, rest])?, apply(Fmul, [y, share])?])
        }
        (Name::Glsl(Glsl::Step), &[edge, x]) => {
            // Zeros of either sign are equal, whichever of them is the maximum.
            let is_zero = |number: Constant| number.bits & mask(ty.width() - 1) == 0;
            float(if is_zero(edge) && is_zero(x) || apply(Fmax, [edge, x])? == x { 1.0 } else { 0.0 })
        }
        (Name::Glsl(Glsl::FindUMsb), &[x]) => Some(from_bottom(apply(FirstBitHigh, [x])?)),
        (Name::Glsl(Glsl::FindSMsb), &[x]) => Some(from_bottom(apply(FirstBitSignedHigh, [x])?)),
        _ => None,
    }
}

/// Bounds in the wrong order give an undefined result.
fn clamp(min: GraphOp, max: GraphOp, [x, low, high]: [Constant; 3]) -> Option<Constant> {
    apply(min, [low, high]).filter(|&least| least == low)?;
    apply(min, [apply(max, [x, low])?, high])
}

fn from_bottom(from_top: Constant) -> Constant {
    let width = from_top.ty.width();
    Constant { bits: u64::from(width - 1).checked_sub(from_top.bits).unwrap_or(mask(width)), ..from_top }
}

/// One lane of an instruction that reads other lanes for it.
fn across_lanes(module: &Module, inst: Id, arguments: &[Numbers], result: &Numbers, lane: usize) -> Option<Constant> {
    let (column, row) = (lane / result.rows, lane % result.rows);
    let all = || arguments.iter().flat_map(|argument| (0..argument.lanes.len()).map(|index| argument.lane(index)));
    let join = |op| all().reduce(|a, b| apply(op, [a?, b?]))?;
    match (module.op(inst), arguments) {
        (Op::Any, [_]) => join(GraphOp::Or),
        (Op::All, [_]) => join(GraphOp::And),
        (Op::CompositeConstruct, _) => all().nth(lane)?,
        (Op::VectorShuffle, [_, _]) => all().nth(module.literal(inst, 2 + lane)? as usize)?,
        (Op::Transpose, [matrix]) => matrix.lane(row * matrix.rows + column),
        (Op::Dot | Op::VectorTimesMatrix, [a, b]) => {
            sum_of_products(a.rows, |k| [a.lane(k), b.lane(lane * b.rows + k)])
        }
        (Op::MatrixTimesVector | Op::MatrixTimesMatrix, [a, b]) => {
            sum_of_products(b.rows, |k| [a.lane(k * a.rows + row), b.lane(column * b.rows + k)])
        }
        _ => None,
    }
}

fn sum_of_products(count: usize, factors: impl Fn(usize) -> [Option<Constant>; 2]) -> Option<Constant> {
    let products = (0..count).map(factors).map(|[a, b]| apply(GraphOp::Fmul, [a?, b?]));
    products.reduce(|sum, product| apply(GraphOp::Fadd, [sum?, product?]))?
}
