//! Functions and their attributes.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage};
use inkwell::values::{AsValueRef, FunctionValue};

use super::{Block, Instruction, Module, Type, Value, counted, linked};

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

    /// Zero for a name that this LLVM does not know.
    pub(super) fn attribute_kind(name: &str) -> u32 {
        ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
    }

    /// For keyword attributes such as `nounwind`.
    pub(crate) fn has_attribute(self, name: &str) -> bool {
        let kind = Self::attribute_kind(name);
        kind != 0 && !ffi!(LLVMGetEnumAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, kind)).is_null()
    }

    pub(crate) fn add_attribute(self, name: &str) {
        let kind = Self::attribute_kind(name);
        assert_ne!(kind, 0, "LLVM has no attribute {name}");
        let attribute = ffi!(LLVMCreateEnumAttribute(self.module().context(), kind, 0));
        ffi!(LLVMAddAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, attribute));
    }

    /// The value of an attribute such as `"fp32-denorm-mode"="ftz"`.
    pub(crate) fn string_attribute(&self, key: &str) -> Option<&[u8]> {
        let (start, length) = (key.as_ptr().cast(), key.len() as u32);
        let attribute = ffi!(LLVMGetStringAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, start, length));
        (!attribute.is_null()).then(|| short_counted(|length| ffi!(LLVMGetStringAttributeValue(attribute, length))))
    }

    /// Metadata that named the function gets null there.
    pub(crate) fn erase(self) {
        self.remove_dead_constant_users();
        assert!(self.uses().all(|it| it.user.as_instruction().is_some_and(|user| user.block().function() == self)));
        ffi!(LLVMDeleteFunction(self.raw()));
    }
}

pub(super) fn is_internal(global: Value) -> bool {
    matches!(ffi!(LLVMGetLinkage(global.raw())), LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
}

/// Like `counted`, for the calls whose length is 32 bits wide. Null reads as empty.
pub(super) fn short_counted<'a>(get: impl FnOnce(*mut u32) -> *const std::ffi::c_char) -> &'a [u8] {
    let mut short = 0;
    let start = get(&raw mut short);
    counted(|length| {
        // SAFETY: `counted` passes the address of its own variable.
        unsafe { *length = short as usize };
        start
    })
    .unwrap_or_default()
}
