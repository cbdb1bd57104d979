//! Folds of GEPs, and of loads from constant globals.

use super::host::LlvmHost;
use crate::combine::graph::{Flags, Graph, Op, Shape, Value};
use crate::combine::host::HostFold;
use crate::combine::steps::{ADDRESS, CONSTANT_LOAD};
use crate::llvm::break_marks::BREAK_CONDITION;
use crate::llvm::ir::{self, Opcode, TypeKind, ValueKind};

impl LlvmHost<'_> {
    pub(super) fn fold_address(&mut self, graph: &mut Graph, address: Value) -> Option<(&'static str, HostFold)> {
        let base = graph.operand(address, 0);
        if self.has_attachments(address) {
            return None;
        }
        // Opaque pointers would let a step into a first element go too, but it tells that element from the others.
        let stays_put = graph.ty(base) == graph.ty(address)
            && graph.operands(address).nth(2).is_none()
            && graph.operands(address).skip(1).all(|it| graph.as_constant(it) == Some(0));
        let fold = if stays_put {
            HostFold::Existing(base)
        } else if let Some(constant) = self.constant_address(graph, address) {
            HostFold::Existing(self.values.outside(graph, constant))
        } else {
            self.merged_address(graph, address, base)?
        };
        Some((ADDRESS, fold))
    }

    /// Marks such as `dx.nonuniform` would be lost with their GEP.
    fn has_attachments(&self, address: Value) -> bool {
        self.values
            .original(address)
            .and_then(ir::Value::as_instruction)
            .is_some_and(|gep| !gep.attachments().is_empty())
    }

    /// A GEP with constant indices that stays inside a global.
    fn constant_address(&self, graph: &Graph, address: Value) -> Option<ir::Value> {
        let (base, shape) = (graph.operand(address, 0), graph.shape(address));
        let base = self.values.original(base).filter(|base| base.is_constant() && base.kind() != ValueKind::Undef)?;
        let indices: Vec<u64> =
            graph.operands(address).skip(1).map(|index| graph.as_constant(index)).collect::<Option<_>>()?;
        let source = self.values.numbered(shape.detail);
        let (&0, path) = indices.split_first()? else { return None };
        path.iter().try_fold(source, |ty, &index| ty.member(index))?;
        let indices: Vec<_> =
            graph.operands(address).skip(1).map(|index| self.values.llvm_value(graph, index)).collect::<Option<_>>()?;
        let constant = base.constant_gep(source, &indices, shape.flags.contains(Flags::INBOUNDS));
        // LLVM may fold a GEP into a cast, which DXIL forbids.
        (constant.opcode() == Opcode::GetElementPtr || constant.kind() == ValueKind::Global).then_some(constant)
    }

    /// One GEP in place of one that goes on from where another stopped.
    fn merged_address(&self, graph: &Graph, outer: Value, inner: Value) -> Option<HostFold> {
        let (first, second) = (*graph.shape(inner), *graph.shape(outer));
        if first.op != Op::Address
            || graph.operand_count(inner) < 2
            || graph.operand_count(outer) < 2
            || self.has_attachments(inner)
        {
            return None;
        }
        // Otherwise a chain of GEPs would be copied into each of its links.
        if graph.operand_count(inner) + graph.operand_count(outer) > 16
            || graph.as_constant(graph.operand(outer, 1)) != Some(0)
        {
            return None;
        }
        let indexed = |ty: ir::Type, index: Value| match ty.kind() {
            TypeKind::Struct => ty.member(graph.as_constant(index)?),
            _ => ty.element(),
        };
        let reached = graph.operands(inner).skip(2).try_fold(self.values.numbered(first.detail), indexed)?;
        let flags = first.flags & second.flags & Flags::INBOUNDS;
        let operands = graph.operands(inner).chain(graph.operands(outer).skip(2)).collect();
        (reached == self.values.numbered(second.detail))
            .then_some(HostFold::New(Shape { flags, detail: first.detail, ..second }, operands))
    }

    pub(super) fn fold_load(&mut self, graph: &mut Graph, load: Value) -> Option<(&'static str, HostFold)> {
        let address = graph.operand(load, 0);
        let is_member = graph.op(address) == Op::Address;
        let base = if is_member { graph.operand(address, 0) } else { address };
        let global = self.values.original(base).filter(|_| graph.op(base) == Op::Variable)?.as_global()?;
        let mut contents = global.fixed_contents().filter(|_| global.name() != BREAK_CONDITION.as_bytes())?;
        if is_member {
            let mut indices = graph.operands(address).skip(1).map(|index| graph.as_constant(index));
            if self.values.numbered(graph.shape(address).detail) != global.value_type() || indices.next()? != Some(0) {
                return None;
            }
            contents = indices.try_fold(contents, |whole, index| {
                whole.ty().member(index?)?;
                whole.element(index? as u32)
            })?;
        }
        let is_number = matches!(contents.kind(), ValueKind::Int | ValueKind::Float) || graph.ty(load).lanes() > 1;
        if !is_number || self.values.ty(contents.ty()) != graph.ty(load) {
            return None;
        }
        Some((CONSTANT_LOAD, HostFold::Existing(self.values.outside(graph, contents))))
    }
}
