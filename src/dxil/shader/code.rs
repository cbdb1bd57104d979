//! A function's instructions, seen from their results.

use crate::dxil::model::{Function, Instruction, Module, Operation, Value};
use crate::dxil::op::DxOp;

/// How far a value is followed back. Code that no block reaches may lead in a circle.
pub(super) const LONGEST_CHAIN: usize = 64;

/// A call of a `dx.op` function. Argument 0 is the opcode.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) op: DxOp,
    pub(super) arguments: &'a [Value],
}

impl<'a> Call<'a> {
    pub(super) fn of(module: &Module, instruction: &'a Instruction) -> Option<Self> {
        let (Operation::Call { .. }, [Value::Function(callee), arguments @ ..]) =
            (&instruction.operation, &instruction.operands[..])
        else {
            return None;
        };
        let op = DxOp::from_opcode(module.bits(*arguments.first()?)?.try_into().ok()?);
        module.functions[*callee as usize].symbol.name.starts_with(b"dx.op.").then_some(Self { op, arguments })
    }
}

/// The instruction that gives each local.
pub(super) struct Definitions<'a>(Vec<Option<&'a Instruction>>);

impl<'a> Definitions<'a> {
    pub(super) fn new(function: &'a Function) -> Self {
        let mut definitions = vec![None; function.locals.len()];
        for instruction in function.instructions() {
            instruction.result.into_iter().for_each(|local| definitions[local as usize] = Some(instruction));
        }
        Self(definitions)
    }

    pub(super) fn get(&self, value: Value) -> Option<&'a Instruction> {
        if let Value::Local(local) = value { self.0[local as usize] } else { None }
    }

    /// What a pointer was made from by offsets and casts.
    pub(super) fn base_of(&self, module: &Module, pointer: Value) -> Value {
        let next = |&value: &Value| match self.get(value) {
            Some(Instruction { operation: Operation::Gep { .. } | Operation::Cast(_), operands, .. }) => {
                Some(operands[0])
            }
            Some(_) => None,
            None => module.constant_parts(value).first().copied(),
        };
        std::iter::successors(Some(pointer), next).take(LONGEST_CHAIN).last().unwrap_or(pointer)
    }
}
