//! What the readers refuse. LLVM follows types, constants and metadata by recursion, so their depth is bounded.

/// How deep brackets may nest in text, and constants in bitcode.
pub(super) const MAX_NESTING: usize = 128;

/// How long a chain of named types or of metadata nodes may be, each holding the next.
pub(super) const MAX_CHAIN: usize = 1000;

/// Bitcode shares what text repeats. A module may be this many times its size when spelt out, plus `EXPANSION_SLACK`.
pub(super) const MAX_EXPANSION: usize = 200;
pub(super) const EXPANSION_SLACK: usize = 16 << 20;
