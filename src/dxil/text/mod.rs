//! LLVM 3.7 text: parsed into the model, and printed from it.

mod depth;
pub(crate) mod lexer;
pub(super) mod parse;
mod print;
mod print_code;
mod print_metadata;
mod print_values;
mod quotes;

pub(crate) use print::{print, print_for_llvm};
pub(super) use quotes::Quotes;

use super::Error;

/// What is wrong with a text, and at which byte.
#[derive(Debug)]
pub(crate) struct Fault {
    offset: usize,
    pub(crate) cause: String,
}

impl Fault {
    pub(crate) fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into() }
    }

    /// The start of the line that holds the fault.
    pub(crate) fn line_start(&self, text: &[u8]) -> usize {
        text[..self.offset].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
    }

    /// For text that the user can see.
    pub(crate) fn at_line(self, text: &[u8]) -> Error {
        let start = self.line_start(text);
        let line = 1 + text[..start].iter().filter(|&&byte| byte == b'\n').count();
        let column = 1 + String::from_utf8_lossy(&text[start..self.offset]).chars().count();
        Error::Text { line, column, cause: self.cause }
    }
}

/// The tokens of a text of any LLVM, if it keeps to the limits on depth.
pub(crate) fn tokens(text: &[u8]) -> Result<lexer::Tokens<'_>, Fault> {
    let tokens = lexer::Tokens::new(text)?;
    depth::check(&tokens).map(|()| tokens)
}
