//! Which memory is `Volatile` or `Coherent`.
//!
//! The decorations are on variables, parameters and members. A pointer that hides its variable, as a parameter, a phi,
//! an untyped pointer or an address does, is taken to have each one that anything in its storage class has.

use crate::spirv::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Qualifier {
    /// Each access must happen exactly as written.
    Volatile,
    /// The shader expects to see the memory change without a barrier.
    Coherent,
}

impl Qualifier {
    pub(crate) const ALL: [Self; 2] = [Self::Volatile, Self::Coherent];

    pub(crate) fn decoration(self) -> u32 {
        match self {
            Self::Volatile => Decoration::Volatile,
            Self::Coherent => Decoration::Coherent,
        }
    }
}

/// Where the input uses one qualifier.
#[derive(Clone, Default)]
pub(in crate::spirv) struct Qualified {
    /// The types that have it on a member at any depth.
    pub(in crate::spirv) types: IdSet,
    classes: std::collections::BTreeSet<u32>,
}

impl Module {
    pub(crate) fn is_volatile_pointer(&self, pointer: Id) -> bool {
        self.may_point_to(pointer, Qualifier::Volatile)
    }

    pub(crate) fn is_coherent(&self, pointer: Id) -> bool {
        self.may_point_to(pointer, Qualifier::Coherent)
    }

    /// Whether an `OpLoad` or `OpStore` must happen exactly as written.
    pub(crate) fn is_volatile_access(&self, access: Id) -> bool {
        self.memory_operands(access) & MemoryAccess::Volatile != 0 || self.is_volatile_pointer(self.arg(access, 0))
    }

    /// Whether the variable behind the pointer, or any member of it, may have the qualifier.
    fn may_point_to(&self, pointer: Id, qualifier: Qualifier) -> bool {
        let Qualified { types, classes } = &self.input.qualified[qualifier as usize];
        if classes.is_empty() {
            return false;
        }
        let root = self.pointer_root(pointer);
        if self.op(root) == Op::Variable {
            self.has_decoration(root, qualifier.decoration()) || types.contains(&self.pointee(root))
        } else {
            self.storage_class(pointer).is_some_and(|class| classes.contains(&class))
        }
    }

    /// Whether the texels of an image value may have the qualifier.
    pub(crate) fn may_have_texels(&self, image: Id, qualifier: Qualifier) -> bool {
        let source = self.arg(image, 0);
        if self.op(image) == Op::Load && self.storage_class(source) == Some(StorageClass::UniformConstant) {
            self.may_point_to(source, qualifier)
        } else {
            self.input.qualified[qualifier as usize].classes.contains(&StorageClass::UniformConstant)
        }
    }

    /// Whether the instruction reads what another invocation may write at any time, so that a loop can wait on it.
    pub(crate) fn may_see_others_write(&self, inst: Id) -> bool {
        let source = self.arg(inst, 0);
        match self.op(inst) {
            Op::Load => {
                self.memory_operands(inst) & MemoryAccess::NonPrivatePointer != 0
                    || self.is_coherent(source)
                    // GLSL makes shared variables coherent without saying so.
                    || matches!(
                        self.storage_class(source),
                        Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT)
                    )
            }
            Op::ImageRead | Op::ImageSparseRead => {
                self.literal(inst, 2).unwrap_or(0) & ImageOperands::NonPrivateTexel != 0
                    || self.may_have_texels(source, Qualifier::Coherent)
            }
            _ => false,
        }
    }

    /// Finds once what is asked for every load.
    pub(in crate::spirv) fn find_qualified(&self, qualifier: Qualifier) -> Qualified {
        let Qualified { mut types, mut classes } = Qualified::default();
        for ty in self.section(Section::Globals) {
            if matches!(self.op(ty), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
                && (self.args(ty).any(|member| types.contains(&member))
                    || self.decorated_members(ty, qualifier.decoration()).next().is_some())
            {
                types.insert(ty);
            }
        }
        for ty in self.section(Section::Globals) {
            match self.op(ty) {
                Op::TypePointer if types.contains(&self.arg(ty, 1)) => classes.extend(self.literal(ty, 0)),
                Op::TypeUntypedPointerKHR if !types.is_empty() => classes.extend(self.literal(ty, 0)),
                _ => {}
            }
        }
        let gives_it =
            |&inst: &Id| self.op(inst) == Op::Decorate && self.literal(inst, 1) == Some(qualifier.decoration());
        for object in self.section(Section::Decorations).filter(gives_it).map(|inst| self.arg(inst, 0)) {
            classes.extend(self.storage_class(object));
            // On what holds an image or an address, it speaks of the memory behind that.
            let held = self.pointee(object).some().unwrap_or(self.ty(object));
            if self.is_handle_type(held) {
                classes.insert(StorageClass::UniformConstant);
            } else if self.op(held) == Op::TypePointer {
                classes.extend(self.literal(held, 0));
            }
        }
        Qualified { types, classes }
    }
}
