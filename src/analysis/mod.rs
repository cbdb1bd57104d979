//! Analyses that know neither DXIL nor SPIR-V.

#![forbid(unsafe_code)]

mod cfg;
mod dominators;
mod effect;
pub(crate) mod facts;
mod flow;
mod joins;
mod loops;
pub(crate) mod place;

pub(crate) use cfg::{BlockIndex, Cfg};
pub(crate) use dominators::Dominators;
pub(crate) use effect::Effect;
pub(crate) use flow::Flow;
pub(crate) use joins::{Joins, Nearest};
pub(crate) use loops::Loops;
