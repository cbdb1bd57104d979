//! Which memory an instruction may touch, among that which pointers can reach. Resources are not part of it.

use smallvec::SmallVec;

use super::dx_op::{DxClass, DxOp};
use super::ir::{Flags, Instruction, Opcode, Type, TypeKind, Value, ValueKind};
use crate::analysis::Effect;
pub(crate) use crate::dxil::op::GROUP_SHARED;

/// A pointer that is further than this from its object is not followed, which keeps each question constant in time.
const MAX_POINTER_DEPTH: usize = 12;
/// Elements this close cannot be the same address by wrapping round.
const MAX_OFFSET: i64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Touch {
    Nothing,
    /// What this pointer leads to.
    Through(Value),
    /// Whatever other threads can reach: all but allocas and the globals of address space 0.
    Shared,
    Anything,
}

impl Instruction {
    /// The pointer and the type of a load or a store that is neither volatile nor atomic.
    pub(crate) fn simple_access(self) -> Option<(Value, Type)> {
        self.is_simple_access().then(|| match self.opcode() {
            Opcode::Load => (self.operand(0), self.ty()),
            _ => (self.operand(1), self.operand(0).ty()),
        })
    }

    /// What the instruction may change, or let others change. A lifetime marker changes its whole object.
    pub(crate) fn writes(self) -> Touch {
        match self.opcode() {
            Opcode::Store if self.is_simple_access() => Touch::Through(self.operand(1)),
            Opcode::Br | Opcode::Switch | Opcode::Ret | Opcode::Unreachable => Touch::Nothing,
            // The lanes of a wave meet here, and then see each other's stores.
            Opcode::Call if self.effect() == Effect::Convergent => Touch::Shared,
            _ if self.effect() != Effect::Writes || self.is_debug() => Touch::Nothing,
            _ if self.is_lifetime_marker() => self.arguments().last().map_or(Touch::Anything, Touch::Through),
            _ => self.reach(),
        }
    }

    /// What the instruction may look at, or let others look at.
    pub(crate) fn reads(self) -> Touch {
        match self.opcode() {
            Opcode::Load if self.is_simple_access() => Touch::Through(self.operand(0)),
            Opcode::Store if self.is_simple_access() => Touch::Nothing,
            Opcode::Br | Opcode::Switch | Opcode::Alloca => Touch::Nothing,
            _ if matches!(self.effect(), Effect::Pure | Effect::Trapping) => Touch::Nothing,
            _ if self.is_debug() || self.is_lifetime_marker() => Touch::Nothing,
            _ => self.reach(),
        }
    }

    /// The memory open to a call, an atomic or a return.
    fn reach(self) -> Touch {
        // These end the shader or run another one, which then sees the payload.
        let Some(operation) = DxOp::of(self) else { return Touch::Anything };
        match operation.class() {
            _ if self.arguments().any(|argument| argument.ty().is_pointer()) => Touch::Anything,
            _ if operation.runs_other_shader() => Touch::Anything,
            DxClass::SideEffect | DxClass::CrossLane => Touch::Shared,
            _ => Touch::Nothing,
        }
    }
}

/// The alloca or global that `pointer` points into, if that is known.
pub(crate) fn object_of(mut pointer: Value) -> Option<Value> {
    for _ in 0..MAX_POINTER_DEPTH {
        match pointer.opcode() {
            Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast => pointer = pointer.operand(0),
            Opcode::Alloca => return Some(pointer),
            _ => return (pointer.kind() == ValueKind::Global).then_some(pointer),
        }
    }
    None
}

/// Whether `pointer` may lie past the end of groupshared memory, where DXIL drops a store and loads zero. A GEP that is
/// `inbounds` promises not to.
pub(crate) fn may_pass_end(mut pointer: Value) -> bool {
    let (mut is_shared, mut is_unbounded, mut trusts_type) = (false, false, false);
    for _ in 0..MAX_POINTER_DEPTH {
        is_shared |= pointer.ty().kind() == TypeKind::Pointer(GROUP_SHARED);
        match pointer.opcode() {
            Opcode::GetElementPtr if pointer.flags().contains(Flags::INBOUNDS) => {}
            Opcode::GetElementPtr if stays_inside(pointer) => trusts_type = true,
            Opcode::GetElementPtr => is_unbounded = true,
            // A cast can claim more elements than the variable has.
            Opcode::BitCast | Opcode::AddrSpaceCast => is_unbounded |= trusts_type,
            // Either may hide a cast from groupshared memory.
            Opcode::Phi | Opcode::Select => return true,
            _ => return is_shared && (is_unbounded || pointer.kind() != ValueKind::Global),
        }
        pointer = pointer.operand(0);
    }
    true
}

/// Whether a GEP's indices are constants that name a part of what its base points to.
fn stays_inside(gep: Value) -> bool {
    let mut indices = gep.operands().skip(1).map(Value::as_int);
    let whole = gep.source_element_type().filter(|_| indices.next() == Some(Some(0)));
    whole.and_then(|whole| indices.try_fold(whole, |ty, index| ty.member(index?))).is_some()
}

/// Whether no other thread can reach an object.
pub(crate) fn is_private(object: Value) -> bool {
    object.opcode() == Opcode::Alloca || object.ty().kind() == TypeKind::Pointer(0)
}

/// An access as an element of some array. In one row, equal columns are the same place and others do not overlap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) object: Option<Value>,
    row: Row,
    column: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Row {
    accessed: Type,
    indexed: Option<Type>,
    /// The base pointer, the leading indices, and the variable part of the last index.
    path: SmallVec<[Value; 3]>,
    /// The type of the last index, if that has a variable part.
    variable: Option<Type>,
}

impl Address {
    pub(crate) fn of(pointer: Value, accessed: Type) -> Self {
        Self::of_element(pointer, accessed).unwrap_or_else(|| {
            let path = SmallVec::from_slice(&[pointer]);
            Self { object: object_of(pointer), row: Row { accessed, indexed: None, path, variable: None }, column: 0 }
        })
    }

    /// Whether the two accesses may have a byte in common.
    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        let may_share_object = self.object.zip(other.object).is_none_or(|(a, b)| a == b);
        if self.row == other.row { self.column == other.column } else { may_share_object }
    }

    fn of_element(gep: Value, accessed: Type) -> Option<Self> {
        let indexed = gep.source_element_type()?;
        let element = gep.operands().skip(2).try_fold(indexed, |ty, index| match ty.kind() {
            TypeKind::Struct => ty.member(index.as_int()?),
            _ => ty.element(),
        })?;
        let is_number = accessed.int_width().or(accessed.float_width()).is_some_and(|width| (8..=64).contains(&width));
        let mut path: SmallVec<[Value; 3]> = gep.operands().collect();
        let last = path.pop().filter(|_| element == accessed && is_number && !path.is_empty())?;
        let (variable, column) = split_index(last);
        path.extend(variable);
        let row = Row { accessed, indexed: Some(indexed), path, variable: variable.map(Value::ty) };
        Some(Self { object: object_of(gep), row, column })
    }
}

/// An index as a variable plus a small constant.
fn split_index(index: Value) -> (Option<Value>, i64) {
    let small = |value: Value| value.as_signed_int().filter(|constant| constant.unsigned_abs() < MAX_OFFSET as u64);
    if let Some(constant) = small(index) {
        return (None, constant);
    }
    let sum = matches!(index.opcode(), Opcode::Add | Opcode::Or).then(|| (index.operand(0), index.operand(1)));
    let split =
        sum.and_then(|(a, b)| small(b).map(|constant| (a, constant)).or(small(a).map(|constant| (b, constant))));
    match split {
        Some((variable, constant)) if index.opcode() == Opcode::Add || (0..step_of(variable)).contains(&constant) => {
            (Some(variable), constant)
        }
        _ => (Some(index), 0),
    }
}

/// A power of two that divides `value`.
fn step_of(value: Value) -> i64 {
    match value.opcode() {
        Opcode::Shl => value.operand(1).as_int().map_or(1, |amount| 1 << amount.min(32)),
        _ => 1,
    }
}
