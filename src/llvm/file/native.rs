//! LLVM 14's own text and bitcode.

use std::ffi::c_char;

use inkwell::context::Context;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use inkwell::module::Module;

use crate::llvm::ir::{ffi, owned_message};

unsafe extern "C" {
    fn shadefold_check_layout(layout: *const u8, length: usize) -> *mut c_char;
    fn shadefold_parse_text(module: LLVMModuleRef, text: *const u8, length: usize, offset: *mut usize) -> *mut c_char;
    fn shadefold_parse_bitcode(
        context: LLVMContextRef,
        bytes: *const u8,
        length: usize,
        module: *mut LLVMModuleRef,
    ) -> *mut c_char;
    fn shadefold_finish_bitcode(module: LLVMModuleRef) -> *mut c_char;
}

fn outcome(message: *mut c_char) -> Result<(), String> {
    if message.is_null() { Ok(()) } else { Err(owned_message(message)) }
}

pub(super) fn check_data_layout(layout: &[u8]) -> Result<(), String> {
    outcome(ffi!(shadefold_check_layout(layout.as_ptr(), layout.len())))
}

/// An error comes with its byte offset. LLVM aborts on a bad data layout, so check that first.
pub(super) fn parse_text(context: &Context, mut text: Vec<u8>) -> Result<Module<'_>, (usize, String)> {
    // The name would be printed, and output must not depend on a path.
    let module = context.create_module("");
    let (length, mut offset) = (text.len(), 0);
    text.push(0);
    let message = ffi!(shadefold_parse_text(module.as_mut_ptr(), text.as_ptr(), length, &raw mut offset));
    outcome(message).map(|()| module).map_err(|cause| (offset, cause))
}

pub(super) fn parse_bitcode<'ctx>(context: &'ctx Context, bytes: &[u8]) -> Result<Module<'ctx>, String> {
    let mut raw = std::ptr::null_mut();
    outcome(ffi!(shadefold_parse_bitcode(context.raw(), bytes.as_ptr(), bytes.len(), &raw mut raw)))?;
    // SAFETY: on success the shim hands over a module of this context, which nothing else owns.
    let module = unsafe { Module::new(raw) };
    crate::llvm::verify::module((&module).into())?;
    outcome(ffi!(shadefold_finish_bitcode(raw)))?;
    Ok(module)
}

pub(super) fn bitcode(module: &Module) -> Vec<u8> {
    use inkwell::llvm_sys::{bit_writer, core};
    let buffer = ffi!(bit_writer::LLVMWriteBitcodeToMemoryBuffer(module.as_mut_ptr()));
    let bytes =
        ffi!(std::slice::from_raw_parts(core::LLVMGetBufferStart(buffer).cast(), core::LLVMGetBufferSize(buffer)));
    let copy = bytes.to_vec();
    ffi!(core::LLVMDisposeMemoryBuffer(buffer));
    copy
}
