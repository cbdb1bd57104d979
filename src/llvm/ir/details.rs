//! The fields that only a writer needs. Codes are those of LLVM 14's C++ enums.

use std::ffi::{c_char, c_void};

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMAttributeRef, LLVMMetadataRef, LLVMTypeRef, LLVMValueRef};

use super::metadata::entries;
use super::{
    Instruction, Metadata, MetadataKind, Module, Opcode, Type, TypeKind, Value, ValueKind, counted, short_counted,
    terminated,
};
pub(crate) use crate::dxil::model::debug::DebugNumbers;

unsafe extern "C" {
    fn shadefold_array_length(ty: LLVMTypeRef) -> u64;
    fn shadefold_symbol(symbol: LLVMValueRef, out: *mut Symbol);
    fn shadefold_comdat_name(symbol: LLVMValueRef, length: *mut usize) -> *const c_char;
    fn shadefold_access(instruction: LLVMValueRef, out: *mut Access);
    fn shadefold_call_details(call: LLVMValueRef, out: *mut Call);
    fn shadefold_attribute_name(attribute: LLVMAttributeRef, length: *mut usize) -> *const c_char;
    fn shadefold_debug_numbers(node: LLVMMetadataRef, out: *mut DebugNumbers) -> *const c_char;
    fn shadefold_expression(node: LLVMMetadataRef, length: *mut usize) -> *const u64;
    fn shadefold_add_debug_attachment(symbol: LLVMValueRef, node: LLVMMetadataRef);
}

/// What global variables and functions have in common.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Symbol {
    pub(crate) linkage: u64,
    pub(crate) visibility: u64,
    pub(crate) storage: u64,
    pub(crate) alignment: u64,
    pub(crate) thread_local: u64,
    /// Zero for none.
    pub(crate) comdat_kind: u64,
    pub(crate) unnamed_address: bool,
    pub(crate) externally_initialized: bool,
    /// A function with a garbage collector, a personality, a prefix, a prologue or an address space.
    pub(crate) has_extras: bool,
}

/// What allocations, memory accesses and fences have.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Access {
    pub(crate) alignment: u64,
    pub(crate) ordering: u64,
    pub(crate) failure_ordering: u64,
    pub(crate) scope: u64,
    pub(crate) operation: u64,
    pub(crate) volatile: bool,
    pub(crate) weak: bool,
    pub(crate) in_alloca: bool,
}

/// What calls and functions have in common.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Call {
    /// Equal for equal lists of attributes.
    pub(crate) attributes: *const c_void,
    pub(crate) convention: u64,
    pub(crate) tail: u64,
    pub(crate) has_bundles: bool,
}

pub(crate) enum Attribute<'a> {
    /// With its number, which is zero for most.
    Keyword(&'a [u8], u64),
    Text(&'a [u8], &'a [u8]),
}

fn filled<T: Default>(fill: impl FnOnce(*mut T)) -> T {
    let mut details = T::default();
    fill(&raw mut details);
    details
}

/// For global variables and functions.
impl Value {
    fn symbol_raw(self) -> LLVMValueRef {
        assert!(matches!(self.kind(), ValueKind::Global | ValueKind::Function));
        self.raw()
    }

    pub(crate) fn symbol(self) -> Symbol {
        filled(|out| ffi!(shadefold_symbol(self.symbol_raw(), out)))
    }

    pub(crate) fn section(&self) -> &[u8] {
        terminated(ffi!(LLVMGetSection(self.symbol_raw())))
    }

    pub(crate) fn comdat_name(&self) -> &[u8] {
        counted(|length| ffi!(shadefold_comdat_name(self.symbol_raw(), length))).unwrap_or_default()
    }

    pub(crate) fn symbol_attachments(self) -> Vec<(MetadataKind, Metadata)> {
        entries(|count| ffi!(LLVMGlobalCopyAllMetadata(self.symbol_raw(), count)))
    }

    pub(crate) fn add_debug_attachment(self, node: Metadata) {
        ffi!(shadefold_add_debug_attachment(self.symbol_raw(), node.raw()));
    }
}

/// For calls and functions.
impl Value {
    fn call_raw(self) -> LLVMValueRef {
        assert!(self.opcode() == Opcode::Call || self.kind() == ValueKind::Function);
        self.raw()
    }

    pub(crate) fn call_details(self) -> Call {
        filled(|out| ffi!(shadefold_call_details(self.call_raw(), out)))
    }

    /// Index 0 is the result, the parameters follow, and `u32::MAX` is the function as a whole.
    pub(crate) fn attributes(&self, index: u32) -> Vec<Attribute<'_>> {
        let (count, get): (_, unsafe extern "C" fn(_, _, _)) = if self.opcode() == Opcode::Call {
            (ffi!(LLVMGetCallSiteAttributeCount(self.raw(), index)), LLVMGetCallSiteAttributes)
        } else {
            (ffi!(LLVMGetAttributeCountAtIndex(self.call_raw(), index)), LLVMGetAttributesAtIndex)
        };
        let mut attributes = vec![std::ptr::null_mut(); count as usize];
        ffi!(get(self.raw(), index, attributes.as_mut_ptr()));
        attributes.into_iter().map(read_attribute).collect()
    }
}

fn read_attribute<'a>(attribute: LLVMAttributeRef) -> Attribute<'a> {
    if ffi!(LLVMIsStringAttribute(attribute)) != 0 {
        return Attribute::Text(
            short_counted(|length| ffi!(LLVMGetStringAttributeKind(attribute, length))),
            short_counted(|length| ffi!(LLVMGetStringAttributeValue(attribute, length))),
        );
    }
    let name = counted(|length| ffi!(shadefold_attribute_name(attribute, length))).unwrap_or_default();
    let has_type = ffi!(LLVMIsTypeAttribute(attribute)) != 0;
    Attribute::Keyword(name, if has_type { 0 } else { ffi!(LLVMGetEnumAttributeValue(attribute)) })
}

impl Instruction {
    pub(crate) fn access(self) -> Access {
        filled(|out| ffi!(shadefold_access(self.raw(), out)))
    }

    /// The type of the function that a call calls.
    pub(crate) fn called_type(self) -> Option<Type> {
        (self.opcode() == Opcode::Call).then(|| Type::wrap(ffi!(LLVMGetCalledFunctionType(self.raw()))))
    }
}

impl Type {
    /// In full, where `TypeKind::Array` has 32 bits. Zero for all but arrays.
    pub(crate) fn array_length(self) -> u64 {
        ffi!(shadefold_array_length(self.raw()))
    }

    /// A struct that is known by its fields alone, and not by a name or a number.
    pub(crate) fn is_literal(self) -> bool {
        self.kind() == TypeKind::Struct && ffi!(LLVMIsLiteralStruct(self.raw())) != 0
    }

    pub(crate) fn is_packed(self) -> bool {
        self.kind() == TypeKind::Struct && ffi!(LLVMIsPackedStruct(self.raw())) != 0
    }

    pub(crate) fn is_opaque(self) -> bool {
        self.kind() == TypeKind::Struct && ffi!(LLVMIsOpaqueStruct(self.raw())) != 0
    }

    pub(crate) fn is_variadic(self) -> bool {
        self.kind() == TypeKind::Function && ffi!(LLVMIsFunctionVarArg(self.raw())) != 0
    }
}

impl Metadata {
    /// The class of a debug node, such as `DILocation`, and its numbers. The class is empty for other metadata.
    pub(crate) fn debug_details(self) -> (&'static [u8], DebugNumbers) {
        let mut numbers = DebugNumbers::default();
        (terminated(ffi!(shadefold_debug_numbers(self.raw(), &raw mut numbers))), numbers)
    }

    /// The DWARF operations of a `DIExpression`; otherwise empty.
    pub(crate) fn expression(&self) -> &[u64] {
        let mut length = 0;
        let start = ffi!(shadefold_expression(self.raw(), &raw mut length));
        if length == 0 { &[] } else { ffi!(std::slice::from_raw_parts(start, length)) }
    }
}

impl Module {
    /// Aliases, indirect functions or assembly code.
    pub(crate) fn has_extras(self) -> bool {
        let assembly = counted(|length| ffi!(LLVMGetModuleInlineAsm(self.raw(), length))).unwrap_or_default();
        !assembly.is_empty()
            || !ffi!(LLVMGetFirstGlobalAlias(self.raw())).is_null()
            || !ffi!(LLVMGetFirstGlobalIFunc(self.raw())).is_null()
    }
}
