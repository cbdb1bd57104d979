//! DXIL as a format: LLVM 3.7 text and bitcode, and the container.
//!
//! Passes run on LLVM 14's IR. On the way out it is lowered to `model`, a 3.7 module as plain data, which is printed or
//! encoded. On the way in, bitcode is decoded to the model and printed, so that one step, `text::parse`, puts 3.7 in
//! LLVM 14's terms, and no damaged DXIL reaches LLVM's bitcode reader.

#![forbid(unsafe_code)]

mod bitcode;
mod chains;
mod container;
mod document;
mod error;
#[cfg(feature = "fuzzing")]
pub mod fuzz;
mod limits;
mod lower;
mod model;
mod notes;
mod orphans;
mod shader;
mod text;

pub(crate) use container::{Naming, Wishes, Written, is_root_signature, pdb_file_names, shader_hash};
pub(crate) use document::{Document, write_module};
pub(crate) use error::Error;
