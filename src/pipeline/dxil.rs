//! Runs a pipeline on a DXIL or LLVM file.

use super::run::Subject;
use super::{Dialect, Error, Ir, Options, Pass, Pdb, PdbName, Run, Step};
use crate::dxil::{self, Document, Envelope, Naming, Wishes, Written};
use crate::opt;

const STRIP_DEBUG: Pass =
    Pass { name: "strip-debug", ir: Ir::Llvm, summary: "Removes the debug information that a container embeds" };
const STRIP_REFLECTION: Pass =
    Pass { name: "strip-reflect", ir: Ir::Llvm, summary: "Removes the reflection data of a container" };

/// The passes on a container's parts. They take effect when it is written, wherever they stand in the pipeline.
pub(super) const PASSES: [Pass; 2] = [STRIP_DEBUG, STRIP_REFLECTION];

pub(super) fn optimise(run: &mut Run, input: &[u8], pdb: Option<&[u8]>) -> Result<(Vec<u8>, Option<Pdb>), Error> {
    let options = run.options;
    if dxil::is_root_signature(input) {
        let text = b"; This container holds only a root signature.\n";
        return Ok((if options.text { text } else { input }.to_vec(), None));
    }
    let (strip_debug, strip_reflection) = (run.has_step(STRIP_DEBUG.name), run.has_step(STRIP_REFLECTION.name));
    let wishes = Wishes { pdb, strip_debug, strip_reflection, ..wishes(options) };
    let reading = run.timed("(read)", || Document::read(input, wishes, options.dialect == Some(Dialect::Llvm37)));
    let Written { bytes, pdb } = cfg_select! {
        feature = "llvm14" => { super::llvm_file::optimise(run, input, reading, wishes) }
        _ => { Err(Error::Unsupported { input: "DXIL or LLVM files", feature: "llvm14" }) }
    }?;
    Ok((bytes, pdb.map(|(name, bytes)| Pdb { name, bytes })))
}

pub(super) fn wishes(options: &Options) -> Wishes<'_> {
    let pdb_name = options.pdb_name.as_ref().map(|name| match name {
        PdbName::Hash => Naming::Hash,
        PdbName::Given(name) => Naming::Given(name),
    });
    Wishes { as_text: options.text, pdb_name, ..Wishes::default() }
}

/// The last stage of a run. `write` adds to the report's warnings.
pub(super) fn write<E: ToString>(
    run: &mut Run,
    write: impl FnOnce(&mut Vec<String>) -> Result<Written, E>,
) -> Result<Written, Error> {
    let mut warnings = Vec::new();
    let written = run.timed("(write)", || write(&mut warnings)).map_err(Error::output)?;
    run.report.warnings.append(&mut warnings);
    Ok(written)
}

/// A module with the file that it came from.
pub(super) struct File<'a, S> {
    module: S,
    envelope: &'a Envelope<'a>,
    has_changed: bool,
}

impl<'a, S: Subject> File<'a, S> {
    /// Runs the passes, and says whether they changed the module itself.
    pub(super) fn optimise(run: &mut Run, module: S, envelope: &'a Envelope) -> Result<bool, Error> {
        let mut file = Self { module, envelope, has_changed: false };
        run.optimise(&mut file).map(|()| file.has_changed)
    }
}

impl<S: Subject> Subject for File<'_, S> {
    const IR: Ir = Ir::Llvm;

    fn apply(&mut self, step: &Step, statistics: &mut opt::Statistics) -> Result<bool, String> {
        let has_part = match step.name {
            name if name == STRIP_DEBUG.name => self.envelope.has_debug_part(),
            name if name == STRIP_REFLECTION.name => self.envelope.has_reflection_part(),
            _ => None,
        };
        has_part.map_or_else(|| self.module.apply(step, statistics).inspect(|changed| self.has_changed |= changed), Ok)
    }

    fn write_back(&mut self) {
        self.module.write_back();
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
