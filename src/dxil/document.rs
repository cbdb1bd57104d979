//! A DXIL or LLVM file in memory.

use inkwell::context::Context;
use inkwell::module::Module;

use super::container::{self, Package, Wishes, Written};
use super::limits::{EXPANSION_SLACK, MAX_EXPANSION};
use super::orphans::{self, Symbols};
use super::shader::{self, Needs};
use super::text::Parsed;
use super::{Error, bitcode, chains, lower, model, notes, text};
use crate::llvm::target::Dialect;
use crate::llvm::{self, ir};

pub(crate) struct Document<'ctx> {
    module: Module<'ctx>,
    dialect: Dialect,
    form: Form,
    as_text: bool,
    wishes: Wishes<'ctx>,
    /// What the code of a finished shader needed when it was read.
    needs: Option<Needs>,
}

enum Form {
    Text,
    Bitcode,
    Container(Box<Package>),
}

impl<'ctx> Document<'ctx> {
    /// Reads text, bitcode or a container. `dialect` overrides the one that the file implies.
    /// Of `wishes`, which are for a container, the PDB is read here. `as_text` says how the result will be written.
    pub(crate) fn read(
        context: &'ctx Context,
        bytes: &[u8],
        dialect: Option<Dialect>,
        wishes: Wishes<'ctx>,
        as_text: bool,
    ) -> Result<Self, Error> {
        let (parsed, form, needs) = if bytes.starts_with(container::MAGIC) {
            let mut package = Package::read(bytes, wishes.pdb)?;
            if as_text && wishes.strip_debug {
                package.forget_debug_modules();
            }
            let parsed = lift(context, package.source(), bytes.len()).map_err(|error| package.blame_source(error))?;
            let needs = package.needs(package.source());
            (parsed, Form::Container(package.into()), needs)
        } else if bitcode::is_newer(bytes) {
            bitcode::check_layout(bytes)?;
            let module = llvm::file::parse_bitcode(context, bytes).map_err(Error::NewBitcode)?;
            let needs = needs_of(&module);
            (Parsed { module, is_old: false, stated_alignments: Vec::new() }, Form::Bitcode, needs)
        } else if bytes.starts_with(bitcode::MAGIC) {
            let decoded = bitcode::read(bytes)?;
            (lift(context, &decoded, bytes.len())?, Form::Bitcode, Needs::of(&decoded, false))
        } else {
            let parsed = text::parse(context, bytes).map_err(|fault| fault.at_line(bytes))?;
            chains::check((&parsed.module).into())?;
            let needs = needs_of(&parsed.module);
            (parsed, Form::Text, needs)
        };

        let handle = ir::Module::from(&parsed.module);
        let dialect = dialect.unwrap_or(if parsed.is_old { Dialect::Llvm37 } else { Dialect::of(handle) });
        match dialect {
            Dialect::Llvm37 => notes::mark_default_alignments(handle, &parsed.stated_alignments),
            Dialect::Llvm14 => notes::settle(handle),
        }
        let as_text = as_text || matches!(form, Form::Text);
        Ok(Self { module: parsed.module, dialect, form, as_text, wishes, needs })
    }

    pub(crate) fn module(&self) -> &Module<'ctx> {
        &self.module
    }

    /// The dialect in which it will be written.
    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// `None` for bare text or bitcode.
    pub(crate) fn package(&self) -> Option<&Package> {
        if let Form::Container(package) = &self.form { Some(package) } else { None }
    }

    /// Writes the form that was read, or text if that is asked for. The module must have been verified.
    pub(crate) fn write(&self, warnings: &mut Vec<String>) -> Result<Written, Error> {
        let (package, as_text) = (self.package(), self.as_text);
        let handle = ir::Module::from(&self.module);
        let orphans = || orphans::find(handle, self.needs.as_ref());
        let bytes = match (self.dialect, package.filter(|_| !as_text)) {
            (Dialect::Llvm14, Some(_)) => return Err(Error::ContainerDialect),
            (Dialect::Llvm14, None) => write_module(&self.module, Dialect::Llvm14, as_text)?,
            (Dialect::Llvm37, Some(package)) => return package.write(handle, &orphans(), self.wishes, warnings),
            (Dialect::Llvm37, None) => {
                let mut module = lower::lower(handle, &orphans())?;
                let after = package.map_or_else(|| Needs::of(&module, false), |package| package.needs(&module));
                if let (Some(before), Some(after)) = (&self.needs, after) {
                    shader::update_flags(&mut module, before, &after);
                }
                encode(&module, as_text)
            }
        };
        Ok(Written { bytes, pdb: None })
    }
}

/// Hands a decoded module to LLVM.
fn lift<'ctx>(context: &'ctx Context, decoded: &model::Module, file_size: usize) -> Result<Parsed<'ctx>, Error> {
    let limit = file_size.saturating_mul(MAX_EXPANSION).saturating_add(EXPANSION_SLACK);
    let text = text::print_for_llvm(decoded, limit).ok_or(Error::Expansion { limit })?;
    let parsed = text::parse(context, text.as_bytes()).map_err(|fault| fault.at_statement(text.as_bytes()))?;
    chains::check((&parsed.module).into())?;
    Ok(Parsed { is_old: true, ..parsed })
}

fn needs_of(module: &Module) -> Option<Needs> {
    let handle = ir::Module::from(module);
    let is_finished =
        !handle.named_metadata("dx.entryPoints").is_empty() && handle.named_metadata("pauseresume").is_empty();
    // Lowering trusts a module, and the caller reports one that is invalid.
    let lowered = (is_finished && llvm::verify::module(handle).is_ok())
        .then(|| lower::lower(handle, &Symbols::default()).ok())??;
    Needs::of(&lowered, false)
}

fn encode(module: &model::Module, as_text: bool) -> Vec<u8> {
    if as_text { text::print(module).into_bytes() } else { bitcode::write(module) }
}

/// Writes a verified module that a front end has built, as text or as bare bitcode.
pub(crate) fn write_module(module: &Module, dialect: Dialect, as_text: bool) -> Result<Vec<u8>, Error> {
    match (dialect, as_text) {
        (Dialect::Llvm14, true) => Ok(ir::Module::from(module).text().into_bytes()),
        (Dialect::Llvm14, false) => Ok(llvm::file::bitcode(module)),
        (Dialect::Llvm37, _) => Ok(encode(&lower::lower(module.into(), &Symbols::default())?, as_text)),
    }
}
