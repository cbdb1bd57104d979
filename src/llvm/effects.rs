//! What each instruction may do beside computing its result.

use super::dx_op::{DxClass, DxOp, is_read_only_handle};
use super::ir::{Function, Instruction, Opcode, Value};
use crate::analysis::Effect;

/// Intrinsics that see other lanes, whatever their attributes say. Clang leaves some of them unmarked.
const CROSS_LANE_INTRINSICS: [&[u8]; 4] = [b"wave", b"quad", b"dd", b"resource.sample"];

impl Instruction {
    /// Terminators, debug intrinsics and lifetime markers count as `Writes`, since they must stay where they are.
    /// An alloca counts as `Reads`: it may be deleted, but no two are equal. A load from a read-only resource
    /// counts as `Trapping`.
    pub(crate) fn effect(self) -> Effect {
        match self.opcode() {
            Opcode::UDiv | Opcode::URem if is_constant_outside(self.operand(1), &[0]) => Effect::Pure,
            Opcode::SDiv | Opcode::SRem if is_constant_outside(self.operand(1), &[0, -1]) => Effect::Pure,
            Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem => Effect::Trapping,
            Opcode::Alloca => Effect::Reads,
            Opcode::Load if self.is_simple_access() => Effect::Reads,
            Opcode::Call => self.call_effect(),
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence => Effect::Writes,
            Opcode::Ret | Opcode::Br | Opcode::Switch | Opcode::Unreachable | Opcode::Other => Effect::Writes,
            _ => Effect::Pure,
        }
    }

    /// A call of `llvm.lifetime.start` or `llvm.lifetime.end`. Its last argument is the pointer.
    pub(crate) fn is_lifetime_marker(self) -> bool {
        self.callee().is_some_and(|callee| callee.name().starts_with(b"llvm.lifetime."))
    }

    fn call_effect(self) -> Effect {
        match (DxOp::of(self), self.callee()) {
            (Some(operation), _) => self.dx_op_effect(operation),
            (None, Some(callee)) if !callee.name().starts_with(b"dx.") && !self.is_debug() => {
                self.attributed_effect(callee)
            }
            _ => Effect::Writes,
        }
    }

    fn dx_op_effect(self, operation: DxOp) -> Effect {
        match operation.class() {
            DxClass::Arithmetic | DxClass::SystemValue => Effect::Pure,
            DxClass::Lookup => Effect::Trapping,
            DxClass::ResourceLoad if self.arguments().nth(1).is_some_and(is_read_only_handle) => Effect::Trapping,
            DxClass::ResourceLoad | DxClass::StateLoad => Effect::Reads,
            DxClass::CrossLane => Effect::Convergent,
            DxClass::Output | DxClass::SideEffect => Effect::Writes,
        }
    }

    fn attributed_effect(self, callee: Function) -> Effect {
        let name = callee.name();
        let (reads, writes) = self.declared_memory_use();
        let has_bundle = self.operand_count() as usize > self.arguments().len() + 1;
        // In 3.7, a function that neither writes nor unwinds is taken to return. Later versions need to be told.
        let returns = self.has_attribute("willreturn") || callee.is_declaration() && !self.has_attribute("noreturn");
        if writes || !returns || !self.has_attribute("nounwind") || name.starts_with(b"llvm.experimental.convergence.")
        {
            return Effect::Writes;
        }
        let shader_intrinsic = name.strip_prefix(b"llvm.dx.").or(name.strip_prefix(b"llvm.spv."));
        let cross_lane = |rest: &[u8]| CROSS_LANE_INTRINSICS.iter().any(|prefix| rest.starts_with(prefix));
        // A function with a body may hold a derivative, and says nothing of it once `convergent` is stripped.
        let opaque = !callee.is_declaration();
        if has_bundle || opaque || self.has_attribute("convergent") || shader_intrinsic.is_some_and(cross_lane) {
            Effect::Convergent
        } else if reads || shader_intrinsic.is_some() {
            Effect::Reads
        } else if self.has_attribute("speculatable") {
            Effect::Pure
        } else {
            Effect::Trapping
        }
    }
}

fn is_constant_outside(value: Value, excluded: &[i64]) -> bool {
    value.as_signed_int().is_some_and(|constant| !excluded.contains(&constant))
}
