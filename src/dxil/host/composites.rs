//! The instructions and constants for vectors and aggregates.

use super::Host;
use super::lift::Source;
use crate::dxil::ir::{Ir, TypeKind, ValueKind};
use crate::dxil::opcode::Opcode;
use crate::graph::{Flags, Graph, Op, Shape, Type, Value};
use crate::opt::host::Aggregates;

impl<I: Ir> Host<'_, I> {
    /// The shape of an instruction that reads or builds a vector or an aggregate. Its indices join its operands.
    pub(super) fn lift_composite(&mut self, graph: &mut Graph, source: &mut Source<I>) -> Option<Shape> {
        let (ir, lanes) = (self.ir, self.ty(self.ir.ty(source.operands[0])).lanes());
        // An index that may be out of range may make the result poison.
        let promise = |index| {
            if ir.bits(index).is_some_and(|lane| lane < lanes.into()) { Flags::empty() } else { Flags::INBOUNDS }
        };
        let (op, flags) = match source.opcode {
            Opcode::ExtractValue => (Op::Extract, Flags::empty()),
            Opcode::InsertValue => (Op::Insert, Flags::empty()),
            _ if lanes == 1 => return None,
            Opcode::ExtractElement => (Op::Extract, promise(source.operands[1])),
            Opcode::InsertElement => (Op::Insert, promise(source.operands[2])),
            Opcode::ShuffleVector if source.ty.lanes() > 1 => (Op::Shuffle, Flags::empty()),
            _ => return None,
        };
        let number = Type::int(32);
        let lift = |index: Option<u32>| {
            if let Some(index) = index { graph.constant(number, index.into()) } else { graph.undef(number) }
        };
        source.trailing.extend(ir.immediates(source.instruction).into_iter().map(lift));
        Some(Shape::new(op, source.ty).with(flags))
    }

    /// Lifts a constant vector whose lanes are numbers or undef.
    pub(super) fn listed_vector(&mut self, graph: &mut Graph, constant: I::Value, ty: Type) -> Option<Value> {
        let ir = self.ir;
        let is_plain = |&lane: &I::Value| {
            matches!(ir.kind(lane), ValueKind::Int | ValueKind::Float | ValueKind::Undef | ValueKind::Poison)
        };
        let lanes = (0..ty.lanes().into()).map(|lane| ir.element(constant, lane).filter(is_plain));
        let lanes: Vec<I::Value> = (ty.lanes() > 1).then(|| lanes.collect::<Option<_>>())??;
        let members: Vec<Value> = lanes.into_iter().map(|lane| self.outside(graph, lane)).collect();
        Some(graph.composite(ty, &members))
    }
}

impl<I: Ir> Aggregates for Host<'_, I> {
    fn member_count(&self, aggregate: Type) -> Option<u32> {
        match self.type_kind(aggregate)? {
            TypeKind::Array(length) => Some(length),
            TypeKind::Struct => Some(self.ir.field_count(self.other_type(aggregate)?) as u32),
            _ => None,
        }
    }

    fn member_type(&mut self, aggregate: Type, index: u32) -> Option<Type> {
        self.member_count(aggregate)?;
        Some(self.ty(self.ir.member_type(self.other_type(aggregate)?, index.into())?))
    }

    fn member(&mut self, graph: &mut Graph, constant: Value, index: u32) -> Option<Value> {
        match self.values.original(constant).filter(|&whole| self.ir.kind(whole) != ValueKind::Zero) {
            Some(whole) => Some(self.outside(graph, self.ir.element(whole, index)?)),
            None => match self.member_type(graph.ty(constant), index)? {
                // With no original, this stands for a zero aggregate.
                ty @ Type::Other(_) => self
                    .member_count(ty)
                    .map(|_| graph.interned(Shape::new(Op::Construct, ty).with(Flags::SETTLED), &[])),
                ty => Some(graph.constant(ty, 0)),
            },
        }
    }
}
