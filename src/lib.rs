//! A shader optimiser for DXIL and SPIR-V.

mod analysis;
mod combine;
#[cfg(feature = "llvm14")]
mod dxil;
#[cfg(feature = "llvm")]
mod llvm;
mod spirv;
