//! LLVM's in-memory IR, and the passes on it.

pub(crate) mod dx_op;
mod effects;
pub(crate) mod ir;
pub(crate) mod memory;
pub(crate) mod passes;
