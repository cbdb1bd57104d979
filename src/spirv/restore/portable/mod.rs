//! What SPIR-V allows and naga, which wgpu reads shaders with, refuses. A module that has none of it is portable, and
//! the passes keep it so.

mod floats;
mod operands;

use crate::spirv::prelude::*;

impl Module {
    /// Asked once, of the input.
    pub(in crate::spirv) fn find_is_portable(&self) -> bool {
        let is_refused = |inst| match self.op(inst) {
            Op::CopyLogical | Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => true,
            _ => self.is_vector_logic(inst) || !self.refused_constants(inst).is_empty(),
        };
        self.is_structured()
            && !self.section(Section::Globals).any(|global| self.is_non_finite(global))
            && !self.functions().flat_map(|function| self.body(function)).any(is_refused)
    }

    /// Respells what the passes have brought to a portable module. Drivers fold the new spelling back.
    pub(in crate::spirv) fn restore_portability(&mut self) {
        if !self.input.is_portable {
            return;
        }
        for function in self.editable_functions() {
            self.hide_refused_constants(function);
            let logic: Vec<Id> = self.body(function).filter(|&inst| self.is_vector_logic(inst)).collect();
            logic.into_iter().for_each(|inst| self.spell_as_select(inst));
        }
        self.hide_non_finite_constants();
    }

    fn is_vector_logic(&self, inst: Id) -> bool {
        matches!(self.op(inst), Op::LogicalAnd | Op::LogicalOr) && self.op(self.ty(inst)) == Op::TypeVector
    }

    /// `a && b` is `a ? b : a`, and `a || b` is `a ? a : b`.
    fn spell_as_select(&mut self, inst: Id) {
        let [a, b] = [0, 1].map(|index| Ref(self.arg(inst, index)));
        let operands = if self.op(inst) == Op::LogicalAnd { [a, b, a] } else { [a, a, b] };
        self.define(inst, Op::Select, self.ty(inst), &operands);
    }

    fn remove_if_unnamed(&mut self, constant: Id) {
        if !self.is_used(constant) && self.debug_uses(constant).next().is_none() {
            self.remove(constant);
        }
    }
}
