//! A file in memory, with its module in LLVM 14.

use inkwell::context::Context;
use inkwell::module::Module;

use super::text::{self, Parsed};
use super::{Error, chains, lower, native, notes};
use crate::dxil::host::Dialect;
use crate::dxil::{self, Envelope, Form, Refusal, Wishes, Written, bitcode, model};
use crate::llvm::{ir, verify};

pub(crate) struct Document<'ctx> {
    pub(crate) module: Module<'ctx>,
    /// The dialect in which it will be written.
    pub(crate) dialect: Dialect,
    pub(crate) envelope: Envelope<'ctx>,
}

impl<'ctx> Document<'ctx> {
    /// `reading` is what came of taking `bytes` for 3.7. `dialect` overrides the one that the file implies.
    pub(crate) fn read(
        context: &'ctx Context,
        bytes: &[u8],
        reading: Result<dxil::Document<'ctx>, Refusal>,
        dialect: Option<Dialect>,
        wishes: Wishes<'ctx>,
    ) -> Result<Self, Error> {
        let (parsed, envelope) = match reading {
            Ok(dxil::Document { module, envelope }) => (lift(context, &module, envelope.text_limit)?, Some(envelope)),
            Err(Refusal::Bad(error)) => return Err(error.into()),
            Err(Refusal::NewerBitcode) => {
                bitcode::check_layout(bytes)?;
                let module = native::parse_bitcode(context, bytes).map_err(Error::Bitcode)?;
                (Parsed { module, is_old: false, stated_alignments: Vec::new() }, None)
            }
            Err(refusal) => (read_text(context, bytes, refusal)?, None),
        };
        let handle = ir::Module::from(&parsed.module);
        let dialect = dialect.unwrap_or(if parsed.is_old { Dialect::Llvm37 } else { Dialect::of(&handle) });
        let envelope = envelope.unwrap_or_else(|| Envelope::bare(finished_shader(handle).as_ref(), bytes, wishes));
        match dialect {
            Dialect::Llvm37 => notes::mark_default_alignments(handle, &parsed.stated_alignments),
            Dialect::Llvm14 => notes::settle(handle),
        }
        Ok(Self { module: parsed.module, dialect, envelope })
    }
}

/// If neither version can read a text, the error is that of the reader which came further.
fn read_text<'ctx>(context: &'ctx Context, bytes: &[u8], refusal: Refusal) -> Result<Parsed<'ctx>, Error> {
    let parsed = text::parse(context, bytes).map_err(|fault| Error::from(fault.at_line(bytes)));
    let read = parsed.and_then(|parsed| chains::check((&parsed.module).into()).map(|()| parsed));
    match (refusal, read) {
        (Refusal::Invalid(_), Ok(parsed)) if verify::module((&parsed.module).into()).is_ok() => Ok(parsed),
        (Refusal::Invalid(old), _) => Err(old.into()),
        (Refusal::Unparsed(old), Err(Error::Dxil(new))) if new.position() <= old.position() => Err(old.into()),
        (_, read) => read,
    }
}

/// Hands a module of 3.7 to LLVM.
fn lift<'ctx>(context: &'ctx Context, module: &model::Module, text_limit: usize) -> Result<Parsed<'ctx>, Error> {
    const LONGEST_QUOTE: usize = 160;
    let printed = dxil::text::print_for_llvm(module, text_limit)?;
    let parsed = text::parse(context, printed.as_bytes()).map_err(|fault| {
        // The number of a line would mean nothing to the user.
        let line = printed[fault.line_start(printed.as_bytes())..].lines().next().unwrap_or_default();
        Error::Statement { statement: line.trim().chars().take(LONGEST_QUOTE).collect(), cause: fault.cause }
    })?;
    chains::check((&parsed.module).into())?;
    Ok(Parsed { is_old: true, ..parsed })
}

fn finished_shader(module: ir::Module) -> Option<model::Module> {
    let is_finished =
        !module.named_metadata("dx.entryPoints").is_empty() && module.named_metadata("pauseresume").is_empty();
    // Lowering trusts a module, and the caller reports one that is invalid.
    (is_finished && verify::module(module).is_ok()).then(|| lower::lower(module).ok())?
}

/// Writes a verified module in the form that its envelope has.
pub(crate) fn write(
    module: &Module,
    dialect: Dialect,
    envelope: Envelope,
    has_changed: bool,
    warnings: &mut Vec<String>,
) -> Result<Written, Error> {
    let bytes = match (dialect, envelope.form) {
        (Dialect::Llvm37, _) => return Ok(envelope.write(lower::lower(module.into())?, has_changed, warnings)?),
        (Dialect::Llvm14, Form::Text) => ir::Module::from(module).text().into_bytes(),
        (Dialect::Llvm14, Form::Bitcode) => native::bitcode(module),
        (Dialect::Llvm14, Form::Container) => return Err(Error::ContainerDialect),
    };
    Ok(Written { bytes, pdb: None })
}
