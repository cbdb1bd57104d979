//! The form that the model promises of a function: how many operands an instruction has, and how locals are numbered.

use super::{Checked, Invalid, require};
use crate::dxil::model::{Function, Instruction, Module, Operation, Type, Value};

pub(super) fn check(module: &Module, function: &Function) -> Result<(), Invalid> {
    let name = || format!("@{}", function.symbol.name.escape_ascii());
    let Type::Function { parameters, .. } = &module[module.pointee(function.ty).0] else {
        return Err(Invalid::new(name(), "its type is not that of a function"));
    };
    let mut next = if function.blocks.is_empty() { 0 } else { parameters.len() };
    for (number, block) in function.blocks.iter().enumerate() {
        let place = || format!("block {number} in {}", name());
        require(!block.instructions.is_empty(), "it is empty").map_err(|cause| Invalid::new(place(), cause))?;
        for (index, it) in block.instructions.iter().enumerate() {
            let checked = instruction(module, function, it, &mut next);
            checked.map_err(|cause| Invalid::new(format!("instruction {index} in {}", place()), cause))?;
        }
    }
    let has_parameters = function.locals.iter().zip(parameters).all(|(local, &ty)| local.ty == ty);
    require(has_parameters && next == function.locals.len(), "its locals are not its parameters and results")
        .map_err(|cause| Invalid::new(name(), cause))
}

/// `next` is the local that the next result must be.
fn instruction(module: &Module, function: &Function, instruction: &Instruction, next: &mut usize) -> Checked {
    if let Some(result) = instruction.result {
        require(result as usize == *next && *next < function.locals.len(), "its result is numbered out of order")?;
        *next += 1;
    }
    require(takes(&instruction.operation, instruction.operands.len()), "it has the wrong number of operands")?;
    let exists = |operand: &Value| match *operand {
        Value::Local(index) | Value::LocalMetadata(index) => (index as usize) < function.locals.len(),
        Value::Constant(id) => id.index() < module.constants.len(),
        Value::Function(index) => (index as usize) < module.functions.len(),
        Value::Global(index) => (index as usize) < module.globals.len(),
        Value::Block(index) => (index as usize) < function.blocks.len(),
        Value::Metadata(id) => id.index() < module.metadata.len(),
    };
    require(instruction.operands.iter().all(exists), "an operand does not exist")
}

pub(super) fn takes(operation: &Operation, count: usize) -> bool {
    use Operation::*;
    match operation {
        Fence(_) | Unreachable => count == 0,
        Cast(_) | ExtractValue(_) | Alloca { .. } | Load(_) => count == 1,
        Binary(..) | Compare(..) | InsertValue(_) | ExtractElement | Store(_) | AtomicRmw(..) => count == 2,
        Select | InsertElement | Shuffle | CmpXchg { .. } => count == 3,
        Gep { .. } | Call { .. } => count >= 1,
        Phi => count.is_multiple_of(2),
        Ret => count <= 1,
        Br => count == 1 || count == 3,
        Switch => count >= 2 && count.is_multiple_of(2),
    }
}
