//! The SPIR-V passes, judged by `spirv-val`, by snapshots, and by execution on lavapipe.

mod cases;
mod differential;
mod four_passes;
mod lavapipe;
mod pipeline;
mod random_glsl;
mod tools;
