//! What each instruction may do beside computing its result. Whatever is not listed is taken to write.

use super::prelude::*;
use crate::analysis::Effect;

impl Module {
    /// Stores, calls, terminators, merge instructions and debug instructions all count as `Writes`.
    ///
    /// Two kinds of `Pure` instruction are tied to a place: a phi to its block, and an `OpSampledImage` to the block of
    /// its users, which every pass's clean-up restores.
    pub(crate) fn effect(&self, inst: Id) -> Effect {
        let op = self.op(inst);
        match op {
            _ if self.is_opaque(inst) => Effect::Writes,
            Op::Load if self.is_volatile_access(inst) => Effect::Writes,
            Op::Load | Op::Variable | Op::UntypedVariableKHR | Op::IsHelperInvocationEXT => Effect::Reads,
            Op::ExtInst => self.extended_effect(inst),
            Op::Nop | Op::Undef | Op::Phi | Op::ExpectKHR | Op::CooperativeMatrixLengthKHR => Effect::Pure,
            Op::SampledImage | Op::Image | Op::ImageSparseTexelsResident => Effect::Pure,
            Op::PtrEqual | Op::PtrNotEqual => Effect::Pure,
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
            Op::GroupAsyncCopy | Op::UntypedGroupAsyncCopyKHR => Effect::Writes,
            Op::CooperativeMatrixMulAddKHR | Op::CooperativeMatrixReduceEXT => Effect::Convergent,
            _ => match op.class() {
                Class::Arithmetic | Class::Composite | Class::Conversion if self.is_cooperative(inst) => {
                    Effect::Convergent
                }
                Class::Arithmetic | Class::Bit | Class::RelationalAndLogical | Class::Composite | Class::Conversion => {
                    Effect::Pure
                }
                Class::Derivative | Class::NonUniform => Effect::Convergent,
                Class::Group if op.has_result() && !self.args(inst).any(|id| self.is_pointer(id)) => Effect::Convergent,
                Class::Image => self.image_effect(inst),
                Class::Reserved if op.grammar().is_some_and(|it| it.name.starts_with("RayQueryGet")) => Effect::Reads,
                _ => Effect::Writes,
            },
        }
    }

    fn is_cooperative(&self, inst: Id) -> bool {
        matches!(self.op(self.ty(inst)), Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
    }

    fn image_effect(&self, inst: Id) -> Effect {
        match self.op(inst) {
            Op::ImageWrite => Effect::Writes,
            Op::ImageRead | Op::ImageSparseRead => match self.literal(inst, 2) {
                Some(mask) if mask & ImageOperands::VolatileTexel != 0 => Effect::Writes,
                _ if self.is_volatile_pointer(self.arg(self.arg(inst, 0), 0)) => Effect::Writes,
                _ => Effect::Reads,
            },
            Op::ColorAttachmentReadEXT | Op::DepthAttachmentReadEXT | Op::StencilAttachmentReadEXT => Effect::Reads,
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

    /// Whether an `OpLoad` or `OpStore` must happen exactly as written.
    pub(crate) fn is_volatile_access(&self, access: Id) -> bool {
        let mask = self.literal(access, if self.op(access) == Op::Load { 1 } else { 2 }).unwrap_or(0);
        mask & MemoryAccess::Volatile != 0 || self.is_volatile_pointer(self.arg(access, 0))
    }

    /// Whether the variable behind the pointer, or any member of its block, is volatile.
    pub(crate) fn is_volatile_pointer(&self, pointer: Id) -> bool {
        let root = self.pointer_root(pointer);
        self.has_decoration(root, Decoration::Volatile) || self.has_volatile_member(self.pointee(root))
    }

    /// Whether the pointer leads to memory that nothing can change while the shader runs.
    pub(crate) fn is_read_only(&self, pointer: Id) -> bool {
        let root = self.pointer_root(pointer);
        let constant = match self.storage_class(pointer) {
            Some(StorageClass::UniformConstant | StorageClass::PushConstant) => true,
            Some(StorageClass::Input) => self.op(root) == Op::Variable && !self.is_changing_built_in(root),
            // A `Uniform` pointer from anywhere but a variable may lead into a `BufferBlock`, which is writable.
            Some(StorageClass::Uniform) => {
                self.op(root) == Op::Variable
                    && self.has_decoration(self.innermost_element(self.pointee(root)), Decoration::Block)
            }
            _ => false,
        };
        constant && !self.is_volatile_pointer(root)
    }

    /// Demotion changes the first of these. The others change when a ray-tracing shader is repacked or reports a hit.
    fn is_changing_built_in(&self, variable: Id) -> bool {
        let is_repacked = || {
            [Capability::RayTracingKHR, Capability::RayTracingNV].iter().any(|&tracing| self.has_capability(tracing))
        };
        match self.decoration_value(variable, Decoration::BuiltIn) {
            Some(BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR) => true,
            Some(BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId) => is_repacked(),
            Some(BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask | BuiltIn::SMIDNV | BuiltIn::WarpIDNV) => {
                is_repacked()
            }
            _ => false,
        }
    }

    /// Whether a member at any depth of the type is decorated `Volatile`.
    pub(crate) fn has_volatile_member(&self, ty: Id) -> bool {
        self.input.volatile_types.contains(&ty)
    }

    /// Finds once what [`Module::has_volatile_member`] is asked for every load.
    pub(super) fn find_volatile_types(&self) -> IdSet {
        let mut found = IdSet::default();
        for ty in self.section(Section::Globals) {
            if matches!(self.op(ty), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
                && (self.args(ty).any(|member| found.contains(&member))
                    || self.decorated_members(ty, Decoration::Volatile).next().is_some())
            {
                found.insert(ty);
            }
        }
        found
    }
}
