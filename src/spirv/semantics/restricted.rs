//! Numbers and pointers that only some instructions may take, however sound the data flow is.

use crate::analysis::Effect;
use crate::spirv::memory::path::Path;
use crate::spirv::prelude::*;

impl Module {
    /// Whether the type is an 8-bit or 16-bit number, vector or matrix that lacks its arithmetic capability. Such values
    /// may only be loaded, stored, copied and converted to another width. There is no constant, undef or local of them.
    pub(crate) fn is_storage_only(&self, mut ty: Id) -> bool {
        while matches!(self.op(ty), Op::TypeVector | Op::TypeMatrix) {
            ty = self.arg(ty, 0);
        }
        let (capabilities, extension): (&[u32], _) = match (self.op(ty), self.operands(ty)) {
            (Op::TypeInt, [Literal(8), _]) => (&[Capability::Int8, Capability::DotProductInput4x8Bit], None),
            (Op::TypeInt, [Literal(16), _]) => (&[Capability::Int16], Some("SPV_AMD_gpu_shader_int16")),
            (Op::TypeFloat, [Literal(16)]) => (&[Capability::Float16], Some("SPV_AMD_gpu_shader_half_float")),
            _ => return false,
        };
        let is_declared = |name| self.section(Section::Extensions).any(|inst| self.string(inst, 0) == name);
        !capabilities.iter().any(|&capability| self.has_capability(capability))
            && !extension.is_some_and(is_declared)
            && self.is_structured()
    }

    /// Whether the value is a conversion with `FPRoundingMode`, which a shader may only store.
    pub(crate) fn is_rounded_for_store(&self, value: Id) -> bool {
        self.op(value) == Op::FConvert && self.has_decoration(value, Decoration::FPRoundingMode) && self.is_structured()
    }

    /// Whether the value is a number that no phi or select may take.
    pub(crate) fn is_restricted_number(&self, value: Id) -> bool {
        self.is_storage_only(self.ty(value)) || self.is_rounded_for_store(value)
    }

    /// Whether a phi or select of such a pointer is allowed, but only among pointers into one buffer.
    pub(crate) fn must_stay_in_one_buffer(&self, pointer: Id) -> bool {
        self.storage_class(pointer) == Some(StorageClass::StorageBuffer)
            && self.has_capability(Capability::VariablePointersStorageBuffer)
            && !self.has_capability(Capability::VariablePointers)
    }

    /// Whether a phi of these values might break that rule. A variable may hold them all the same.
    pub(crate) fn may_mix_buffers(&self, values: &[Id]) -> bool {
        let mut roots = values.iter().map(|&value| self.pointer_root(value)).filter(|&it| self.op(it) != Op::Undef);
        let Some(first) = roots.next().filter(|&root| self.must_stay_in_one_buffer(root)) else { return false };
        // A phi or select has kept the rule itself.
        !matches!(self.op(first), Op::Variable | Op::Phi | Op::Select) || roots.any(|root| root != first)
    }

    /// Whether running the instruction again, later, gives the same value.
    pub(crate) fn is_repeatable(&self, value: Id) -> bool {
        match self.op(value) {
            // `Volatile` on an image is about its texels.
            Op::Load if self.loads_descriptor(value) => true,
            // An index may be uniform only where the load is.
            Op::Load => {
                let pointer = self.arg(value, 0);
                self.is_read_only(pointer) && Path::of(self, pointer).dynamic_indices().next().is_none()
            }
            Op::Phi => false,
            Op::RawAccessChainNV | Op::BufferPointerEXT | Op::UntypedImageTexelPointerEXT => true,
            _ => matches!(self.effect(value), Effect::Pure | Effect::Trapping),
        }
    }

    pub(crate) fn loads_descriptor(&self, inst: Id) -> bool {
        self.op(inst) == Op::Load
            && self.storage_class(self.arg(inst, 0)) == Some(StorageClass::UniformConstant)
            && self.is_handle_type(self.ty(inst))
    }
}
