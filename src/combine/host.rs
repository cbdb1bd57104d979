//! What the combiner asks of the IR that it serves.

use super::graph::{Graph, Op, Shape, Type, Use, Value};

/// What arithmetic does with denormal floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Denormals {
    Preserved,
    /// Flushed or not, as the hardware likes.
    Unspecified,
    Flushed,
}

/// The meaning of the lifted function's arithmetic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Semantics {
    /// Whether a division by zero is undefined behaviour, so that a divisor may be taken as not zero.
    pub(crate) division_traps: bool,
    /// For 32-bit floats.
    pub(crate) denormals: Denormals,
    /// For 16-bit and 64-bit floats. No rule is proved for flushing them: lift such arithmetic as opaque.
    pub(crate) other_denormals_preserved: bool,
    /// Whether a float operation without flags was declared precise, and so must not merge with one that was not.
    pub(crate) marks_precise: bool,
}

impl Semantics {
    pub(crate) fn preserves_denormals(&self, width: u32) -> bool {
        if width == 32 { self.denormals == Denormals::Preserved } else { self.other_denormals_preserved }
    }
}

/// A fold that only the host can find.
pub(crate) enum HostFold {
    /// A value that is available where the instruction is.
    Existing(Value),
    /// A new instruction.
    New(Shape, Vec<Value>),
}

/// What only the host knows about the types that the graph calls `Type::Other`.
pub(crate) trait Aggregates {
    fn member_count(&self, aggregate: Type) -> Option<u32>;

    fn member_type(&mut self, aggregate: Type, index: u32) -> Option<Type>;

    /// Lifts a member of a constant aggregate.
    fn member(&mut self, graph: &mut Graph, constant: Value, index: u32) -> Option<Value>;
}

pub(crate) trait Host: Aggregates {
    fn semantics(&self) -> Semantics;

    /// Whether the target can hold a new `op` on operands of this type; for a select, the type of its arms.
    /// Every target holds plain integer arithmetic, logic, comparisons and casts.
    fn holds(&self, op: Op, ty: Type) -> bool;

    /// Whether a GPU driver reads the result. It matches on forms that LLVM's canonical ones hide, and undoes none.
    fn feeds_driver(&self) -> bool {
        true
    }

    /// Whether the target has the float comparison with these outcomes.
    fn holds_float_predicate(&self, _outcomes: u64) -> bool {
        true
    }

    /// How many instructions a rule may add under `-O`, which promises never to make DXIL larger.
    fn growth_in_pipelines(&self) -> i8 {
        0
    }

    /// Whether a shuffle may mix vectors of two lengths, and an extract may go through an aggregate into a vector.
    fn mixes_shapes(&self) -> bool {
        false
    }

    /// Whether poison is worse than undef, so that it must not fill an undefined lane.
    fn has_poison(&self) -> bool {
        true
    }

    /// Whether the module stays valid if this operand becomes `new`, which is a value outside the function.
    fn accepts(&self, _graph: &Graph, _operand: Use, _new: Value) -> bool {
        true
    }

    /// Simplifies an instruction by what only the host knows. Gives the name of the step, one of `steps::NAMES`.
    /// Of arithmetic, only what hardware approximates is offered.
    fn fold(&mut self, _graph: &mut Graph, _instruction: Value) -> Option<(&'static str, HostFold)> {
        None
    }
}
