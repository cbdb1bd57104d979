//! Which instructions a sweep must visit, and which wait on the worklist.
//!
//! What the rules make of an instruction depends on it and on what it is computed from, a few operands deep. So an edit,
//! or a new fact, unsettles only the users within that reach, and a later sweep passes over the rest.

use crate::graph::{Graph, Value};

/// The instruction itself, and as many levels of users as patterns are deep.
const REACH: u8 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    /// The sweep will come to it.
    Ahead,
    Visited,
    Queued,
}

#[derive(Clone, Copy)]
struct Entry {
    progress: Progress,
    /// How many levels a change still reaches from here, this one included.
    unrest: u8,
    /// Its last visit depended on something whose changes are not followed, such as who uses its operands.
    needs_retry: bool,
    /// Its last visit did not know which of its bits are read.
    awaits_demand: bool,
}

const NEW: Entry = Entry { progress: Progress::Visited, unrest: REACH, needs_retry: false, awaits_demand: true };

#[derive(Default)]
pub(super) struct Agenda {
    entries: Vec<Entry>,
    worklist: Vec<Value>,
}

impl Agenda {
    pub(super) fn begin_sweep(&mut self, graph: &Graph) {
        self.admit(graph);
        self.entries.iter_mut().for_each(|entry| entry.progress = Progress::Ahead);
    }

    #[inline]
    pub(super) fn admit(&mut self, graph: &Graph) {
        if self.entries.len() < graph.value_count() {
            self.entries.resize(graph.value_count(), NEW);
        }
    }

    /// Notes that the sweep has come to an instruction, and says whether it needs a whole visit.
    #[inline]
    pub(super) fn reach(&mut self, value: Value) -> bool {
        let entry = &mut self.entries[value.index()];
        entry.progress = Progress::Visited;
        std::mem::take(&mut entry.needs_retry) || entry.unrest > 0
    }

    /// For an instruction that was edited, or has other facts.
    #[inline]
    pub(super) fn unsettle(&mut self, value: Value) {
        self.entries[value.index()].unrest = REACH;
    }

    #[inline]
    pub(super) fn retry(&mut self, value: Value) {
        self.entries[value.index()].needs_retry = true;
    }

    /// For a visit in the sweep's order, which the users' follow. In the first sweep all those are unsettled anyway.
    #[inline]
    pub(super) fn pass_unrest_on(&mut self, graph: &Graph, value: Value, is_first_sweep: bool) {
        let unrest = std::mem::take(&mut self.entries[value.index()].unrest);
        if unrest > 1 && !is_first_sweep {
            for user in graph.users(value) {
                let entry = &mut self.entries[user.index()];
                entry.unrest = entry.unrest.max(unrest - 1);
            }
        }
    }

    /// Notes whether this visit knows which bits are read, and says whether the last one did.
    #[inline]
    pub(super) fn note_demand(&mut self, value: Value, is_known: bool) -> bool {
        !std::mem::replace(&mut self.entries[value.index()].awaits_demand, !is_known)
    }

    /// The sweep sees to what is ahead of it.
    #[inline]
    pub(super) fn queue(&mut self, value: Value) {
        let progress = &mut self.entries[value.index()].progress;
        if *progress == Progress::Visited {
            *progress = Progress::Queued;
            self.worklist.push(value);
        }
    }

    pub(super) fn next_queued(&mut self) -> Option<Value> {
        self.worklist.pop().inspect(|value| self.entries[value.index()].progress = Progress::Visited)
    }
}
