//! A DXIL or LLVM file in memory.

use inkwell::context::Context;
use inkwell::module::Module;

use super::container::{self, Container, Program};
use super::{Error, lower, notes, text};
use crate::llvm::target::Dialect;
use crate::llvm::{self, ir};

pub(crate) struct Document<'ctx> {
    module: Module<'ctx>,
    dialect: Dialect,
    is_text: bool,
}

impl<'ctx> Document<'ctx> {
    /// Reads text, bitcode or a container. `dialect` overrides the one that the file implies.
    pub(crate) fn read(context: &'ctx Context, bytes: &[u8], dialect: Option<Dialect>) -> Result<Self, Error> {
        let binary = |bitcode| -> Result<Self, Error> {
            let module = llvm::file::parse_bitcode(context, bitcode).map_err(Error::NewBitcode)?;
            Ok(Self { dialect: dialect.unwrap_or(Dialect::of((&module).into())), module, is_text: false })
        };
        if bytes.starts_with(container::MAGIC) {
            let container = Container::read(bytes)?;
            let part = container.part(b"ILDB").or(container.part(b"DXIL")).unwrap_or_default();
            return binary(Program::read(b"DXIL", part)?.bitcode);
        }
        if bytes.starts_with(b"BC\xc0\xde") {
            return binary(bytes);
        }
        let parsed = text::parse(context, bytes).map_err(|fault| fault.at_line(bytes))?;
        let handle = ir::Module::from(&parsed.module);
        let dialect = dialect.unwrap_or(if parsed.is_old { Dialect::Llvm37 } else { Dialect::of(handle) });
        match dialect {
            Dialect::Llvm37 => notes::mark_default_alignments(handle, &parsed.stated_alignments),
            Dialect::Llvm14 => notes::settle(handle),
        }
        Ok(Self { module: parsed.module, dialect, is_text: true })
    }

    pub(crate) fn module(&self) -> &Module<'ctx> {
        &self.module
    }

    /// The dialect in which it will be written.
    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Writes the form that was read, or text if that is asked for.
    pub(crate) fn write(&self, as_text: bool, _warnings: &mut Vec<String>) -> Result<Vec<u8>, Error> {
        write_module(&self.module, self.dialect, as_text || self.is_text)
    }
}

/// Writes a module that a front end has built, as text or as bare bitcode.
pub(crate) fn write_module(module: &Module, dialect: Dialect, as_text: bool) -> Result<Vec<u8>, Error> {
    match (dialect, as_text) {
        (Dialect::Llvm14, true) => Ok(ir::Module::from(module).text().into_bytes()),
        (Dialect::Llvm14, false) => Ok(llvm::file::bitcode(module)),
        (Dialect::Llvm37, true) => Ok(text::print(&lower::lower(module.into())?).into_bytes()),
        (Dialect::Llvm37, false) => Err(Error::ContainerDialect),
    }
}
