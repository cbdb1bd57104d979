//! LLVM's in-memory IR, and the passes on it.

mod combine;
pub(crate) mod dx_op;
mod effects;
#[cfg(feature = "llvm14")]
pub(crate) mod file;
pub(crate) mod ir;
pub(crate) mod legality;
pub(crate) mod memory;
pub(crate) mod passes;
pub(crate) mod target;
pub(crate) mod verify;
