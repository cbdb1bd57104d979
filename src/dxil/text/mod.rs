//! LLVM 3.7 text. It is printed from the model, and read by LLVM 14's parser once it is put in that version's terms.

mod debug_nodes;
mod depth;
mod lexer;
pub(super) mod parse;
mod print;
mod print_code;
mod print_metadata;
mod print_values;
mod quotes;
mod upgrade;

use inkwell::context::Context;
use inkwell::module::Module;
pub(super) use print::{print, print_for_llvm};
pub(super) use quotes::Quotes;

use super::Error;
use crate::llvm;

/// What is wrong with a text, and at which byte.
#[derive(Debug)]
pub(super) struct Fault {
    offset: usize,
    cause: String,
}

impl Fault {
    fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into() }
    }

    /// The start of the line that holds the fault.
    fn line_start(&self, text: &[u8]) -> usize {
        text[..self.offset].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
    }

    /// For text that the user can see.
    pub(super) fn at_line(self, text: &[u8]) -> Error {
        let start = self.line_start(text);
        let line = 1 + text[..start].iter().filter(|&&byte| byte == b'\n').count();
        let column = 1 + String::from_utf8_lossy(&text[start..self.offset]).chars().count();
        Error::Text { line, column, cause: self.cause }
    }

    /// For text that was printed from bitcode, where a line's number would mean nothing.
    pub(super) fn at_statement(self, text: &[u8]) -> Error {
        const LONGEST_QUOTE: usize = 160;
        let line = text[self.line_start(text)..].iter().take_while(|&&byte| byte != b'\n').take(LONGEST_QUOTE);
        let statement = line.map(|&byte| char::from(byte)).collect::<String>().trim().to_owned();
        Error::Statement { statement, cause: self.cause }
    }
}

pub(super) struct Parsed<'ctx> {
    pub(super) module: Module<'ctx>,
    /// Whether the text held anything that LLVM 14 does not accept.
    pub(super) is_old: bool,
    /// For each load, store and alloca, whether it states its alignment.
    pub(super) stated_alignments: Vec<bool>,
}

/// Text that LLVM 14 can parse, and how it came about.
pub(super) struct Upgraded {
    text: Vec<u8>,
    edits: upgrade::Edits,
    stated_alignments: Vec<bool>,
}

pub(super) fn upgrade(text: &[u8]) -> Result<Upgraded, Fault> {
    let tokens = lexer::Tokens::new(text)?;
    depth::check(&tokens)?;
    let edits = upgrade::edits(&tokens)?;
    Ok(Upgraded { text: edits.apply(text), edits, stated_alignments: upgrade::stated_alignments(&tokens) })
}

/// Reads the text of either version.
pub(super) fn parse<'ctx>(context: &'ctx Context, original: &[u8]) -> Result<Parsed<'ctx>, Fault> {
    let Upgraded { text, edits, stated_alignments } = upgrade(original)?;
    let module = llvm::file::parse_text(context, text).map_err(|(offset, cause)| {
        let offset = edits.original_offset(offset).min(original.len());
        let is_cut = original[offset..].trim_ascii().is_empty();
        Fault::new(offset, if is_cut { format!("the text ends early: {cause}") } else { cause })
    })?;
    Ok(Parsed { module, is_old: !edits.is_empty(), stated_alignments })
}
