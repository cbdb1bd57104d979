//! Which value of a graph each id has, and the other way round.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::environment::Environment;
use super::meaning::Reader;
use super::memory::Variable;
use super::{SpirvHost, constants};
use crate::graph::{Flags, Graph, Op as GraphOp, Operation, Shape, Type, Value};
use crate::opt;
use crate::spirv::prelude::*;

/// What the functions of a batch have in common.
#[derive(Clone)]
pub(super) struct Common {
    pub(super) environment: Environment,
    /// Whether instructions with two results may be made.
    pub(super) makes_pairs: bool,
    pub(super) variables: IdMap<Variable>,
    pub(super) operations: FxHashMap<(Op, Id, Operands), Operation>,
    /// By the index of an id, the last function that gave it a value, and that value. Several ids may share one.
    values: Vec<Option<(Id, Value)>>,
}

#[derive(Clone)]
pub(super) struct Values {
    pub(super) function: Id,
    pub(super) flow: Flow,
    pub(super) structure: OnceCell<Structure>,
    /// The values of globals, which other functions may have overwritten in the common table.
    outside: IdMap<Value>,
    /// By the index of a value, what it was lifted from or written as.
    originals: Vec<Id>,
}

impl Common {
    pub(super) fn new(module: &Module, options: &opt::Options) -> Self {
        let (variables, operations) = Default::default();
        Self {
            environment: Environment::of(module, options.reassociate_floats),
            makes_pairs: !(options.strong && module.input.is_portable),
            variables,
            operations,
            values: vec![None; module.id_count()],
        }
    }
}

impl Values {
    pub(super) fn new(module: &Module, function: Id) -> Self {
        let (structure, outside, originals) = Default::default();
        Self { function, flow: Flow::new(module, function), structure, outside, originals }
    }
}

impl SpirvHost<'_> {
    pub(super) fn reader(&self) -> Reader<'_> {
        Reader { module: self.module, environment: &self.common.environment }
    }

    #[inline]
    pub(super) fn find(&self, id: Id) -> Option<Value> {
        match self.common.values.get(id.index()) {
            Some(&Some((function, value))) if function == self.values.function => Some(value),
            Some(None) => None,
            _ => self.values.outside.get(&id).copied(),
        }
    }

    /// For an id that the module had when the batch was made.
    #[inline]
    pub(super) fn set_value(&mut self, id: Id, value: Value) {
        self.common.values[id.index()] = Some((self.values.function, value));
    }

    pub(super) fn set_outside_value(&mut self, id: Id, value: Value) {
        self.values.outside.insert(id, value);
        if id.index() < self.common.values.len() {
            self.set_value(id, value);
        }
    }

    #[inline]
    pub(super) fn original(&self, value: Value) -> Option<Id> {
        self.values.originals.get(value.index())?.some()
    }

    #[inline]
    pub(super) fn set_original(&mut self, value: Value, id: Id) {
        let originals = &mut self.values.originals;
        if originals.len() <= value.index() {
            originals.resize(2 * value.index() + 16, Id::NONE);
        }
        originals[value.index()] = id;
    }

    /// The value of an id. One that has none yet is no instruction of the graph.
    #[inline]
    pub(super) fn value(&mut self, graph: &mut Graph, id: Id) -> Value {
        self.find(id).unwrap_or_else(|| self.lift_outside(graph, id))
    }

    fn lift_outside(&mut self, graph: &mut Graph, id: Id) -> Value {
        let ty = self.reader().type_of(id);
        let is_aggregate = matches!(ty, Type::Other(_));
        let value = match (self.module.op(id), (!is_aggregate).then(|| constants::lanes(self.module, id)).flatten()) {
            (Op::Undef, _) => graph.undef(ty),
            (_, Some(lanes)) => graph.vector(ty, &lanes),
            (op, None) => {
                let shape = match op {
                    Op::Variable => self.variable_shape(id),
                    Op::ConstantComposite | Op::ConstantNull if is_aggregate => Shape::new(GraphOp::Construct, ty),
                    _ => Shape::new(GraphOp::Opaque, ty),
                };
                let value = graph.outside(shape.with(Flags::SETTLED), &[]);
                self.set_original(value, id);
                value
            }
        };
        self.set_outside_value(id, value);
        value
    }
}
