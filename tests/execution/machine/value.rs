//! Values, each with how far a correct optimiser may make it differ.

use std::fmt;

use half::f16;

use crate::syntax::Type;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Int(u32),
    Half,
    Float,
    Double,
    /// A byte offset into the numbered object. Object 0 is what null points to.
    Pointer(usize),
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "half" => Some(Self::Half),
            "float" => Some(Self::Float),
            "double" => Some(Self::Double),
            _ => name.strip_prefix('i')?.parse().ok().filter(|&width| width <= 64).map(Self::Int),
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Int(width) => width,
            Self::Half => 16,
            Self::Float => 32,
            Self::Double | Self::Pointer(_) => 64,
        }
    }

    pub fn size(self) -> i64 {
        self.width().div_ceil(8).into()
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    /// The number of fraction bits of a float, and its least normal exponent.
    pub fn precision(self) -> (i32, i32) {
        match self {
            Self::Half => (10, -14),
            Self::Float => (23, -126),
            _ => (52, -1022),
        }
    }

    /// The distance between neighbouring floats around `value`.
    pub fn ulp(self, value: f64) -> f64 {
        let (fraction, least) = self.precision();
        let exponent = ((value.to_bits() >> 52) & 0x7ff) as i32 - 1023;
        2f64.powi(exponent.max(least)) * 2f64.powi(-fraction)
    }
}

/// One scalar. `bits` is always one outcome that the program allows, so that a run can go on
/// whatever happens; the other fields say which further outcomes are allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lane {
    pub kind: Kind,
    pub bits: u64,
    /// The bits that may have any value. Errs towards too many.
    pub loose: u64,
    /// How far a float may be from `bits`, after approximate operations.
    pub error: f64,
    pub poison: bool,
    /// This is `undef` itself, or a copy of it: each use may see another value.
    pub undef: bool,
}

impl Lane {
    pub fn new(kind: Kind, bits: u64) -> Self {
        Self { kind, bits: bits & kind.mask(), loose: 0, error: 0.0, poison: false, undef: false }
    }

    pub fn truth(holds: bool) -> Self {
        Self::new(Kind::Int(1), holds.into())
    }

    pub fn undef(kind: Kind) -> Self {
        Self { undef: true, ..Self::new(kind, 0).loosened_if(true) }
    }

    /// The float nearest to `value`.
    pub fn real(kind: Kind, value: f64) -> Self {
        let bits = match kind {
            Kind::Half if value.is_finite() => {
                let step = kind.ulp(value);
                f16::from_f64((value / step).round_ties_even() * step).to_bits().into()
            }
            Kind::Half => f16::from_f64(value).to_bits().into(),
            Kind::Float => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Self::new(kind, bits)
    }

    pub fn to_real(self) -> f64 {
        match self.kind {
            Kind::Half => f16::from_bits(self.bits as u16).to_f64(),
            Kind::Float => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }

    pub fn signed(self) -> i64 {
        let spare = 64 - self.kind.width();
        ((self.bits << spare) as i64) >> spare
    }

    /// Whether more than one outcome is allowed.
    pub fn is_vague(self) -> bool {
        self.loose != 0 || self.error != 0.0 || self.poison
    }

    pub fn poisoned_if(self, poison: bool) -> Self {
        Self { poison: self.poison || poison, ..self }
    }

    pub fn loosened(self, bits: u64) -> Self {
        Self { loose: (self.loose | bits) & self.kind.mask(), ..self }
    }

    pub fn loosened_if(self, vague: bool) -> Self {
        self.loosened(if vague { u64::MAX } else { 0 })
    }

    /// Marks the result of an operation whose every bit may depend on every bit of `operands`.
    pub fn depending_on(self, operands: &[Lane]) -> Self {
        self.loosened_if(operands.iter().any(|operand| operand.is_vague())).poisoned_by(operands)
    }

    pub fn poisoned_by(self, operands: &[Lane]) -> Self {
        self.poisoned_if(operands.iter().any(|operand| operand.poison))
    }

    /// The `width` bits from bit `start` on, as an integer.
    pub fn field(self, start: u32, width: u32) -> Self {
        let loose = if self.error == 0.0 { self.loose >> start } else { u64::MAX };
        Self {
            poison: self.poison,
            undef: self.undef,
            ..Self::new(Kind::Int(width), self.bits >> start).loosened(loose)
        }
    }

    /// Joins fields, the lowest first.
    pub fn joined(kind: Kind, fields: &[Lane]) -> Self {
        let join = |part: fn(&Lane) -> u64| {
            fields.iter().rev().fold(0u64, |high, field| high.unbounded_shl(field.kind.width()) | part(field))
        };
        let whole = Self::new(kind, join(|field| field.bits)).loosened(join(|field| field.loose));
        Self { undef: fields.iter().all(|field| field.undef), ..whole.poisoned_by(fields) }
    }

    pub fn reinterpreted(self, kind: Kind) -> Self {
        if matches!(kind, Kind::Pointer(_)) || kind == self.kind {
            return self;
        }
        Self { kind, ..self.field(0, kind.width()) }
    }

    /// Whether `other` is an outcome that this value allows.
    pub fn allows(self, other: Self) -> bool {
        if self.poison || other.poison {
            return self.poison;
        }
        if other.undef {
            return self.loose == self.kind.mask();
        }
        if self.kind.is_float() && self.loose != self.kind.mask() {
            let (mine, theirs) = (self.to_real(), other.to_real());
            if mine.is_nan() || self.error != 0.0 {
                return mine.is_nan() && theirs.is_nan() || (mine - theirs).abs() <= self.error;
            }
        }
        self.kind == other.kind && (self.bits ^ other.bits) & !self.loose == 0
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { poison: true, .. } => write!(out, "poison"),
            Self { undef: true, .. } => write!(out, "undef"),
            _ if self.kind.is_float() && self.error != 0.0 => write!(out, "{:?} ± {:e}", self.to_real(), self.error),
            _ if self.loose != 0 => write!(out, "{:#x} (bits {:#x} free)", self.bits, self.loose),
            _ if self.kind.is_float() => write!(out, "{:?}", self.to_real()),
            _ => write!(out, "{:#x}", self.bits),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    One(Lane),
    /// A vector, array or struct.
    Many(Vec<Value>),
}

impl Value {
    pub const VOID: Self = Self::Many(Vec::new());

    pub fn pair(first: Lane, second: Lane) -> Self {
        Self::Many(vec![Self::One(first), Self::One(second)])
    }

    /// The scalar itself, or the first one in an aggregate.
    pub fn lane(&self) -> Lane {
        match self {
            Self::One(lane) => *lane,
            Self::Many(members) => members[0].lane(),
        }
    }

    pub fn lanes(&self) -> Vec<Lane> {
        match self {
            Self::One(lane) => vec![*lane],
            Self::Many(members) => members.iter().flat_map(Self::lanes).collect(),
        }
    }

    pub fn members(&self) -> &[Value] {
        match self {
            Self::One(_) => std::slice::from_ref(self),
            Self::Many(members) => members,
        }
    }

    pub fn update(&mut self, change: &mut impl FnMut(Lane) -> Lane) {
        match self {
            Self::One(lane) => *lane = change(*lane),
            Self::Many(members) => members.iter_mut().for_each(|member| member.update(change)),
        }
    }

    /// Applies `operation` to each lane of vector operands. Scalar operands are used for all lanes.
    pub fn lanewise(operands: &[Value], mut operation: impl FnMut(&[Lane]) -> Lane) -> Self {
        let mut lane = |at: usize| {
            let inputs: Vec<Lane> =
                operands.iter().map(|operand| operand.members()[at % operand.members().len()].lane()).collect();
            Self::One(operation(&inputs))
        };
        match operands.iter().find(|operand| matches!(operand, Self::Many(_))) {
            Some(vector) => Self::Many((0..vector.members().len()).map(lane).collect()),
            None => lane(0),
        }
    }

    /// The same bits as another type.
    pub fn reinterpreted(&self, ty: &Type) -> Self {
        if let (Self::One(lane), Type::Scalar(kind)) = (self, ty) {
            return Self::One(lane.reinterpreted(*kind));
        }
        let lanes = self.lanes();
        let mut bits = lanes.iter().flat_map(|lane| (0..lane.kind.width()).map(|at| lane.field(at, 1)));
        ty.fill(&mut |kind| Lane::joined(kind, &bits.by_ref().take(kind.width() as usize).collect::<Vec<_>>()))
    }
}
