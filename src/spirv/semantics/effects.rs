//! What each instruction may do beside computing its result.
//!
//! The section of the core specification that defines an instruction tells its effect. That says little about what an
//! extension files under the same heading, so an extension's instruction is either listed here or taken to write.

use crate::analysis::Effect;
use crate::spirv::memory::qualifiers::Qualifier;
use crate::spirv::prelude::*;

impl Module {
    /// Stores, calls, terminators, merge instructions and debug instructions all count as `Writes`.
    ///
    /// Two kinds of `Pure` instruction are tied to a place: a phi to its block, and an `OpSampledImage` to the block of
    /// its users, which every pass's clean-up restores.
    pub(crate) fn effect(&self, inst: Id) -> Effect {
        if self.is_opaque(inst) {
            return Effect::Writes;
        }
        match self.effect_on_modelled_types(inst) {
            Effect::Pure | Effect::Trapping
                if self.handles_unmodelled_value(inst) && !matches!(self.op(inst), Op::Phi | Op::Undef) =>
            {
                Effect::Convergent
            }
            effect => effect,
        }
    }

    /// As in spirv-opt, a subgroup operation stays even if its result is unused.
    pub(crate) fn is_removable_when_unused(&self, inst: Id) -> bool {
        self.effect(inst).is_removable_when_unused()
            && !matches!(self.op(inst).class(), Class::NonUniform | Class::Group)
    }

    fn effect_on_modelled_types(&self, inst: Id) -> Effect {
        let op = self.op(inst);
        match op {
            Op::Load if self.is_volatile_access(inst) || self.makes_memory_visible(inst) => Effect::Writes,
            Op::Load | Op::Variable | Op::UntypedVariableKHR | Op::IsHelperInvocationEXT => Effect::Reads,
            Op::ColorAttachmentReadEXT | Op::DepthAttachmentReadEXT | Op::StencilAttachmentReadEXT => Effect::Reads,
            Op::ExtInst => self.extended_effect(inst),
            Op::Nop | Op::Undef | Op::Phi | Op::ExpectKHR | Op::CooperativeMatrixLengthKHR => Effect::Pure,
            Op::SampledImage | Op::Image | Op::ImageSparseTexelsResident => Effect::Pure,
            Op::PtrEqual | Op::PtrNotEqual | Op::FmaKHR | Op::CompositeConstructReplicateEXT => Effect::Pure,
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => Effect::Pure,
            Op::CooperativeMatrixMulAddKHR => Effect::Convergent,
            Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => Effect::Trapping,
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => Effect::Trapping,
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                Effect::Trapping
            }
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::UntypedPtrAccessChainKHR => {
                Effect::Trapping
            }
            Op::ImageTexelPointer | Op::ArrayLength | Op::UntypedArrayLengthKHR | Op::PtrDiff => Effect::Trapping,
            Op::ConvertUToAccelerationStructureKHR | Op::FragmentFetchAMD | Op::FragmentMaskFetchAMD => {
                Effect::Trapping
            }
            _ => match op.class() {
                Class::NonUniform | Class::Group if op.has_result() && self.takes_only_values(inst) => {
                    Effect::Convergent
                }
                Class::Reserved if op.grammar().is_some_and(|it| it.name.starts_with("RayQueryGet")) => Effect::Reads,
                _ if op.is_from_extension() => Effect::Writes,
                Class::Arithmetic | Class::Bit | Class::RelationalAndLogical | Class::Composite | Class::Conversion => {
                    Effect::Pure
                }
                Class::Derivative => Effect::Convergent,
                Class::Image => self.image_effect(inst),
                _ => Effect::Writes,
            },
        }
    }

    fn takes_only_values(&self, inst: Id) -> bool {
        !self.args(inst).any(|operand| self.is_pointer(operand) || self.is_handle_type(self.ty(operand)))
    }

    /// Such a load brings in the writes of other invocations, for later loads too.
    fn makes_memory_visible(&self, load: Id) -> bool {
        self.memory_operands(load) & MemoryAccess::MakePointerVisible != 0
    }

    fn image_effect(&self, inst: Id) -> Effect {
        match self.op(inst) {
            Op::ImageWrite => Effect::Writes,
            Op::ImageRead | Op::ImageSparseRead => match self.literal(inst, 2) {
                Some(mask) if mask & (ImageOperands::VolatileTexel | ImageOperands::MakeTexelVisible) != 0 => {
                    Effect::Writes
                }
                _ if self.may_have_texels(self.arg(inst, 0), Qualifier::Volatile) => Effect::Writes,
                _ => Effect::Reads,
            },
            // A sampled image cannot change during the shader, but its descriptor may be unbound behind a branch.
            Op::ImageSampleExplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageSparseSampleExplicitLod
            | Op::ImageSparseSampleDrefExplicitLod
            | Op::ImageFetch
            | Op::ImageSparseFetch
            | Op::ImageQueryFormat
            | Op::ImageQueryOrder
            | Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples => Effect::Trapping,
            // A gather with a bias takes derivatives.
            Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather
                if self.literal(inst, 3).unwrap_or(0) & ImageOperands::Bias == 0 =>
            {
                Effect::Trapping
            }
            _ => Effect::Convergent,
        }
    }

    fn extended_effect(&self, inst: Id) -> Effect {
        match self.glsl_op(inst) {
            Some(Glsl::Modf | Glsl::Frexp) => Effect::Writes,
            _ if self.is_interpolation(inst) => Effect::Convergent,
            Some(_) => Effect::Pure,
            None if self.ext_set(inst) != ExtSet::Other => Effect::Writes,
            None => match self.string(self.arg(inst, 0), 0).as_str() {
                "SPV_AMD_shader_trinary_minmax" => Effect::Pure,
                "SPV_AMD_shader_ballot" | "SPV_AMD_shader_explicit_vertex_parameter" => Effect::Convergent,
                _ => Effect::Writes,
            },
        }
    }

    /// Whether it samples the `Input` variable that its operand 2 points to.
    pub(crate) fn is_interpolation(&self, inst: Id) -> bool {
        matches!(
            self.glsl_op(inst),
            Some(Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset)
        )
    }
}
