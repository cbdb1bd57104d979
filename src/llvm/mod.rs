//! LLVM's in-memory IR, and the passes on it.

pub(crate) mod ir;
pub(crate) mod passes;
