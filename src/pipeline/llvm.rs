//! Runs a pipeline on LLVM IR in memory.

use inkwell::module::Module;
use inkwell::values::FunctionValue;

use super::run::Subject;
use super::{Dialect, Error, Ir, Options, Pass, Pipeline, Report, Run, Step, Target};
use crate::combine;
use crate::llvm::passes::{Context, PASSES};
use crate::llvm::{ir, target, verify};

/// `O` never makes a module larger, so it serves for size too.
const FOR_SIZE: Pass = Pass { name: "Os", ir: Ir::Llvm, summary: "The same as O" };

pub(super) fn passes() -> impl Iterator<Item = Pass> {
    PASSES.iter().map(|pass| Pass { name: pass.name, ir: Ir::Llvm, summary: pass.summary }).chain([FOR_SIZE])
}

impl Pipeline {
    /// Optimises a copy of a module, in the same context. The module and every handle into it stay as they are.
    pub fn run_on_copy<'ctx>(&self, module: &Module<'ctx>, options: &Options) -> Result<(Module<'ctx>, Report), Error> {
        verify::module(module.into()).map_err(Error::Input)?;
        let copy = ir::Module::copy_of(module);
        let report = self.run_in_memory((&copy).into(), None, options)?;
        Ok((copy, report))
    }

    /// Optimises a module in place, which saves the time that [`Pipeline::run_on_copy`] takes to copy it.
    ///
    /// After [`Error::Pass`] or [`Error::Verification`] the module may be partly changed; other errors leave it alone.
    ///
    /// # Safety
    /// Passes free instructions, blocks, functions and globals, and inkwell's handles do not borrow their module. So no
    /// handle into the module that was made before the call may be used after it: look values up again. That includes
    /// uses, names, constants and metadata that refer to its contents, and a builder that is positioned in it.
    ///
    /// ```compile_fail,E0133
    /// fn optimise(pipeline: &shadefold::Pipeline, module: &shadefold::inkwell::module::Module) {
    ///     let _ = pipeline.run_on_module(module, &Default::default());
    /// }
    /// ```
    #[allow(unsafe_code)]
    pub unsafe fn run_on_module(&self, module: &Module, options: &Options) -> Result<Report, Error> {
        self.run_in_memory(module.into(), None, options)
    }

    /// Like [`Pipeline::run_on_module`], for one function. Its module may gain declarations, and loses nothing.
    ///
    /// # Safety
    /// As for [`Pipeline::run_on_module`], but handles on the module's functions and globals stay good.
    #[allow(unsafe_code)]
    pub unsafe fn run_on_function(&self, function: FunctionValue, options: &Options) -> Result<Report, Error> {
        let function = ir::Function::from(function);
        self.run_in_memory(function.module(), Some(function), options)
    }

    fn run_in_memory(
        &self,
        module: ir::Module,
        only: Option<ir::Function>,
        options: &Options,
    ) -> Result<Report, Error> {
        let mut run = Run::new(&self.steps, options, Ir::Llvm)?;
        run.optimise(&mut InMemory::new(module, only, dialect_of(module, options), options))?;
        Ok(run.report)
    }
}

/// A module, or one function of it.
pub(super) struct InMemory {
    module: ir::Module,
    only: Option<ir::Function>,
    target: target::Target,
    dialect: target::Dialect,
    combine: combine::Options,
}

impl InMemory {
    pub(super) fn new(
        module: ir::Module,
        only: Option<ir::Function>,
        dialect: target::Dialect,
        options: &Options,
    ) -> Self {
        let target = match options.target {
            Some(Target::Dxil) => target::Target::Dxil,
            Some(Target::Llvm) => target::Target::Llvm,
            None => target::Target::of(module),
        };
        Self { module, only, target, dialect, combine: options.for_combiner() }
    }
}

pub(super) fn dialect_of(module: ir::Module, options: &Options) -> target::Dialect {
    chosen_dialect(options).unwrap_or_else(|| target::Dialect::of(module))
}

pub(super) fn chosen_dialect(options: &Options) -> Option<target::Dialect> {
    options.dialect.map(|dialect| match dialect {
        Dialect::Llvm37 => target::Dialect::Llvm37,
        Dialect::Llvm14 => target::Dialect::Llvm14,
    })
}

impl Subject for InMemory {
    const IR: Ir = Ir::Llvm;

    fn apply(&mut self, step: &Step, statistics: &mut combine::Statistics) -> Result<bool, String> {
        let name = if step.name == FOR_SIZE.name { "O" } else { step.name };
        let pass =
            PASSES.iter().find(|pass| pass.name == name).ok_or("it works on a DXIL container, not on a bare module")?;
        let Self { module, only, target, dialect, ref combine } = *self;
        Ok(pass.apply(module, &mut Context { target, dialect, only, combine, statistics }))
    }

    fn verify(&mut self) -> Result<(), String> {
        self.only.map_or_else(|| verify::module(self.module), verify::function)
    }

    fn listing(&mut self) -> Result<String, String> {
        Ok(self.module.text())
    }

    fn instruction_count(&self) -> usize {
        let count = |function: ir::Function| function.instructions().filter(|inst| !inst.is_debug()).count();
        self.only.map_or_else(|| self.module.functions().map(count).sum(), count)
    }
}
