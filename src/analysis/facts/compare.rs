//! How two integers may compare, and what a comparison tells about each.

use super::Facts;

bitflags::bitflags! {
    /// The ways in which a left integer may stand to a right one. Below and above are unsigned; less and greater, signed.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(crate) struct Outcomes: u8 {
        const EQUAL = 1;
        const BELOW_LESS = 2;
        const BELOW_GREATER = 4;
        const ABOVE_LESS = 8;
        const ABOVE_GREATER = 16;
        const BELOW = 2 | 4;
        const ABOVE = 8 | 16;
        const LESS = 2 | 8;
        const GREATER = 4 | 16;
    }
}

impl Outcomes {
    /// The same, with left and right exchanged.
    pub(crate) fn mirrored(self) -> Self {
        Self::from_bits_retain(self.bits() & 1 | (self.bits() >> 1).reverse_bits() >> 3)
    }

    /// The answer to a test that holds for `wanted`, if these outcomes settle it.
    pub(crate) fn decide(self, wanted: Self) -> Option<bool> {
        match (self.intersects(wanted), self.intersects(!wanted)) {
            (true, false) => Some(true),
            (false, true) => Some(false),
            _ => None,
        }
    }
}

impl Facts {
    pub(crate) fn compare(&self, right: &Self) -> Outcomes {
        let may_be_equal = self.zeros & right.ones == 0
            && self.ones & right.zeros == 0
            && self.umin.max(right.umin) <= self.umax.min(right.umax)
            && self.smin.max(right.smin) <= self.smax.min(right.smax);
        let unless = |impossible: bool, outcomes: Outcomes| if impossible { !outcomes } else { Outcomes::all() };
        unless(!may_be_equal, Outcomes::EQUAL)
            & unless(self.umin >= right.umax, Outcomes::BELOW)
            & unless(self.umax <= right.umin, Outcomes::ABOVE)
            & unless(self.smin >= right.smax, Outcomes::LESS)
            & unless(self.smax <= right.smin, Outcomes::GREATER)
    }

    /// Sharpens these facts, given that the value stands to `right` in one of `outcomes`.
    pub(crate) fn given(&self, outcomes: Outcomes, right: &Self) -> Self {
        if outcomes == Outcomes::EQUAL {
            return self.intersect(right);
        }
        let gap = !outcomes.contains(Outcomes::EQUAL);
        let mut bounds = *self;
        let at_end = |end_matches: bool| gap && right.constant().is_some() && end_matches;
        if !outcomes.intersects(Outcomes::ABOVE) || at_end(self.umax == right.umax) {
            bounds.umax = right.umax.saturating_sub(gap.into());
        }
        if !outcomes.intersects(Outcomes::BELOW) || at_end(self.umin == right.umin) {
            bounds.umin = right.umin.saturating_add(gap.into());
        }
        if !outcomes.intersects(Outcomes::GREATER) || at_end(self.smax == right.smax) {
            bounds.smax = right.smax.saturating_sub(gap.into());
        }
        if !outcomes.intersects(Outcomes::LESS) || at_end(self.smin == right.smin) {
            bounds.smin = right.smin.saturating_add(gap.into());
        }
        self.intersect(&bounds)
    }
}
