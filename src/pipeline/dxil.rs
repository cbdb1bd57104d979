//! Runs a pipeline on a DXIL or LLVM file.

use inkwell::context::Context;
use inkwell::module::Module;

use super::llvm::{InMemory, chosen_dialect, dialect_of};
use super::run::Subject;
use super::{Error, Ir, Options, Pass, Pdb, PdbName, Run, Step};
use crate::combine;
use crate::dxil::{self, Document, Naming, Wishes, Written};
use crate::llvm::verify;

const STRIP_DEBUG: Pass =
    Pass { name: "strip-debug", ir: Ir::Llvm, summary: "Removes the debug information that a container embeds" };
const STRIP_REFLECTION: Pass =
    Pass { name: "strip-reflect", ir: Ir::Llvm, summary: "Removes the reflection data of a container" };

/// The passes on a container's parts. They take effect when it is written, wherever they stand in the pipeline.
pub(super) const PASSES: [Pass; 2] = [STRIP_DEBUG, STRIP_REFLECTION];

pub(super) fn optimise(run: &mut Run, input: &[u8], pdb: Option<&[u8]>) -> Result<(Vec<u8>, Option<Pdb>), Error> {
    let (context, options) = (Context::create(), run.options);
    if dxil::is_root_signature(input) {
        let text = b"; This container holds only a root signature.\n";
        return Ok((if options.text { text } else { input }.to_vec(), None));
    }
    let wishes = Wishes {
        pdb,
        pdb_name: options.pdb_name.as_ref().map(|name| match name {
            PdbName::Hash => Naming::Hash,
            PdbName::Given(name) => Naming::Given(name),
        }),
        strip_debug: run.has_step(STRIP_DEBUG.name),
        strip_reflection: run.has_step(STRIP_REFLECTION.name),
    };
    let read = || Document::read(&context, input, chosen_dialect(options), wishes, options.text);
    let document = run.timed("(read)", read).map_err(Error::input)?;
    let module = InMemory::new(document.module().into(), None, document.dialect(), options);
    run.optimise(&mut File { module, document: &document })?;
    let mut warnings = Vec::new();
    let Written { bytes, pdb } = run.timed("(write)", || document.write(&mut warnings)).map_err(Error::output)?;
    run.report.warnings.append(&mut warnings);
    Ok((bytes, pdb.map(|(name, bytes)| Pdb { name, bytes })))
}

/// A module with the file that it came from.
struct File<'a, 'ctx> {
    module: InMemory,
    document: &'a Document<'ctx>,
}

impl Subject for File<'_, '_> {
    const IR: Ir = Ir::Llvm;

    fn apply(&mut self, step: &Step, statistics: &mut combine::Statistics) -> Result<bool, String> {
        match self.document.package() {
            Some(package) if step.name == STRIP_DEBUG.name => Ok(package.has_debug_part()),
            Some(package) if step.name == STRIP_REFLECTION.name => Ok(package.has_reflection_part()),
            _ => self.module.apply(step, statistics),
        }
    }

    fn verify(&mut self) -> Result<(), String> {
        self.module.verify()
    }

    fn listing(&mut self) -> Result<String, String> {
        self.module.listing()
    }

    fn instruction_count(&self) -> usize {
        self.module.instruction_count()
    }
}

/// Verifies a module that a front end has built, and encodes it as bare bitcode, or as text with [`Options::text`].
///
/// A DXIL module is written in LLVM 3.7's dialect, which LLVM 14 itself cannot do.
pub fn write_module(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
    verify::module(module.into()).map_err(Error::Input)?;
    dxil::write_module(module, dialect_of(module.into(), options), options.text).map_err(Error::output)
}
