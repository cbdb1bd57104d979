//! SPIR-V modules and their passes.

#![forbid(unsafe_code)]
