//! Where DXIL's validator objects to a literal that it would accept as a computed value.
//!
//! Ask before putting a constant or `undef` in the place of an instruction: a division by zero in code that never
//! runs is valid until the zero is spelt out.

use std::ops::RangeInclusive;

use super::Host;
use crate::analysis::facts::signed;
use crate::dxil::ir::{Ir, ValueKind};
use crate::dxil::op::DxOp;
use crate::dxil::opcode::Opcode;
use crate::graph::{Graph, Op, Use, Value};

const TEXEL_OFFSETS: RangeInclusive<i64> = -8..=7;
const SAMPLE_BIASES: RangeInclusive<f32> = -16.0..=15.99;
const CONSTANT_BUFFER_CLASS: usize = 2;

/// The fields of a record in `!dx.resources`.
mod record {
    pub(super) const SYMBOL: usize = 1;
    pub(super) const LOWER_BOUND: usize = 4;
    pub(super) const COUNT: usize = 5;
    pub(super) const BYTES: usize = 6;
}

impl<I: Ir> Host<'_, I> {
    /// Whether `new`, which is no instruction, may become that operand.
    pub(super) fn validator_accepts(&self, graph: &Graph, operand @ Use { user, index }: Use, new: Value) -> bool {
        let (op, operation) = (graph.op(user), self.operation(graph, user));
        let (opcode, dx_op) = operation.map_or((Opcode::Other, None), |it| (it.opcode, it.dx_op));
        let is_parameter = || self.values.original(new).is_some_and(|it| self.ir.kind(it) == ValueKind::Argument);
        match (op, dx_op) {
            (_, Some(DxOp::CheckAccessFullyMapped)) => false,
            _ if graph.op(new) == Op::Undef => match op {
                Op::Phi | Op::Lifetime => true,
                Op::Store => index == 0,
                Op::Insert => index == 0 && graph.ty(user).lanes() > 1,
                Op::Shuffle => index > 0,
                _ => opcode == Opcode::Call && dx_op.is_none(),
            },
            _ if op.is_division() || matches!(opcode, Opcode::UDiv | Opcode::SDiv) => {
                index == 0 || graph.as_constant(new).or_else(|| self.bits(graph, new)) != Some(0)
            }
            (Op::Address, _) => index == 0 || self.indices_stay_inside(graph, operand, new),
            (Op::Acos | Op::Asin | Op::Log, _) => !self.is_infinite(graph, new),
            (_, Some(dx_op)) => is_parameter() || self.dx_op_accepts(graph, dx_op, operand, new),
            _ => true,
        }
    }

    /// Whether an address's constant indices are all in range, with `new` among them.
    fn indices_stay_inside(&self, graph: &Graph, Use { user, index }: Use, new: Value) -> bool {
        let mut indices = graph
            .operands(user)
            .enumerate()
            .skip(1)
            .map(|(at, old)| self.bits(graph, if at == index { new } else { old }));
        // Pointer arithmetic is an error only in a module that is meant for the validator.
        let steps_out = indices.next().flatten().is_some_and(|first| first != 0);
        !(steps_out && self.setting.shader.has_version)
            && self.indexed_type(graph, user).and_then(|ty| self.follow(ty, indices)).is_some()
    }

    fn dx_op_accepts(&self, graph: &Graph, dx_op: DxOp, Use { user: call, index }: Use, new: Value) -> bool {
        use DxOp as D;
        let bits = self.bits(graph, new);
        let number = bits.unwrap_or(0);
        let buffer_bytes = || self.constant_buffer_bytes(graph, graph.operand(call, 1));
        match (dx_op, index) {
            (D::Acos | D::Asin | D::Log | D::DerivCoarseX | D::DerivCoarseY | D::DerivFineX | D::DerivFineY, 1) => {
                !self.is_infinite(graph, new)
            }
            (
                D::Sample | D::SampleBias | D::SampleLevel | D::SampleGrad | D::SampleCmp | D::SampleCmpLevelZero,
                7..=9,
            )
            | (D::SampleCmpLevel | D::SampleCmpGrad | D::SampleCmpBias, 7..=9)
            | (D::TextureGather | D::TextureGatherCmp | D::TextureGatherRaw, 7 | 8)
            | (D::TextureLoad, 6..=8) => bits.is_some_and(|bits| TEXEL_OFFSETS.contains(&signed(bits, 32))),
            (D::SampleBias, 10) | (D::SampleCmpBias, 11) => {
                bits.is_some_and(|bits| SAMPLE_BIASES.contains(&f32::from_bits(bits as u32)))
            }
            (D::CBufferLoad, 2) => buffer_bytes().is_none_or(|bytes| number < bytes),
            (D::CBufferLoadLegacy, 2) => buffer_bytes().is_none_or(|bytes| number.saturating_mul(16) < bytes),
            (D::CreateHandle, 3) | (D::CreateHandleFromBinding, 2) => {
                self.bindings(graph, dx_op, call).is_none_or(|bindings| bindings.contains(&number))
            }
            // The row of a signature element, and the vertex of a primitive: only the first is sure to exist.
            (D::LoadInput | D::LoadOutputControlPoint | D::AttributeAtVertex, 2 | 4)
            | (D::StoreOutput | D::EvalSnapped | D::EvalSampleIndex | D::EvalCentroid, 2)
            | (D::LoadPatchConstant | D::StorePatchConstant | D::StoreVertexOutput | D::StorePrimitiveOutput, 2) => {
                number == 0
            }
            // The count of hint bits, and the offset into a hit's root table.
            (D::MaybeReorderThread, 3) => number == 0,
            (D::HitObject_LoadLocalRootTableConstant, 2) => number.is_multiple_of(4),
            _ => true,
        }
    }

    fn is_infinite(&self, graph: &Graph, value: Value) -> bool {
        let ty = graph.ty(value);
        let (sign, infinity) = match self.type_kind(ty).and_then(|kind| kind.float_width()).unwrap_or(ty.width()) {
            16 => (1 << 15, 0x7c00),
            32 => (1 << 31, f32::INFINITY.to_bits().into()),
            _ => (1 << 63, f64::INFINITY.to_bits()),
        };
        self.bits(graph, value).is_some_and(|bits| bits & !sign == infinity)
    }

    /// The record that a `CreateHandle` names by class and id.
    fn record_of(&self, graph: &Graph, create_handle: Value) -> Option<I::Node> {
        let argument = |index| usize::try_from(graph.as_constant(graph.operands(create_handle).nth(index)?)?).ok();
        self.ir.node_at(self.ir.node_at(self.setting.shader.resources?, argument(1)?)?, argument(2)?)
    }

    /// The registers that a `CreateHandle` or `CreateHandleFromBinding` may choose from.
    fn bindings(&self, graph: &Graph, dx_op: DxOp, call: Value) -> Option<RangeInclusive<u64>> {
        if dx_op == DxOp::CreateHandleFromBinding {
            let bound = |index| self.field_bits(graph.operand(call, 1), index);
            return Some(bound(0)?..=bound(1)?);
        }
        let field = |index| self.ir.int_at(self.record_of(graph, call)?, index);
        let first = field(record::LOWER_BOUND)?;
        Some(first..=first.saturating_add(field(record::COUNT)?).checked_sub(1)?)
    }

    fn constant_buffer_bytes(&self, graph: &Graph, handle: Value) -> Option<u64> {
        let (ir, argument) = (self.ir, |index| graph.operands(handle).nth(index));
        let record = match self.dx_op(graph, handle)? {
            DxOp::AnnotateHandle => return self.field_bits(argument(2)?, 1),
            DxOp::CreateHandle => self.record_of(graph, handle)?,
            _ => {
                // A library's handle is made from a load of the resource's global.
                let load = argument(1).filter(|&load| graph.op(load) == Op::Load)?;
                let global = self.values.original(graph.root(graph.address(load))?);
                let records = ir.node_at(self.setting.shader.resources?, CONSTANT_BUFFER_CLASS)?;
                let names_it =
                    |&record: &I::Node| ir.node_at(record, record::SYMBOL).and_then(|it| ir.node_value(it)) == global;
                (0..ir.tuple_length(records)).filter_map(|index| ir.node_at(records, index)).find(names_it)?
            }
        };
        ir.int_at(record, record::BYTES)
    }

    /// For a store to an output, or a call that a mesh or amplification shader must make: its opcode and its place.
    pub(super) fn validator_demand(&self, graph: &Graph, instruction: Value) -> Option<Vec<Value>> {
        let identifying = match self.dx_op(graph, instruction)? {
            DxOp::StoreOutput | DxOp::StorePatchConstant | DxOp::StoreVertexOutput | DxOp::StorePrimitiveOutput => 4,
            DxOp::SetMeshOutputCounts | DxOp::DispatchMesh => 1,
            _ => return None,
        };
        Some(graph.operands(instruction).take(identifying).collect())
    }
}
