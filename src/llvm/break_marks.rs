//! DXC keeps wave operations inside their loop with branches that always go one way, on a condition that an optimiser
//! must not know. One such branch says nothing about the next.

use inkwell::llvm_sys::core::LLVMGetNamedGlobal;

use super::ir::{Module, ffi};

/// The function that gives the condition, until DXC has finished the module.
pub(super) const BREAK_FUNCTION: &str = "dx.break";
/// The constant global that it is loaded from afterwards.
pub(super) const BREAK_CONDITION: &[u8] = GLOBAL.to_bytes();
const GLOBAL: &std::ffi::CStr = c"dx.break.cond";

pub(super) fn are_in(module: Module) -> bool {
    module.function(BREAK_FUNCTION).is_some() || !ffi!(LLVMGetNamedGlobal(module.raw(), GLOBAL.as_ptr())).is_null()
}
