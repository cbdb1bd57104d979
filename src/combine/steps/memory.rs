//! Forwarding through memory within a block. A call, an atomic or a barrier ends all of it.

use std::collections::VecDeque;

use super::{FORWARD_MEMORY, NEEDLESS_STORE};
use crate::analysis::Effect;
use crate::combine::driver::Combiner;
use crate::combine::graph::{Flags, Graph, Op, State, Value};

/// How many accesses are remembered, which keeps a long block linear.
const WINDOW: usize = 128;

/// How many address computations are looked through.
const DEPTH: usize = 4;

/// The recent accesses whose value is still in memory.
#[derive(Default)]
pub(in crate::combine) struct Memory(VecDeque<Access>);

#[derive(Clone, Copy)]
struct Access {
    instruction: Value,
    /// The object that it goes to, if that is known.
    variable: Option<Value>,
    /// For a store, whether something may have read it.
    is_observed: bool,
}

#[derive(PartialEq, Eq)]
enum Overlap {
    None,
    Unknown,
    Exact,
}

impl Memory {
    pub(in crate::combine) fn clear(&mut self) {
        self.0.clear();
    }
}

impl Combiner<'_> {
    /// Sees each instruction of a block once, in order.
    pub(in crate::combine) fn forward_memory(&mut self, value: Value) {
        let shape = self.graph.shape(value);
        match (shape.op, shape.effect) {
            _ if self.graph.is_erased(value) => {}
            (Op::Load | Op::Store, _) => self.access(value),
            (_, Effect::Writes) => self.memory.clear(),
            (_, Effect::Reads | Effect::Convergent) => {
                self.memory.0.iter_mut().for_each(|access| access.is_observed = true)
            }
            _ => {}
        }
    }

    fn access(&mut self, instruction: Value) {
        let graph = &*self.graph;
        let new = Access { instruction, variable: variable(graph, address(graph, instruction)), is_observed: false };
        let is_store = graph.op(instruction) == Op::Store;
        let mut same = None;
        self.memory.0.retain_mut(|old| {
            if graph.is_erased(old.instruction) {
                return false;
            }
            let overlap = old.overlap(graph, &new);
            if overlap == Overlap::Exact {
                same = Some(*old);
            }
            old.is_observed |= !is_store && overlap != Overlap::None;
            !is_store || overlap == Overlap::None
        });
        let is_gone = same.is_some_and(|old| {
            if is_store { self.store_again(old, instruction) } else { self.load_again(old, instruction) }
        });
        if !is_gone {
            if self.memory.0.len() == WINDOW {
                self.memory.0.pop_front();
            }
            self.memory.0.push_back(new);
        }
    }

    fn load_again(&mut self, old: Access, load: Value) -> bool {
        let known = contents(self.graph, old.instruction);
        let is_kept = self.graph.op(old.instruction) == Op::Load
            || is_in_bounds(self.graph, address(self.graph, old.instruction));
        is_kept && self.graph.op(known) != Op::Undef && self.replace_by_step(FORWARD_MEMORY, load, known, false)
    }

    /// Says whether `store` itself was erased.
    fn store_again(&mut self, old: Access, store: Value) -> bool {
        let changes_nothing = contents(self.graph, old.instruction) == contents(self.graph, store);
        let is_overwritten = self.graph.op(old.instruction) == Op::Store && !old.is_observed;
        if !(changes_nothing || is_overwritten) || !self.may_fire(NEEDLESS_STORE) {
            return false;
        }
        self.record(NEEDLESS_STORE);
        self.erase(if changes_nothing { store } else { old.instruction }, State::Erased);
        if changes_nothing {
            self.memory.0.push_back(old);
        }
        changes_nothing
    }
}

impl Access {
    fn overlap(&self, graph: &Graph, other: &Self) -> Overlap {
        if matches!((self.variable, other.variable), (Some(a), Some(b)) if a != b) {
            return Overlap::None;
        }
        let [a, b] = [self, other].map(|access| access.instruction);
        match overlap(graph, address(graph, a), address(graph, b), DEPTH) {
            Overlap::Exact | Overlap::None if graph.ty(contents(graph, a)) != graph.ty(contents(graph, b)) => {
                Overlap::Unknown
            }
            overlap => overlap,
        }
    }
}

fn address(graph: &Graph, access: Value) -> Value {
    graph.operand(access, (graph.op(access) == Op::Store).into())
}

/// What memory holds after the access.
fn contents(graph: &Graph, access: Value) -> Value {
    if graph.op(access) == Op::Store { graph.operand(access, 0) } else { access }
}

fn bases(graph: &Graph, address: Value) -> impl Iterator<Item = Value> {
    let base = |&address: &Value| (graph.op(address) == Op::Address).then(|| graph.operand(address, 0));
    std::iter::successors(Some(address), base).take(DEPTH + 1)
}

fn variable(graph: &Graph, address: Value) -> Option<Value> {
    bases(graph, address).find(|&base| graph.op(base) == Op::Variable)
}

/// A store out of range to groupshared memory is dropped, so a load from there does not see it.
fn is_in_bounds(graph: &Graph, address: Value) -> bool {
    let mut chain = bases(graph, address);
    chain
        .find(|&base| !graph.shape(base).flags.contains(Flags::INBOUNDS))
        .is_some_and(|base| graph.op(base) != Op::Address)
}

fn overlap(graph: &Graph, a: Value, b: Value, depth: usize) -> Overlap {
    if a == b {
        return Overlap::Exact;
    }
    let (first, second) = (graph.shape(a), graph.shape(b));
    let is_alike = (first.op, second.op) == (Op::Address, Op::Address)
        && first.detail == second.detail
        && graph.operands(a).len() == graph.operands(b).len();
    if depth == 0 || !is_alike || overlap(graph, graph.operand(a, 0), graph.operand(b, 0), depth - 1) != Overlap::Exact
    {
        return Overlap::Unknown;
    }
    // An index may run on into the next element, so two addresses are surely apart only if just one index differs.
    let mut differing = graph.operands(a).zip(graph.operands(b)).skip(1).filter(|(a, b)| a != b);
    match (differing.next(), differing.next()) {
        (None, _) => Overlap::Exact,
        (Some((a, b)), None) if are_different_indices(graph, a, b) => Overlap::None,
        _ => Overlap::Unknown,
    }
}

/// Small offsets only, so that scaling by the element's size cannot make them meet.
fn are_different_indices(graph: &Graph, a: Value, b: Value) -> bool {
    let split = |index: Value| match graph.op(index) {
        Op::Constant => (None, graph.as_constant(index)),
        Op::Add if graph.op(graph.operand(index, 1)) == Op::Constant => {
            (Some(graph.operand(index, 0)), graph.as_constant(graph.operand(index, 1)))
        }
        _ => (Some(index), Some(0)),
    };
    let ((a_base, a_offset), (b_base, b_offset)) = (split(a), split(b));
    a_base == b_base && a_offset != b_offset && a_offset.max(b_offset) < Some(1 << 16) && graph.ty(a) == graph.ty(b)
}
