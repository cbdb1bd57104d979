//! The attributes of functions and calls.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex as FUNCTION, LLVMAttributeReturnIndex as RESULT};

use super::{Function, Instruction, Opcode, Value, short_counted};

/// Zero for a name that this LLVM does not know.
fn kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Function {
    /// For keyword attributes such as `nounwind`.
    pub(crate) fn has_attribute(self, name: &str) -> bool {
        let kind = kind(name);
        kind != 0 && !ffi!(LLVMGetEnumAttributeAtIndex(self.raw(), FUNCTION, kind)).is_null()
    }

    pub(crate) fn add_attribute(self, name: &str) {
        let kind = kind(name);
        assert_ne!(kind, 0, "LLVM has no attribute {name}");
        let attribute = ffi!(LLVMCreateEnumAttribute(self.module().context(), kind, 0));
        ffi!(LLVMAddAttributeAtIndex(self.raw(), FUNCTION, attribute));
    }
}

impl Value {
    /// The value of a function's attribute such as `"fp32-denorm-mode"="ftz"`.
    pub(crate) fn string_attribute(&self, key: &str) -> Option<&[u8]> {
        self.as_function()?;
        let attribute =
            ffi!(LLVMGetStringAttributeAtIndex(self.raw(), FUNCTION, key.as_ptr().cast(), key.len() as u32));
        (!attribute.is_null()).then(|| short_counted(|length| ffi!(LLVMGetStringAttributeValue(attribute, length))))
    }
}

impl Instruction {
    /// Whether a call, or else the function that it names, has a function attribute such as `readnone`.
    pub(crate) fn has_attribute(self, name: &str) -> bool {
        self.attribute_values(name).next().is_some()
    }

    /// The number that a function attribute has on a call, and on the function that it names.
    fn attribute_values(self, name: &str) -> impl Iterator<Item = u64> {
        let kind = Some(kind(name)).filter(|&kind| kind != 0 && self.opcode() == Opcode::Call);
        let on_call = kind.map(|kind| ffi!(LLVMGetCallSiteEnumAttribute(self.raw(), FUNCTION, kind)));
        let on_callee = kind
            .zip(self.callee())
            .map(|(kind, callee)| ffi!(LLVMGetEnumAttributeAtIndex(callee.raw(), FUNCTION, kind)));
        let stated = on_call.into_iter().chain(on_callee).filter(|attribute| !attribute.is_null());
        stated.map(|attribute| ffi!(LLVMGetEnumAttributeValue(attribute)))
    }

    /// Whether a call may read memory, and whether it may write it.
    pub(crate) fn declared_memory_use(self) -> (bool, bool) {
        if cfg!(feature = "llvm14") {
            let touches = !self.has_attribute("readnone");
            return (touches, touches && !self.has_attribute("readonly"));
        }
        // `memory(...)` holds two bits for each kind of location: one for reading, then one for writing.
        const READ_BITS: u64 = 0x5555_5555_5555_5555;
        let bits = self.attribute_values("memory").fold(u64::MAX, |bits, stated| bits & stated);
        (bits & READ_BITS != 0, bits & !READ_BITS != 0)
    }

    /// The attributes of a call's result. LLVM interns them, so their addresses identify them.
    pub(crate) fn result_attributes(self) -> impl Iterator<Item = usize> {
        assert_eq!(self.opcode(), Opcode::Call);
        let count = ffi!(LLVMGetCallSiteAttributeCount(self.raw(), RESULT));
        let mut attributes = vec![std::ptr::null_mut(); count as usize];
        ffi!(LLVMGetCallSiteAttributes(self.raw(), RESULT, attributes.as_mut_ptr()));
        attributes.into_iter().map(|attribute| attribute.addr())
    }
}
