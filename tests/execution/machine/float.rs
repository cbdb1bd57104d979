//! Floating-point arithmetic, with the freedom that each fast-math flag gives and no more.
//!
//! `nnan` and `ninf` make poison, `nsz` frees the sign of a zero, and an approximate operation
//! widens its result by a few units in the last place. Reassociation is not allowed for.

use super::integer;
use super::value::{Kind, Lane};
use crate::syntax::Flags;

/// How one instruction computes.
#[derive(Clone, Copy, Default)]
pub struct Arithmetic {
    pub flags: Flags,
    /// 32-bit denormals read and come out as zero.
    pub flush: bool,
}

impl Arithmetic {
    fn flushed(self, kind: Kind, value: f64) -> f64 {
        let denormal = kind == Kind::Float && value.abs() < f32::MIN_POSITIVE.into();
        if self.flush && denormal { 0f64.copysign(value) } else { value }
    }

    /// The value of `lane`, then the ends of what it may be. `None` if it may be anything.
    fn candidates(self, lane: Lane) -> Option<Vec<f64>> {
        let value = self.flushed(lane.kind, lane.to_real());
        if value.is_nan() && lane.loose & !nan_payload(lane.kind) == 0 {
            Some(vec![value])
        } else if lane.loose & !lane.kind.sign_bit() != 0 || lane.loose != 0 && value != 0.0 {
            None
        } else if lane.error != 0.0 {
            let ends = [value, value - lane.error, value + lane.error].map(|end| self.flushed(lane.kind, end));
            let zeros = (value.abs() <= lane.error).then_some([0.0, -0.0]);
            Some(ends.into_iter().chain(zeros.into_iter().flatten()).collect())
        } else if value == 0.0 && (lane.loose != 0 || self.flags.nsz) {
            Some(vec![value, -value])
        } else {
            Some(vec![value])
        }
    }

    /// What `operation` gives for the operands' values, then for the other corners of their
    /// ranges; and whether those corners bound the operands.
    fn outcomes<T>(self, operands: &[Lane], operation: impl Fn(&[f64]) -> T) -> (Vec<T>, bool) {
        let mut bounded = true;
        let mut corners = vec![Vec::new()];
        for &operand in operands {
            let candidates = self.candidates(operand).unwrap_or_else(|| {
                bounded = false;
                vec![operand.to_real()]
            });
            let extend =
                |corner: &Vec<f64>| candidates.iter().map(|&last| [&corner[..], &[last]].concat()).collect::<Vec<_>>();
            corners = corners.iter().flat_map(extend).collect();
        }
        (corners.iter().map(|corner| operation(corner)).collect(), bounded)
    }

    fn breaks_promise(self, lane: Lane) -> bool {
        let forbidden = |value: &f64| self.flags.nnan && value.is_nan() || self.flags.ninf && value.is_infinite();
        (self.flags.nnan || self.flags.ninf) && self.candidates(lane).is_none_or(|values| values.iter().any(forbidden))
    }

    fn poisons(self, operands: &[Lane]) -> bool {
        operands.iter().any(|&operand| operand.poison || self.breaks_promise(operand))
    }

    /// An operation that is monotonic between nearby operands, and off by at most `ulps`.
    pub fn apply(self, kind: Kind, operands: &[Lane], ulps: f64, operation: impl Fn(&[f64]) -> f64) -> Lane {
        let rounded = |value| self.flushed(kind, Lane::real(kind, value).to_real());
        let (outcomes, bounded) = self.outcomes(operands, |values| rounded(operation(values)));
        let value = outcomes[0];
        let mut result = Lane::real(kind, value).loosened_if(!bounded);
        if outcomes.iter().all(|outcome| outcome.is_nan()) {
            result = result.loosened(nan_payload(kind));
        } else if outcomes.iter().any(|outcome| !outcome.is_finite()) {
            result = result.loosened_if(outcomes.iter().any(|&outcome| outcome != value));
        } else {
            let spread = outcomes.iter().map(|outcome| (outcome - value).abs()).fold(0.0, f64::max);
            if spread != 0.0 || ulps != 0.0 && value != 0.0 {
                result.error = spread + ulps * kind.ulp(value.abs() + spread);
                result = result.loosened_if(!rounded(value.abs() + result.error).is_finite());
            } else if value == 0.0 && (self.flags.nsz || outcomes.iter().any(|zero| zero.to_bits() != value.to_bits()))
            {
                result = result.loosened(kind.sign_bit());
            }
        }
        result.poisoned_if(self.poisons(operands) || self.breaks_promise(result))
    }

    /// `fadd`, `fsub`, `fmul`, `fdiv` or `frem`.
    pub fn binary(self, operation: &str, a: Lane, b: Lane) -> Lane {
        let ulps = if operation == "fdiv" && self.flags.approximate { 3.0 } else { 0.0 };
        let result = self.apply(a.kind, &[a, b], ulps, |x| match operation {
            "fadd" => x[0] + x[1],
            "fsub" => x[0] - x[1],
            "fmul" => x[0] * x[1],
            "fdiv" => x[0] / x[1],
            _ => x[0] % x[1],
        });
        result.loosened_if(operation == "frem" && (a.error != 0.0 || b.error != 0.0))
    }

    /// The smaller or larger operand, or the one that is a number. Either zero may stand for both.
    pub fn extreme(self, larger: bool, a: Lane, b: Lane) -> Lane {
        let result = self.apply(a.kind, &[a, b], 0.0, |x| if larger { x[0].max(x[1]) } else { x[0].min(x[1]) });
        let zeros = [a, b].iter().all(|operand| self.flushed(a.kind, operand.to_real()) == 0.0);
        result.loosened(if zeros && (a.bits != b.bits || a.loose | b.loose != 0) { a.kind.sign_bit() } else { 0 })
    }

    /// A question about the operands.
    pub fn test(self, operands: &[Lane], question: impl Fn(&[f64]) -> bool) -> Lane {
        let (answers, bounded) = self.outcomes(operands, question);
        Lane::truth(answers[0])
            .loosened_if(!bounded || answers.contains(&!answers[0]))
            .poisoned_if(self.poisons(operands))
    }

    pub fn compare(self, predicate: &str, a: Lane, b: Lane) -> Lane {
        let answer = self.test(&[a, b], |x| match (predicate, x[0].partial_cmp(&x[1])) {
            ("true" | "false", _) => predicate == "true",
            (_, None) => predicate.starts_with('u'),
            (_, Some(order)) => match &predicate[1..] {
                "eq" => order.is_eq(),
                "ne" => order.is_ne(),
                "lt" => order.is_lt(),
                "le" => order.is_le(),
                "gt" => order.is_gt(),
                "ge" => order.is_ge(),
                _ => predicate == "ord",
            },
        });
        let error = a.error + b.error;
        answer.loosened_if(error != 0.0 && (a.to_real() - b.to_real()).abs() <= error)
    }

    /// `fptosi` or `fptoui`, saturating; and whether the operand may be out of range.
    pub fn to_integer(self, a: Lane, to: Kind, signed: bool) -> (Lane, bool) {
        let (least, greatest) = integer::limits(to, signed);
        let (wholes, bounded) = self.outcomes(&[a], |x| (x[0] as i128, x[0].is_nan()));
        let outside = !bounded || wholes.iter().any(|(whole, nan)| *nan || !(least..=greatest).contains(whole));
        let clamped = |at: &(i128, bool)| at.0.clamp(least, greatest) as u64;
        let vague = !bounded || wholes.iter().any(|whole| clamped(whole) != clamped(&wholes[0]));
        (Lane::new(to, clamped(&wholes[0])).loosened_if(vague).poisoned_by(&[a]), outside)
    }
}

/// The bits in which two NaNs may differ.
fn nan_payload(kind: Kind) -> u64 {
    kind.sign_bit() | ((1 << kind.precision().0) - 1)
}

/// `sitofp` or `uitofp`.
pub fn from_integer(a: Lane, to: Kind, signed: bool) -> Lane {
    let whole = integer::number(a, signed);
    // Going through a double would round twice.
    let value = if to == Kind::Float { f64::from(whole as f32) } else { whole as f64 };
    Lane::real(to, value).depending_on(&[a])
}
