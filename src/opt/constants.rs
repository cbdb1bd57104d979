//! Finds the values that are constant on every path that can run: Wegman and Zadeck's sparse conditional constant
//! propagation. Branches on them keep their edges, for the pass that removes those.

use smallvec::SmallVec;

use super::fold::{self, Constant};
use super::host::{Host, Semantics};
use super::{Function, Pass, repeat};
use crate::analysis::{BlockIndex, Effect};
use crate::graph::{Flags, Graph, Op, Use, Value};

pub(crate) const PASS: Pass = Pass {
    name: "sccp",
    summary: "Finds the values that are constant on every path that can run",
    // What uses a phi may be given up on while only undef has reached that.
    run: |function, context| {
        (!context.options.strong || has_constant_input(function.graph)) && repeat(|| run(function))
    },
    edits_blocks: false,
};

/// What is known of a value. It only ever moves down this list.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Unseen,
    /// A literal of the graph.
    Constant(Value),
    Varying,
}

/// The edges from a block that have been found to run.
#[derive(Clone, Copy, PartialEq)]
enum Exits {
    None,
    Only(BlockIndex),
    All,
}

impl Exits {
    fn include(self, target: BlockIndex) -> bool {
        self == Self::All || self == Self::Only(target)
    }
}

/// Without such a phi, the combiner of a pipeline finds all that this pass would.
fn has_constant_input(graph: &Graph) -> bool {
    let mut phis = (0..graph.block_count() as BlockIndex).flat_map(|block| graph.phis(block));
    phis.any(|phi| graph.operands(phi).any(|input| graph.is_literal(input)))
}

fn run(function: &mut Function) -> bool {
    let graph = &mut *function.graph;
    let mut solver = Solver {
        semantics: function.host.semantics(),
        known: vec![Known::Unseen; graph.value_count()],
        running: vec![false; graph.block_count()],
        exits: vec![Exits::None; graph.block_count()],
        inputs_from: vec![Vec::new(); graph.block_count()],
        blocks: vec![0],
        values: Vec::new(),
        graph,
        host: function.host,
    };
    solver.solve();
    let known = solver.known;
    function.graph.values().zip(known).fold(false, |changed, (value, known)| {
        matches!(known, Known::Constant(constant) if function.try_replace(value, constant)) | changed
    })
}

struct Solver<'a> {
    graph: &'a mut Graph,
    host: &'a mut dyn Host,
    semantics: Semantics,
    known: Vec<Known>,
    /// For each block, whether it has been found to run and was evaluated.
    running: Vec<bool>,
    exits: Vec<Exits>,
    /// For each block, the inputs of phis that come from there.
    inputs_from: Vec<Vec<Use>>,
    /// Blocks that a new edge reaches.
    blocks: Vec<BlockIndex>,
    /// Values whose users have not seen the latest about them.
    values: Vec<Value>,
}

impl Solver<'_> {
    fn solve(&mut self) {
        for phi in (0..self.graph.block_count() as BlockIndex).flat_map(|block| self.graph.phis(block)) {
            for (index, (_, from)) in self.graph.incoming(phi).enumerate() {
                self.inputs_from[from as usize].push(Use { user: phi, index });
            }
        }
        let (mut uses, mut code) = (Vec::new(), Vec::new());
        loop {
            if let Some(value) = self.values.pop() {
                uses.extend(self.graph.uses(value));
                uses.drain(..).for_each(|operand| self.revisit(operand));
            } else if let Some(block) = self.blocks.pop() {
                if !std::mem::replace(&mut self.running[block as usize], true) {
                    code.extend(self.graph.body(block));
                    code.drain(..).for_each(|instruction| self.evaluate(instruction));
                    self.follow(block);
                }
            } else {
                return;
            }
        }
    }

    fn known(&self, value: Value) -> Known {
        match self.graph.block(value) {
            Some(_) => self.known[value.index()],
            None if self.graph.op(value) == Op::Undef
                || self.graph.shape(value).flags.contains(Flags::MAY_BE_UNDEF) =>
            {
                Known::Varying
            }
            None if self.graph.is_literal(value) => Known::Constant(value),
            None => Known::Varying,
        }
    }

    fn revisit(&mut self, operand @ Use { user, .. }: Use) {
        let Some(block) = self.graph.block(user) else { return };
        if self.graph.op(user) == Op::Phi {
            self.take_input(operand);
        } else if !self.running[block as usize] {
        } else if user == self.graph.terminator(block) {
            self.follow(block);
        } else if self.known[user.index()] != Known::Varying {
            self.evaluate(user);
        }
    }

    fn take_input(&mut self, Use { user: phi, index }: Use) {
        let (input, from) = (self.graph.operand(phi, index), self.graph.incoming_block(phi, index));
        // Undef may as well be the constant that comes on the other edges.
        if self.graph.op(input) != Op::Undef
            && self.graph.block(phi).is_some_and(|block| self.exits[from as usize].include(block))
        {
            self.lower(phi, self.known(input));
        }
    }

    fn lower(&mut self, value: Value, new: Known) {
        let old = self.known[value.index()];
        if new != old && new != Known::Unseen && old != Known::Varying {
            self.known[value.index()] = if old == Known::Unseen { new } else { Known::Varying };
            self.values.push(value);
        }
    }

    fn evaluate(&mut self, instruction: Value) {
        let known = match self.graph.op(instruction) {
            Op::Select if let Some(bit) = self.bits(self.graph.operand(instruction, 0)) => {
                self.known(self.graph.operand(instruction, if bit == 1 { 1 } else { 2 }))
            }
            _ if self.graph.operands(instruction).any(|operand| self.constant(operand).is_none()) => Known::Varying,
            Op::Extract => self.member(instruction).map_or(Known::Varying, |member| self.known(member)),
            op if op == Op::Opaque || op.is_approximate() => {
                self.folded(instruction).or_else(|| self.evaluated(instruction)).map_or(Known::Varying, Known::Constant)
            }
            _ => self.folded(instruction).map_or(Known::Varying, Known::Constant),
        };
        self.lower(instruction, known);
    }

    fn constant(&self, value: Value) -> Option<Value> {
        if let Known::Constant(constant) = self.known(value) { Some(constant) } else { None }
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.graph.as_constant(self.constant(value)?)
    }

    fn folded(&mut self, instruction: Value) -> Option<Value> {
        let (graph, shape) = (&*self.graph, *self.graph.shape(instruction));
        // A change to the operands of a pair does not come to its halves.
        if !fold::may_fold(&shape) || shape.op.pair().is_some() {
            return None;
        }
        let in_lane = |lane| {
            let operand =
                |value| Some(Constant { ty: graph.ty(value), bits: graph.constant_lane(self.constant(value)?, lane)? });
            let operands: SmallVec<[Constant; 4]> = graph.operands(instruction).map(operand).collect::<Option<_>>()?;
            fold::fold(shape.op, shape.ty, &operands, &self.semantics)
        };
        let is_number = shape.ty.is_int() || shape.ty.is_float();
        let lanes: SmallVec<[u64; 4]> =
            is_number.then(|| (0..shape.ty.lanes().into()).map(in_lane).collect::<Option<_>>())??;
        Some(self.graph.vector(shape.ty, &lanes))
    }

    fn member(&mut self, extract: Value) -> Option<Value> {
        (1..self.graph.operand_count(extract)).try_fold(self.constant(self.graph.operand(extract, 0))?, |whole, at| {
            let index = u32::try_from(self.graph.as_constant(self.graph.operand(extract, at))?).ok()?;
            let ty = self.graph.ty(whole);
            match self.graph.op(whole) {
                Op::Constant => self.graph.as_constant(whole).map(|bits| self.graph.constant(ty.with_lanes(1), bits)),
                Op::Construct if self.graph.operand_count(whole) > 0 => self.graph.operands(whole).nth(index as usize),
                Op::Construct if Some(index) < self.host.member_count(ty) => self.host.member(self.graph, whole, index),
                _ => None,
            }
        })
    }

    fn evaluated(&mut self, instruction: Value) -> Option<Value> {
        let operands = self.graph.operands(instruction).map(|operand| self.constant(operand));
        let operands: SmallVec<[Value; 4]> = operands.collect::<Option<_>>()?;
        let only_computes = matches!(self.graph.shape(instruction).effect, Effect::Pure | Effect::Trapping);
        only_computes.then(|| self.host.evaluate(self.graph, instruction, &operands))?
    }

    fn follow(&mut self, block: BlockIndex) {
        let (terminator, old) = (self.graph.terminator(block), self.exits[block as usize]);
        self.lower(terminator, Known::Varying);
        let tested =
            matches!(self.graph.op(terminator), Op::Branch | Op::Switch).then(|| self.graph.operand(terminator, 0));
        let exits = match tested.and_then(|tested| self.bits(tested)).filter(|_| old != Exits::All) {
            Some(bits) => Exits::Only(self.graph.successors(block)[self.graph.successor_for(terminator, bits)]),
            None => Exits::All,
        };
        if exits != old {
            self.exits[block as usize] = exits;
            self.blocks.extend(self.graph.successors(block).iter().filter(|&&to| exits.include(to)));
            self.inputs_from[block as usize].clone().into_iter().for_each(|input| self.take_input(input));
        }
    }
}
