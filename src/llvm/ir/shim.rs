//! The functions of `shim/ir.cpp`.

use std::ffi::c_char;

use inkwell::llvm_sys::prelude::{
    LLVMBasicBlockRef as Block, LLVMContextRef as Context, LLVMMetadataRef as Metadata, LLVMNamedMDNodeRef as Named,
    LLVMTypeRef as Type, LLVMUseRef as Use, LLVMValueRef as Value,
};

unsafe extern "C" {
    pub(super) fn shadefold_next(instruction: Value) -> Value;
    pub(super) fn shadefold_flags(value: Value) -> u32;
    pub(super) fn shadefold_set_flags(instruction: Value, bits: u32);
    pub(super) fn shadefold_predicate(compare: Value) -> u32;
    pub(super) fn shadefold_set_predicate(compare: Value, predicate: u32);
    pub(super) fn shadefold_source_element_type(gep: Value) -> Type;
    pub(super) fn shadefold_operand_number(operand: Use) -> u32;
    pub(super) fn shadefold_take_name(to: Value, from: Value);

    pub(super) fn shadefold_scalar_word(constant: Value, word: u32) -> u64;
    pub(super) fn shadefold_float(ty: Type, bits: u64) -> Value;
    pub(super) fn shadefold_element(constant: Value, index: u32) -> Value;

    pub(super) fn shadefold_binary(name: *const u8, length: usize, left: Value, right: Value) -> Value;
    pub(super) fn shadefold_cast(name: *const u8, length: usize, value: Value, ty: Type) -> Value;
    pub(super) fn shadefold_compare(predicate: u32, left: Value, right: Value) -> Value;
    pub(super) fn shadefold_fneg(value: Value) -> Value;
    pub(super) fn shadefold_select(condition: Value, yes: Value, no: Value) -> Value;
    pub(super) fn shadefold_call(callee: Value, arguments: *mut Value, count: usize) -> Value;
    pub(super) fn shadefold_gep(source: Type, base: Value, indices: *mut Value, count: usize) -> Value;
    pub(super) fn shadefold_extract_value(aggregate: Value, path: *const u32, depth: usize) -> Value;
    pub(super) fn shadefold_insert_value(aggregate: Value, value: Value, path: *const u32, depth: usize) -> Value;
    pub(super) fn shadefold_extract_element(vector: Value, index: Value) -> Value;
    pub(super) fn shadefold_insert_element(vector: Value, value: Value, index: Value) -> Value;
    pub(super) fn shadefold_shuffle(left: Value, right: Value, mask: *const i32, lanes: usize) -> Value;
    pub(super) fn shadefold_phi(ty: Type) -> Value;
    pub(super) fn shadefold_branch(to: Block) -> Value;

    pub(super) fn shadefold_place(instruction: Value, next: Value);
    pub(super) fn shadefold_describe(variable: Value, value: Value, next: Value);
    pub(super) fn shadefold_append_block(to: Block, from: Block);
    pub(super) fn shadefold_remove_incoming(phi: Value, index: u32);
    pub(super) fn shadefold_set_incoming_block(phi: Value, index: u32, block: Block);
    pub(super) fn shadefold_case_value(switch: Value, index: u32) -> Value;
    pub(super) fn shadefold_remove_case(switch: Value, index: u32);
    pub(super) fn shadefold_drop_operands(user: Value);
    pub(super) fn shadefold_remove_dead_constant_users(constant: Value);

    pub(super) fn shadefold_attachment(instruction: Value, kind: u32) -> Metadata;
    pub(super) fn shadefold_attach(instruction: Value, kind: u32, node: Metadata);
    pub(super) fn shadefold_has_attachments(instruction: Value) -> bool;
    pub(super) fn shadefold_kind_name(context: Context, kind: u32, length: *mut usize) -> *const c_char;
    pub(super) fn shadefold_node_size(metadata: Metadata) -> u32;
    pub(super) fn shadefold_node_operand(node: Metadata, index: u32) -> Metadata;
    pub(super) fn shadefold_is_distinct(metadata: Metadata) -> bool;
    pub(super) fn shadefold_is_tuple(metadata: Metadata) -> bool;
    pub(super) fn shadefold_metadata_string(metadata: Metadata, length: *mut usize) -> *const c_char;
    pub(super) fn shadefold_metadata_value(metadata: Metadata) -> Value;
    pub(super) fn shadefold_named_size(named: Named) -> u32;
    pub(super) fn shadefold_named_operand(named: Named, index: u32) -> Metadata;
    pub(super) fn shadefold_erase_named(named: Named);
}
