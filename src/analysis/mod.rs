//! Analyses that know neither DXIL nor SPIR-V.

#![forbid(unsafe_code)]

mod cfg;
mod dominators;
mod effect;
pub(crate) mod facts;
#[cfg(feature = "llvm")]
mod loops;
pub(crate) mod place;

pub(crate) use cfg::{BlockIndex, Cfg};
pub(crate) use dominators::Dominators;
pub(crate) use effect::Effect;
#[cfg(feature = "llvm")]
pub(crate) use loops::Loops;
