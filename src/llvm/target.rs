//! Who consumes a module, and in which version of the IR.

use super::ir::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Dxil,
    Llvm,
}

impl Target {
    /// DXIL where the triple or the metadata says so. opt-14 replaces the triple, so that alone is not enough.
    pub(crate) fn of(module: Module) -> Self {
        let has_dx_metadata = || module.all_named_metadata().any(|(name, _)| name.starts_with(b"dx."));
        if module.triple().starts_with(b"dxil") || has_dx_metadata() { Self::Dxil } else { Self::Llvm }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Llvm37,
    Llvm14,
}

impl Dialect {
    pub(crate) fn of(module: Module) -> Self {
        match Target::of(module) {
            Target::Dxil => Self::Llvm37,
            Target::Llvm => Self::Llvm14,
        }
    }
}
