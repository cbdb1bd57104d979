//! SPIR-V modules and their passes.

#![forbid(unsafe_code)]

mod caseless;
mod cfg;
mod cleanup;
mod codec;
mod debug;
mod decorations;
mod effects;
mod error;
mod flow;
mod foreign;
mod grammar;
mod host;
mod interface;
mod lanes;
mod layout;
mod limits;
mod localise;
mod memory;
mod modernise;
mod module;
mod nesting;
pub(crate) mod passes;
mod path;
mod portable;
mod qualifiers;
mod restricted;
mod retype;
mod ssa;
mod storage;
mod strings;
mod structure;
mod tidy;
mod types;
mod verify;

pub(crate) use error::Error;
pub(crate) use module::Module;
pub(crate) use verify::{LayoutFeatures, ValueRules};

/// What nearly every file that works on a module needs.
mod prelude {
    pub(super) use super::Error;
    pub(super) use super::flow::Flow;
    pub(super) use super::grammar::*;
    pub(super) use super::module::Operand::{Literal, Ref};
    pub(super) use super::module::{At, ExtSet, Id, IdMap, IdSet, Location, Module, Operand, Operands, Section};
    pub(super) use super::structure::Structure;
}
