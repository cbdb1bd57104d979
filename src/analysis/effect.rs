//! What an operation may do beside computing its result.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Effect {
    /// Depends on its operands alone: may be merged, speculated and deleted.
    Pure,
    /// Like `Pure`, but undefined for some operands, so it must not run where it did not.
    Trapping,
    /// Reads memory or other state that may change. May be deleted.
    Reads,
    /// Sees the other lanes: never moved, merged or duplicated. May be deleted.
    Convergent,
    /// Writes memory or has another side effect. Stays, in its order.
    Writes,
}

impl Effect {
    pub(crate) fn is_removable_when_unused(self) -> bool {
        self != Self::Writes
    }
}
