//! Transfer functions of logic, shifts and casts.

use super::{Facts, mask, signed};

impl Facts {
    pub(crate) fn and(&self, other: &Self) -> Self {
        let (zeros, ones) = (self.zeros | other.zeros, self.ones & other.ones);
        Self { zeros, ones, umax: self.umax.min(other.umax), ..self.with_shared_sign_bits(other) }.settled()
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        let (zeros, ones) = (self.zeros & other.zeros, self.ones | other.ones);
        let (umin, umax) = (self.umin.max(other.umin), self.umax.saturating_add(other.umax));
        Self { zeros, ones, umin, umax, ..self.with_shared_sign_bits(other) }.settled()
    }

    pub(crate) fn xor(&self, other: &Self) -> Self {
        if other.ones == mask(self.width) {
            return other.sub(self, false, false);
        }
        let zeros = self.zeros & other.zeros | self.ones & other.ones;
        let ones = self.zeros & other.ones | self.ones & other.zeros;
        Self { zeros, ones, ..self.with_shared_sign_bits(other) }.settled()
    }

    pub(crate) fn shl(&self, amount: &Self, nuw: bool, nsw: bool) -> Self {
        let (width, (least, most)) = (self.width, amount.shift_range());
        let scaled = self.mul(&Self::unsigned(width, 1 << least, 1 << most), nuw, nsw && most < width - 1);
        let (zeros, ones) = if least == most { (self.zeros << least, self.ones << least) } else { (0, 0) };
        let zeros = zeros | mask(least + self.zeros.trailing_ones());
        Self { zeros: scaled.zeros | zeros & mask(width), ones: scaled.ones | ones & mask(width), ..scaled }.settled()
    }

    pub(crate) fn lshr(&self, amount: &Self) -> Self {
        let (least, most) = amount.shift_range();
        let (zeros, ones) = if least == most { (self.zeros >> least, self.ones >> least) } else { (0, 0) };
        Self { zeros, ones, umin: self.umin >> most, umax: self.umax >> least, ..Self::unknown(self.width) }.settled()
    }

    pub(crate) fn ashr(&self, amount: &Self) -> Self {
        let (least, most) = amount.shift_range();
        let (zeros, ones) = if least == most { (self.zeros >> least, self.ones >> least) } else { (0, 0) };
        let smin = (self.smin >> least).min(self.smin >> most);
        let smax = (self.smax >> least).max(self.smax >> most);
        Self { zeros, ones, smin, smax, ..Self::unknown(self.width) }.settled()
    }

    pub(crate) fn zext(&self, width: u32) -> Self {
        Self { zeros: self.zeros, ones: self.ones, umin: self.umin, umax: self.umax, ..Self::unknown(width) }.settled()
    }

    pub(crate) fn sext(&self, width: u32) -> Self {
        let extend = |bits| signed(bits, self.width) as u64 & mask(width);
        let (zeros, ones, umin, umax) = (extend(self.zeros), extend(self.ones), extend(self.umin), extend(self.umax));
        Self { width, zeros, ones, umin, umax, ..*self }.settled()
    }

    pub(crate) fn trunc(&self, width: u32) -> Self {
        let all = mask(width);
        let mut low = Self { zeros: self.zeros & all, ones: self.ones & all, ..Self::unknown(width) };
        if self.umin >> width == self.umax >> width {
            (low.umin, low.umax) = (self.umin & all, self.umax & all);
        }
        if self.smin >= low.smin && self.smax <= low.smax {
            (low.smin, low.smax) = (self.smin, self.smax);
        }
        low.settled()
    }

    /// The number of set bits, as an integer of `width` bits.
    pub(crate) fn count_ones(&self, width: u32) -> Self {
        Self::unsigned(width, self.ones.count_ones().into(), (self.width - self.zeros.count_ones()).into())
    }

    /// Hardware takes an oversized amount modulo the width, so such an amount may act as any other.
    fn shift_range(&self) -> (u32, u32) {
        if self.umax < self.width.into() { (self.umin as u32, self.umax as u32) } else { (0, self.width - 1) }
    }

    /// Bitwise logic keeps the copies of the sign that both operands have.
    fn with_shared_sign_bits(&self, other: &Self) -> Self {
        let magnitude = (!self.smin).max(self.smax).max(!other.smin).max(other.smax);
        let smax = mask(64 - magnitude.leading_zeros()) as i64;
        Self { smin: !smax, smax, ..Self::unknown(self.width) }
    }
}
