//! From an LLVM function to the combiner's graph.

use smallvec::SmallVec;

use super::calls::{self, DxCall};
use super::host::LlvmHost;
use super::values::lifted_flags;
use crate::analysis::{BlockIndex, Effect};
use crate::combine::graph::{Flags, Graph, Op, Shape, Type, Use, Value};
use crate::llvm::break_marks::{BREAK_CONDITION, BREAK_FUNCTION};
use crate::llvm::dx_op::DxOp;
use crate::llvm::flow::Flow;
use crate::llvm::ir::{self, Instruction, Opcode, Predicate};
use crate::llvm::memory;

/// The instructions that are one operation of the graph, on the same operands.
pub(super) const PLAIN: &[(Opcode, Op)] = &[
    (Opcode::Add, Op::Add),
    (Opcode::FMul, Op::Fmul),
    (Opcode::FAdd, Op::Fadd),
    (Opcode::Mul, Op::Mul),
    (Opcode::And, Op::And),
    (Opcode::Or, Op::Or),
    (Opcode::Xor, Op::Xor),
    (Opcode::Sub, Op::Sub),
    (Opcode::Shl, Op::Shl),
    (Opcode::LShr, Op::Lshr),
    (Opcode::AShr, Op::Ashr),
    (Opcode::ZExt, Op::Zext),
    (Opcode::SExt, Op::Sext),
    (Opcode::Trunc, Op::Trunc),
    (Opcode::UDiv, Op::Udiv),
    (Opcode::SDiv, Op::Sdiv),
    (Opcode::URem, Op::Urem),
    (Opcode::SRem, Op::Srem),
    (Opcode::FSub, Op::Fsub),
    (Opcode::FDiv, Op::Fdiv),
    (Opcode::FRem, Op::Frem),
    (Opcode::FNeg, Op::Fneg),
    (Opcode::BitCast, Op::Bitcast),
    (Opcode::UIToFP, Op::Uitofp),
    (Opcode::SIToFP, Op::Sitofp),
    (Opcode::FPToUI, Op::Fptoui),
    (Opcode::FPToSI, Op::Fptosi),
    (Opcode::FPExt, Op::Fpext),
    (Opcode::FPTrunc, Op::Fptrunc),
];

/// Each predicate as an operation, and whether that has its operands exchanged.
pub(super) const COMPARISONS: &[(Predicate, Op, bool)] = &[
    (Predicate::Eq, Op::Eq, false),
    (Predicate::Ne, Op::Ne, false),
    (Predicate::Ult, Op::Ult, false),
    (Predicate::Ugt, Op::Ult, true),
    (Predicate::Ule, Op::Ule, false),
    (Predicate::Uge, Op::Ule, true),
    (Predicate::Slt, Op::Slt, false),
    (Predicate::Sgt, Op::Slt, true),
    (Predicate::Sle, Op::Sle, false),
    (Predicate::Sge, Op::Sle, true),
];

pub(super) type Operands = SmallVec<[ir::Value; 12]>;

struct Lifter<'a, 'h> {
    host: &'a mut LlvmHost<'h>,
    graph: Graph,
    /// Stands for those operands of an opaque instruction that no edit can touch.
    ignored: Value,
    /// Operands whose instruction comes later.
    forward: Vec<(Use, ir::Value)>,
}

impl LlvmHost<'_> {
    pub(super) fn lift(&mut self) -> (Graph, Flow) {
        let flow = Flow::of(self.function);
        let mut graph = Graph::new(flow.cfg.block_count());
        let ignored = graph.outside(Shape::new(Op::Opaque, Type::PAIR).with(Flags::SETTLED), &[]);
        let mut lifter = Lifter { host: self, graph, ignored, forward: Vec::new() };
        let unreachable =
            (0..flow.cfg.block_count() as BlockIndex).filter(|&block| !flow.dominators.is_reachable(block));
        for block in flow.dominators.reverse_postorder().iter().copied().chain(unreachable) {
            for instruction in flow.block(block).instructions().filter(|instruction| !instruction.is_debug()) {
                lifter.instruction(&flow, block, instruction);
            }
        }
        let Lifter { mut graph, forward, .. } = lifter;
        for (Use { user, index }, operand) in forward {
            graph.connect(user, index, self.values.find(operand).expect("every instruction was lifted"));
        }
        (graph, flow)
    }
}

impl Lifter<'_, '_> {
    fn instruction(&mut self, flow: &Flow, block: BlockIndex, instruction: Instruction) {
        let (opcode, ty) = (instruction.opcode(), self.host.values.ty(instruction.ty()));
        let mut operands = Operands::new();
        instruction.operands().for_each(|operand| operands.push(operand));
        let operation = if opcode == Opcode::Call { DxOp::of(instruction) } else { None };
        self.host.calls_overflow |=
            opcode == Opcode::Call && operation.is_none() && calls::is_overflow_intrinsic(instruction);
        let shape = if flow.dominators.is_reachable(block) {
            let modelled = match opcode {
                Opcode::Call => self.call(instruction, operation, ty, &mut operands),
                _ => self.modelled(instruction, opcode, ty, &mut operands),
            };
            modelled.unwrap_or_else(|| self.opaque(instruction, opcode, operation, ty))
        } else {
            // Unreachable code may use its own results, and stays as it is.
            Shape { effect: Effect::Writes, ..Shape::new(Op::Opaque, ty).with(Flags::MAY_BE_UNDEF) }
        };
        let user = self.graph.append(block, shape, operands.len());
        self.host.values.pair(*instruction, user);
        let ignores_constants = matches!(shape.op, Op::Opaque | Op::Bounded)
            && shape.flags.intersects(Flags::SETTLED | Flags::MAY_BE_UNDEF);
        for (index, &operand) in operands.iter().enumerate() {
            let value = match self.host.values.find(operand) {
                Some(known) if !ignores_constants || self.graph.block(known).is_some() => Some(known),
                None if operand.as_instruction().is_some() => None,
                _ if ignores_constants => Some(self.ignored),
                _ => Some(self.host.values.outside(&mut self.graph, operand)),
            };
            match value {
                Some(value) => self.graph.connect(user, index, value),
                None => self.forward.push((Use { user, index }, operand)),
            }
            if shape.op == Op::Phi {
                self.graph.set_incoming(user, index, flow.index(instruction.incoming_block(index as u32)));
            }
        }
    }

    /// The shape of an instruction that the combiner knows. Only then are `operands` rearranged to suit it.
    fn modelled(
        &mut self,
        instruction: Instruction,
        opcode: Opcode,
        ty: Type,
        operands: &mut Operands,
    ) -> Option<Shape> {
        let plain = |op| Some(Shape::new(op, ty));
        match opcode {
            Opcode::Phi => Some(Shape::new(Op::Phi, ty).with(lifted_flags(instruction.flags()))),
            Opcode::Select => Some(Shape::new(Op::Select, ty).with(lifted_flags(instruction.flags())))
                .filter(|_| self.is_number(operands[0])),
            Opcode::GetElementPtr if instruction.ty().is_pointer() && !instruction.is_marked_non_uniform() => {
                Some(self.host.values.address_shape(*instruction))
            }
            Opcode::Alloca => Some(Shape::new(Op::Variable, ty).with(Flags::SETTLED)),
            Opcode::Store if instruction.is_simple_access() => {
                Some(Shape::new(Op::Store, ty).with(range_flags(operands[1])))
            }
            Opcode::Load if instruction.is_simple_access() => {
                Some(Shape::new(Op::Load, ty).with(loaded_flags(operands[0]) | range_flags(operands[0])))
            }
            Opcode::Br | Opcode::Switch => {
                *operands =
                    [instruction.condition()?].into_iter().chain(instruction.cases().map(|(value, _)| value)).collect();
                plain(if opcode == Opcode::Br { Op::Branch } else { Op::Switch })
            }
            Opcode::ExtractValue
                if let Some(pair) = self.host.values.find(operands[0]).map(|whole| self.graph.op(whole))
                    && pair.wrapping().is_some() =>
            {
                plain(calls::half(pair, instruction.indices()[0]))
            }
            Opcode::ExtractValue
            | Opcode::InsertValue
            | Opcode::ExtractElement
            | Opcode::InsertElement
            | Opcode::ShuffleVector => self.host.lift_composite(instruction, operands),
            _ if matches!(ty, Type::Other(_)) || !opcode.is_binary() && !self.is_number(*operands.first()?) => None,
            Opcode::ICmp => {
                let predicate = instruction.predicate()?;
                let &(_, op, is_mirrored) = COMPARISONS.iter().find(|(known, ..)| *known == predicate)?;
                if is_mirrored {
                    operands.swap(0, 1);
                }
                Some(
                    Shape::new(op, ty)
                        .with(self.flags(instruction, op) | if is_mirrored { Flags::MIRRORED } else { Flags::empty() }),
                )
            }
            Opcode::FCmp => {
                operands.insert(0, self.host.combiner.module.int_type(4).constant(instruction.predicate()? as u64));
                Some(Shape::new(Op::Fcmp, ty).with(self.flags(instruction, Op::Fcmp)))
            }
            Opcode::BitCast if self.host.values.ty(operands[0].ty()).lanes() != ty.lanes() => None,
            _ => {
                let &(_, op) = PLAIN.iter().find(|(known, _)| *known == opcode)?;
                Some(Shape::new(op, ty).with(self.flags(instruction, op)))
            }
        }
    }

    fn call(&mut self, call: Instruction, operation: Option<DxOp>, ty: Type, operands: &mut Operands) -> Option<Shape> {
        let (op, arguments, flags) = match operation {
            Some(operation) => {
                let known = DxCall::of(operation).filter(|known| known.arity + 2 == operands.len())?;
                let is_relaxed = known.op.is_float_arithmetic() && !self.is_precise(call);
                // Shaders use these to get rid of a NaN, which DXIL defines for them.
                let absorbs_nan = matches!(known.op, Op::Fmin | Op::Fmax | Op::Saturate);
                let freedoms = if absorbs_nan { Flags::FAST - Flags::NNAN } else { Flags::FAST };
                (known.op, 1..=known.arity, if is_relaxed { freedoms } else { Flags::empty() })
            }
            None => match calls::intrinsic_op(call.callee()?)? {
                // The second argument makes the least integer poison, as `nsw` would.
                Op::Abs => (Op::Abs, 0..=0, if operands[1].as_int() == Some(0) { Flags::empty() } else { Flags::NSW }),
                op if op.wrapping().is_some() && self.host.is_lowering => (op, 0..=1, Flags::FOREIGN),
                op => (op, 0..=call.arguments().len() - 1, self.flags(call, op)),
            },
        };
        let has_number_result = match op.wrapping() {
            Some(_) => call.users().all(|user| user.opcode() == Opcode::ExtractValue),
            None => !matches!(ty, Type::Other(_)),
        };
        let arguments = Operands::from_slice(&operands[arguments]);
        if !has_number_result
            || !self.is_number(arguments[0])
            || arguments.iter().any(|argument| argument.ty() != arguments[0].ty())
        {
            return None;
        }
        *operands = arguments;
        Some(Shape::new(op, ty).with(flags))
    }

    /// The detail of an opaque `dx.op` call is its opcode.
    fn opaque(&self, instruction: Instruction, opcode: Opcode, operation: Option<DxOp>, ty: Type) -> Shape {
        let detail = operation.map_or(0, |operation| operation.0.into());
        let shape = Shape { effect: instruction.effect(), detail, ..Shape::new(Op::Opaque, ty) };
        let combiner = self.host.combiner;
        let axis = || instruction.arguments().nth(1)?.as_int();
        let bound =
            operation.and_then(|it| calls::upper_bound(it, axis, || combiner.shader.group_size(self.host.function)));
        match (opcode, bound) {
            (_, Some(detail)) => Shape { op: Op::Bounded, detail, ..shape.with(Flags::SETTLED) },
            (Opcode::Call, _)
                if operation.is_none()
                    && instruction.callee().is_some_and(|callee| {
                        !callee.is_declaration() || callee.name() == BREAK_FUNCTION.as_bytes()
                    }) =>
            {
                shape.with(Flags::MAY_BE_UNDEF)
            }
            (Opcode::Call, _) if operation.is_none() && instruction.effect() == Effect::Pure => shape,
            (Opcode::Freeze, _) => shape.with(Flags::SETTLED),
            (Opcode::Load | Opcode::ShuffleVector, _) => shape.with(Flags::MAY_BE_UNDEF),
            _ if opcode == Opcode::Call || shape.effect == Effect::Writes => shape.with(combiner.foreign_value_flags()),
            _ => shape,
        }
    }

    fn is_number(&mut self, value: ir::Value) -> bool {
        !matches!(self.host.values.ty(value.ty()), Type::Other(_))
    }

    fn flags(&self, instruction: Instruction, op: Op) -> Flags {
        let mut flags = lifted_flags(instruction.flags());
        if self.host.combiner.shader.wraps_despite_nsw && flags.contains(Flags::NSW) {
            flags ^= Flags::NSW | Flags::CLAIMED_NSW;
        }
        if op.is_float_arithmetic() && self.is_precise(instruction) { flags - Flags::FAST } else { flags }
    }

    fn is_precise(&self, instruction: Instruction) -> bool {
        let shader = &self.host.combiner.shader;
        shader.is_all_precise || instruction.attachment(shader.precise).is_some()
    }
}

fn range_flags(pointer: ir::Value) -> Flags {
    if memory::may_pass_end(pointer) { Flags::MAY_PASS_END } else { Flags::empty() }
}

/// A local variable may be unwritten. Anything may hold the poison that was stored there. The break condition counts as
/// undef, so that one branch on it says nothing about the next.
fn loaded_flags(pointer: ir::Value) -> Flags {
    let is_fixed = match memory::object_of(pointer) {
        Some(object) => object.opcode() != Opcode::Alloca && object.name() != BREAK_CONDITION.as_bytes(),
        None => pointer.opcode() == Opcode::Call || pointer.kind() == ir::ValueKind::Argument,
    };
    if is_fixed { Flags::SETTLED | Flags::MAY_BE_POISON } else { Flags::MAY_BE_UNDEF }
}
