//! The decorations of an instruction as flags of the graph, and back.

use super::environment::Environment;
use crate::graph::{Flags, Op as GraphOp, Shape};
use crate::spirv::prelude::*;

/// `RelaxedPrecision` is the freedom to approximate. Like any freedom, a new operation has it only if all of those
/// that it comes from did.
const RELAXED: Flags = Flags::AFN;

const PROMISES: [(u32, Flags); 2] = [(Decoration::NoSignedWrap, Flags::NSW), (Decoration::NoUnsignedWrap, Flags::NUW)];

#[derive(Default)]
pub(super) struct Marks {
    promises: Flags,
    is_relaxed: bool,
    pub(super) is_precise: bool,
    /// No rule may drop these two, though a constant needs neither.
    is_non_uniform: bool,
    fast_math: Option<u32>,
    /// Something that may change the result, such as a rounding mode.
    pub(super) is_unknown: bool,
}

impl Marks {
    pub(super) fn of(module: &Module, inst: Id) -> Self {
        let mut marks = Self::default();
        for decoration in module.decorations(inst) {
            match module.literal(decoration, 1).unwrap_or(u32::MAX) {
                Decoration::NoSignedWrap => marks.promises |= Flags::NSW,
                Decoration::NoUnsignedWrap => marks.promises |= Flags::NUW,
                Decoration::RelaxedPrecision => marks.is_relaxed = true,
                Decoration::NoContraction => marks.is_precise = true,
                Decoration::NonUniform => marks.is_non_uniform = true,
                Decoration::FPFastMathMode => marks.fast_math = module.literal(decoration, 2),
                _ => marks.is_unknown = true,
            }
        }
        marks
    }

    /// Equal for equal decorations. There is none if one is unknown.
    pub(super) fn key(&self) -> Option<u64> {
        let switches = [self.is_relaxed, self.is_precise, self.is_non_uniform, self.fast_math.is_some()];
        let numbers = u64::from(self.fast_math.unwrap_or(0)) << 8 | u64::from(self.promises.bits());
        (!self.is_unknown).then(|| switches.into_iter().fold(numbers, |key, is_on| key << 1 | u64::from(is_on)))
    }

    /// The flags of an arithmetic instruction, unless the rules must keep away from it.
    pub(super) fn flags(&self, shape: &Shape, environment: &Environment) -> Option<Flags> {
        let is_float = shape.op.is_float_arithmetic();
        // A relaxed integer may have fewer bits than its type, so nothing is known about how it wraps.
        let is_narrow = self.is_relaxed && (self.is_precise || !is_float && !shape.ty.is_float());
        (!(self.is_non_uniform || self.fast_math.is_some() || self.is_unknown || is_narrow)).then(|| match is_float {
            false => self.promises,
            true if self.is_precise => Flags::empty(),
            true if self.is_relaxed => environment.freedoms | RELAXED,
            true => environment.freedoms,
        })
    }
}

/// Makes the decorations of a new or changed instruction say no more than its flags. Proved flags are not written,
/// since they would need an extension.
pub(super) fn write(module: &mut Module, environment: &Environment, inst: Id, shape: &Shape) {
    drop_broken_promises(module, inst, shape.flags);
    if !shape.op.is_float_arithmetic() {
        return;
    }
    if !shape.flags.contains(RELAXED) {
        module.remove_decoration(inst, Decoration::RelaxedPrecision);
    } else if shape.op != GraphOp::Fcmp {
        module.decorate(inst, Decoration::RelaxedPrecision);
    }
    let may_contract = module.op(inst).class() == Class::Arithmetic && environment.has_no_contraction;
    if may_contract && !shape.flags.intersects(Flags::FAST) {
        module.decorate(inst, Decoration::NoContraction);
    }
}

pub(super) fn drop_broken_promises(module: &mut Module, inst: Id, kept: Flags) {
    let broken = Marks::of(module, inst).promises - kept;
    for (decoration, _) in PROMISES.into_iter().filter(|&(_, flag)| broken.contains(flag)) {
        module.remove_decoration(inst, decoration);
    }
}
