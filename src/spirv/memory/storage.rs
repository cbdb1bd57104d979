//! What the storage class and the decorations of a variable promise about its memory.

use crate::spirv::prelude::*;

impl Module {
    /// Whether the variable holds a `Block`, or an array of them.
    pub(crate) fn holds_block(&self, variable: Id) -> bool {
        self.has_decoration(self.innermost_element(self.pointee(variable)), Decoration::Block)
    }

    /// Whether the pointer leads to memory that nothing can change while the shader runs.
    pub(crate) fn is_read_only(&self, pointer: Id) -> bool {
        let root = self.pointer_root(pointer);
        let constant = match self.storage_class(pointer) {
            Some(StorageClass::UniformConstant | StorageClass::PushConstant) => true,
            Some(StorageClass::Input) => self.op(root) == Op::Variable && !self.is_changing_built_in(root),
            // A `Uniform` pointer from anywhere but a variable may lead into a `BufferBlock`, which is writable.
            Some(StorageClass::Uniform) => self.op(root) == Op::Variable && self.holds_block(root),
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
}
