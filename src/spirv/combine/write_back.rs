//! Applies the edits of a graph to the SPIR-V function that it was lifted from.

use super::decorations;
use super::host::SpirvHost;
use super::meaning::{Input, Meaning};
use super::signs::is_sign_cast;
use super::spell::{Speller, Spelling};
use crate::graph::{Flags, Graph, Op as GraphOp, State, Value};
use crate::spirv::module::Use;
use crate::spirv::prelude::*;

impl SpirvHost<'_> {
    /// Says whether the module changed.
    pub(super) fn write_back(&mut self, graph: &mut Graph, flow: &Flow) -> bool {
        let mut changed = false;
        for (new, next) in flow.dominators.reverse_postorder().iter().flat_map(|&block| graph.additions(block)) {
            self.insert(graph, flow, new, self.original(next).expect("the place is marked by a lifted instruction"));
        }
        for value in graph.values() {
            if let Some(inst) = self.original(value).filter(|_| graph.state(value) == State::Modified) {
                changed |= self.update(graph, flow, value, inst);
            }
        }
        for value in graph.values().rev().filter(|&value| graph.is_erased(value)) {
            if let Some(inst) = self.original(value) {
                self.erase(graph, inst, graph.state(value));
                changed = true;
            }
        }
        changed
    }

    fn insert(&mut self, graph: &Graph, flow: &Flow, value: Value, next: Id) {
        let Spelling { op, ty, operands } = Speller { host: self, graph, next }.spell(value, flow);
        let inst = self.module.insert(At::Before(next), op, ty, &operands);
        self.set_original(value, inst);
        decorations::write(self.module, &self.environment, inst, graph.shape(value));
        let origin = self.original(graph.origin(value)).unwrap_or(next);
        self.module.set_location(inst, self.module.location(origin));
        if graph.state(graph.origin(value)) == State::Replaced(value) {
            self.module.copy_name(origin, inst);
            self.module.inherit_decoration(origin, inst, Decoration::NonUniform);
            // What only moves values is relaxed if the value that it stands for was.
            if !graph.op(value).is_arithmetic() {
                self.module.inherit_decoration(origin, inst, Decoration::RelaxedPrecision);
            }
        }
    }

    /// An operand that was replaced is left for [`Self::erase`], which knows what its decorations need.
    fn update(&mut self, graph: &mut Graph, flow: &Flow, value: Value, inst: Id) -> bool {
        let Meaning { shape: before, inputs } = self.meaning(graph, flow, inst);
        let mut edits = Vec::new();
        for (index, input) in inputs.into_iter().enumerate() {
            let (old, new) = (self.input(graph, inst, input), graph.operand(value, index));
            if old != new && ![State::Replaced(new), State::Approximated(new)].contains(&graph.state(old)) {
                edits.push((input, new));
            }
        }
        let shape = graph.shape(value);
        let is_mirrored = (before.flags ^ shape.flags).contains(Flags::MIRRORED) && !shape.op.is_commutative();
        if shape.op >= GraphOp::Add && (is_mirrored || !edits.is_empty()) {
            let Spelling { op, ty, operands } = Speller { host: self, graph, next: inst }.spell(value, flow);
            self.module.define(inst, op, ty, &operands);
            decorations::write(self.module, &self.environment, inst, shape);
            return true;
        }
        for &(input, new) in &edits {
            let Input::At(index) = input else { continue };
            let (ty, next) =
                (self.module.ty(self.module.arg(inst, index)), self.module.use_position(Use { user: inst, index }));
            let operand = Speller { host: self, graph, next }.typed(new, ty);
            self.module.set_arg(inst, index, operand);
        }
        let has_lost_promise =
            shape.op.is_arithmetic() && decorations::drop_broken_promises(self.module, inst, shape.flags);
        has_lost_promise || !edits.is_empty()
    }

    fn erase(&mut self, graph: &Graph, inst: Id, state: State) {
        let (State::Replaced(heir) | State::Approximated(heir)) = state else { return self.remove_with_casts(inst) };
        if state != State::Replaced(heir) {
            let described: Vec<Id> = self.module.debug_uses(inst).map(|found| found.user).collect();
            described.into_iter().for_each(|debug| self.module.remove(debug));
        }
        let (ty, is_marked) = (self.module.ty(inst), self.module.has_decoration(inst, Decoration::NonUniform));
        match self.original(heir).filter(|&new| self.module.ty(new) != ty) {
            // The instruction lives on as the cast, so the code does not grow.
            Some(new) => {
                let decorations: Vec<Id> = self.module.decorations(inst).collect();
                decorations.into_iter().for_each(|decoration| self.module.remove(decoration));
                self.module.define(inst, Op::Bitcast, ty, &[Ref(new)]);
                if is_marked {
                    self.module.decorate(inst, Decoration::NonUniform);
                }
            }
            None => {
                let new = Speller { host: self, graph, next: inst }.typed(heir, ty);
                self.module.forward(new, inst);
            }
        }
    }

    fn remove_with_casts(&mut self, inst: Id) {
        let mut doomed = vec![inst];
        while let Some(inst) = doomed.pop() {
            doomed.extend(self.module.users(inst).filter(|&user| is_sign_cast(self.reader(), user)));
            self.module.remove(inst);
        }
    }
}
