//! A container with its modules decoded, and how its parts follow when the code changes.

use super::debug_output::{DebugOutput, Naming};
use super::pdb::Pdb;
use super::{
    Container, DEBUG_PROGRAM, FEATURES, PIPELINE_STATE, PRIVATE, PROGRAM, REFLECTION, RUNTIME_DATA, agreement, graft,
    hash, part_error, psv, rdat,
};
use crate::dxil::model::Module;
use crate::dxil::orphans::Symbols;
use crate::dxil::shader::{self, ConstantUse, Needs, Shader, flags};
use crate::dxil::{Error, bitcode, lower};
use crate::llvm::ir;

/// What is asked of a container beside its new code.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wishes<'a> {
    /// The PDB of the old code.
    pub(crate) pdb: Option<&'a [u8]>,
    pub(crate) pdb_name: Option<Naming<'a>>,
    pub(crate) strip_debug: bool,
    pub(crate) strip_reflection: bool,
}

/// A file, and the PDB that goes with it under its name.
pub(crate) struct Written {
    pub(crate) bytes: Vec<u8>,
    pub(crate) pdb: Option<(String, Vec<u8>)>,
}

pub(crate) struct Package {
    container: Container,
    /// What a driver loads.
    shipped: Module,
    /// The same code with its debug information.
    embedded: Option<Module>,
    pdb: Option<Pdb>,
    has_private_pdb: bool,
}

/// The same new code, for each place that holds it.
struct Modules {
    shipped: Module,
    embedded: Option<Module>,
    in_pdb: Option<Module>,
}

impl Package {
    pub(in crate::dxil) fn read(bytes: &[u8], pdb: Option<&[u8]>) -> Result<Self, Error> {
        let container = Container::read(bytes)?;
        let Some(shipped) = container.module(PROGRAM)? else {
            let is_older = [b"SHDR", b"SHEX"].iter().any(|code| container.part(code).is_some());
            return Err(part_error(
                PROGRAM,
                if is_older {
                    "it is missing: this is byte code for shader model 5 or earlier"
                } else {
                    "it is missing"
                },
            ));
        };
        let embedded = container.module(DEBUG_PROGRAM)?;
        agreement::check(&container, &shipped, embedded.as_ref())?;
        let given = pdb.map(|bytes| Pdb::read(bytes, &container, &shipped)).transpose()?;
        // Whatever else PRIV holds is its owner's business.
        let private = container.part(PRIVATE).and_then(|bytes| Pdb::read(bytes, &container, &shipped).ok());
        Ok(Self { container, shipped, embedded, has_private_pdb: private.is_some(), pdb: given.or(private) })
    }

    /// Leaves the shipped module as the only one.
    pub(in crate::dxil) fn forget_debug_modules(&mut self) {
        (self.embedded, self.pdb) = (None, None);
    }

    /// Whether the container has the part that `strip_debug` removes.
    pub(crate) fn has_debug_part(&self) -> bool {
        self.container.part(DEBUG_PROGRAM).is_some()
    }

    /// Whether it has the part that `strip_reflection` removes.
    pub(crate) fn has_reflection_part(&self) -> bool {
        self.container.part(REFLECTION).is_some()
    }

    fn module_in_pdb(&self) -> Option<&Module> {
        self.pdb.as_ref()?.module.as_ref()
    }

    /// The module to optimise: one with debug information, if there is one.
    pub(in crate::dxil) fn source(&self) -> &Module {
        self.embedded.as_ref().or(self.module_in_pdb()).unwrap_or(&self.shipped)
    }

    /// Names the part that `source` came from.
    pub(in crate::dxil) fn blame_source(&self, error: Error) -> Error {
        match (&self.embedded, self.module_in_pdb()) {
            (Some(_), _) => part_error(DEBUG_PROGRAM, error),
            (None, Some(_)) => part_error(DEBUG_PROGRAM, error).in_pdb(),
            (None, None) => part_error(PROGRAM, error),
        }
    }

    /// What a module of this container needs.
    pub(in crate::dxil) fn needs(&self, module: &Module) -> Option<Needs> {
        Needs::of(module, self.container.part(RUNTIME_DATA).is_some_and(rdat::has_tier_1_1_subobjects))
    }

    /// The signed container for `optimised`, which was made from `source`.
    pub(in crate::dxil) fn write(
        &self,
        optimised: ir::Module,
        orphans: &Symbols,
        wishes: Wishes,
        warnings: &mut Vec<String>,
    ) -> Result<Written, Error> {
        let mut container = self.container.clone();
        container.parts.retain(|(code, _)| !(wishes.strip_reflection && code == REFLECTION));
        let mut modules = self.changed_modules(optimised, orphans)?;
        if let Some(modules) = &mut modules {
            self.replace_code(&mut container, modules, warnings)?;
        }
        hash::update(&self.container, &mut container, warnings)?;
        let debug_output = DebugOutput {
            old: &self.container,
            pdb: self.pdb.as_ref(),
            is_given: wishes.pdb.is_some(),
            is_private: self.has_private_pdb,
            name: wishes.pdb_name,
            module: modules.as_ref().and_then(|modules| modules.in_pdb.as_ref()),
        };
        let pdb = debug_output.write(&mut container, warnings)?;
        container.parts.retain(|(code, _)| !(wishes.strip_debug && code == DEBUG_PROGRAM));
        Ok(Written { bytes: container.write(), pdb })
    }

    /// `None` if the code is the old one. Keeping its bytes keeps its hash, and so the link to its PDB.
    fn changed_modules(&self, optimised: ir::Module, orphans: &Symbols) -> Result<Option<Modules>, Error> {
        let source = lower::lower(optimised, orphans)?;
        if bitcode::write(&source) == bitcode::write(self.source()) {
            return Ok(None);
        }
        let (embedded, in_pdb) = match (&self.embedded, self.module_in_pdb()) {
            (None, None) => return Ok(Some(Modules { shipped: source, embedded: None, in_pdb: None })),
            (None, Some(_)) => (None, Some(source)),
            (Some(_), old) => {
                let in_pdb = old.map(|old| graft::module_for_pdb(source.clone(), old));
                (Some(source), in_pdb)
            }
        };
        let shipped = graft::shipped_module(optimised, orphans, &self.shipped)?;
        let has_changed = bitcode::write(&shipped) != bitcode::write(&self.shipped);
        Ok(has_changed.then_some(Modules { shipped, embedded, in_pdb }))
    }

    fn replace_code(
        &self,
        container: &mut Container,
        new: &mut Modules,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        let mut reflection = reflection_module(container, warnings);
        if let (Some(before), Some(after)) = (self.needs(&self.shipped), self.needs(&new.shipped)) {
            reflection.iter_mut().for_each(|module| shader::update_counters(module, &new.shipped));
            let constants = ConstantUse::new(&self.shipped, &new.shipped);
            let copies = [&mut new.embedded, &mut new.in_pdb, &mut reflection].into_iter().flatten();
            for module in copies.chain([&mut new.shipped]) {
                shader::update_flags(module, &before, &after);
                constants.update_marks(module);
            }
            let shader = Shader::of(&new.shipped).expect("it has needs");
            container.edit(FEATURES, |_| Ok(flags::features(shader.declared_flags()).to_le_bytes().into()))?;
            container.edit(PIPELINE_STATE, |part| psv::updated(part, shader, &after))?;
            container.edit(RUNTIME_DATA, |part| rdat::updated(part, &before, &after))?;
        }
        let modules =
            [(PROGRAM, Some(&new.shipped)), (DEBUG_PROGRAM, new.embedded.as_ref()), (REFLECTION, reflection.as_ref())];
        modules.into_iter().filter_map(|(code, module)| Some(container.replace_module(code, module?))).collect()
    }
}

/// The validator does not look into STAT, so one that cannot be read is no reason to refuse the shader.
fn reflection_module(container: &Container, warnings: &mut Vec<String>) -> Option<Module> {
    container.module(REFLECTION).unwrap_or_else(|error| {
        warnings.push(format!("reflection still describes the old code: {error}"));
        None
    })
}
