//! What the storage class and the decorations of a variable promise about its memory.

use super::prelude::*;

impl Module {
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

    /// Whether the shader expects to see the variable, or a member at any depth, change without a barrier.
    pub(crate) fn is_coherent(&self, variable: Id) -> bool {
        let has_coherent_member = |part| self.decorated_members(part, Decoration::Coherent).next().is_some();
        self.has_decoration(variable, Decoration::Coherent)
            || self.any_part(self.pointee(variable), has_coherent_member)
    }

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
