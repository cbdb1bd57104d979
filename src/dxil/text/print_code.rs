//! Prints blocks and instructions.

use std::fmt::{self, Write};

use super::print::{Printer, Reader, number_unnamed};
use super::print_values::Identifier;
use crate::dxil::model::keywords::{ORDERINGS, UPDATES, flags_of};
use crate::dxil::model::{Access, Function, Instruction, Operation, Tail, Type, Value};
use crate::dxil::opcode::{Flags, Opcode};

/// Where the comment after a label starts.
const COMMENT_COLUMN: usize = 50;

impl<'a> Printer<'a> {
    /// Numbers the locals and blocks that have no name.
    pub(super) fn enter(&mut self, function: &'a Function, parameters: usize) {
        let mut next = 0;
        self.locals = &function.locals;
        self.local_numbers = number_unnamed(function.locals.iter().take(parameters).map(|it| &it.name[..]), &mut next);
        self.block_labels.clear();
        for block in &function.blocks {
            self.block_labels.push(if block.name.is_empty() {
                next.to_string()
            } else {
                Identifier(&block.name).to_string()
            });
            next += u32::from(block.name.is_empty());
            let results = block.instructions.iter().filter_map(|instruction| instruction.result);
            self.local_numbers
                .extend(number_unnamed(results.map(|it| &function.locals[it as usize].name[..]), &mut next));
        }
    }

    pub(super) fn body(&mut self, function: &'a Function) -> fmt::Result {
        let mut predecessors = vec![Vec::new(); function.blocks.len()];
        for (block, from) in function.blocks.iter().zip(0..function.blocks.len() as u32).rev() {
            for operand in block.instructions.last().into_iter().flat_map(|terminator| &terminator.operands) {
                if let Value::Block(to) = operand {
                    predecessors[*to as usize].push(Value::Block(from));
                }
            }
        }
        self.write_str(" {")?;
        for (index, (block, predecessors)) in function.blocks.iter().zip(predecessors).enumerate() {
            let label = match &self.block_labels[index] {
                label if !block.name.is_empty() => format!("\n{label}:"),
                number if !predecessors.is_empty() => format!("\n; <label>:{number}"),
                _ => String::new(),
            };
            if index == 0 {
                self.write_str(&label)?;
            } else {
                let width = COMMENT_COLUMN - usize::from(label.is_empty());
                write!(
                    self,
                    "{label:width$} ; {}",
                    if predecessors.is_empty() { "No predecessors!" } else { "preds = " }
                )?;
                self.list(predecessors, Self::value)?;
            }
            self.write_char('\n')?;
            block.instructions.iter().try_for_each(|instruction| self.statement(instruction))?;
        }
        self.write_char('}')
    }

    pub(super) fn statement(&mut self, instruction: &Instruction) -> fmt::Result {
        self.write_str("  ")?;
        if let Some(result) = instruction.result {
            self.value(Value::Local(result))?;
            self.write_str(" = ")?;
        }
        self.mnemonic(&instruction.operation)?;
        self.when(!matches!(instruction.operation, Operation::Unreachable | Operation::Fence(_)), ' ')?;
        self.operands(instruction)?;
        self.suffix(&instruction.operation)?;
        if let Some(location) = instruction.location {
            self.write_str(", !dbg ")?;
            match self.reader {
                Reader::Person => self.metadata(Some(location))?,
                Reader::Llvm => self.node(&self.module[location])?,
            }
        }
        self.attachments(&instruction.attachments, ", ")?;
        self.write_char('\n')
    }

    /// The opcode and the keywords that follow it.
    pub(super) fn mnemonic(&mut self, operation: &Operation) -> fmt::Result {
        let mut memory = |name: &str, marker: (bool, &str), access: &Access| {
            self.write_str(name)?;
            self.when(marker.0, marker.1)?;
            self.when(access.volatile, " volatile")
        };
        let name = match operation {
            Operation::Binary(opcode, flags) => return self.flagged(*opcode, *flags),
            Operation::Compare(predicate, flags) => {
                self.flagged(if predicate.is_float() { Opcode::FCmp } else { Opcode::ICmp }, *flags)?;
                return write!(self, " {}", predicate.name());
            }
            Operation::Load(access) => return memory("load", (access.ordering != 0, " atomic"), access),
            Operation::Store(access) => return memory("store", (access.ordering != 0, " atomic"), access),
            Operation::CmpXchg { access, weak, .. } => return memory("cmpxchg", (*weak, " weak"), access),
            Operation::AtomicRmw(access, update) => {
                memory("atomicrmw", (false, ""), access)?;
                return write!(self, " {}", UPDATES[usize::from(*update)]);
            }
            Operation::Cast(opcode) => opcode.name(),
            Operation::Select => "select",
            Operation::Gep { inbounds: true, .. } => "getelementptr inbounds",
            Operation::Gep { inbounds: false, .. } => "getelementptr",
            Operation::ExtractValue(_) => "extractvalue",
            Operation::InsertValue(_) => "insertvalue",
            Operation::ExtractElement => "extractelement",
            Operation::InsertElement => "insertelement",
            Operation::Shuffle => "shufflevector",
            Operation::Phi => "phi",
            Operation::Call { tail: Tail::No, .. } => "call",
            Operation::Call { tail: Tail::May, .. } => "tail call",
            Operation::Call { tail: Tail::Must, .. } => "musttail call",
            Operation::Alloca { in_alloca: true, .. } => "alloca inalloca",
            Operation::Alloca { in_alloca: false, .. } => "alloca",
            Operation::Fence(_) => "fence",
            Operation::Ret => "ret",
            Operation::Br => "br",
            Operation::Switch => "switch",
            Operation::Unreachable => "unreachable",
        };
        self.write_str(name)
    }

    fn flagged(&mut self, opcode: Opcode, mut flags: Flags) -> fmt::Result {
        self.write_str(opcode.name())?;
        for &(name, flag) in flags_of(opcode) {
            if flags.contains(flag) {
                write!(self, " {name}")?;
                flags.remove(flag);
            }
        }
        Ok(())
    }

    fn operands(&mut self, instruction: &Instruction) -> fmt::Result {
        let operands = &instruction.operands[..];
        let result = instruction.result.map(Value::Local);
        match (&instruction.operation, result) {
            (Operation::Binary(..) | Operation::Compare(..), _) => {
                self.typed(operands[0])?;
                self.write_str(", ")?;
                self.value(operands[1])
            }
            (Operation::Cast(_), Some(result)) => {
                self.typed(operands[0])?;
                self.write_str(" to ")?;
                self.type_of(result)
            }
            (Operation::Load(_), Some(result)) => {
                self.type_of(result)?;
                self.more(operands)
            }
            (Operation::Gep { source, .. }, _) => {
                self.ty(*source)?;
                self.more(operands)
            }
            (Operation::Alloca { ty, .. }, _) => {
                self.ty(*ty)?;
                if self.module.bits(operands[0]) == Some(1) { Ok(()) } else { self.more(operands) }
            }
            (Operation::Phi, Some(result)) => self.phi(result, operands),
            (Operation::Call { .. }, _) => self.call(&instruction.operation, operands),
            (Operation::Switch, _) => self.switch(operands),
            (Operation::Ret, _) if operands.is_empty() => self.write_str("void"),
            _ => self.list(operands.iter().copied(), Self::typed),
        }
    }

    fn more(&mut self, operands: &[Value]) -> fmt::Result {
        self.write_str(", ")?;
        self.list(operands.iter().copied(), Self::typed)
    }

    fn phi(&mut self, result: Value, operands: &[Value]) -> fmt::Result {
        self.type_of(result)?;
        self.write_char(' ')?;
        self.list(operands.chunks(2), |printer, input| {
            printer.write_str("[ ")?;
            printer.list(input.iter().copied(), Self::value)?;
            printer.write_str(" ]")
        })
    }

    fn switch(&mut self, operands: &[Value]) -> fmt::Result {
        for (index, pair) in operands.chunks(2).enumerate() {
            self.when(index > 0, "\n    ")?;
            self.list(pair.iter().copied(), Self::typed)?;
            self.when(index == 0, " [")?;
        }
        self.write_str("\n  ]")
    }

    fn call(&mut self, call: &Operation, operands: &[Value]) -> fmt::Result {
        let &Operation::Call { signature, convention, attributes, .. } = call else { unreachable!("a call") };
        let module = self.module;
        self.convention_and_result_attributes(convention, attributes)?;
        // The result alone would be ambiguous where it is itself a pointer to a function.
        let returns_function = |result| matches!(module[module.pointee(result).0], Type::Function { .. });
        let shown = match module[signature] {
            Type::Function { result, variadic: false, .. } if !returns_function(result) => result,
            _ => signature,
        };
        self.typed_as(shown, operands[0])?;
        self.write_char('(')?;
        self.list(operands[1..].iter().zip(1..), |printer, (&argument, index)| {
            printer.type_of(argument)?;
            printer.parameter_attributes(attributes, index)?;
            printer.write_char(' ')?;
            printer.value(argument)
        })?;
        self.write_char(')')?;
        self.group_reference(attributes)
    }

    /// What follows the operands.
    fn suffix(&mut self, operation: &Operation) -> fmt::Result {
        match operation {
            Operation::ExtractValue(path) | Operation::InsertValue(path) => {
                path.iter().try_for_each(|index| write!(self, ", {index}"))
            }
            Operation::Alloca { alignment, .. } => self.when(*alignment != 0, format_args!(", align {alignment}")),
            Operation::Load(access)
            | Operation::Store(access)
            | Operation::AtomicRmw(access, _)
            | Operation::Fence(access) => self.access(access),
            Operation::CmpXchg { access, failure_ordering, .. } => {
                self.access(access)?;
                write!(self, " {}", ORDERINGS[usize::from(*failure_ordering)])
            }
            _ => Ok(()),
        }
    }

    fn access(&mut self, access: &Access) -> fmt::Result {
        self.when(access.single_thread, " singlethread")?;
        self.when(access.ordering != 0, format_args!(" {}", ORDERINGS[usize::from(access.ordering)]))?;
        self.when(access.alignment != 0, format_args!(", align {}", access.alignment))
    }
}
