//! A container with its modules decoded, and how its parts follow when the code changes.

use super::program::Program;
use super::{
    Code, Container, DEBUG_PROGRAM, FEATURES, PIPELINE_STATE, PROGRAM, RUNTIME_DATA, agreement, graft, hash,
    part_error, psv, rdat,
};
use crate::dxil::model::Module;
use crate::dxil::orphans::Symbols;
use crate::dxil::shader::{self, Needs, Shader, flags};
use crate::dxil::{Error, bitcode, lower};
use crate::llvm::ir;

pub(in crate::dxil) struct Package {
    container: Container,
    /// What a driver loads.
    shipped: Module,
    /// The same code with its debug information.
    debug: Option<Module>,
}

impl Package {
    pub(in crate::dxil) fn read(bytes: &[u8]) -> Result<Self, Error> {
        let container = Container::read(bytes)?;
        let decode = |code| {
            let program = container.program(code)?;
            program.map(|program| bitcode::read(program.bitcode).map_err(|error| part_error(code, error))).transpose()
        };
        let Some(shipped) = decode(PROGRAM)? else {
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
        let debug = decode(DEBUG_PROGRAM)?;
        agreement::check(&container, &shipped, debug.as_ref())?;
        Ok(Self { container, shipped, debug })
    }

    /// The module to optimise: the one with debug information, if there is one.
    pub(in crate::dxil) fn source(&self) -> &Module {
        self.debug.as_ref().unwrap_or(&self.shipped)
    }

    /// Names the part that `source` came from.
    pub(in crate::dxil) fn blame_source(&self, error: Error) -> Error {
        part_error(if self.debug.is_some() { DEBUG_PROGRAM } else { PROGRAM }, error)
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
        warnings: &mut Vec<String>,
    ) -> Result<Vec<u8>, Error> {
        let mut container = self.container.clone();
        let source = lower::lower(optimised, orphans)?;
        // Keeping the old bytes for the old code keeps its hash, and so the link to its PDB.
        if bitcode::write(&source) != bitcode::write(self.source()) {
            let (shipped, debug) = match self.debug {
                Some(_) => (graft::shipped_module(optimised, orphans, &self.shipped)?, Some(source)),
                None => (source, None),
            };
            self.replace_code(&mut container, shipped, debug)?;
        }
        hash::update(&self.container, &mut container, warnings)?;
        Ok(container.write())
    }

    fn replace_code(
        &self,
        container: &mut Container,
        mut shipped: Module,
        mut debug: Option<Module>,
    ) -> Result<(), Error> {
        if let (Some(before), Some(after)) = (self.needs(&self.shipped), self.needs(&shipped)) {
            debug.iter_mut().chain([&mut shipped]).for_each(|module| shader::update_flags(module, &before, &after));
            let shader = Shader::of(&shipped).expect("it has needs");
            container.edit(FEATURES, |_| Ok(flags::features(shader.declared_flags()).to_le_bytes().into()))?;
            container.edit(PIPELINE_STATE, |part| psv::updated(part, shader, &after))?;
            container.edit(RUNTIME_DATA, |part| rdat::updated(part, &before, &after))?;
        }
        for (code, module) in [(PROGRAM, Some(shipped)), (DEBUG_PROGRAM, debug)] {
            if let (Some(old), Some(module)) = (self.container.program(code)?, module) {
                container.edit(code, |_| Ok(Program { bitcode: &bitcode::write(&module), ..old }.write()))?;
            }
        }
        Ok(())
    }
}

impl Container {
    pub(super) fn program(&self, code: &Code) -> Result<Option<Program<'_>>, Error> {
        self.part(code).map(|part| Program::read(code, part)).transpose()
    }
}
