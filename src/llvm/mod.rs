//! LLVM's in-memory IR, and the passes on it.

#![deny(unsafe_code)]

mod break_marks;
mod combine;
pub(crate) mod dx_op;
mod effects;
#[cfg(feature = "llvm14")]
#[allow(unsafe_code)]
pub(crate) mod file;
mod flow;
#[allow(unsafe_code)]
pub(crate) mod ir;
mod lanes;
mod legality;
pub(crate) mod memory;
pub(crate) mod passes;
mod shader;
pub(crate) mod target;
#[allow(unsafe_code)]
pub(crate) mod verify;
