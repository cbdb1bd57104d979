//! Why a file cannot be read into LLVM 14, or written from it.

use crate::dxil;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Dxil(#[from] dxil::Error),
    /// A module of 3.7 that LLVM 14 does not accept.
    #[error("LLVM 14 refuses `{statement}`: {cause}")]
    Statement { statement: String, cause: String },
    /// From LLVM's own reader or verifier, which name the function or the instruction.
    #[error("LLVM bitcode: {0}")]
    Bitcode(String),
    #[error("{place}: {cause}")]
    Metadata { place: String, cause: &'static str },
    #[error("LLVM 3.7 cannot hold {what}: {cause}")]
    Unencodable { what: String, cause: String },
    #[error("a container holds only LLVM 3.7; ask for text (-S), or leave the dialect alone")]
    ContainerDialect,
}
