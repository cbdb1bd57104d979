//! The files that need LLVM 14: its own text and bitcode, and the way between its IR and that of 3.7.
//!
//! On the way in, a 3.7 module is printed, so that one step, `text::parse`, puts it in LLVM 14's terms. On the way out
//! it is lowered to the model again.

#![deny(unsafe_code)]

mod chains;
mod debug_nodes;
mod document;
mod error;
mod lower;
#[allow(unsafe_code)]
mod native;
mod notes;
mod text;
mod upgrade;

pub(crate) use document::{Document, write};
pub(crate) use error::Error;
