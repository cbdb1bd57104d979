//! From a SPIR-V function to the combiner's graph.
//!
//! The graph's integers are signless, so a cast that only changes signedness is just another name of its operand.

use smallvec::smallvec;

use super::constants;
use super::decorations::Marks;
use super::host::SpirvHost;
use super::meaning::{Input, Inputs, Meaning};
use super::signs::is_sign_cast;
use crate::analysis::{BlockIndex, Effect};
use crate::graph::{Flags, Graph, Op as GraphOp, Shape, Type, Use, Value};
use crate::spirv::prelude::*;

/// Whether an opaque instruction needs this operand in the graph: it may be replaced, or may make the result undefined.
pub(super) fn is_followed(module: &Module, operand: Id) -> bool {
    module.block_of(operand).is_some() && !module.op(operand).is_variable() || module.op(operand) == Op::Undef
}

/// Whether the division takes a loop's counter to its next round. As a shift it would let a driver count the rounds and
/// unroll a loop that it otherwise keeps, which saves two instructions a round and multiplies the body.
fn divides_counter(module: &Module, division: Id) -> bool {
    let counter = module.arg(division, 0);
    module.op(counter) == Op::Phi
        && module.continue_target(module.parent(counter)).is_some()
        && module.incoming(counter).any(|(value, _)| value == division)
}

impl SpirvHost<'_> {
    pub(super) fn lift(&mut self, flow: &Flow) -> Graph {
        self.forget();
        let mut graph = Graph::new(flow.cfg.block_count());
        (0..flow.cfg.block_count() as BlockIndex)
            .for_each(|block| graph.add_edges(block, flow.cfg.successors(block).iter().copied()));
        let mut forward = Vec::new();
        let unreachable = (0..flow.blocks().len() as BlockIndex).filter(|&block| !flow.dominators.is_reachable(block));
        for block in flow.dominators.reverse_postorder().iter().copied().chain(unreachable) {
            let mut next = self.module.children(flow.block(block)).next();
            while let Some(inst) = next {
                self.instruction(&mut graph, flow, block, inst, &mut forward);
                next = self.module.next(inst);
            }
        }
        for (Use { user, index }, operand) in forward {
            let value = self.outside(&mut graph, operand);
            graph.connect(user, index, value);
        }
        graph
    }

    fn instruction(
        &mut self,
        graph: &mut Graph,
        flow: &Flow,
        block: BlockIndex,
        inst: Id,
        forward: &mut Vec<(Use, Id)>,
    ) {
        let (op, is_reachable) = (self.module.op(inst), flow.dominators.is_reachable(block));
        if op.is_merge() || op.is_variable() || op == Op::Undef || self.module.is_debug(inst) {
            return;
        }
        if is_reachable && is_sign_cast(self.reader(), inst) {
            let value = self.outside(graph, self.module.arg(inst, 0));
            return self.set_value(inst, value);
        }
        let Meaning { shape, inputs } = self.meaning(graph, flow, inst);
        let user = graph.append(block, shape, inputs.len());
        self.set_value(inst, user);
        self.set_original(user, inst);
        for (index, &input) in inputs.iter().enumerate() {
            match input {
                // The operands of a phi, or of unreachable code, may come later.
                Input::At(position) if op == Op::Phi || !is_reachable => {
                    forward.push((Use { user, index }, self.module.arg(inst, position)));
                }
                _ => {
                    let value = self.input(graph, inst, input);
                    graph.connect(user, index, value);
                }
            }
        }
        if shape.op == GraphOp::Phi {
            for (index, (_, from)) in self.module.incoming(inst).enumerate() {
                graph.set_incoming(user, index, flow.index(from).unwrap_or(block));
            }
        }
    }

    pub(super) fn input(&mut self, graph: &mut Graph, inst: Id, input: Input) -> Value {
        match input {
            Input::At(position) => self.outside(graph, self.module.arg(inst, position)),
            Input::Bits(ty, bits) => graph.constant(ty, bits),
            Input::AnyLane => graph.undef(Type::int(32)),
        }
    }

    pub(super) fn meaning(&self, graph: &Graph, flow: &Flow, inst: Id) -> Meaning {
        if flow.is_reachable(self.module.parent(inst)) {
            return self.modelled(graph, flow, inst).unwrap_or_else(|| self.opaque(inst));
        }
        // Unreachable code may use its own results, and stays as it is.
        let Meaning { shape, inputs } = self.opaque(inst);
        Meaning { shape: Shape { effect: Effect::Writes, flags: Flags::MAY_BE_UNDEF, ..shape }, inputs }
    }

    fn modelled(&self, graph: &Graph, flow: &Flow, inst: Id) -> Option<Meaning> {
        let (module, reader) = (&*self.module, self.reader());
        let mut meaning = match module.op(inst) {
            Op::Load | Op::Store | Op::AccessChain | Op::Branch => return None,
            _ if module.handles_foreign_value(inst) => return None,
            Op::SDiv if divides_counter(module, inst) => return None,
            Op::Phi => {
                let inputs = (0..module.operands(inst).len()).step_by(2).map(Input::At).collect();
                return Some(Meaning { shape: Shape::new(GraphOp::Phi, reader.type_of(inst)), inputs });
            }
            Op::BranchConditional | Op::Switch => return self.branch(flow, inst),
            Op::CompositeExtract if let Some(half) = self.half(graph, inst) => return Some(half),
            op if op.class() == Class::Composite => {
                return reader.composite(inst).filter(|_| !Marks::of(module, inst).is_unknown);
            }
            Op::VectorTimesScalar => reader.scaling(inst)?,
            _ => reader.arithmetic(inst)?,
        };
        meaning.shape.flags |= Marks::of(module, inst).flags(&meaning.shape, &self.environment)?;
        let is_half = |user| {
            module.op(user) == Op::CompositeExtract && reader.composite(user).is_some() && !module.is_decorated(user)
        };
        (meaning.shape.op.wrapping().is_none() || module.users(inst).all(is_half)).then_some(meaning)
    }

    fn half(&self, graph: &Graph, extract: Id) -> Option<Meaning> {
        let second = match graph.op(self.find(self.module.arg(extract, 0))?) {
            GraphOp::UaddPair => GraphOp::UaddCarry,
            GraphOp::UsubPair => GraphOp::UsubBorrow,
            GraphOp::UmulWide => GraphOp::UmulHigh,
            _ => return None,
        };
        let op = if self.module.literal(extract, 1) == Some(0) { GraphOp::PairValue } else { second };
        Some(Meaning { shape: Shape::new(op, self.reader().type_of(extract)), inputs: smallvec![Input::At(0)] })
    }

    /// The flow has one edge for each target, so a branch that names a target twice tells nothing.
    fn branch(&self, flow: &Flow, branch: Id) -> Option<Meaning> {
        let (module, tested) = (&*self.module, self.reader().type_of(self.module.arg(branch, 0)));
        let edges = flow.cfg.successors(flow.index(module.parent(branch))?).len();
        let mut inputs: Inputs = smallvec![Input::At(0)];
        let op = match module.op(branch) {
            Op::BranchConditional if tested == Type::int(1) => GraphOp::Branch,
            Op::Switch if tested == Type::int(32) => {
                let cases = module.operands(branch).iter().filter_map(|operand| operand.literal());
                inputs.extend(cases.map(|bits| Input::Bits(tested, bits.into())));
                GraphOp::Switch
            }
            _ => return None,
        };
        let shape = Shape::new(op, self.reader().type_of(branch));
        (edges == module.args(branch).count() - 1).then_some(Meaning { shape, inputs })
    }

    fn opaque(&self, inst: Id) -> Meaning {
        let module = &*self.module;
        let is_own_memory = || {
            matches!(module.storage_class(module.arg(inst, 0)), Some(StorageClass::Function | StorageClass::Private))
        };
        let (effect, flags) = match (module.effect(inst), module.op(inst)) {
            (effect, Op::Load) if is_own_memory() => (effect, Flags::MAY_BE_UNDEF),
            (effect, Op::FunctionCall) => (effect, Flags::MAY_BE_UNDEF),
            (effect @ (Effect::Pure | Effect::Trapping), _) => (effect, Flags::empty()),
            // Whether an unused subgroup operation may go is for the dead-code pass to say.
            (Effect::Convergent, _) => (Effect::Writes, Flags::SETTLED),
            (effect, _) => (effect, Flags::SETTLED),
        };
        let followed = (0..module.operands(inst).len()).filter(|&at| is_followed(module, module.arg(inst, at)));
        let shape = Shape { effect, ..Shape::new(GraphOp::Opaque, self.reader().type_of(inst)).with(flags) };
        Meaning { shape, inputs: followed.map(Input::At).collect() }
    }

    /// The value of an id. One that has none yet is no instruction of the graph.
    pub(super) fn outside(&mut self, graph: &mut Graph, id: Id) -> Value {
        if let Some(known) = self.find(id) {
            return known;
        }
        let ty = self.reader().type_of(id);
        let is_aggregate = matches!(ty, Type::Other(_));
        let value = match (self.module.op(id), constants::lanes(self.module, id).filter(|_| !is_aggregate)) {
            (Op::Undef, _) => graph.undef(ty),
            (_, Some(lanes)) => graph.vector(ty, &lanes),
            (op, None) => {
                let is_constant = is_aggregate && matches!(op, Op::ConstantComposite | Op::ConstantNull);
                let op = if is_constant { GraphOp::Construct } else { GraphOp::Opaque };
                let value = graph.outside(Shape::new(op, ty).with(Flags::SETTLED), &[]);
                self.set_original(value, id);
                value
            }
        };
        self.set_value(id, value);
        value
    }
}
