//! Finds and removes debug information.

use super::{Function, Instruction, Module, Operation, Symbol, Value};

impl Symbol {
    pub(crate) fn is_debug_intrinsic(&self) -> bool {
        self.name.starts_with(b"llvm.dbg.")
    }
}

/// A shader has module flags only for the versions of its debug information.
fn is_debug_list(name: &[u8]) -> bool {
    name.starts_with(b"llvm.dbg.") || name.starts_with(b"dx.source.") || name == b"llvm.module.flags"
}

impl Module {
    fn debug_intrinsics(&self) -> Vec<Value> {
        let functions = self.functions.iter().zip((0..).map(Value::Function));
        functions.filter(|(function, _)| function.symbol.is_debug_intrinsic()).map(|(_, value)| value).collect()
    }

    pub(crate) fn has_debug_information(&self) -> bool {
        self.named_metadata.iter().any(|(name, _)| is_debug_list(name))
            || !self.debug_intrinsics().is_empty()
            || self.functions.iter().flat_map(Function::instructions).any(|instruction| instruction.location.is_some())
    }

    /// The nodes stay in the tables, but nothing leads a writer to them any more.
    pub(crate) fn strip_debug_information(&mut self) {
        self.named_metadata.retain(|(name, _)| !is_debug_list(name));
        let intrinsics = self.debug_intrinsics();
        let is_debug: Vec<_> = self.functions.iter().map(|function| function.symbol.is_debug_intrinsic()).collect();
        let is_debug_call = |it: &Instruction| match (&it.operation, it.operands.first()) {
            (Operation::Call { .. }, Some(&Value::Function(callee))) => is_debug[callee as usize],
            _ => false,
        };
        for function in &mut self.functions {
            function.attachments.retain(|(kind, _)| kind != b"dbg");
            for block in &mut function.blocks {
                block.instructions.retain_mut(|instruction| {
                    instruction.location = None;
                    !is_debug_call(instruction)
                });
            }
        }
        self.remove_symbols(&intrinsics);
    }
}
