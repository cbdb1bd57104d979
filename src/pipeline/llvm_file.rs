//! Runs a pipeline on a file that needs LLVM 14, and writes the modules of front ends.

use inkwell::context::Context;
use inkwell::module::Module;

use super::dxil::{File, write};
use super::hosted::{Hosted, chosen_dialect};
use super::llvm::dialect_of;
use super::{Error, Options, Run};
use crate::dxil::{self, Refusal, Wishes, Written};
use crate::llvm::file::{self, Document};
use crate::llvm::{ir, verify};

/// `reading` is what came of taking the input for LLVM 3.7.
pub(super) fn optimise(
    run: &mut Run,
    input: &[u8],
    reading: Result<dxil::Document, Refusal>,
    wishes: Wishes,
) -> Result<Written, Error> {
    let (context, options) = (Context::create(), run.options);
    let read = || Document::read(&context, input, reading, chosen_dialect(options), wishes);
    let document = run.timed("(convert)", read).map_err(Error::input)?;
    let module = Hosted::new(ir::Module::from(&document.module), None, document.dialect, options);
    let has_changed = File::optimise(run, module, &document.envelope)?;
    write(run, |warnings| document.write(has_changed, warnings))
}

/// Verifies a module that a front end has built, and encodes it as bare bitcode, or as text with [`Options::text`].
///
/// A DXIL module is written in LLVM 3.7's dialect, which LLVM 14 itself cannot do.
pub fn write_module(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
    verify::module(module.into()).map_err(Error::Input)?;
    file::write_module(module, dialect_of(module.into(), options), super::dxil::wishes(options)).map_err(Error::output)
}
