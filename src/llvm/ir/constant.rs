//! Reading and making constants.

use inkwell::llvm_sys::core::*;

use super::{Type, TypeKind, Value, ValueKind, shim};

impl Value {
    /// Globals and functions count, since their addresses are constant.
    pub(crate) fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.raw())) != 0
    }

    /// A scalar integer constant of at most 64 bits, zero-extended.
    pub(crate) fn as_int(self) -> Option<u64> {
        (self.kind() == ValueKind::Int && self.ty().int_width()? <= 64).then(|| self.word(0))
    }

    /// A scalar integer constant of any width, lowest word first.
    pub(crate) fn as_wide_int(self) -> Option<Vec<u64>> {
        let width = self.ty().int_width().filter(|_| self.kind() == ValueKind::Int)?;
        Some((0..width.div_ceil(64)).map(|word| self.word(word)).collect())
    }

    /// The bits of a scalar half, float or double constant.
    pub(crate) fn as_float_bits(self) -> Option<u64> {
        (self.kind() == ValueKind::Float && self.ty().float_width().is_some()).then(|| self.word(0))
    }

    fn word(self, index: u32) -> u64 {
        ffi!(shim::shadefold_scalar_word(self.raw(), index))
    }

    /// An element of a constant vector, array or struct, also where that is zero or undef as a whole.
    pub(crate) fn element(self, index: u32) -> Option<Value> {
        let composite = matches!(self.ty().kind(), TypeKind::Vector(_) | TypeKind::Array(_) | TypeKind::Struct);
        (composite && self.is_constant()).then(|| Value::from_raw(ffi!(shim::shadefold_element(self.raw(), index))))?
    }

    /// An `inbounds` GEP on this constant pointer, which LLVM may fold.
    pub(crate) fn constant_gep(self, source: Type, indices: &[Value]) -> Value {
        assert!(self.is_constant() && indices.iter().all(|index| index.is_constant()));
        Value::wrap(ffi!(LLVMConstInBoundsGEP2(
            source.raw(),
            self.raw(),
            indices.as_ptr().cast_mut().cast(),
            indices.len() as u32
        )))
    }

    /// Forgets the constant expressions on this constant that nothing uses, which would count as its users.
    pub(crate) fn remove_dead_constant_users(self) {
        if self.is_constant() {
            ffi!(shim::shadefold_remove_dead_constant_users(self.raw()));
        }
    }
}

impl Type {
    /// The integer or float with these bits, cut or zero-extended to fit. A vector gets it in every lane.
    pub(crate) fn constant(self, bits: u64) -> Value {
        if let TypeKind::Vector(lanes) = self.kind() {
            return self.aggregate(&vec![self.scalar().constant(bits); lanes as usize]);
        }
        let width = self.int_width().or(self.float_width()).expect("only numbers are made from bits");
        let bits = bits & (u64::MAX >> 64_u32.saturating_sub(width));
        Value::wrap(match self.kind() {
            TypeKind::Int(_) => ffi!(LLVMConstInt(self.raw(), bits, 0)),
            _ => ffi!(shim::shadefold_float(self.raw(), bits)),
        })
    }

    /// A constant of this vector, array or struct type.
    pub(crate) fn aggregate(self, elements: &[Value]) -> Value {
        assert!(elements.iter().all(|element| element.is_constant()));
        let (first, count) = (elements.as_ptr().cast_mut().cast(), elements.len() as u32);
        let constant = Value::wrap(match self.kind() {
            TypeKind::Vector(_) => ffi!(LLVMConstVector(first, count)),
            #[allow(deprecated)]
            TypeKind::Array(_) => ffi!(LLVMConstArray(LLVMGetElementType(self.raw()), first, count)),
            _ => {
                assert!(self.kind() == TypeKind::Struct && self.fields().eq(elements.iter().map(|field| field.ty())));
                ffi!(LLVMConstNamedStruct(self.raw(), first, count))
            }
        });
        assert_eq!(constant.ty(), self);
        constant
    }

    pub(crate) fn zero(self) -> Value {
        Value::wrap(ffi!(LLVMConstNull(self.raw())))
    }

    pub(crate) fn undef(self) -> Value {
        Value::wrap(ffi!(LLVMGetUndef(self.raw())))
    }
}
