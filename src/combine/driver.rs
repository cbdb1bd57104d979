//! The order of work.
//!
//! A sweep visits the instructions in dominator order, under the conditions of the branches above them. What a rewrite
//! makes is visited at once. What it disturbs behind the sweep goes on a worklist, which is drained afterwards with no
//! conditions assumed. The last sweep changes nothing, so a second run finds nothing either.

use super::graph::{Flags, Graph, Op, Value};
use super::host::Host;
use super::knowledge::{Knowledge, demand};
use super::matcher::{Kind, Matcher, RULES, Rule, Settings};
use super::steps::{self, Memory};
use super::surroundings::{Change, Surroundings};
use super::{Function, Options, Statistics};
use crate::analysis::{BlockIndex, Cfg};

/// Rewrites allowed for each value. Real code needs about one; running out means that two rules undo each other.
const FUEL_PER_VALUE: usize = 32;

const FIRST_LATE_SWEEP: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    /// The sweep will come to it.
    Ahead,
    Visited,
    Queued,
}

pub(super) struct Combiner<'a> {
    pub(super) graph: &'a mut Graph,
    pub(super) cfg: &'a Cfg,
    pub(super) host: &'a mut dyn Host,
    pub(super) settings: Settings<'a>,
    pub(super) knowledge: Knowledge,
    pub(super) memory: Memory,
    /// The bits of each value that were read when this sweep began.
    pub(super) demanded: Vec<u64>,
    /// Instructions whose users have lost their poison flags in this sweep.
    pub(super) relaxed: Vec<bool>,
    statistics: &'a mut Statistics,
    fuel: usize,
    edits: usize,
    sweeps: usize,
    surroundings: Surroundings,
    progress: Vec<Progress>,
    /// Made or changed at the point that the sweep has reached.
    fresh: Vec<Value>,
    worklist: Vec<Value>,
}

impl<'a> Combiner<'a> {
    pub(super) fn new<'f: 'a>(function: Function<'f>, options: &'a Options, statistics: &'a mut Statistics) -> Self {
        let Function { graph, cfg, dominators, host } = function;
        let is_disabled = |name: &str| options.disabled_rules.iter().any(|disabled| disabled == name);
        let is_off = |rule: &Rule| {
            rule.needs_strong && !options.strong || rule.kind != Kind::Expansion && is_disabled(rule.name)
        };
        let disabled = RULES.iter().map(is_off).collect();
        Self {
            settings: Settings { options, semantics: host.semantics(), dominators, disabled, is_late: false },
            fuel: FUEL_PER_VALUE * (graph.value_count() + 8),
            graph,
            cfg,
            host,
            knowledge: Knowledge::default(),
            memory: Memory::default(),
            demanded: Vec::new(),
            relaxed: Vec::new(),
            statistics,
            edits: 0,
            sweeps: 0,
            surroundings: Surroundings::default(),
            progress: Vec::new(),
            fresh: Vec::new(),
            worklist: Vec::new(),
        }
    }

    pub(super) fn run(mut self, work: fn(&mut Self)) -> bool {
        work(&mut self);
        self.graph.resolve_replacements();
        self.edits > 0
    }

    pub(super) fn combine(&mut self) {
        let entering = sole_entering_edges(self.cfg);
        loop {
            self.progress = vec![Progress::Ahead; self.graph.value_count()];
            let edits = self.edits;
            self.erase_dead_code();
            self.sweep(&entering);
            while let Some(value) = self.worklist.pop() {
                self.settle(value, u64::MAX);
            }
            if self.settings.is_late && self.edits == edits {
                break;
            }
        }
        debug_assert!(self.fuel > 0, "rules undo each other: {:?}", self.statistics.busiest());
    }

    pub(super) fn lower_foreign_pairs(&mut self) {
        self.knowledge.reset(self.graph);
        for &block in self.settings.dominators.preorder() {
            for value in self.graph.instructions(block).collect::<Vec<_>>() {
                if self.graph.is_erased(value) {
                    continue;
                }
                self.knowledge.learn(self.graph, self.cfg, value);
                if self.graph.shape(value).flags.contains(Flags::FOREIGN) {
                    self.dissolve_pair(value, steps::LOWER_OVERFLOW);
                    for new in std::mem::take(&mut self.fresh) {
                        self.take_over_arithmetic(new);
                    }
                }
            }
        }
    }

    fn sweep(&mut self, entering: &[Option<(BlockIndex, usize)>]) {
        let dominators = self.settings.dominators;
        self.sweeps += 1;
        self.settings.is_late = self.sweeps >= FIRST_LATE_SWEEP;
        tracing::debug!(sweep = self.sweeps, edits = self.edits);
        if self.settings.is_late {
            self.demanded = demand::demanded_bits(self.graph, dominators, self.cfg.block_count());
        }
        self.knowledge.reset(self.graph);
        self.relaxed = vec![false; self.graph.value_count()];
        let mut scopes: Vec<(BlockIndex, usize)> = Vec::new();
        for &block in dominators.preorder() {
            while let Some((_, mark)) = scopes.pop_if(|(above, _)| !dominators.dominates(*above, block)) {
                self.knowledge.retract(mark);
            }
            scopes.push((block, self.knowledge.assumptions()));
            if let Some((from, position)) = entering[block as usize] {
                self.knowledge.assume_edge(self.graph, from, position);
            }
            self.sweep_block(block);
        }
        self.knowledge.retract(0);
    }

    fn sweep_block(&mut self, block: BlockIndex) {
        let mut cursor = self.graph.first(block);
        while let Some(value) = cursor {
            if !self.graph.is_erased(value) {
                self.settle(value, self.demanded.get(value.index()).copied().unwrap_or(u64::MAX));
                self.forward_memory(value);
                self.settle_fresh();
            }
            cursor = self.graph.next(value);
        }
        self.memory.clear();
    }

    /// Visits an instruction, and then what that makes.
    fn settle(&mut self, value: Value, demanded: u64) {
        self.visit(value, demanded);
        self.settle_fresh();
    }

    fn settle_fresh(&mut self) {
        while let Some(value) = self.fresh.pop() {
            self.visit(value, u64::MAX);
        }
    }

    fn visit(&mut self, value: Value, demanded: u64) {
        *self.progress_of(value) = Progress::Visited;
        if self.graph.is_erased(value) {
            return;
        }
        self.normalise_operands(value);
        self.knowledge.learn(self.graph, self.cfg, value);
        let op = self.graph.op(value);
        let change = self.surroundings.change(self.graph, &self.knowledge, value, demanded);
        // What becomes of a phi or a pair depends on more than its operands.
        let is_known = change != Change::Any && op != Op::Phi && op.wrapping().is_none();
        let is_done = match change {
            _ if !is_known => self.simplify(value, demanded),
            Change::None => self.sweeps != FIRST_LATE_SWEEP,
            _ => self.replace_known_value(value, demanded),
        };
        if is_done || !op.is_arithmetic() {
            return;
        }
        let found = self.matcher(value).find(demanded, is_known);
        if let Some((rule, rewrite)) = found.filter(|(rule, _)| self.may_fire(rule.name)) {
            self.rewrite(rule.name, value, value, &rewrite, rule.reads_demand);
        }
    }

    pub(super) fn matcher(&self, root: Value) -> Matcher<'_> {
        Matcher::new(self.graph, &self.knowledge, self.host, &self.settings, root)
    }

    pub(super) fn may_fire(&self, name: &str) -> bool {
        let options = self.settings.options;
        self.fuel > 0
            && options.rewrite_limit.is_none_or(|limit| self.statistics.rewrites < limit)
            && !options.disabled_rules.iter().any(|disabled| disabled == name)
    }

    pub(super) fn record(&mut self, name: &'static str) {
        self.fuel = self.fuel.saturating_sub(1);
        self.edits += 1;
        self.statistics.count(name);
        tracing::debug!(rewrite = self.statistics.rewrites, rule = name);
    }

    /// For instructions at the point that the sweep has reached, in their order.
    pub(super) fn visit_next(&mut self, values: &[Value]) {
        self.fresh.extend(values.iter().rev());
    }

    /// For an instruction anywhere, whose operands or users have changed.
    pub(super) fn visit_later(&mut self, value: Value) {
        let is_reachable = self.graph.block(value).is_some_and(|block| self.settings.dominators.is_reachable(block));
        if is_reachable && *self.progress_of(value) == Progress::Visited {
            *self.progress_of(value) = Progress::Queued;
            self.worklist.push(value);
        }
    }

    fn progress_of(&mut self, value: Value) -> &mut Progress {
        if self.progress.len() <= value.index() {
            self.progress.resize(self.graph.value_count(), Progress::Visited);
        }
        &mut self.progress[value.index()]
    }
}

/// For each block with one entering edge, that edge's source and its position among the source's successors.
fn sole_entering_edges(cfg: &Cfg) -> Vec<Option<(BlockIndex, usize)>> {
    let mut edges = vec![None; cfg.block_count()];
    for from in 0..cfg.block_count() as BlockIndex {
        for (position, &to) in cfg.successors(from).iter().enumerate() {
            if cfg.predecessors(to).len() == 1 && to != 0 {
                edges[to as usize] = Some((from, position));
            }
        }
    }
    edges
}
