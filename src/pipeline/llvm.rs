//! Runs a pipeline on LLVM IR in memory.

use super::Pass;

pub(super) fn passes() -> impl Iterator<Item = Pass> {
    std::iter::empty()
}
