//! Has LLVM 14 parse the text of either version.

use inkwell::context::Context;
use inkwell::module::Module;

use super::{native, upgrade};
use crate::dxil::text::{Fault, tokens};

pub(super) struct Parsed<'ctx> {
    pub(super) module: Module<'ctx>,
    /// Whether the text held anything that LLVM 14 does not accept.
    pub(super) is_old: bool,
    /// For each load, store and alloca, whether it states its alignment.
    pub(super) stated_alignments: Vec<bool>,
}

pub(super) fn parse<'ctx>(context: &'ctx Context, original: &[u8]) -> Result<Parsed<'ctx>, Fault> {
    let tokens = tokens(original)?;
    let (edits, stated_alignments) = (upgrade::edits(&tokens)?, upgrade::stated_alignments(&tokens));
    drop(tokens);
    let module = native::parse_text(context, edits.apply(original)).map_err(|(offset, cause)| {
        let offset = edits.original_offset(offset).min(original.len());
        let is_cut = original[offset..].trim_ascii().is_empty();
        Fault::new(offset, if is_cut { format!("the text ends early: {cause}") } else { cause })
    })?;
    Ok(Parsed { module, is_old: !edits.is_empty(), stated_alignments })
}
