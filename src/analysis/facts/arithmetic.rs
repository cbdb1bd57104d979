//! Transfer functions of arithmetic. `nuw` and `nsw` promise that the result does not wrap.

use super::{Facts, mask, signed};

/// The least and the greatest result of an operation, before it wraps.
type Span = (i128, i128);

impl Facts {
    pub(crate) fn add(&self, other: &Self, nuw: bool, nsw: bool) -> Self {
        if !nuw && !nsw && (self.is_unknown() || other.is_unknown()) {
            return Self::unknown(self.width);
        }
        let ((a, b), (c, d)) = (self.spans(), other.spans());
        self.carried(other.zeros, other.ones, 0).within((a.0 + c.0, a.1 + c.1), nuw, (b.0 + d.0, b.1 + d.1), nsw)
    }

    pub(crate) fn sub(&self, other: &Self, nuw: bool, nsw: bool) -> Self {
        let ((a, b), (c, d)) = (self.spans(), other.spans());
        self.carried(other.ones, other.zeros, 1).within((a.0 - c.1, a.1 - c.0), nuw, (b.0 - d.1, b.1 - d.0), nsw)
    }

    pub(crate) fn mul(&self, other: &Self, nuw: bool, nsw: bool) -> Self {
        if !nuw && !nsw && self.is_unknown() && other.zeros & 1 == 0 {
            return *self;
        }
        let trailing_zeros = mask(self.zeros.trailing_ones() + other.zeros.trailing_ones());
        let exact = mask((self.zeros | self.ones).trailing_ones().min((other.zeros | other.ones).trailing_ones()));
        let low = self.ones.wrapping_mul(other.ones);
        let zeros = (trailing_zeros | !low & exact) & mask(self.width);
        let bits = Self { zeros, ones: low & exact, ..Self::unknown(self.width) };
        let ((a, b), (c, d)) = (self.spans(), other.spans());
        // Only two 64-bit factors saturate, and the result then says nothing.
        let unsigned = a.1.checked_mul(c.1).map_or((0, i128::MAX), |most| (a.0 * c.0, most));
        bits.within(unsigned, nuw, corners(b, d, |x, y| x * y), nsw)
    }

    /// The upper half of the double-width unsigned product.
    pub(crate) fn mul_high(&self, other: &Self) -> Self {
        let high = |a: u64, b: u64| ((u128::from(a) * u128::from(b)) >> self.width) as u64;
        Self::unsigned(self.width, high(self.umin, other.umin), high(self.umax, other.umax))
    }

    /// Shaders do divide by zero, and get some value: so a divisor that may be zero leaves nothing known.
    pub(crate) fn udiv(&self, divisor: &Self) -> Self {
        match divisor.umin {
            0 => Self::unknown(self.width),
            _ => Self::unsigned(self.width, self.umin / divisor.umax, self.umax / divisor.umin),
        }
    }

    pub(crate) fn urem(&self, divisor: &Self) -> Self {
        match divisor.umin {
            0 => Self::unknown(self.width),
            _ => Self { umax: self.umax.min(divisor.umax - 1), ..self.bits_below_factor_of(divisor) }.settled(),
        }
    }

    pub(crate) fn sdiv(&self, divisor: &Self) -> Self {
        if divisor.smin <= 0 && divisor.smax >= 0 {
            return Self::unknown(self.width);
        }
        let quotients = corners(self.spans().1, divisor.spans().1, |x, y| x / y);
        Self::unknown(self.width).within((0, i128::MAX), false, quotients, false)
    }

    pub(crate) fn srem(&self, divisor: &Self) -> Self {
        if divisor.umin == 0 {
            return Self::unknown(self.width);
        }
        let most = (divisor.smin.unsigned_abs().max(divisor.smax.unsigned_abs()) - 1) as i64;
        let (smin, smax) = (self.smin.clamp(-most, 0), self.smax.clamp(0, most));
        Self { smin, smax, ..self.bits_below_factor_of(divisor) }.settled()
    }

    pub(crate) fn abs(&self) -> Self {
        let (first, last) = (self.smin.unsigned_abs(), self.smax.unsigned_abs());
        let least = if self.smin <= 0 && self.smax >= 0 { 0 } else { first.min(last) };
        Self::unsigned(self.width, least, first.max(last))
    }

    pub(crate) fn umin_of(&self, other: &Self) -> Self {
        Self { umax: self.umax.min(other.umax), ..self.union(other) }.settled()
    }

    pub(crate) fn umax_of(&self, other: &Self) -> Self {
        Self { umin: self.umin.max(other.umin), ..self.union(other) }.settled()
    }

    pub(crate) fn smin_of(&self, other: &Self) -> Self {
        Self { smax: self.smax.min(other.smax), ..self.union(other) }.settled()
    }

    pub(crate) fn smax_of(&self, other: &Self) -> Self {
        Self { smin: self.smin.max(other.smin), ..self.union(other) }.settled()
    }

    fn spans(&self) -> (Span, Span) {
        ((self.umin.into(), self.umax.into()), (self.smin.into(), self.smax.into()))
    }

    /// The bits of a sum. A carry is known where the least and the greatest operands agree on it.
    fn carried(&self, zeros: u64, ones: u64, carry: u64) -> Self {
        let greatest = (!self.zeros).wrapping_add(!zeros).wrapping_add(carry);
        let least = self.ones.wrapping_add(ones).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (zeros | ones) & !(greatest ^ least);
        Self { zeros: !least & known, ones: least & known, ..Self::unknown(self.width) }
    }

    /// A remainder keeps the bits below the divisor's trailing zeros.
    fn bits_below_factor_of(&self, divisor: &Self) -> Self {
        let kept = mask(divisor.zeros.trailing_ones());
        Self { zeros: self.zeros & kept, ones: self.ones & kept, ..Self::unknown(self.width) }
    }

    /// Adds the ranges of a result. A span tells something if it may not wrap, or if all of it wraps alike.
    fn within(mut self, unsigned: Span, nuw: bool, (first, last): Span, nsw: bool) -> Self {
        let width = self.width;
        if unsigned.0 >> width == unsigned.1 >> width {
            (self.umin, self.umax) = (unsigned.0 as u64 & mask(width), unsigned.1 as u64 & mask(width));
        } else if nuw {
            let clamped = |end: i128| end.clamp(0, self.umax.into()) as u64;
            (self.umin, self.umax) = (clamped(unsigned.0), clamped(unsigned.1));
        }
        let (least, most) = (i128::from(self.smin), i128::from(self.smax));
        if (first - least) >> width == (last - least) >> width {
            (self.smin, self.smax) = (signed(first as u64, width), signed(last as u64, width));
        } else if nsw {
            (self.smin, self.smax) = (first.clamp(least, most) as i64, last.clamp(least, most) as i64);
        }
        self.settled()
    }
}

/// The span of an operation that is monotonic in each operand.
fn corners(a: Span, b: Span, operation: fn(i128, i128) -> i128) -> Span {
    let results = [operation(a.0, b.0), operation(a.0, b.1), operation(a.1, b.0), operation(a.1, b.1)];
    results.into_iter().fold((i128::MAX, i128::MIN), |(least, most), result| (least.min(result), most.max(result)))
}
