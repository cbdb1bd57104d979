//! Runs a pipeline on a DXIL or LLVM file.

use inkwell::context::Context;

use super::llvm::{InMemory, chosen_dialect};
use super::{Error, Run};
use crate::dxil::Document;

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
