//! LLVM's instructions and constants for vectors and aggregates, in the graph and back.

use rustc_hash::FxHashMap;

use super::host::LlvmHost;
use super::lift::Operands;
use super::values::Values;
use crate::combine::graph::{Flags, Graph, Op, Shape, Type, Value};
use crate::combine::host::Aggregates;
use crate::llvm::ir::{self, Instruction, Opcode, TypeKind, ValueKind};
use crate::llvm::target::Target;

impl LlvmHost<'_> {
    /// The shape of an instruction that reads or builds a vector or an aggregate. Its indices join `operands`.
    pub(super) fn lift_composite(&mut self, instruction: Instruction, operands: &mut Operands) -> Option<Shape> {
        let (ty, lanes) = (self.values.ty(instruction.ty()), self.values.ty(operands[0].ty()).lanes());
        let number = self.combiner.module.int_type(32);
        // An index that may be out of range may make the result poison.
        let promise = |index: ir::Value| match index.as_int() {
            Some(lane) if lane < lanes.into() => Flags::empty(),
            _ => Flags::INBOUNDS,
        };
        let (op, flags) = match instruction.opcode() {
            Opcode::ExtractValue => (Op::Extract, Flags::empty()),
            Opcode::InsertValue => (Op::Insert, Flags::empty()),
            _ if lanes == 1 => return None,
            Opcode::ExtractElement => (Op::Extract, promise(operands[1])),
            Opcode::InsertElement => (Op::Insert, promise(operands[2])),
            Opcode::ShuffleVector if ty.lanes() > 1 => (Op::Shuffle, Flags::empty()),
            _ => return None,
        };
        let pick = |lane| u64::try_from(lane).map_or(number.undef(), |lane| number.constant(lane));
        operands.extend(instruction.indices().iter().map(|&index| number.constant(index.into())));
        operands.extend(instruction.shuffle_mask().into_iter().map(pick));
        Some(Shape::new(op, ty).with(flags))
    }

    /// A new extract or insert always stands for an old one.
    pub(super) fn holds_composite(&self, op: Op) -> bool {
        match op {
            Op::Undef | Op::Extract | Op::Insert => true,
            Op::Shuffle => self.combiner.target == Target::Llvm,
            _ => false,
        }
    }

    fn aggregate(&self, ty: Type) -> Option<ir::Type> {
        let ty = (matches!(ty, Type::Other(_)) && ty != Type::PAIR).then(|| self.values.llvm_type(ty))?;
        matches!(ty.kind(), TypeKind::Array(_) | TypeKind::Struct).then_some(ty)
    }
}

/// A new extract, insert or shuffle.
pub(super) fn create(op: Op, operands: &[ir::Value]) -> Instruction {
    let path =
        |indices: &[ir::Value]| indices.iter().flat_map(|index| index.as_int()).map(|it| it as u32).collect::<Vec<_>>();
    let is_vector = matches!(operands[0].ty().kind(), TypeKind::Vector(_));
    match op {
        Op::Extract if is_vector => Instruction::extract_element(operands[0], operands[1]),
        Op::Extract => Instruction::extract_value(operands[0], &path(&operands[1..])),
        Op::Insert if is_vector => Instruction::insert_element(operands[0], operands[1], operands[2]),
        Op::Insert => Instruction::insert_value(operands[0], operands[1], &path(&operands[2..])),
        _ => {
            let mask = operands[2..].iter().map(|pick| pick.as_int().map_or(-1, |lane| lane as i32));
            Instruction::shuffle(operands[0], operands[1], &mask.collect::<Vec<_>>())
        }
    }
}

impl Aggregates for LlvmHost<'_> {
    fn member_count(&self, aggregate: Type) -> Option<u32> {
        let ty = self.aggregate(aggregate)?;
        Some(if let TypeKind::Array(length) = ty.kind() { length } else { ty.fields().len() as u32 })
    }

    fn member_type(&mut self, aggregate: Type, index: u32) -> Option<Type> {
        let ty = self.aggregate(aggregate)?;
        Some(self.values.ty(ty.member(index.into())?))
    }

    fn member(&mut self, graph: &mut Graph, constant: Value, index: u32) -> Option<Value> {
        let member = self.values.original(constant)?.element(index)?;
        Some(self.values.outside(graph, member))
    }
}

impl Values {
    /// Lifts a constant vector whose lanes are numbers or undef.
    pub(super) fn listed_vector(&mut self, graph: &mut Graph, constant: ir::Value, ty: Type) -> Option<Value> {
        let is_plain = |lane: &ir::Value| {
            matches!(lane.kind(), ValueKind::Int | ValueKind::Float | ValueKind::Undef | ValueKind::Poison)
        };
        let lanes = (0..ty.lanes().into()).map(|lane| constant.element(lane).filter(is_plain));
        let lanes: Vec<ir::Value> = (ty.lanes() > 1).then(|| lanes.collect::<Option<_>>())??;
        let members: Vec<Value> = lanes.into_iter().map(|lane| self.outside(graph, lane)).collect();
        Some(graph.composite(ty, &members))
    }

    /// A constant or undef of the graph. `made` keeps members that repeat from being made again.
    pub(super) fn literal(&self, graph: &Graph, value: Value, made: &mut FxHashMap<Value, ir::Value>) -> ir::Value {
        if let Some(known) = self.original(value).or_else(|| made.get(&value).copied()) {
            return known;
        }
        let ty = self.llvm_type(graph.ty(value));
        match graph.as_constant(value) {
            Some(bits) => ty.constant(bits),
            None if graph.op(value) == Op::Undef => ty.undef(),
            None => {
                let members: Vec<_> = graph.operands(value).map(|member| self.literal(graph, member, made)).collect();
                *made.entry(value).or_insert(ty.aggregate(&members))
            }
        }
    }
}
