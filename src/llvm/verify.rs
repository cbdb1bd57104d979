//! LLVM's verifier.

use std::ffi::c_char;

use inkwell::llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyFunction};
use inkwell::llvm_sys::prelude::LLVMModuleRef;

use super::ir::{Function, Module, ffi, owned_message};

unsafe extern "C" {
    fn shadefold_verify(module: LLVMModuleRef) -> *mut c_char;
}

/// A broken module can draw a complaint for every instruction.
const MOST_LINES: usize = 12;

/// Debug information is not held against the module: DXC writes locations that LLVM has since come to refuse.
pub(crate) fn module(module: Module) -> Result<(), String> {
    verdict(ffi!(shadefold_verify(module.raw())))
}

/// Takes time in proportion to the function alone, unless it is faulty or has debug information that LLVM refuses.
pub(crate) fn function(function: Function) -> Result<(), String> {
    let is_sound = function.is_declaration()
        || ffi!(LLVMVerifyFunction(function.raw(), LLVMVerifierFailureAction::LLVMReturnStatusAction)) == 0;
    if is_sound { Ok(()) } else { module(function.module()) }
}

fn verdict(message: *mut c_char) -> Result<(), String> {
    if message.is_null() {
        return Ok(());
    }
    let message = owned_message(message);
    let mut lines = Vec::new();
    // Complaints about debug information are those that show a debug node.
    for complaint in complaints(&message).filter(|complaint| !complaint.iter().any(|line| line.contains("!DI"))) {
        lines.extend(complaint);
    }
    if lines.is_empty() {
        lines.extend(message.lines());
    }
    lines.truncate(MOST_LINES);
    Err(lines.join("\n"))
}

/// Splits the report into its complaints: a sentence each, followed by the values and nodes that it is about.
fn complaints(report: &str) -> impl Iterator<Item = Vec<&str>> {
    let is_subject = |line: &&str| line.starts_with([' ', '!', '<']) || line.contains(['%', '@']);
    let mut lines = report.lines().filter(|line| !line.is_empty()).peekable();
    std::iter::from_fn(move || {
        let mut complaint = vec![lines.next()?];
        complaint.extend(std::iter::from_fn(|| lines.next_if(is_subject)));
        Some(complaint)
    })
}
