//! Types. LLVM interns them, so equal handles mean equal types.

use std::fmt;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMTypeRef;

use super::codes::{self, decode};
use super::{TypeKind, owned_message, terminated};

handle!(Type(LLVMTypeRef));

impl Type {
    pub(crate) fn kind(self) -> TypeKind {
        decode!(ffi!(codes::LLVMGetTypeKind(self.0)), LLVMTypeKind {
            LLVMVoidTypeKind => TypeKind::Void,
            LLVMIntegerTypeKind => TypeKind::Int(ffi!(LLVMGetIntTypeWidth(self.0))),
            LLVMHalfTypeKind => TypeKind::Half,
            LLVMFloatTypeKind => TypeKind::Float,
            LLVMDoubleTypeKind => TypeKind::Double,
            LLVMPointerTypeKind => TypeKind::Pointer(ffi!(LLVMGetPointerAddressSpace(self.0))),
            LLVMVectorTypeKind => TypeKind::Vector(ffi!(LLVMGetVectorSize(self.0))),
            LLVMArrayTypeKind => TypeKind::Array(self.array_length().try_into().unwrap_or(u32::MAX)),
            LLVMStructTypeKind => TypeKind::Struct,
            LLVMFunctionTypeKind => TypeKind::Function,
            LLVMLabelTypeKind => TypeKind::Label,
            LLVMMetadataTypeKind => TypeKind::Metadata,
        } else TypeKind::Other)
    }

    /// Only for arrays. Before LLVM 17, the C API cuts it to 32 bits.
    #[cfg(not(feature = "llvm14"))]
    fn array_length(self) -> u64 {
        ffi!(LLVMGetArrayLength2(self.0))
    }

    pub(crate) fn is_void(self) -> bool {
        self.kind() == TypeKind::Void
    }

    pub(crate) fn is_pointer(self) -> bool {
        matches!(self.kind(), TypeKind::Pointer(_))
    }

    pub(crate) fn int_width(self) -> Option<u32> {
        if let TypeKind::Int(width) = self.kind() { Some(width) } else { None }
    }

    pub(crate) fn float_width(self) -> Option<u32> {
        self.kind().float_width()
    }

    /// Of a vector or an array, and of a pointer where pointers are typed.
    pub(crate) fn element(self) -> Option<Type> {
        let has_element = match self.kind() {
            TypeKind::Vector(_) | TypeKind::Array(_) => true,
            TypeKind::Pointer(_) => cfg!(feature = "llvm14") && ffi!(LLVMGetNumContainedTypes(self.0)) == 1,
            _ => false,
        };
        has_element.then(|| Type::wrap(ffi!(LLVMGetElementType(self.0))))
    }

    /// The lane type of a vector, or else the type itself.
    pub(crate) fn scalar(self) -> Type {
        if let TypeKind::Vector(_) = self.kind() { Type::wrap(ffi!(LLVMGetElementType(self.0))) } else { self }
    }

    /// Empty for all but structs.
    pub(crate) fn fields(self) -> impl ExactSizeIterator<Item = Type> {
        let count = if self.kind() == TypeKind::Struct { ffi!(LLVMCountStructElementTypes(self.0)) } else { 0 };
        (0..count).map(move |index| Type::wrap(ffi!(LLVMStructGetTypeAtIndex(self.0, index))))
    }

    /// `None` for an index out of range.
    pub(crate) fn field(self, index: usize) -> Option<Type> {
        (index < self.fields().len()).then(|| Type::wrap(ffi!(LLVMStructGetTypeAtIndex(self.0, index as u32))))
    }

    /// Empty for all but named structs.
    pub(crate) fn name(&self) -> &[u8] {
        if self.kind() == TypeKind::Struct { terminated(ffi!(LLVMGetStructName(self.0))) } else { &[] }
    }

    /// The result and the parameters of a function type.
    pub(crate) fn signature(self) -> Option<(Type, Vec<Type>)> {
        (self.kind() == TypeKind::Function).then(|| {
            let mut parameters = vec![self; ffi!(LLVMCountParamTypes(self.0)) as usize];
            ffi!(LLVMGetParamTypes(self.0, parameters.as_mut_ptr().cast()));
            (Type::wrap(ffi!(LLVMGetReturnType(self.0))), parameters)
        })
    }

    pub(crate) fn vector_of(self, lanes: u32) -> Type {
        Type::wrap(ffi!(LLVMVectorType(self.0, lanes)))
    }

    /// The type of a function that returns this type.
    pub(crate) fn function_of(self, parameters: &[Type]) -> Type {
        Type::wrap(ffi!(LLVMFunctionType(self.0, parameters.as_ptr().cast_mut().cast(), parameters.len() as u32, 0)))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&owned_message(ffi!(LLVMPrintTypeToString(self.0))))
    }
}
