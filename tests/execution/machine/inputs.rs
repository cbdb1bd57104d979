//! Everything that a run reads from outside is a hash of the seed and of what was asked for.

use fastrand::Rng;

use super::value::{Kind, Lane, Value};
use crate::syntax::Type;

/// The mix of values that a run's inputs have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Temper {
    /// Small integers and floats in (0, 1), under which real shaders stay in bounds and finish.
    Mild,
    /// Also negative floats, and a few large integers.
    Mixed,
    /// Mostly the edges of each type, with infinities, NaNs and denormals.
    Extreme,
}

#[derive(Clone, Copy, Debug)]
pub struct Inputs {
    state: u64,
    temper: Temper,
}

impl Inputs {
    pub fn new(seed: u64, temper: Temper) -> Self {
        Self { state: 0, temper }.with(seed)
    }

    pub fn with(self, word: u64) -> Self {
        let state = Rng::with_seed(Rng::with_seed(self.state).u64(..) ^ word).u64(..);
        Self { state, ..self }
    }

    pub fn with_text(self, text: &str) -> Self {
        text.bytes().fold(self, |inputs, byte| inputs.with(byte.into()))
    }

    pub fn bits(self) -> u64 {
        self.state
    }

    /// A number below `bound`, often the first or the last.
    pub fn below(self, bound: u64) -> u64 {
        let mut rng = Rng::with_seed(self.state);
        [0, bound - 1, rng.u64(..bound), rng.u64(..bound)][rng.usize(..4)]
    }

    pub fn value(self, ty: &Type) -> Value {
        let mut index = 0;
        ty.fill(&mut |kind| {
            index += 1;
            self.with(index).lane(kind)
        })
    }

    pub fn lane(self, kind: Kind) -> Lane {
        let mut rng = Rng::with_seed(self.state);
        let edge = match self.temper {
            Temper::Mild => false,
            Temper::Mixed => !kind.is_float() && rng.u8(..4) == 0,
            Temper::Extreme => rng.u8(..4) >= if kind.is_float() { 2 } else { 1 },
        };
        match kind {
            // Handles are pointers, and bit 0 marks those that can be written through.
            Kind::Pointer(_) => Lane::new(kind, self.state | 1),
            Kind::Int(_) if edge => Lane::new(kind, edge_integer(&mut rng, kind.width())),
            Kind::Int(_) => {
                let width = rng.u32(1..=4);
                Lane::new(kind, rng.u64(..=1 << width))
            }
            _ if edge => Lane::real(kind, edge_float(&mut rng)),
            _ if self.temper == Temper::Mild => Lane::real(kind, rng.f64()),
            _ => Lane::real(kind, rng.f64() * 8.0 - 3.0),
        }
    }
}

/// Zero, a power of two or a run of ones, give or take a little; or any bits at all.
pub fn edge_integer(rng: &mut Rng, width: u32) -> u64 {
    let power = 1u64 << rng.u32(..width);
    let edges =
        [0, 0, 1 << (width - 1), power, power.wrapping_neg(), 1 << (width / 2), rng.u64(..), rng.u64(..) & (power - 1)];
    let nudge = [0, 0, 0, -1, -1, 1, -2, 2][rng.usize(..8)];
    edges[rng.usize(..edges.len())].wrapping_add_signed(nudge) & Kind::Int(width).mask()
}

pub fn edge_float(rng: &mut Rng) -> f64 {
    const EDGES: [f64; 16] =
        [0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 2.0, 0.5, 2.5, 3.0, 255.0, 1e-40, 3e9, 3e38, f64::INFINITY, f64::NAN];
    let magnitude = EDGES[rng.usize(..EDGES.len())];
    if rng.u8(..3) == 0 { -magnitude } else { magnitude }
}
