//! Applies the edits of a graph to the LLVM function that it was lifted from.

use smallvec::SmallVec;

use super::calls;
use super::host::LlvmHost;
use super::lift::{COMPARISONS, PLAIN};
use super::values::llvm_flags;
use crate::combine::graph::{Flags, Graph, Op, Shape, State, Use, Value};
use crate::llvm::dx_op::DxOp;
use crate::llvm::flow::Flow;
use crate::llvm::ir::{self, Instruction, Opcode, Predicate};

impl LlvmHost<'_> {
    pub(super) fn write_back(&mut self, graph: &Graph, flow: &Flow) {
        for (new, next) in flow.dominators.reverse_postorder().iter().flat_map(|&block| graph.additions(block)) {
            self.insert(graph, flow, new, self.instruction(next).expect("the place is marked by a lifted instruction"));
        }
        let mut erased = Vec::new();
        for value in graph.values() {
            match graph.state(value) {
                State::Untouched | State::New => {}
                State::Modified => self.update(graph, value),
                _ => {
                    self.pass_name_on(graph, value);
                    erased.push(value);
                }
            }
        }
        erased.into_iter().rev().for_each(|value| self.erase(graph, value));
    }

    fn instruction(&self, value: Value) -> Option<Instruction> {
        self.values.original(value)?.as_instruction()
    }

    fn llvm_value(&self, graph: &Graph, value: Value) -> ir::Value {
        self.values.llvm_value(graph, value).expect("an operand is written before its users")
    }

    fn insert(&mut self, graph: &Graph, flow: &Flow, value: Value, next: Instruction) {
        let instruction = self.create(graph, value).place_before(next);
        instruction.set_location(self.instruction(graph.origin(value)).and_then(Instruction::location));
        if graph.op(value) == Op::Phi {
            graph
                .incoming(value)
                .for_each(|(input, from)| instruction.add_incoming(self.llvm_value(graph, input), flow.block(from)));
        }
        self.write_flags(graph.shape(value), instruction);
        self.values.set_original(value, *instruction);
    }

    fn create(&self, graph: &Graph, value: Value) -> Instruction {
        let Shape { op, flags, ty, detail, .. } = *graph.shape(value);
        if op == Op::Phi {
            return Instruction::phi(self.values.llvm_type(ty));
        }
        let operands: SmallVec<[ir::Value; 4]> =
            graph.operands(value).map(|operand| self.llvm_value(graph, operand)).collect();
        let opcode = PLAIN.iter().find(|(_, known)| *known == op).map(|&(opcode, _)| opcode);
        match (op, opcode, predicate(graph, value), &operands[..]) {
            (_, _, Some(predicate), &[.., a, b]) if flags.contains(Flags::MIRRORED) => {
                Instruction::compare(predicate, b, a)
            }
            (_, _, Some(predicate), &[.., a, b]) => Instruction::compare(predicate, a, b),
            (Op::Fneg, _, _, &[a]) => Instruction::fneg(a),
            (_, Some(opcode), _, &[a]) => Instruction::cast(opcode, a, self.values.llvm_type(ty)),
            (_, Some(opcode), _, &[a, b]) => Instruction::binary(opcode, a, b),
            (Op::Select, _, _, &[condition, yes, no]) => Instruction::select(condition, yes, no),
            (Op::Extract | Op::Insert | Op::Shuffle, ..) => super::composites::create(op, &operands),
            (Op::Address, _, _, &[base, ref indices @ ..]) => {
                Instruction::gep(self.values.numbered(detail), base, indices)
            }
            (_, _, _, &[pair]) if op == Op::PairValue || op.pair().is_some() => {
                let is_first = calls::half(graph.op(graph.operand(value, 0)), 0) == op;
                Instruction::extract_value(pair, &[if is_first { 0 } else { 1 }])
            }
            _ => self.call(graph, value, &operands),
        }
    }

    fn call(&self, graph: &Graph, value: Value, operands: &[ir::Value]) -> Instruction {
        let (module, Shape { op, ty, .. }) = (self.combiner.module, *graph.shape(value));
        let Some(call) =
            self.dx_call(op, graph.ty(graph.operand(value, 0))).or_else(|| self.lifted_dx_pair(graph, value))
        else {
            let callee = calls::intrinsic(module, op, operands[0].ty()).expect("only what the target holds is made");
            let is_least_poison = (op == Op::Abs).then(|| module.int_type(1).zero());
            return Instruction::call(callee, &[operands, is_least_poison.as_slice()].concat());
        };
        let result = if op.wrapping().is_some() { call.pair_type(module) } else { self.values.llvm_type(ty) };
        let arguments = [&[module.int_type(32).constant(call.opcode.into())], operands].concat();
        Instruction::call(call.declaration(module, operands[0].ty(), result), &arguments)
    }

    /// A `dx.op` pair that only moved needs no opting in.
    fn lifted_dx_pair(&self, graph: &Graph, pair: Value) -> Option<&'static calls::DxCall> {
        let Shape { op, ty, .. } = *graph.shape(pair);
        let is_dx_type = op.wrapping().is_some()
            && ty != crate::combine::graph::Type::PAIR
            && !self.values.llvm_type(ty).name().is_empty();
        calls::DxCall::doing(op, graph.ty(graph.operand(pair, 0))).filter(|_| is_dx_type)
    }

    fn update(&self, graph: &Graph, user: Value) {
        let (instruction, shape) =
            (self.instruction(user).expect("only lifted instructions are modified"), graph.shape(user));
        for (index, operand) in graph.operands(user).enumerate() {
            if let Some((position, new)) =
                self.llvm_use(graph, Use { user, index }).zip(self.values.llvm_value(graph, operand))
                && instruction.operand(position.index) != new
            {
                instruction.set_operand(position.index, new);
            }
        }
        if let Some(predicate) = predicate(graph, user) {
            instruction.set_predicate(predicate);
        }
        if shape.op.is_arithmetic() {
            self.write_flags(shape, instruction);
        }
    }

    fn write_flags(&self, shape: &Shape, instruction: Instruction) {
        let module = self.combiner.module;
        if shape.op == Op::Abs {
            instruction.set_operand(1, module.int_type(1).constant(shape.flags.contains(Flags::NSW).into()));
        } else if instruction.opcode() != Opcode::Call || DxOp::of(instruction).is_none() {
            instruction.set_flags(llvm_flags(shape.flags));
        } else if shape.op.is_float_arithmetic() && !shape.flags.contains(Flags::FAST - Flags::NNAN) {
            instruction.attach(
                self.combiner.shader.precise,
                Some(module.tuple(&[module.int_type(32).constant(1).to_metadata()])),
            );
        }
    }

    /// Of all that one new instruction replaces, the first gives it its name.
    fn pass_name_on(&self, graph: &Graph, value: Value) {
        let (State::Replaced(heir) | State::Approximated(heir)) = graph.state(value) else { return };
        let new = (graph.state(heir) == State::New)
            .then(|| self.instruction(heir))
            .flatten()
            .filter(|new| new.name().is_empty());
        if let Some((new, old)) = new.zip(self.instruction(value)) {
            new.take_name(*old);
        }
    }

    fn erase(&self, graph: &Graph, value: Value) {
        let Some(instruction) = self.instruction(value) else { return };
        if let State::Replaced(heir) = graph.state(value) {
            // Only debug values and erased instructions still use it.
            let new = self.llvm_value(graph, heir);
            if new.ty() == instruction.ty() {
                instruction.replace_all_uses_with(new);
            }
        }
        instruction.erase();
    }
}

fn predicate(graph: &Graph, value: Value) -> Option<Predicate> {
    let Shape { op, flags, .. } = *graph.shape(value);
    if op == Op::Fcmp {
        return Predicate::from_code(graph.as_constant(graph.operand(value, 0))?);
    }
    let is_mirrored = flags.contains(Flags::MIRRORED);
    COMPARISONS
        .iter()
        .find(|&&(_, known, mirrored)| (known, mirrored) == (op, is_mirrored))
        .map(|&(predicate, ..)| predicate)
}
