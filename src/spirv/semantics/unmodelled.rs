//! The types that the passes have no model of, such as cooperative matrices, long vectors and 8-bit floats.
//!
//! Extensions give such types rules of their own: which instructions may take them, and which invocations must run
//! those together. No test here can execute them, so code on their values is never rewritten, merged or moved, and no
//! pass takes such a value apart. A type brings no side effect, so unused code still goes.

use crate::spirv::prelude::*;

impl Module {
    pub(crate) fn is_unmodelled_type(&self, ty: Id) -> bool {
        self.input.unmodelled_types.contains(&ty)
    }

    /// Whether the result or an operand is a value of an unmodelled type. A pointer to one is an ordinary pointer.
    pub(crate) fn handles_unmodelled_value(&self, inst: Id) -> bool {
        let is_unmodelled = |value| self.op(value) != Op::Function && self.is_unmodelled_type(self.ty(value));
        !self.input.unmodelled_types.is_empty() && (is_unmodelled(inst) || self.args(inst).any(is_unmodelled))
    }

    /// Passes declare no such type, so this is asked once.
    pub(in crate::spirv) fn find_unmodelled_types(&self) -> IdSet {
        let mut found = IdSet::default();
        for ty in self.section(Section::Globals).filter(|&global| self.op(global).is_type()) {
            let has_part_in = |set: &IdSet| self.args(ty).any(|part| set.contains(&part));
            if self.is_resource_type(ty) || self.input.resource_aggregates.contains(&ty) {
                // Legalisation has to take it apart, whatever else it holds.
                continue;
            }
            let is_modelled = match (self.op(ty), self.operands(ty)) {
                (Op::TypeInt, [Literal(8 | 16 | 32 | 64), _])
                | (Op::TypeFloat, [Literal(16 | 32 | 64)])
                | (Op::TypeVoid | Op::TypeBool | Op::TypeFunction | Op::TypePointer | Op::TypeUntypedPointerKHR, _) => {
                    true
                }
                (Op::TypeVector | Op::TypeMatrix, [_, Literal(2..=4)])
                | (Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct, _) => !has_part_in(&found),
                _ => false,
            };
            if !is_modelled {
                found.insert(ty);
            }
        }
        found
    }
}
