//! The SPIR-V passes, judged by `spirv-val`, by snapshots, and by execution on lavapipe.

mod cases;
mod damage;
mod differential;
mod format;
mod four_passes;
mod growth;
mod lavapipe;
mod legalise;
mod pipeline;
mod random_arithmetic;
mod random_glsl;
mod tools;
