//! Reads and declares the constants that the folder works on.

use smallvec::{SmallVec, smallvec};

use super::environment::Environment;
use super::evaluate::evaluate;
use super::meaning::Reader;
use crate::spirv::prelude::*;

/// The bits of a scalar, of each lane of a vector, or of a matrix column by column.
pub(super) type Lanes = SmallVec<[u64; 4]>;

/// The constant that `inst` would give if `constant_for` named its operands. The instruction itself is not changed.
pub(in crate::spirv) fn fold(module: &mut Module, inst: Id, constant_for: &dyn Fn(Id) -> Option<Id>) -> Option<Id> {
    let (environment, ty) = (Environment::of(module, false), module.ty(inst));
    let reader = Reader { module, environment: &environment };
    match module.op(inst) {
        Op::CopyObject => constant_for(module.arg(inst, 0)).filter(|&constant| module.ty(constant) == ty),
        Op::CompositeExtract => {
            reader.composite(inst)?;
            let mut indices = module.operands(inst).iter().filter_map(|operand| operand.literal());
            let member = |whole, index: u32| match module.op(whole) {
                Op::ConstantComposite => Some(module.arg(whole, index as usize)),
                _ => Some(whole).filter(|&whole| module.op(whole) == Op::ConstantNull),
            };
            let found =
                indices.try_fold(constant_for(module.arg(inst, 0))?, member).filter(|&it| module.is_constant(it))?;
            Some(if module.ty(found) == ty { found } else { module.intern(Op::ConstantNull, ty, &[]) })
        }
        _ => {
            let lanes = evaluate(reader, inst, &|operand| lanes(module, constant_for(operand)?))?;
            Some(declare(module, ty, &lanes))
        }
    }
}

/// The columns and rows of a type of numbers, and the type of one number.
pub(super) fn dimensions(module: &Module, ty: Id) -> Option<(usize, usize, Id)> {
    let unwrap = |ty, op| match module.literal(ty, 1).filter(|_| module.op(ty) == op) {
        Some(count) => (2..=4).contains(&count).then(|| (count as usize, module.arg(ty, 0))),
        None => Some((1, ty)),
    };
    let (columns, column) = unwrap(ty, Op::TypeMatrix)?;
    let (rows, scalar) = unwrap(column, Op::TypeVector)?;
    matches!(module.op(scalar), Op::TypeBool | Op::TypeInt | Op::TypeFloat).then_some((columns, rows, scalar))
}

pub(super) fn lanes(module: &Module, constant: Id) -> Option<Lanes> {
    let ty = module.ty(constant);
    let (columns, rows, _) = module.is_constant(constant).then(|| dimensions(module, ty))??;
    let found = match module.op(constant) {
        Op::ConstantNull => smallvec![0; columns * rows],
        Op::ConstantComposite => module.args(constant).try_fold(Lanes::new(), |mut found, member| {
            found.extend((module.ty(member) == module.member_type(ty, 0)).then(|| lanes(module, member))??);
            Some(found)
        })?,
        _ => smallvec![module.bool_value(constant).map(u64::from).or(module.scalar_bits(constant))?],
    };
    (found.len() == columns * rows).then_some(found)
}

/// The bits of a scalar, or of a vector whose lanes are equal.
pub(super) fn splat(module: &Module, constant: Id) -> Option<u64> {
    let lanes = lanes(module, constant)?;
    lanes.iter().all(|&lane| lane == lanes[0]).then(|| lanes[0])
}

/// `ty` has [`dimensions`] for just these lanes.
pub(super) fn declare(module: &mut Module, ty: Id, lanes: &[u64]) -> Id {
    match (module.op(ty), module.member_count(ty)) {
        (Op::TypeBool, _) => module.bool_constant(lanes[0] == 1),
        (_, None) => module.scalar_constant(ty, lanes[0]),
        (_, Some(count)) => {
            let member = module.member_type(ty, 0);
            let members = lanes.chunks(lanes.len() / count as usize).map(|part| Ref(declare(module, member, part)));
            let members: Operands = members.collect();
            module.intern(Op::ConstantComposite, ty, &members)
        }
    }
}
