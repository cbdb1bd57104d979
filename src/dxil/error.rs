//! Why a file cannot be read or written. Each message gives the place and the cause; the caller knows the file.

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("line {line}, column {column}: {cause}")]
    Text { line: usize, column: usize, cause: String },
    /// Bitcode that decodes, but to something that is not valid IR.
    #[error("bitcode, at `{statement}`: {cause}")]
    Statement { statement: String, cause: String },
    #[error(transparent)]
    Invalid(#[from] super::verify::Invalid),
    #[error("bitcode, byte {offset}: {cause}")]
    Bitcode { offset: usize, cause: String },
    #[error("bitcode: spelt out as text, the module would pass the limit of {limit} bytes")]
    Expansion { limit: usize },
    /// From LLVM's own reader or verifier, which name the function or the instruction.
    #[error("LLVM bitcode: {0}")]
    NewBitcode(String),
    #[error("{place}: {cause}")]
    Metadata { place: String, cause: &'static str },
    #[error("container, byte {offset}: {cause}")]
    Container { offset: usize, cause: String },
    #[error("container part {part}: {cause}")]
    Part { part: String, cause: String },
    #[error("the PDB: {0}")]
    Pdb(String),
    #[error("LLVM 3.7 cannot hold {what}: {cause}")]
    Unencodable { what: String, cause: String },
    #[error("a container holds only LLVM 3.7; ask for text (-S), or leave the dialect alone")]
    ContainerDialect,
}

impl Error {
    pub(super) fn in_pdb(self) -> Self {
        Self::Pdb(self.to_string())
    }
}
