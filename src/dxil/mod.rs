//! DXIL as a format: LLVM 3.7 text and bitcode, and the container.
//!
//! Passes run on LLVM 14's IR. On the way out it is lowered to `model`, a 3.7 module as plain data, which is printed or
//! encoded. On the way in, bitcode is decoded to the model and printed, so that one step, `text::parse`, puts 3.7 in
//! LLVM 14's terms, and no damaged DXIL reaches LLVM's bitcode reader.

#![forbid(unsafe_code)]

#[cfg(feature = "llvm14")]
mod bitcode;
#[cfg(feature = "llvm14")]
mod chains;
#[cfg(feature = "llvm14")]
mod container;
#[cfg(feature = "llvm14")]
mod document;
#[cfg(feature = "llvm14")]
mod error;
#[cfg(feature = "fuzzing")]
pub mod fuzz;
#[cfg(feature = "llvm14")]
mod limits;
#[cfg(feature = "llvm14")]
mod lower;
#[cfg(feature = "llvm14")]
pub(crate) mod model;
#[cfg(feature = "llvm14")]
mod notes;
pub(crate) mod op;
pub(crate) mod opcode;
#[cfg(feature = "llvm14")]
mod orphans;
#[cfg(feature = "llvm14")]
mod shader;
#[cfg(feature = "llvm14")]
mod text;
#[cfg(feature = "llvm14")]
mod verify;

#[cfg(feature = "llvm14")]
pub(crate) use container::{Naming, Wishes, Written, is_root_signature, pdb_file_names, shader_hash};
#[cfg(feature = "llvm14")]
pub(crate) use document::{Document, write_module};
#[cfg(feature = "llvm14")]
pub(crate) use error::Error;
#[cfg(feature = "llvm14")]
pub(crate) use verify::verify;
