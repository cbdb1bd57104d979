//! Who consumes a module, and in which version of the IR.

use crate::dxil::ir::Ir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Dxil,
    Llvm,
}

impl Target {
    /// DXIL where the triple or the metadata says so. opt-14 replaces the triple, so that alone is not enough.
    pub(crate) fn of(ir: &impl Ir) -> Self {
        let has_dx_metadata = || ir.named_metadata().any(|(name, _)| name.starts_with(b"dx."));
        if ir.triple().starts_with(b"dxil") || has_dx_metadata() { Self::Dxil } else { Self::Llvm }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Llvm37,
    Llvm14,
}

impl Dialect {
    pub(crate) fn of(ir: &impl Ir) -> Self {
        match Target::of(ir) {
            Target::Dxil => Self::Llvm37,
            Target::Llvm => Self::Llvm14,
        }
    }
}
