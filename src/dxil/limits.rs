//! What the readers refuse. LLVM follows types, constants and metadata by recursion, so their depth is bounded.

/// How deep brackets, pointers, constants and named types may nest.
pub(super) const MAX_NESTING: usize = 128;

/// What those add up to, in a pointer to brackets around a named type.
pub(super) const MAX_TYPE_HEIGHT: usize = 3 * MAX_NESTING + 2;

/// How long a chain of metadata nodes may be, each holding the next.
pub(super) const MAX_CHAIN: usize = 1000;

/// Bitcode shares what text repeats. A module may be this many times its size when spelt out, plus `EXPANSION_SLACK`.
pub(super) const MAX_EXPANSION: usize = 200;
pub(super) const EXPANSION_SLACK: usize = 16 << 20;
