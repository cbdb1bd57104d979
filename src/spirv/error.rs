//! What can go wrong with a SPIR-V module.

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The input breaks a rule of SPIR-V, or a stated limit, at a word offset from the start of the file.
    #[error("word {offset}: {cause}")]
    Malformed { offset: usize, cause: String },
    /// A module that a pass has edited breaks a rule.
    #[error("{place}: {cause}")]
    Broken { place: String, cause: String },
    /// The result would pass a limit of SPIR-V or of the options.
    #[error("{0}")]
    TooLarge(String),
    /// A pass cannot do what was asked of it.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub(super) fn malformed(offset: usize, cause: impl Into<String>) -> Self {
        Self::Malformed { offset, cause: cause.into() }
    }
}
