//! Erases what no side effect needs.
//!
//! Everything counts as dead until a side effect is found to need it, so values that only feed each other go too. The
//! writes to a variable that nothing else reads are needed only once a read of it is.

use rustc_hash::FxHashMap;

use super::combine::steps::{DEAD_CODE, UNREAD_VARIABLE};
use super::{Function, Pass, Permit, dead_stores, repeat};
use crate::graph::{Graph, Op, State, Value};

pub(super) const PASS: Pass = Pass {
    name: "dce",
    summary: "Deletes code that no side effect needs, and stores that nothing reads",
    // Erasing a load can leave a store overwritten, and erasing that store can leave a load unused.
    run: |function, context| {
        repeat(|| {
            dead_stores::run(function, &mut |name| context.take_turn(name)) | erase_values(function, &mut |_| true)
        })
    },
    edits_blocks: false,
};

/// Branches and loops all stay.
pub(super) fn erase_values(function: &mut Function, permit: Permit) -> bool {
    if function.graph.is_all_needed() {
        return false;
    }
    let mut needs = Needs::new(function, |_| true);
    needs.sweep(function.graph);
    let unread = |&value: &Value| matches!(function.graph.op(value), Op::Store | Op::Lifetime);
    let keeps_writes = needs.unneeded().any(|value| unread(&value)) && !permit(UNREAD_VARIABLE);
    if keeps_writes {
        needs.unneeded().filter(unread).collect::<Vec<_>>().into_iter().for_each(|write| needs.add(write));
        needs.propagate(function.graph, |_| {});
    }
    let has_dead_code = needs.unneeded().next().is_some();
    let may_erase = has_dead_code && permit(DEAD_CODE);
    if may_erase {
        needs.unneeded().for_each(|value| function.graph.erase(value, State::Erased));
    }
    if !keeps_writes && may_erase == has_dead_code {
        function.graph.note_all_needed();
    }
    may_erase
}

#[derive(Clone)]
pub(super) struct Needs {
    is_needed: Vec<bool>,
    pending: Vec<Value>,
    /// The instructions that are not needed for their own sake.
    candidates: Vec<Value>,
    /// For each load of a variable whose uses are all known, that variable.
    sources: FxHashMap<Value, Value>,
    writes: FxHashMap<Value, Vec<Value>>,
}

impl Needs {
    /// Starts from the side effects, and from the terminators that `is_root` picks.
    pub(super) fn new(Function { graph, host }: &Function, is_root: impl Fn(Value) -> bool) -> Self {
        let (pending, candidates, sources, writes) = Default::default();
        let mut needs = Self { is_needed: vec![false; graph.value_count()], pending, candidates, sources, writes };
        let mut is_local_write = vec![false; graph.value_count()];
        let code = || graph.values().filter(|&value| graph.block(value).is_some() && !graph.is_erased(value));
        for variable in graph.values().filter(|&it| graph.op(it) == Op::Variable && host.has_every_read(graph, it)) {
            for access in graph.accesses(variable).unwrap_or_default() {
                if graph.op(access) == Op::Load {
                    needs.sources.insert(access, variable);
                } else {
                    needs.writes.entry(variable).or_default().push(access);
                    is_local_write[access.index()] = true;
                }
            }
        }
        needs.candidates.reserve(graph.value_count());
        for value in code() {
            let is_candidate = match graph.op(value) {
                Op::Jump | Op::Branch | Op::Switch => !is_root(value),
                _ => is_local_write[value.index()] || host.may_erase(graph, value),
            };
            if is_candidate { needs.candidates.push(value) } else { needs.add(value) }
        }
        needs
    }

    #[inline]
    pub(super) fn add(&mut self, value: Value) {
        if !std::mem::replace(&mut self.is_needed[value.index()], true) {
            self.pending.push(value);
        }
    }

    /// Follows what is needed to its operands, and shows each needed value to `found`.
    pub(super) fn propagate(&mut self, graph: &Graph, mut found: impl FnMut(Value)) {
        while let Some(value) = self.pending.pop() {
            found(value);
            self.follow(graph, value, Self::add);
        }
    }

    /// Like `propagate` at the start, but reads the graph in order, which the cache rewards. Only an operand that comes
    /// after its user has to wait in the list.
    fn sweep(&mut self, graph: &Graph) {
        self.pending.clear();
        for value in graph.values().rev() {
            if self.is_needed[value.index()] {
                self.follow(graph, value, |needs, operand| {
                    if operand < value { needs.is_needed[operand.index()] = true } else { needs.add(operand) }
                });
            }
        }
        self.propagate(graph, |_| {});
    }

    #[inline]
    fn follow(&mut self, graph: &Graph, value: Value, need: impl Fn(&mut Self, Value)) {
        graph.operands(value).for_each(|operand| need(self, operand));
        if graph.op(value) == Op::Load
            && let Some(writes) = self.sources.get(&value).and_then(|variable| self.writes.remove(variable))
        {
            writes.into_iter().for_each(|write| need(self, write));
        }
    }

    pub(super) fn includes(&self, value: Value) -> bool {
        self.is_needed[value.index()]
    }

    pub(super) fn unneeded(&self) -> impl Iterator<Item = Value> {
        self.candidates.iter().copied().filter(|value| !self.is_needed[value.index()])
    }
}
