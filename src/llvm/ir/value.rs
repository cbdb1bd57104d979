//! Values, their operands and their uses.

use std::fmt;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMValueRef;

use super::codes::{self, decode};
use super::{Flags, Instruction, Opcode, Predicate, Type, ValueKind, counted, linked, owned_message, shim};

handle!(Value(LLVMValueRef));

/// One operand of an instruction or a constant. Metadata makes no uses, so debug values never count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Use {
    pub(crate) user: Value,
    pub(crate) index: u32,
}

impl Value {
    pub(crate) fn kind(self) -> ValueKind {
        decode!(ffi!(codes::LLVMGetValueKind(self.0)), LLVMValueKind {
            // LLVM says this of every value that the C API has no kind for, such as `dso_local_equivalent @f`.
            LLVMInstructionValueKind => self.as_instruction().map_or(ValueKind::Other, |_| ValueKind::Instruction),
            LLVMArgumentValueKind => ValueKind::Argument,
            LLVMBasicBlockValueKind => ValueKind::Block,
            LLVMFunctionValueKind => ValueKind::Function,
            LLVMGlobalVariableValueKind => ValueKind::Global,
            LLVMConstantIntValueKind => ValueKind::Int,
            LLVMConstantFPValueKind => ValueKind::Float,
            LLVMUndefValueValueKind => ValueKind::Undef,
            LLVMConstantAggregateZeroValueKind | LLVMConstantPointerNullValueKind => ValueKind::Zero,
            LLVMConstantArrayValueKind
            | LLVMConstantStructValueKind
            | LLVMConstantVectorValueKind
            | LLVMConstantDataArrayValueKind
            | LLVMConstantDataVectorValueKind => ValueKind::Aggregate,
            LLVMConstantExprValueKind => ValueKind::Expression,
            LLVMMetadataAsValueValueKind => ValueKind::Metadata,
        } else if ffi!(LLVMIsPoison(self.0)) != 0 { ValueKind::Poison } else { ValueKind::Other })
    }

    pub(crate) fn ty(self) -> Type {
        Type::wrap(ffi!(LLVMTypeOf(self.0)))
    }

    /// Empty for a value without a name.
    pub(crate) fn name(&self) -> &[u8] {
        counted(|length| ffi!(LLVMGetValueName2(self.0, length))).unwrap_or_default()
    }

    /// Moves the name of `other` to this value.
    pub(crate) fn take_name(self, other: Value) {
        ffi!(shim::shadefold_take_name(self.0, other.0));
    }

    /// Of an instruction or a constant expression; `Other` for every other value.
    pub(crate) fn opcode(self) -> Opcode {
        match self.kind() {
            ValueKind::Instruction => Opcode::from_llvm(ffi!(codes::LLVMGetInstructionOpcode(self.0))),
            ValueKind::Expression => Opcode::from_llvm(ffi!(codes::LLVMGetConstOpcode(self.0))),
            _ => Opcode::Other,
        }
    }

    pub(crate) fn flags(self) -> Flags {
        Flags::from_bits_retain(ffi!(shim::shadefold_flags(self.0)))
    }

    pub(crate) fn predicate(self) -> Option<Predicate> {
        self.opcode().is_compare().then(|| Predicate::from_code(ffi!(shim::shadefold_predicate(self.0)).into()))?
    }

    /// The type that a GEP, as an instruction or a constant, indexes into.
    pub(crate) fn source_element_type(self) -> Option<Type> {
        (self.opcode() == Opcode::GetElementPtr).then(|| Type::wrap(ffi!(shim::shadefold_source_element_type(self.0))))
    }

    /// In LLVM's order: a call's callee comes last, and a conditional branch has its false block first.
    pub(crate) fn operand_count(self) -> u32 {
        if ffi!(LLVMIsAUser(self.0)).is_null() { 0 } else { ffi!(LLVMGetNumOperands(self.0)) as u32 }
    }

    pub(crate) fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count());
        Value::wrap(ffi!(LLVMGetOperand(self.0, index)))
    }

    pub(crate) fn operands(self) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        (0..self.operand_count()).map(move |index| Value::wrap(ffi!(LLVMGetOperand(self.0, index))))
    }

    /// The use in hand may be changed during the walk. LLVM 22 lists no uses of plain constants.
    pub(crate) fn uses(self) -> impl Iterator<Item = Use> {
        let present = |operand: inkwell::llvm_sys::prelude::LLVMUseRef| (!operand.is_null()).then_some(operand);
        linked(present(ffi!(LLVMGetFirstUse(self.0))), move |operand| present(ffi!(LLVMGetNextUse(operand)))).map(
            |operand| Use {
                user: Value::wrap(ffi!(LLVMGetUser(operand))),
                index: ffi!(shim::shadefold_operand_number(operand)),
            },
        )
    }

    /// The instructions among the users, once for each use.
    pub(crate) fn users(self) -> impl Iterator<Item = Instruction> {
        self.uses().filter_map(|operand| operand.user.as_instruction())
    }

    pub(crate) fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.0)).is_null()
    }

    /// Debug values and other metadata follow. For a block, so do the phis of its successors.
    pub(crate) fn replace_all_uses_with(self, new: Value) {
        assert!(self != new && self.ty() == new.ty(), "{new:?} cannot replace {self:?}");
        ffi!(LLVMReplaceAllUsesWith(self.0, new.0));
    }
}

/// LLVM's text for the value.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(owned_message(ffi!(LLVMPrintValueToString(self.0))).trim())
    }
}

#[cfg(all(test, feature = "llvm14"))]
mod tests {
    use inkwell::context::Context;
    use inkwell::memory_buffer::MemoryBuffer;

    use super::super::{Module, TypeKind};
    use super::*;

    fn parse<'ctx>(context: &'ctx Context, text: &str) -> inkwell::module::Module<'ctx> {
        let text = format!("{text}\0");
        context.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "")).unwrap()
    }

    #[test]
    fn a_value_that_the_c_api_has_no_kind_for_is_no_instruction() {
        let context = Context::create();
        let text = "declare void @f()\n@a = global void ()* dso_local_equivalent @f\n@b = global void ()* no_cfi @f";
        let module = parse(&context, text);
        let values = Module::from(&module).globals().map(|global| global.initializer().unwrap());
        let seen: Vec<_> = values.map(|value| (value.kind(), value.opcode())).collect();
        assert_eq!(seen, [(ValueKind::Other, Opcode::Other); 2]);
    }

    #[test]
    fn the_length_of_a_huge_array_does_not_wrap() {
        let context = Context::create();
        let module = parse(&context, "@a = global [4294967297 x i8] undef");
        assert_eq!(
            Module::from(&module).global("a").unwrap().initializer().unwrap().ty().kind(),
            TypeKind::Array(u32::MAX)
        );
    }
}
