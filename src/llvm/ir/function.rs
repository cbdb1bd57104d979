//! Functions.

use inkwell::llvm_sys::core::*;
use inkwell::values::{AsValueRef, FunctionValue};

use super::codes::{self, decode};
use super::{Block, Instruction, Module, Type, Value, linked};

value_handle!(Function, as_function, LLVMIsAFunction);

impl From<FunctionValue<'_>> for Function {
    fn from(function: FunctionValue) -> Self {
        Self(Value::wrap(function.as_value_ref()))
    }
}

impl Function {
    pub(crate) fn module(self) -> Module {
        Module::wrap(ffi!(LLVMGetGlobalParent(self.raw())))
    }

    /// The function type, where `ty` is a pointer.
    pub(crate) fn function_type(self) -> Type {
        Type::wrap(ffi!(LLVMGlobalGetValueType(self.raw())))
    }

    pub(crate) fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.raw())) != 0
    }

    pub(crate) fn is_internal(self) -> bool {
        is_internal(self.0)
    }

    pub(crate) fn parameters(self) -> impl ExactSizeIterator<Item = Value> {
        (0..ffi!(LLVMCountParams(self.raw()))).map(move |index| Value::wrap(ffi!(LLVMGetParam(self.raw(), index))))
    }

    /// The entry comes first. The block in hand may be erased during the walk.
    pub(crate) fn blocks(self) -> impl Iterator<Item = Block> {
        let first = Block::from_raw(ffi!(LLVMGetFirstBasicBlock(self.raw())));
        linked(first, |block| Block::from_raw(ffi!(LLVMGetNextBasicBlock(block.raw()))))
    }

    pub(crate) fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.blocks().flat_map(Block::instructions)
    }

    /// Metadata that named the function gets null there.
    pub(crate) fn erase(self) {
        self.remove_dead_constant_users();
        assert!(self.uses().all(|it| it.user.as_instruction().is_some_and(|user| user.block().function() == self)));
        ffi!(LLVMDeleteFunction(self.raw()));
    }
}

pub(super) fn is_internal(global: Value) -> bool {
    let linkage = ffi!(codes::LLVMGetLinkage(global.raw()));
    decode!(linkage, LLVMLinkage { LLVMInternalLinkage | LLVMPrivateLinkage => true, } else false)
}
