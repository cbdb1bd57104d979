//! DXC keeps wave operations inside their loop with branches that always go one way, on a condition that an optimiser
//! must not know. One such branch says nothing about the next.

use super::ir::Module;

/// The function that gives the condition, until DXC has finished the module.
pub(super) const BREAK_FUNCTION: &str = "dx.break";
/// The constant global that it is loaded from afterwards.
pub(super) const BREAK_CONDITION: &str = "dx.break.cond";

pub(super) fn are_in(module: Module) -> bool {
    module.function(BREAK_FUNCTION).is_some() || module.global(BREAK_CONDITION).is_some()
}
