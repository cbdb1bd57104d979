//! Where DXIL's validator objects to a literal that it would accept as a computed value.
//!
//! Ask before putting a constant or `undef` in the place of an instruction: a division by zero in code that never
//! runs is valid until the zero is spelt out.

use std::ops::RangeInclusive;

use super::dx_op::DxOp;
use super::ir::{Instruction, Metadata, Opcode, TypeKind, Use, Value, ValueKind};

const TEXEL_OFFSETS: RangeInclusive<i64> = -8..=7;
const SAMPLE_BIASES: RangeInclusive<f32> = -16.0..=15.99;
const CONSTANT_BUFFER_CLASS: u32 = 2;

/// The fields of a record in `!dx.resources`.
mod record {
    pub(super) const SYMBOL: u32 = 1;
    pub(super) const LOWER_BOUND: u32 = 4;
    pub(super) const COUNT: u32 = 5;
    pub(super) const BYTES: u32 = 6;
}

/// Whether every user of `old` accepts `new` in its place.
pub(crate) fn can_replace(old: Value, new: Value) -> bool {
    old.uses().all(|operand| accepts(operand, new))
}

/// Whether `value` may become that operand.
pub(crate) fn accepts(Use { user, index }: Use, value: Value) -> bool {
    let Some(user) = user.as_instruction() else { return true };
    let operation = DxOp::of(user);
    if operation == Some(DxOp::CHECK_ACCESS_FULLY_MAPPED) {
        return value.opcode() == Opcode::ExtractValue;
    }
    match (value.kind(), user.opcode()) {
        (ValueKind::Instruction | ValueKind::Argument, _) => true,
        (ValueKind::Undef | ValueKind::Poison, opcode) => match opcode {
            Opcode::Phi => true,
            Opcode::Store | Opcode::InsertElement => index == 0,
            Opcode::ShuffleVector => index == 1,
            Opcode::Call => operation.is_none(),
            _ => false,
        },
        (_, Opcode::UDiv | Opcode::SDiv) => index == 0 || value.as_int() != Some(0),
        (_, Opcode::GetElementPtr) => index == 0 || indices_stay_inside(user, index, value),
        _ => operation.is_none_or(|operation| dx_op_accepts(operation, user, index, value)),
    }
}

/// Whether a GEP's constant indices are all in range, with `value` as operand `index`.
fn indices_stay_inside(gep: Instruction, index: u32, value: Value) -> bool {
    let mut indices = (1..gep.operand_count()).map(|at| if at == index { value } else { gep.operand(at) }.as_int());
    // Pointer arithmetic is an error only in a module that is meant for the validator.
    let steps_out = indices.next().flatten().is_some_and(|first| first != 0);
    if steps_out && !gep.block().function().module().named_metadata("dx.version").is_empty() {
        return false;
    }
    let innermost = gep.source_element_type().and_then(|indexed| {
        // A struct's index is always constant.
        indices.try_fold(indexed, |ty, index| index.map_or_else(|| ty.element(), |index| ty.member(index)))
    });
    innermost.is_some()
}

fn dx_op_accepts(operation: DxOp, call: Instruction, index: u32, value: Value) -> bool {
    let number = value.as_int().unwrap_or(0);
    match (operation.0, index) {
        // Acos, Asin, Log and the derivatives.
        (15 | 16 | 23 | 83..=86, 1) => !is_infinite(value),
        // The samples, gathers and TextureLoad.
        (60..=65 | 224 | 254 | 255, 7..=9) | (73 | 74 | 223, 7 | 8) | (66, 6..=8) => {
            value.as_signed_int().is_some_and(|offset| TEXEL_OFFSETS.contains(&offset))
        }
        (61, 10) | (255, 11) => {
            value.as_float_bits().is_some_and(|bits| SAMPLE_BIASES.contains(&f32::from_bits(bits as u32)))
        }
        (58, 2) => constant_buffer_bytes(call.operand(1)).is_none_or(|bytes| number < bytes),
        (59, 2) => constant_buffer_bytes(call.operand(1)).is_none_or(|bytes| number.saturating_mul(16) < bytes),
        (57, 3) | (217, 2) => bindings(operation, call).is_none_or(|bindings| bindings.contains(&number)),
        // The row of a signature element, and the vertex of a primitive: only the first is sure to exist.
        (4 | 5 | 87..=89 | 103 | 104 | 106 | 137 | 171 | 172, 2) | (4 | 103 | 137, 4) => number == 0,
        // MaybeReorderThread's count of hint bits, and the offset into a hit's root table.
        (268, 3) => number == 0,
        (288, 2) => number.is_multiple_of(4),
        _ => true,
    }
}

fn is_infinite(value: Value) -> bool {
    let (sign, infinity) = match value.ty().kind() {
        TypeKind::Half => (1 << 15, 0x7c00),
        TypeKind::Float => (1 << 31, f32::INFINITY.to_bits().into()),
        _ => (1 << 63, f64::INFINITY.to_bits()),
    };
    value.as_float_bits().is_some_and(|bits| bits & !sign == infinity)
}

/// The list of one class of resources: SRVs, UAVs, constant buffers or samplers.
fn resources(near: Instruction, class: u32) -> Option<Metadata> {
    near.block().function().module().named_metadata("dx.resources").first()?.operand(class)
}

/// The record that a `CreateHandle` names by class and id.
fn record_of(create_handle: Instruction) -> Option<Metadata> {
    let argument = |index| u32::try_from(create_handle.arguments().nth(index)?.as_int()?).ok();
    resources(create_handle, argument(1)?)?.operand(argument(2)?)
}

/// The registers that a `CreateHandle` or `CreateHandleFromBinding` may choose from.
fn bindings(operation: DxOp, call: Instruction) -> Option<RangeInclusive<u64>> {
    if operation == DxOp::CREATE_HANDLE_FROM_BINDING {
        let bound = |index| call.operand(1).element(index)?.as_int();
        return Some(bound(0)?..=bound(1)?);
    }
    let field = |index| record_of(call)?.operand(index)?.as_int();
    let first = field(record::LOWER_BOUND)?;
    Some(first..=first.saturating_add(field(record::COUNT)?).checked_sub(1)?)
}

fn constant_buffer_bytes(handle: Value) -> Option<u64> {
    let call = handle.as_instruction()?;
    let record = match DxOp::of(call)? {
        DxOp::ANNOTATE_HANDLE => return call.arguments().nth(2)?.element(1)?.as_int(),
        DxOp::CREATE_HANDLE => record_of(call)?,
        _ => {
            // A library's handle is made from a load of the resource's global.
            let load = call.arguments().nth(1).filter(|load| load.opcode() == Opcode::Load)?;
            let global = super::memory::object_of(load.operand(0));
            let names_it = |record: &Metadata| record.operand(record::SYMBOL).and_then(Metadata::as_value) == global;
            resources(call, CONSTANT_BUFFER_CLASS)?.operands().flatten().find(names_it)?
        }
    };
    record.operand(record::BYTES)?.as_int()
}
