//! The instructions that the graph does not model: what tells them apart, and what they may do.

use super::SpirvHost;
use super::meaning::{Input, Inputs, Meaning};
use crate::analysis::Effect;
use crate::graph::{Flags, Op as GraphOp, Operation, Payload, Shape};
use crate::opt::host::{Memory, Reach};
use crate::spirv::prelude::*;

/// Whether an opaque instruction needs this operand in the graph: it may be replaced, may make the result undefined,
/// or is an address that escapes.
pub(super) fn is_followed(module: &Module, operand: Id) -> bool {
    module.block_of(operand).is_some() || matches!(module.op(operand), Op::Undef | Op::Variable)
}

pub(super) fn followed(module: &Module, inst: Id) -> Inputs {
    (0..module.operands(inst).len()).filter(|&at| is_followed(module, module.arg(inst, at))).map(Input::At).collect()
}

/// These see the same quad throughout a block. Subgroup operations do not, since a lane may be demoted.
pub(super) fn takes_derivatives(op: Op) -> bool {
    op.class() == Class::Derivative
        || matches!(
            op,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageQueryLod
        )
}

pub(super) fn reach(module: &Module, inst: Id, effect: Effect) -> Reach {
    let (op, all, none) = (module.op(inst), Memory::all(), Memory::empty());
    let (reads, writes) = match effect {
        _ if op.is_terminator() => (none, none),
        Effect::Writes if op == Op::ImageWrite => (none, Memory::RESOURCES),
        Effect::Writes => (all, all),
        // Under the Vulkan memory model, a load that is not private is ordered with the accesses around it.
        Effect::Reads if op == Op::Load && !module.is_plain_access(inst) => (all, all),
        Effect::Reads => (all, none),
        Effect::Pure | Effect::Trapping | Effect::Convergent => (none, none),
    };
    Reach { reads, writes }
}

/// The operation that costs as much.
pub(super) fn likeness(module: &Module, inst: Id) -> GraphOp {
    match (module.op(inst), module.glsl_op(inst)) {
        (Op::CopyObject | Op::Bitcast, _) => GraphOp::Bitcast,
        (_, Some(Glsl::FClamp | Glsl::UClamp | Glsl::SClamp | Glsl::NClamp | Glsl::FMix | Glsl::Step)) => GraphOp::Fmad,
        (_, Some(Glsl::FMin | Glsl::FMax | Glsl::FSign | Glsl::SSign | Glsl::Fma)) => GraphOp::Fmad,
        (Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix | Op::OuterProduct, _)
        | (Op::ExtInst | Op::FDiv | Op::FRem | Op::FMod, _) => GraphOp::Fdiv,
        _ => GraphOp::Opaque,
    }
}

impl SpirvHost<'_> {
    pub(super) fn opaque(&mut self, inst: Id) -> Meaning {
        let (module, op) = (&*self.module, self.module.op(inst));
        let is_own_memory = || {
            matches!(module.storage_class(module.arg(inst, 0)), Some(StorageClass::Function | StorageClass::Private))
        };
        let (effect, flags) = match (module.effect(inst), op) {
            (effect, Op::Load) if is_own_memory() => (effect, Flags::MAY_BE_UNDEF),
            (effect, Op::FunctionCall) => (effect, Flags::MAY_BE_UNDEF),
            (effect @ (Effect::Pure | Effect::Trapping), _) => (effect, Flags::empty()),
            // As in spirv-opt, it stays even if its result is unused.
            (Effect::Convergent, _) if module.is_subgroup_operation(inst) => (Effect::Writes, Flags::SETTLED),
            (effect, _) => (effect, Flags::SETTLED),
        };
        let inputs = followed(module, inst);
        let is_repeatable =
            matches!(effect, Effect::Pure | Effect::Trapping) && op.has_result() || takes_derivatives(op);
        let payload = if is_repeatable { Payload::Operation(self.operation(inst, &inputs)) } else { Payload::None };
        let shape = Shape::new(GraphOp::Opaque, self.reader().type_of(inst)).with(flags);
        Meaning { shape: Shape { effect, payload, ..shape }, inputs }
    }

    /// Equal for instructions that differ only in their followed operands. Those have no sign in the graph, and no
    /// instruction's meaning depends on theirs.
    fn operation(&mut self, inst: Id, followed: &Inputs) -> Operation {
        let mut rest = Operands::from(self.module.operands(inst));
        for input in followed {
            if let &Input::At(position) = input {
                rest[position] = Ref(Id::NONE);
            }
        }
        let next = Operation(self.common.operations.len() as u32);
        *self.common.operations.entry((self.module.op(inst), self.module.ty(inst), rest)).or_insert(next)
    }
}
