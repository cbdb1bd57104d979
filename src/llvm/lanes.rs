//! What depends on the lanes that run it, although its opcode does not say so.
//!
//! A descriptor index that is not marked non-uniform must be the same in all active lanes. Shaders arrange that with a
//! branch or a waterfall loop around the access, so an equal access elsewhere may give something else.

use super::dx_op::{DxClass, DxOp};
use super::ir::{Instruction, Opcode, Value, ValueKind};
use crate::analysis::Effect;

/// How far a handle is followed to its descriptor, and an index to what it is computed from.
const MAX_DEPTH: usize = 6;

impl Instruction {
    /// Libraries mark the GEP into an array of resources. Before DXC has lowered a module, calls have the mark too.
    pub(super) fn is_marked_non_uniform(self) -> bool {
        matches!(self.opcode(), Opcode::GetElementPtr | Opcode::Call)
            && self.attachment(self.block().function().module().metadata_kind("dx.nonuniform")).is_some()
    }

    /// Whether the instruction makes or uses a handle whose unmarked index may differ between lanes.
    pub(super) fn relies_on_uniform_index(self) -> bool {
        has_unmarked_varying_index(self, MAX_DEPTH)
    }

    pub(super) fn depends_on_active_lanes(self) -> bool {
        self.effect() == Effect::Convergent || self.relies_on_uniform_index()
    }
}

fn has_unmarked_varying_index(instruction: Instruction, depth: usize) -> bool {
    let through = |value: Value| {
        value.as_instruction().is_some_and(|source| depth == 0 || has_unmarked_varying_index(source, depth - 1))
    };
    let is_resource = |value: &Value| value.ty().name().starts_with(b"dx.types.Handle") || is_library_resource(*value);
    match (instruction.opcode(), DxOp::of(instruction)) {
        (_, Some(operation)) if let Some((index, mark)) = operation.descriptor_arguments() => {
            let argument = |position| instruction.arguments().nth(position);
            argument(mark).and_then(Value::as_int) != Some(1) && !argument(index).is_some_and(is_uniform)
        }
        (_, Some(_)) => instruction.arguments().filter(is_resource).any(through),
        (Opcode::Load, _) if is_library_resource(instruction.value()) => through(instruction.operand(0)),
        (Opcode::GetElementPtr, _) if depth < MAX_DEPTH && !instruction.is_marked_non_uniform() => {
            !instruction.operands().skip(1).all(is_uniform) || through(instruction.operand(0))
        }
        _ => false,
    }
}

/// A finished module loads no other structs.
fn is_library_resource(value: Value) -> bool {
    value.opcode() == Opcode::Load && !value.ty().name().is_empty()
}

/// The same in every lane, wherever it is read. A wave's result is not: lanes leave a loop with those of different rounds.
fn is_uniform(value: Value) -> bool {
    fn within(value: Value, budget: &mut usize) -> bool {
        let Some(instruction) = value.as_instruction() else { return value.kind() != ValueKind::Argument };
        let follows_operands = match (instruction.opcode(), DxOp::of(instruction)) {
            (_, Some(operation)) => operation.class() == DxClass::Arithmetic || operation.is_same_for_all_lanes(),
            (Opcode::Phi | Opcode::Call | Opcode::Load, _) => false,
            _ => matches!(instruction.effect(), Effect::Pure | Effect::Trapping),
        };
        *budget = budget.saturating_sub(1);
        follows_operands && *budget > 0 && instruction.operands().all(|operand| within(operand, budget))
    }
    within(value, &mut (2 * MAX_DEPTH))
}
