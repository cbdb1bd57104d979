//! What a module's capabilities and execution modes mean for its arithmetic.

use crate::graph::{Flags, Type};
use crate::opt::host::{Denormals, Semantics};
use crate::spirv::prelude::*;

/// Holds for every denormal mode but flushing, under which arithmetic is left alone.
pub(super) const SEMANTICS: Semantics = Semantics {
    division_traps: false,
    denormals: Denormals::Unspecified,
    other_denormals_preserved: false,
    marks_precise: true,
};

#[derive(Clone)]
pub(super) struct Environment {
    /// Bit sets of widths. A narrow type that lacks its capability may only be loaded, stored and converted.
    int_widths: u32,
    float_widths: u32,
    /// The widths that some entry point flushes or does not round to nearest.
    controlled_widths: u32,
    /// The freedoms of an undecorated float operation.
    pub(super) freedoms: Flags,
    /// `FPFastMathDefault` forbids `NoContraction`.
    pub(super) has_no_contraction: bool,
    /// The import of GLSL.std.450.
    pub(super) glsl: Option<Id>,
}

impl Environment {
    /// Vulkan lets a compiler ignore NaN, infinity and the sign of zero, but shaders rely on drivers that do not. So
    /// those freedoms are only taken with `regroups`.
    pub(super) fn of(module: &Module, regroups: bool) -> Self {
        let width_if = |capability, width| if module.has_capability(capability) { width } else { 0 };
        let mut environment = Self {
            int_widths: width_if(Capability::Int8, 8) | width_if(Capability::Int16, 16) | 32 | 64,
            float_widths: width_if(Capability::Float16, 16) | 32 | 64,
            controlled_widths: 0,
            freedoms: if regroups && module.is_structured() { Flags::FAST - Flags::AFN } else { Flags::CONTRACT },
            has_no_contraction: module.is_structured(),
            glsl: module.section(Section::Imports).find(|&import| module.ext_set(import) == ExtSet::Glsl),
        };
        module.section(Section::ExecutionModes).for_each(|mode| environment.obey(module, mode));
        environment
    }

    fn obey(&mut self, module: &Module, mode: Id) {
        match module.literal(mode, 1).unwrap_or(0) {
            ExecutionMode::DenormFlushToZero
            | ExecutionMode::RoundingModeRTZ
            | ExecutionMode::RoundingModeRTPINTEL
            | ExecutionMode::RoundingModeRTNINTEL
            | ExecutionMode::FloatingPointModeALTINTEL => {
                self.controlled_widths |= module.literal(mode, 2).unwrap_or(0)
            }
            ExecutionMode::SignedZeroInfNanPreserve => self.freedoms = Flags::CONTRACT,
            ExecutionMode::FPFastMathDefault => (self.freedoms, self.has_no_contraction) = (Flags::CONTRACT, false),
            _ => {}
        }
    }

    /// Whether float controls give arithmetic on this type a meaning that the combiner does not know.
    pub(super) fn is_controlled(&self, ty: Type) -> bool {
        ty.is_float() && self.controlled_widths & ty.width() != 0
    }

    pub(super) fn lifted_type(&self, module: &Module, ty: Id) -> Type {
        let (scalar, lanes) = match (module.op(ty), module.literal(ty, 1)) {
            (Op::TypeVector, Some(lanes @ 2..=4)) => (module.arg(ty, 0), lanes as u16),
            _ => (ty, 1),
        };
        let is_among = |width: u32, widths: u32| width.is_power_of_two() && width & widths != 0;
        // A second operand gives a float another encoding than IEEE's.
        match (module.op(scalar), module.operands(scalar)) {
            (Op::TypeBool, _) => Type::Int { width: 1, lanes },
            (Op::TypeInt, &[Literal(width), _]) if is_among(width, self.int_widths) => {
                Type::Int { width: width as u8, lanes }
            }
            (Op::TypeFloat, &[Literal(width)]) if is_among(width, self.float_widths) => {
                Type::Float { width: width as u8, lanes }
            }
            _ => Type::Other(ty.index() as u32),
        }
    }

    pub(super) fn type_of(&self, module: &Module, value: Id) -> Type {
        self.lifted_type(module, module.ty(value))
    }
}

/// The module's own name for a type that is not a number.
pub(super) fn aggregate_type(ty: Type) -> Option<Id> {
    match ty {
        Type::Other(index) if ty != Type::PAIR => Some(Id::at(index as usize)),
        _ => None,
    }
}

/// Undoes [`Environment::lifted_type`].
pub(super) fn declare_type(module: &mut Module, ty: Type, is_signed: bool) -> Id {
    let scalar = match ty {
        Type::Int { width: 1, .. } => module.bool_type(),
        Type::Int { width, .. } => module.int_type(width.into(), is_signed),
        Type::Float { width, .. } => module.intern(Op::TypeFloat, Id::NONE, &[Literal(width.into())]),
        Type::Other(index) => Id::at(index as usize),
    };
    match ty.lanes() {
        1 => scalar,
        lanes => module.intern(Op::TypeVector, Id::NONE, &[Ref(scalar), Literal(lanes.into())]),
    }
}

/// For a type of integers, whether they are signed.
pub(super) fn signedness(module: &Module, ty: Id) -> Option<bool> {
    let scalar = if module.op(ty) == Op::TypeVector { module.arg(ty, 0) } else { ty };
    (module.op(scalar) == Op::TypeInt).then(|| module.literal(scalar, 1) == Some(1))
}
