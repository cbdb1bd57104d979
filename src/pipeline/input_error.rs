//! What is wrong with an input, and where.

use std::fmt;

#[cfg(feature = "llvm14")]
use crate::llvm::file;
use crate::{dxil, spirv};

/// Why an input was refused. It displays as the position, then the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{cause}", if *.is_in_pdb { "the PDB: " } else { "" }, before_colon(.position))]
#[non_exhaustive]
pub struct InputError {
    /// `None` if the input is wrong as a whole, or if the cause quotes the code itself.
    pub position: Option<Position>,
    /// What is wrong there.
    pub cause: String,
    /// Whether this is about the PDB that came with a container.
    pub is_in_pdb: bool,
}

fn before_colon(position: &Option<Position>) -> String {
    position.as_ref().map_or_else(String::new, |position| format!("{position}: "))
}

/// A place in an input. Offsets count from zero, and lines and columns from one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Position {
    /// An offset in bytes, in a file of no known format.
    Byte(usize),
    /// An offset in 32-bit words, in SPIR-V.
    Word(usize),
    /// A place in text.
    Text {
        /// The line.
        line: usize,
        /// The column.
        column: usize,
    },
    /// An offset in bytes from the start of a container.
    ContainerByte(usize),
    /// A part of a container, such as `PSV0`.
    Part(String),
    /// An offset in bytes from the start of the bitcode, which may lie inside a container.
    BitcodeByte(usize),
    /// An instruction, a function or a metadata node of a module that has been decoded, in words.
    Entity(String),
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Byte(offset) => write!(formatter, "byte {offset}"),
            Self::Word(offset) => write!(formatter, "word {offset}"),
            Self::Text { line, column } => write!(formatter, "line {line}, column {column}"),
            Self::ContainerByte(offset) => write!(formatter, "container, byte {offset}"),
            Self::Part(name) => write!(formatter, "container part {name}"),
            Self::BitcodeByte(offset) => write!(formatter, "bitcode, byte {offset}"),
            Self::Entity(description) => formatter.write_str(description),
        }
    }
}

impl Position {
    pub(super) fn has(self, cause: impl Into<String>) -> InputError {
        InputError { position: Some(self), cause: cause.into(), is_in_pdb: false }
    }
}

impl From<String> for InputError {
    fn from(cause: String) -> Self {
        Self { position: None, cause, is_in_pdb: false }
    }
}

impl From<&str> for InputError {
    fn from(cause: &str) -> Self {
        cause.to_owned().into()
    }
}

impl From<spirv::Error> for InputError {
    fn from(error: spirv::Error) -> Self {
        match error {
            spirv::Error::Malformed { offset, cause } => Position::Word(offset).has(cause),
            spirv::Error::Broken { place, cause } => Position::Entity(place).has(cause),
            other => other.to_string().into(),
        }
    }
}

impl From<dxil::Error> for InputError {
    fn from(error: dxil::Error) -> Self {
        match error {
            dxil::Error::Text { line, column, cause } => Position::Text { line, column }.has(cause),
            dxil::Error::Bitcode { offset, cause } => Position::BitcodeByte(offset).has(cause),
            dxil::Error::Container { offset, cause } => Position::ContainerByte(offset).has(cause),
            dxil::Error::Part { part, cause } => Position::Part(part).has(cause),
            dxil::Error::Invalid(invalid) => Position::Entity(invalid.place).has(invalid.cause),
            dxil::Error::Pdb(cause) => Self { is_in_pdb: true, ..cause.into() },
            dxil::Error::InPdb(error) => Self { is_in_pdb: true, ..Self::from(*error) },
            other => other.to_string().into(),
        }
    }
}

#[cfg(feature = "llvm14")]
impl From<file::Error> for InputError {
    fn from(error: file::Error) -> Self {
        match error {
            file::Error::Dxil(error) => error.into(),
            file::Error::Metadata { place, cause } => Position::Entity(place).has(cause),
            other => other.to_string().into(),
        }
    }
}
