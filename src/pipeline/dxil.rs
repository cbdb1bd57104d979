//! Runs a pipeline on a DXIL or LLVM file.

use inkwell::context::Context;
use inkwell::module::Module;

use super::llvm::{InMemory, chosen_dialect, dialect_of};
use super::{Error, Options, Run};
use crate::dxil::{self, Document};
use crate::llvm::verify;

pub(super) fn optimise(run: &mut Run, input: &[u8]) -> Result<Vec<u8>, Error> {
    let (context, options) = (Context::create(), run.options);
    let read = || Document::read(&context, input, chosen_dialect(options));
    let document = run.timed("(read)", read).map_err(Error::input)?;
    run.optimise(&mut InMemory::new(document.module().into(), None, document.dialect(), options))?;
    let mut warnings = Vec::new();
    let bytes = run.timed("(write)", || document.write(options.text, &mut warnings)).map_err(Error::output)?;
    run.report.warnings.append(&mut warnings);
    Ok(bytes)
}

/// Verifies a module that a front end has built, and encodes it as bare bitcode, or as text with [`Options::text`].
///
/// A DXIL module is written in LLVM 3.7's dialect, which LLVM 14 itself cannot do.
pub fn write_module(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
    verify::module(module.into()).map_err(Error::Input)?;
    dxil::write_module(module, dialect_of(module.into(), options), options.text).map_err(Error::output)
}
