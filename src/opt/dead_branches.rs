//! Decides the branches on which no side effect depends, so that selections and loops without an effect go.
//!
//! A branch is needed if it chooses whether a needed instruction runs, which post-dominance tells (Cytron et al.). Any
//! other takes its shortest way out. A loop stays if it has no exit, or may be waiting for another invocation.

use super::dead_code::{self, Needs};
use super::host::Host;
use super::{Function, Pass};
use crate::analysis::{BlockIndex, Cfg, Flow};
use crate::graph::{Graph, Op, Value};

pub(crate) const PASS: Pass = Pass {
    name: "adce",
    summary: "Like dce, and decides the branches and loops on which no side effect depends",
    run: |function, _| decide(function) | dead_code::erase_values(function, &mut |_| true),
    edits_blocks: false,
};

fn decide(function: &mut Function) -> bool {
    let (graph, flow) = (&*function.graph, function.graph.flow());
    let is_open = |&block: &BlockIndex| graph.successors(block).len() > 1 && graph.taken_successor(block).is_none();
    if !flow.dominators.preorder().iter().any(is_open) {
        return false;
    }
    let backwards = reversed(&flow);
    let ends = |block: BlockIndex| backwards.dominators.is_reachable(block + 1);
    let needs = Needs::new(function, |terminator| {
        let block = graph.block(terminator).expect("a terminator is in a block");
        let cannot_be_decided = match graph.op(terminator) {
            Op::Jump => false,
            op => !is_open(&block) || op == Op::Switch && graph.unlisted_case(terminator).is_none(),
        };
        !flow.dominators.is_reachable(block) || !graph.successors(block).iter().all(|&to| ends(to)) || cannot_be_decided
    });
    let mut search =
        Search { graph, host: function.host, backwards: &backwards, needs, matters: vec![false; graph.block_count()] };
    let latches = lasting_latches(function, &flow);
    latches.iter().for_each(|&latch| search.needs.add(graph.terminator(latch)));
    search.spread(latches);
    search.keep_waiting_loops(&flow);
    let needs = search.needs;
    let is_clean = needs.unneeded().all(|value| graph.op(value) == Op::Jump);
    let is_branch = |&value: &_| matches!(graph.op(value), Op::Branch | Op::Switch);
    let dead: Vec<BlockIndex> = needs.unneeded().filter(is_branch).filter_map(|branch| graph.block(branch)).collect();
    if dead.is_empty() {
        // Needing the other branches too would only add to what is needed.
        if is_clean {
            function.graph.note_all_needed();
        }
        return false;
    }
    let distances = distances_to_exit(&backwards.cfg);
    for &block in &dead {
        let nearest =
            function.graph.successors(block).iter().enumerate().min_by_key(|&(_, &to)| distances[to as usize]);
        function.graph.decide(block, nearest.expect("a branch has successors").0);
    }
    true
}

#[derive(Clone)]
struct Search<'a> {
    graph: &'a Graph,
    host: &'a dyn Host,
    backwards: &'a Flow,
    needs: Needs,
    /// For each block, whether it matters that it runs, and how often.
    matters: Vec<bool>,
}

impl Search<'_> {
    /// Goes on from what is needed so far, and from these blocks.
    fn spread(&mut self, mut pending: Vec<BlockIndex>) {
        let (graph, host) = (self.graph, self.host);
        loop {
            self.needs.propagate(graph, |value| {
                pending.extend(graph.block(value));
                if graph.op(value) == Op::Phi {
                    pending.extend(graph.incoming(value).map(|(_, from)| from));
                }
            });
            if pending.is_empty() {
                return;
            }
            while let Some(block) = pending.pop() {
                if !std::mem::replace(&mut self.matters[block as usize], true) {
                    let forks = self.backwards.frontier(block + 1).iter().filter(|&&fork| fork > 0);
                    forks.for_each(|fork| self.needs.add(graph.terminator(fork - 1)));
                    // A block that breaks out runs with the lanes of one round, although every path passes it.
                    pending.extend(host.declared_loop(block).map(|around| around.header));
                }
            }
        }
    }

    /// A loop waits if its exit depends on what others may change. Supposing that each such loop were needed shows which do.
    fn keep_waiting_loops(&mut self, flow: &Flow) {
        let (graph, host) = (self.graph, self.host);
        let is_awaited = |&value: &Value| {
            host.may_be_awaited(graph, value)
                && graph.block(value).is_some_and(|it| flow.loops().innermost(it).is_some())
        };
        let awaited: Vec<Value> = self.needs.unneeded().filter(is_awaited).collect();
        if !awaited.is_empty() {
            let mut supposed = self.clone();
            supposed.spread(awaited.iter().filter_map(|&read| flow.loops().innermost(graph.block(read)?)).collect());
            awaited.into_iter().filter(|&read| supposed.needs.includes(read)).for_each(|read| self.needs.add(read));
            self.spread(Vec::new());
        }
    }
}

/// Block 0 is an exit that follows every return, and the others have their number plus one.
fn reversed(flow: &Flow) -> Flow {
    let mut edges = Vec::new();
    for &block in flow.dominators.preorder() {
        let successors = flow.cfg.successors(block);
        edges.extend(
            successors.iter().map(|to| (to + 1, block + 1)).chain(successors.is_empty().then_some((0, block + 1))),
        );
    }
    Flow::new(Cfg::new(flow.cfg.block_count() + 1, &edges))
}

fn distances_to_exit(backwards: &Cfg) -> Vec<u32> {
    let (mut distances, mut queue) = (vec![u32::MAX; backwards.block_count()], std::collections::VecDeque::from([0]));
    distances[0] = 0;
    while let Some(block) = queue.pop_front() {
        for &next in backwards.successors(block) {
            if distances[next as usize] == u32::MAX {
                distances[next as usize] = distances[block as usize] + 1;
                queue.push_back(next);
            }
        }
    }
    distances.split_off(1)
}

/// The sources of the backward edges of those cycles that cannot be taken to end.
fn lasting_latches(function: &Function, flow: &Flow) -> Vec<BlockIndex> {
    let (graph, order) = (&*function.graph, flow.dominators.reverse_postorder());
    let mut positions = vec![0; graph.block_count()];
    order.iter().enumerate().for_each(|(position, &block)| positions[block as usize] = position);
    let lasts = |from: BlockIndex, to: BlockIndex| {
        positions[to as usize] <= positions[from as usize]
            && (!function.host.loops_end() || !flow.dominators.dominates(to, from))
    };
    order.iter().copied().filter(|&from| graph.successors(from).iter().any(|&to| lasts(from, to))).collect()
}
