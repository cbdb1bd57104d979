//! Why a file cannot be read or written. Each message gives the place and the cause; the caller knows the file.

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("line {line}, column {column}: {cause}")]
    Text { line: usize, column: usize, cause: String },
    #[error(transparent)]
    Invalid(#[from] super::verify::Invalid),
    #[error("bitcode, byte {offset}: {cause}")]
    Bitcode { offset: usize, cause: String },
    #[error("spelt out as text, the module would pass the limit of {limit} bytes")]
    Expansion { limit: usize },
    #[error("container, byte {offset}: {cause}")]
    Container { offset: usize, cause: String },
    #[error("container part {part}: {cause}")]
    Part { part: String, cause: String },
    #[error("the PDB: {0}")]
    Pdb(String),
    /// In the container that a PDB holds.
    #[error("the PDB: {0}")]
    InPdb(Box<Self>),
    #[error("only a finished shader makes a container, and {0}")]
    Unfinished(&'static str),
}

impl Error {
    /// The line and the column, for an error in a text.
    pub(crate) fn position(&self) -> Option<(usize, usize)> {
        if let Self::Text { line, column, .. } = *self { Some((line, column)) } else { None }
    }

    pub(super) fn in_pdb(self) -> Self {
        Self::InPdb(Box::new(self))
    }
}
