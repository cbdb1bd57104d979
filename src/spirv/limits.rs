//! The limits on a module, as docs/spirv.md states them.

/// The largest input.
pub(super) const INPUT_BYTES: usize = 256 << 20;

/// The largest id bound that every consumer must accept.
pub(super) const ID_BOUND: u32 = 0x3F_FFFF;

/// The deepest nesting of structured control flow that every consumer must accept.
pub(super) const CONTROL_FLOW_DEPTH: u32 = 1023;

/// The deepest nesting of types and of composite constants. Passes may recurse over either.
pub(super) const TYPE_DEPTH: u32 = 256;

/// The default for the number of instructions that inlining may add.
pub(super) const INLINED_INSTRUCTIONS: u64 = 8_000_000;
