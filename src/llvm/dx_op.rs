//! The `dx.op` operations among LLVM's instructions.

use super::ir::{Instruction, Value};
pub(crate) use crate::dxil::op::{DxClass, DxOp};

const UAV_CLASS: u64 = 1;
/// The bit of a handle's first property word that marks a UAV.
const UAV_PROPERTY: u64 = 1 << 12;

impl DxOp {
    pub(crate) const CREATE_HANDLE: Self = Self(57);
    pub(crate) const CHECK_ACCESS_FULLY_MAPPED: Self = Self(71);
    pub(crate) const DISCARD: Self = Self(82);
    pub(crate) const ANNOTATE_HANDLE: Self = Self(216);
    pub(crate) const CREATE_HANDLE_FROM_BINDING: Self = Self(217);

    /// `None` for all but calls of a `dx.op` declaration with a constant opcode.
    pub(crate) fn of(instruction: Instruction) -> Option<Self> {
        let callee = instruction.callee()?;
        let opcode = instruction.arguments().next()?.as_int()?;
        (callee.name().starts_with(b"dx.op.") && callee.is_declaration()).then_some(Self(opcode.try_into().ok()?))
    }
}

/// Whether `handle` is known to name something other than a UAV, so that nothing can write through it.
pub(crate) fn is_read_only_handle(handle: Value) -> bool {
    let says_so = |call: Instruction| {
        let argument = |index| call.arguments().nth(index);
        match DxOp::of(call)? {
            DxOp::CREATE_HANDLE => Some(argument(1)?.as_int()? != UAV_CLASS),
            DxOp::CREATE_HANDLE_FROM_BINDING => Some(argument(1)?.element(3)?.as_int()? != UAV_CLASS),
            DxOp::ANNOTATE_HANDLE => Some(argument(2)?.element(0)?.as_int()? & UAV_PROPERTY == 0),
            _ => None,
        }
    };
    handle.as_instruction().and_then(says_so).unwrap_or(false)
}
