//! Steps on phis. None of them moves work from a predecessor down into the phi's block.

use smallvec::SmallVec;

use super::{FOLD_INTO_PHI, PHI_OF_CONDITION, TRIVIAL_PHI};
use crate::analysis::BlockIndex;
use crate::analysis::place::{self, Before};
use crate::graph::{Op, Shape, Type, Value};
use crate::opt::combine::driver::Combiner;
use crate::opt::combine::knowledge::Purity;

/// How many phis that feed each other are looked through.
const WEB_SIZE: usize = 16;

impl Combiner<'_> {
    pub(super) fn simplify_phi(&mut self, phi: Value) -> bool {
        if let Some(only) = self.only_input(phi) {
            return self.replace_by_step(TRIVIAL_PHI, phi, only, false);
        }
        self.choosing_condition(phi)
            .is_some_and(|condition| self.replace_by_step(PHI_OF_CONDITION, phi, condition, false))
    }

    /// The one value that enters the web of phis around `phi`.
    fn only_input(&self, phi: Value) -> Option<Value> {
        let graph = &*self.graph;
        let is_usable = |input: Value| graph.block(input).is_none() || self.is_above(input, phi);
        let mut web: SmallVec<[Value; WEB_SIZE]> = smallvec::smallvec![phi];
        let (mut only, mut has_undef, mut next) = (None, false, 0);
        while let Some(&member) = web.get(next) {
            for input in graph.operands(member) {
                match graph.op(input) {
                    _ if web.contains(&input) || only == Some(input) => {}
                    Op::Undef => has_undef = true,
                    _ if only.is_none() && is_usable(input) => only = Some(input),
                    Op::Phi if web.len() < WEB_SIZE => web.push(input),
                    _ => return None,
                }
            }
            next += 1;
        }
        // Undef may become any value, but not poison.
        only.filter(|&only| !has_undef || self.knowledge.purity(only) == Purity::Fixed)
    }

    fn is_above(&self, value: Value, phi: Value) -> bool {
        self.graph.block(value) != self.graph.block(phi)
            && place::is_available(&*self.graph, self.settings.dominators, value, Before(phi))
    }

    /// For a phi that is true on the paths from a branch's true edge and false on the others, that branch's condition.
    fn choosing_condition(&self, phi: Value) -> Option<Value> {
        let (graph, dominators) = (&*self.graph, self.settings.dominators);
        let block = graph.block(phi).filter(|_| graph.ty(phi) == Type::int(1))?;
        // A driver would have to carry the condition of each lane's last round out of the loop.
        let is_carried = |&fork: &BlockIndex| self.host.feeds_driver() && graph.flow().loops().leaves(fork, block);
        let fork = dominators.immediate(block).filter(|fork| !is_carried(fork))?;
        let branch = Some(graph.terminator(fork)).filter(|&branch| graph.op(branch) == Op::Branch)?;
        let &[yes, no] = self.cfg.successors(fork) else { return None };
        let leads_to = |side: BlockIndex, from: BlockIndex| match side == block {
            true => from == fork,
            false => self.cfg.predecessors(side).len() == 1 && dominators.dominates(side, from),
        };
        let agrees =
            |(input, from)| graph.as_constant(input).is_some_and(|bit| leads_to(if bit == 1 { yes } else { no }, from));
        let condition = graph.operand(branch, 0);
        (yes != no && self.knowledge.purity(condition) != Purity::MayBeUndef && graph.incoming(phi).all(agrees))
            .then_some(condition)
    }

    /// Turns the only user of a phi of constants into a phi of its results.
    pub(super) fn fold_into_phi(&mut self, user: Value) -> bool {
        let graph = &*self.graph;
        let Some(phi) = graph.operands(user).find(|&operand| graph.op(operand) == Op::Phi) else { return false };
        if graph.operands(phi).next().is_none_or(|input| graph.op(input) != Op::Constant) {
            return false;
        }
        self.agenda.retry(user);
        if graph.use_count(phi) != 1 || !self.may_fire(FOLD_INTO_PHI) {
            return false;
        }
        let result_for = |(input, from)| {
            Some((self.folded(user, |operand| graph.as_constant(if operand == phi { input } else { operand }))?, from))
        };
        let Some(results) = graph.incoming(phi).map(result_for).collect::<Option<Vec<_>>>() else { return false };
        let ty = graph.ty(user);
        let inputs: Vec<Value> = results.iter().map(|&(bits, _)| self.constant(ty, bits)).collect();
        let new = self.insert(Before(phi), Shape::new(Op::Phi, ty), &inputs, user);
        results.iter().enumerate().for_each(|(index, &(_, from))| self.graph.set_incoming(new, index, from));
        self.record(FOLD_INTO_PHI);
        self.replace(user, new, false);
        self.visit_later(new);
        true
    }
}
