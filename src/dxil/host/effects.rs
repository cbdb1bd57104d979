//! What an opaque instruction may do beside computing its result, and which memory that reaches.

use super::Host;
use super::lift::Source;
use crate::analysis::Effect;
use crate::dxil::ir::{Ir, TypeKind};
use crate::dxil::op::{DxClass, DxOp};
use crate::dxil::opcode::Opcode;
use crate::graph::{Graph, Value};
use crate::opt::host::{Memory, Reach};

/// Intrinsics that see other lanes, whatever their attributes say. Clang leaves some of them unmarked.
const CROSS_LANE_INTRINSICS: [&[u8]; 4] = [b"wave", b"quad", b"dd", b"resource.sample"];

const UAV_CLASS: u64 = 1;
/// The bit of a handle's first property word that marks a UAV.
const UAV_PROPERTY: u64 = 1 << 12;

impl<I: Ir> Host<'_, I> {
    /// A load from a read-only resource counts as `Trapping`.
    pub(super) fn effect(&self, graph: &Graph, source: &Source<I>) -> Effect {
        match (source.opcode, source.dx_op, source.callee) {
            (_, Some(dx_op), _) => self.dx_op_effect(graph, dx_op, source),
            (_, _, Some(callee)) if !self.ir.name(&callee).starts_with(b"dx.") => {
                self.attributed_effect(source.instruction, callee)
            }
            (Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem, ..) => Effect::Trapping,
            (Opcode::Call | Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence, ..) => {
                Effect::Writes
            }
            (Opcode::Ret | Opcode::Unreachable | Opcode::Other, ..) => Effect::Writes,
            _ => Effect::Pure,
        }
    }

    fn dx_op_effect(&self, graph: &Graph, dx_op: DxOp, source: &Source<I>) -> Effect {
        let is_read_only = || self.is_read_only(graph, self.values.find(*source.operands.get(1)?)?);
        match dx_op.class() {
            DxClass::Arithmetic | DxClass::SystemValue => Effect::Pure,
            DxClass::Lookup => Effect::Trapping,
            DxClass::ResourceLoad if is_read_only() == Some(true) => Effect::Trapping,
            DxClass::ResourceLoad | DxClass::StateLoad => Effect::Reads,
            DxClass::CrossLane => Effect::Convergent,
            DxClass::Output | DxClass::SideEffect => Effect::Writes,
        }
    }

    /// Whether a handle names something other than a UAV, if the call that made or annotated it says.
    fn is_read_only(&self, graph: &Graph, handle: Value) -> Option<bool> {
        let argument = |index| graph.operands(handle).nth(index);
        match self.dx_op(graph, handle)? {
            DxOp::CreateHandle => Some(graph.as_constant(argument(1)?)? != UAV_CLASS),
            DxOp::CreateHandleFromBinding => Some(self.field_bits(argument(1)?, 3)? != UAV_CLASS),
            DxOp::AnnotateHandle => Some(self.field_bits(argument(2)?, 0)? & UAV_PROPERTY == 0),
            _ => None,
        }
    }

    fn attributed_effect(&self, call: I::Value, callee: I::Value) -> Effect {
        let (ir, name, has_code) = (self.ir, self.ir.name(&callee), self.ir.linkage(callee).has_code);
        let (has, (reads, writes)) = (|attribute| ir.has_attribute(call, attribute), ir.memory_use(call));
        // In 3.7, a function that neither writes nor unwinds is taken to return. Later versions need to be told.
        let returns = has("willreturn") || !has_code && !has("noreturn");
        if writes || !returns || !has("nounwind") || name.starts_with(b"llvm.experimental.convergence.") {
            return Effect::Writes;
        }
        let shader_intrinsic = name.strip_prefix(b"llvm.dx.").or(name.strip_prefix(b"llvm.spv."));
        let cross_lane = |rest: &[u8]| CROSS_LANE_INTRINSICS.iter().any(|prefix| rest.starts_with(prefix));
        // A function with a body may hold a derivative, and says nothing of it once `convergent` is stripped.
        if ir.has_operand_bundle(call) || has_code || has("convergent") || shader_intrinsic.is_some_and(cross_lane) {
            Effect::Convergent
        } else if reads || shader_intrinsic.is_some() {
            Effect::Reads
        } else if has("speculatable") {
            Effect::Pure
        } else {
            Effect::Trapping
        }
    }

    pub(super) fn memory_reach(&self, graph: &Graph, instruction: Value) -> Reach {
        let (effect, dx_op, all) = (graph.shape(instruction).effect, self.dx_op(graph, instruction), Memory::all());
        let takes_pointer =
            || graph.operands(instruction).any(|it| matches!(self.type_kind(graph.ty(it)), Some(TypeKind::Pointer(_))));
        let reading = |reads| Reach { reads, writes: Memory::empty() };
        match (
            effect,
            dx_op.filter(|it| {
                effect == Effect::Pure || effect == Effect::Trapping || !it.runs_other_shader() && !takes_pointer()
            }),
        ) {
            (Effect::Trapping, Some(dx_op)) if dx_op.reads_resource() && self.setting.shader.resources_may_alias => {
                reading(Memory::RESOURCES)
            }
            (Effect::Pure | Effect::Trapping, _) => Reach::default(),
            // The lanes of a wave meet here, and then see each other's stores.
            (Effect::Convergent, dx_op) => {
                Reach { reads: dx_op.map_or(all, |_| Memory::SHARED), writes: Memory::SHARED }
            }
            (Effect::Writes, None) => Reach { reads: all, writes: all },
            // A discard can end the invocation before a later store.
            (_, None | Some(DxOp::Discard)) => reading(all),
            (_, Some(dx_op)) if dx_op.class() == DxClass::SideEffect => {
                Reach { reads: all - Memory::PRIVATE, writes: all - Memory::PRIVATE }
            }
            _ => Reach::default(),
        }
    }
}
