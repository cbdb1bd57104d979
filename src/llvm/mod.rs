//! LLVM's in-memory IR, and the passes on it.

mod break_marks;
mod combine;
mod dx_op;
mod effects;
#[cfg(feature = "llvm14")]
pub(crate) mod file;
mod flow;
pub(crate) mod ir;
mod legality;
pub(crate) mod memory;
pub(crate) mod passes;
pub(crate) mod target;
pub(crate) mod verify;
