//! What SPIR-V answers to the combiner's questions.

use super::constants::{self, Lanes};
use super::environment::{Environment, SEMANTICS, aggregate_type};
use super::evaluate::evaluate;
use super::lift::is_followed;
use super::meaning::Reader;
use super::operations::{Layout, Name, Numbers, Operation};
use crate::analysis::Effect;
use crate::graph::{Flags, Graph, Op as GraphOp, Shape, Type, Value};
use crate::opt::combine::steps::CONSTANT_FOLD;
use crate::opt::host::{Aggregates, Host, HostFold, Semantics};
use crate::spirv::prelude::*;

pub(super) struct SpirvHost<'a> {
    pub(super) module: &'a mut Module,
    pub(super) environment: Environment,
    /// Whether instructions with two results may be made.
    makes_pairs: bool,
    /// By the index of an id, its value in the graph. Several ids may share one.
    values: Vec<Option<Value>>,
    /// The ids that have a value.
    lifted: Vec<Id>,
    /// By the index of a value, what it was lifted from or written as.
    originals: Vec<Id>,
}

impl<'a> SpirvHost<'a> {
    pub(super) fn new(module: &'a mut Module, environment: Environment, makes_pairs: bool) -> Self {
        Self { module, environment, makes_pairs, values: Vec::new(), lifted: Vec::new(), originals: Vec::new() }
    }

    /// Makes ready for another graph.
    pub(super) fn forget(&mut self) {
        self.lifted.drain(..).for_each(|id| self.values[id.index()] = None);
        self.values.resize(self.module.id_count(), None);
        self.originals.clear();
    }

    pub(super) fn reader(&self) -> Reader<'_> {
        Reader { module: self.module, environment: &self.environment }
    }

    pub(super) fn find(&self, id: Id) -> Option<Value> {
        *self.values.get(id.index())?
    }

    pub(super) fn set_value(&mut self, id: Id, value: Value) {
        self.values[id.index()] = Some(value);
        self.lifted.push(id);
    }

    pub(super) fn original(&self, value: Value) -> Option<Id> {
        self.originals.get(value.index())?.some()
    }

    pub(super) fn set_original(&mut self, value: Value, id: Id) {
        if self.originals.len() <= value.index() {
            self.originals.resize(value.index() + 1, Id::NONE);
        }
        self.originals[value.index()] = id;
    }

    /// The result of an instruction that the graph does not model, if its operands have become constants.
    fn fold_opaque(&self, graph: &mut Graph, value: Value) -> Option<Value> {
        let (module, inst) = (&*self.module, self.original(value)?);
        let lanes_of =
            |operand| match module.args(inst).filter(|&it| is_followed(module, it)).position(|it| it == operand) {
                Some(index) => self.constant_lanes(graph, graph.operand(value, index)),
                None => constants::lanes(module, operand),
            };
        let lanes = evaluate(self.reader(), inst, &lanes_of)?;
        let ty = module.ty(inst);
        if module.op(ty) != Op::TypeMatrix {
            return Some(graph.vector(graph.ty(value), &lanes));
        }
        let column = self.environment.lifted_type(module, module.arg(ty, 0));
        let columns: Vec<Value> =
            lanes.chunks(column.lanes().into()).map(|lanes| graph.vector(column, lanes)).collect();
        Some(graph.composite(graph.ty(value), &columns))
    }

    fn constant_lanes(&self, graph: &Graph, value: Value) -> Option<Lanes> {
        let of_vector =
            |vector| (0..graph.ty(vector).lanes().into()).map(move |lane| graph.constant_lane(vector, lane));
        match graph.ty(value) {
            Type::Other(_) if graph.operand_count(value) == 0 => constants::lanes(self.module, self.original(value)?),
            Type::Other(_) => graph.operands(value).flat_map(of_vector).collect(),
            _ => of_vector(value).collect(),
        }
    }
}

impl Host for SpirvHost<'_> {
    fn semantics(&self) -> Semantics {
        SEMANTICS
    }

    fn holds(&self, op: GraphOp, ty: Type) -> bool {
        match op {
            GraphOp::Undef => aggregate_type(ty).is_none_or(|ty| {
                !self.module.holds_resource(ty)
                    && !matches!(self.module.op(ty), Op::TypePointer | Op::TypeUntypedPointerKHR)
            }),
            GraphOp::Select => true,
            _ if (GraphOp::Extract..=GraphOp::Retype).contains(&op) => true,
            GraphOp::Zext | GraphOp::Sext if Numbers::of(ty) == Some(Numbers::Bool) => true,
            GraphOp::UaddCarry | GraphOp::UsubBorrow | GraphOp::UmulHigh => self.makes_pairs && ty.width() == 32,
            GraphOp::UaddPair | GraphOp::UsubPair | GraphOp::UmulWide if !self.makes_pairs => false,
            // Vulkan leaves the remainder of negative numbers undefined.
            GraphOp::Srem => false,
            _ if self.environment.is_controlled(ty) || op.is_approximate() && ty.width() == 64 => false,
            _ if (GraphOp::CountBits..=GraphOp::Bfi).contains(&op) && ty.width() != 32 => false,
            _ => Operation::doing(op, ty).any(|row| {
                row.layout != Layout::Field && (matches!(row.name, Name::Core(_)) || self.environment.glsl.is_some())
            }),
        }
    }

    /// The tests for ordered and unordered alone are for kernels.
    fn holds_float_predicate(&self, outcomes: u64) -> bool {
        !matches!(outcomes, 0 | 7 | 8 | 15)
    }

    /// Reading the two results of `OpUMulExtended` costs a driver nothing, and may save a division.
    fn growth_in_pipelines(&self) -> i8 {
        2
    }

    fn mixes_shapes(&self) -> bool {
        true
    }

    fn has_poison(&self) -> bool {
        false
    }

    fn fold(&mut self, graph: &mut Graph, value: Value) -> Option<(&'static str, HostFold)> {
        let Shape { op, effect, .. } = *graph.shape(value);
        let is_candidate = (op == GraphOp::Opaque || op.is_approximate())
            && matches!(effect, Effect::Pure | Effect::Trapping)
            && graph.operands(value).all(|operand| graph.is_literal(operand));
        Some((CONSTANT_FOLD, HostFold::Existing(is_candidate.then(|| self.fold_opaque(graph, value))??)))
    }
}

impl Aggregates for SpirvHost<'_> {
    fn member_count(&self, aggregate: Type) -> Option<u32> {
        self.module.member_count(aggregate_type(aggregate)?)
    }

    fn member_type(&mut self, aggregate: Type, index: u32) -> Option<Type> {
        let member = self.reader().member_type(aggregate_type(aggregate)?, index)?;
        Some(self.environment.lifted_type(self.module, member))
    }

    fn member(&mut self, graph: &mut Graph, constant: Value, index: u32) -> Option<Value> {
        let ty = self.member_type(graph.ty(constant), index)?;
        match self.original(constant).filter(|&whole| self.module.op(whole) == Op::ConstantComposite) {
            Some(whole) => {
                Some(self.outside(graph, self.module.arg(whole, index as usize))).filter(|&it| graph.ty(it) == ty)
            }
            None if aggregate_type(ty).is_none() => Some(graph.constant(ty, 0)),
            // With no original, this stands for a null constant.
            None => Some(graph.outside(Shape::new(GraphOp::Construct, ty).with(Flags::SETTLED), &[])),
        }
    }
}
