//! Forwarding through memory within a block. A call, an atomic, a barrier or a wave operation ends all of it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{FORWARD_MEMORY, NEEDLESS_STORE};
use crate::analysis::Effect;
use crate::combine::driver::Combiner;
use crate::combine::graph::{Flags, Graph, Op, State, Type, Value};

/// How many objects, and how many families of addresses in each, are remembered. This keeps a long block linear.
const REMEMBERED: usize = 32;

/// How many address computations are looked through.
const DEPTH: usize = 4;

/// Offsets below this cannot meet by being scaled.
const SMALL_OFFSET: u64 = 1 << 16;

/// The accesses whose value is still in memory.
#[derive(Default)]
pub(in crate::combine) struct Memory {
    objects: Vec<Object>,
    /// Counts the accesses.
    clock: usize,
    /// When anything at all may last have been read.
    last_read: usize,
    last_load: usize,
}

struct Object {
    /// `None` stands for any.
    variable: Option<Value>,
    families: Vec<(Family, FxHashMap<u64, Access>)>,
    last_read: usize,
}

/// Addresses that differ only by a constant in their last index, and so never overlap.
#[derive(PartialEq)]
struct Family {
    /// The base and the indices, the last without its constant.
    parts: SmallVec<[Value; 4]>,
    arity: usize,
    indexed: u64,
    accessed: Type,
}

#[derive(Clone, Copy)]
struct Access {
    instruction: Value,
    time: usize,
}

impl Memory {
    pub(in crate::combine) fn clear(&mut self) {
        self.objects.clear();
    }

    /// The accesses that are known in a family. A store first makes the rest that it may overlap unknown.
    fn enter(
        &mut self,
        variable: Option<Value>,
        family: Family,
        is_store: bool,
    ) -> (&mut FxHashMap<u64, Access>, usize) {
        self.clock += 1;
        if is_store {
            self.objects.retain(|other| other.variable == variable || variable.and(other.variable).is_some());
        } else {
            self.last_load = self.clock;
            self.last_read = if variable.is_none() { self.clock } else { self.last_read };
        }
        let new = || Object { variable, families: Vec::new(), last_read: 0 };
        let position = self.objects.iter().position(|object| object.variable == variable);
        let object = remember(&mut self.objects, position, new);
        if is_store {
            object.families.retain(|(other, _)| *other == family);
        } else {
            object.last_read = self.clock;
        }
        let last_read = self.last_read.max(if variable.is_some() { object.last_read } else { self.last_load });
        let position = object.families.iter().position(|(other, _)| *other == family);
        (&mut remember(&mut object.families, position, || (family, FxHashMap::default())).1, last_read)
    }
}

/// The item at `position`, or else a new one, for which the oldest may have to go.
fn remember<T>(items: &mut Vec<T>, position: Option<usize>, new: impl FnOnce() -> T) -> &mut T {
    let position = position.unwrap_or_else(|| {
        if items.len() == REMEMBERED {
            items.remove(0);
        }
        items.push(new());
        items.len() - 1
    });
    &mut items[position]
}

impl Combiner<'_> {
    /// Sees each instruction of a block once, in order.
    pub(in crate::combine) fn forward_memory(&mut self, value: Value) {
        let shape = self.graph.shape(value);
        match (shape.op, shape.effect) {
            _ if self.graph.is_erased(value) => {}
            (Op::Load | Op::Store, _) => {
                let mut memory = std::mem::take(&mut self.memory);
                self.access(&mut memory, value);
                self.memory = memory;
            }
            (_, Effect::Writes | Effect::Convergent) => self.memory.clear(),
            (_, Effect::Reads) => self.memory.last_read = self.memory.clock,
            _ => {}
        }
    }

    fn access(&mut self, memory: &mut Memory, instruction: Value) {
        let (graph, time) = (&*self.graph, memory.clock + 1);
        let ((family, offset), is_store) = (locate(graph, instruction), graph.op(instruction) == Op::Store);
        let (known, last_read) = memory.enter(variable(graph, address(graph, instruction)), family, is_store);
        let is_gone = match known.get(&offset).filter(|old| !graph.is_erased(old.instruction)) {
            Some(old) if is_store => self.store_again(old.instruction, instruction, old.time <= last_read),
            Some(old) => self.load_again(old.instruction, instruction),
            None => false,
        };
        if !is_gone {
            known.insert(offset, Access { instruction, time });
        }
    }

    fn load_again(&mut self, old: Value, load: Value) -> bool {
        let known = contents(self.graph, old);
        let may_pass_end = |access| self.graph.shape(access).flags.contains(Flags::MAY_PASS_END);
        let is_kept = match self.graph.op(old) {
            // Out of range, a load that promises to be in range gives anything, and not zero.
            Op::Load => may_pass_end(old) || !may_pass_end(load),
            _ => !may_pass_end(old) && !may_pass_end(load),
        };
        is_kept && self.graph.op(known) != Op::Undef && self.replace_by_step(FORWARD_MEMORY, load, known, false)
    }

    /// Says whether `store` itself was erased.
    fn store_again(&mut self, old: Value, store: Value, may_have_been_read: bool) -> bool {
        let changes_nothing = contents(self.graph, old) == contents(self.graph, store);
        let is_overwritten = self.graph.op(old) == Op::Store && !may_have_been_read;
        if !(changes_nothing || is_overwritten) || !self.may_fire(NEEDLESS_STORE) {
            return false;
        }
        self.record(NEEDLESS_STORE);
        self.erase(if changes_nothing { store } else { old }, State::Erased);
        changes_nothing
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

/// The family of an access's address, and its offset there.
fn locate(graph: &Graph, access: Value) -> (Family, u64) {
    let (address, accessed) = (address(graph, access), graph.ty(contents(graph, access)));
    if graph.op(address) != Op::Address {
        return (Family { parts: [address].into_iter().collect(), arity: 0, indexed: 0, accessed }, 0);
    }
    let mut parts: SmallVec<[Value; 4]> = graph.operands(address).collect();
    let (arity, last) = (parts.len(), parts.pop().expect("an address has a base"));
    let small =
        |value| graph.as_constant(value).filter(|&offset| offset < SMALL_OFFSET && graph.ty(value).width() >= 32);
    let added =
        || (graph.op(last) == Op::Add).then(|| Some((Some(graph.operand(last, 0)), small(graph.operand(last, 1))?)))?;
    let (rest, offset) = small(last).map(|offset| (None, offset)).or_else(added).unwrap_or((Some(last), 0));
    parts.extend(rest);
    (Family { parts, arity, indexed: graph.shape(address).detail, accessed }, offset)
}
