//! Analyses that know neither DXIL nor SPIR-V.

#![forbid(unsafe_code)]

mod cfg;
mod dominators;
mod effect;
pub(crate) mod facts;
pub(crate) mod place;

pub(crate) use cfg::{BlockIndex, Cfg};
pub(crate) use dominators::Dominators;
pub(crate) use effect::Effect;
