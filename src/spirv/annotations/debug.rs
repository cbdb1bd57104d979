//! Debug instructions follow the values that they describe, and never hold a pass back.
//!
//! In `DebugDeclare` and `DebugValue`, operand 2 is the source variable, 3 the pointer or value, 4 the expression, and
//! the rest are indices into the source variable.

use smallvec::SmallVec;

use crate::spirv::module::Use;
use crate::spirv::prelude::*;

/// The operand of a `DebugDeclare` or `DebugValue` that names what it describes.
pub(crate) const DESCRIBED: usize = 3;

impl Module {
    pub(crate) fn is_debug(&self, inst: Id) -> bool {
        self.ext_set(inst).is_debug() && self.op(inst).is_extended()
    }

    /// The number of a debug instruction, in any of the debug sets.
    pub(crate) fn debug_op(&self, inst: Id) -> Option<u32> {
        if self.is_debug(inst) { self.literal(inst, 1) } else { None }
    }

    pub(crate) fn has_debug_info(&self) -> bool {
        self.section(Section::Imports).any(|import| self.ext_set(import).is_debug())
    }

    /// The `DebugDeclare` instructions that describe a variable or parameter.
    pub(crate) fn debug_declarations(&self, pointer: Id) -> impl Iterator<Item = Id> {
        let declares =
            |found: &Use| found.index == DESCRIBED && self.debug_op(found.user) == Some(DebugOp::DebugDeclare);
        self.debug_uses(pointer).filter(declares).map(|found| found.user)
    }

    /// Records that from `at` on, the source variable of a `DebugDeclare` holds `value`.
    pub(crate) fn insert_debug_value(&mut self, at: At, declaration: Id, value: Id) {
        let mut operands = Operands::from(self.operands(declaration));
        operands[1] = Literal(DebugOp::DebugValue);
        let inst = self.insert(at, Op::ExtInst, self.ty(declaration), &operands);
        self.set_arg(inst, DESCRIBED, value);
        self.set_location(inst, Location { scope: self.location(declaration).scope, ..self.location(inst) });
    }

    /// `DebugDeclare` takes only a variable or a parameter. If it has come to name another pointer, it becomes a
    /// `DebugValue` whose expression dereferences that pointer.
    pub(crate) fn legalise_debug_declaration(&mut self, inst: Id) {
        let is_declarable = |op: Op| op.is_variable() || op == Op::FunctionParameter;
        let pointer = self.arg(inst, DESCRIBED);
        if self.debug_op(inst) != Some(DebugOp::DebugDeclare)
            || is_declarable(self.op(pointer))
            || self.is_debug(pointer)
        {
            return;
        }
        const DEREF: u32 = 0;
        let (void, set, deref) = (self.ty(inst), Ref(self.arg(inst, 0)), self.debug_number(inst, DEREF));
        let deref = self.intern(Op::ExtInst, void, &[set, Literal(DebugOp::DebugOperation), deref]);
        let operations = std::iter::once(deref).chain(self.args(self.arg(inst, DESCRIBED + 1)).skip(1));
        let operands: Operands =
            [set, Literal(DebugOp::DebugExpression)].into_iter().chain(operations.map(Ref)).collect();
        let expression = self.intern(Op::ExtInst, void, &operands);
        self.set_operand(inst, 1, Literal(DebugOp::DebugValue));
        self.set_arg(inst, DESCRIBED + 1, expression);
    }

    /// A number as an operand of an instruction in the same debug set as `inst`.
    pub(crate) fn debug_number(&mut self, inst: Id, number: u32) -> Operand {
        if self.ext_set(inst) == ExtSet::ShaderDebug { Ref(self.uint_constant(number)) } else { Literal(number) }
    }

    /// Called as `gone` is removed.
    pub(in crate::spirv) fn forget_in_debug_info(&mut self, gone: Id) {
        if self.is_debug(gone) || self.debug_uses(gone).next().is_none() {
            return;
        }
        let uses: SmallVec<[Use; 4]> = self.debug_uses(gone).collect();
        for Use { user, index } in uses {
            match self.debug_op(user) {
                _ if self.block_of(user).is_some() => self.remove(user),
                Some(DebugOp::DebugGlobalVariable | DebugOp::DebugFunction) if self.may_be_absent(user, index) => {
                    let none = self.debug_info_none(user);
                    self.set_arg(user, index, none);
                }
                _ => {}
            }
        }
    }

    /// Whether the operand is the variable or function that a module-level debug instruction describes. It may become
    /// `DebugInfoNone`, so it need not be kept alive.
    pub(crate) fn may_be_absent(&self, user: Id, index: usize) -> bool {
        match self.debug_op(user) {
            Some(DebugOp::DebugGlobalVariable) => index == 9,
            Some(DebugOp::DebugFunction) => index == 11 && self.ext_set(user) != ExtSet::ShaderDebug,
            _ => false,
        }
    }

    /// A `DebugInfoNone` that is declared before `user`.
    fn debug_info_none(&mut self, user: Id) -> Id {
        let none = self.intern(Op::ExtInst, self.ty(user), &[Ref(self.arg(user, 0)), Literal(DebugOp::DebugInfoNone)]);
        if self.precedes(user, none) {
            self.move_to(none, At::After(self.ty(user)));
        }
        none
    }

    /// Moves each debug instruction that comes before one of its operands to just after it. One that no longer has a
    /// place where all its operands are ready is dropped.
    pub(in crate::spirv) fn settle_debug_instructions(&mut self, function: Id) {
        let is_local = |id| self.block_of(id).is_some() || !self.is_alive(id);
        let records: Vec<Id> =
            self.body(function).filter(|&inst| self.is_debug(inst) && self.args(inst).any(is_local)).collect();
        if records.is_empty() {
            return;
        }
        let flow = Flow::new(self, function);
        for record in records {
            let late = |module: &Module| module.args(record).find(|&id| !flow.is_available(module, id, record));
            while let Some(operand) = late(self) {
                let is_ahead = self.is_alive(operand) && flow.is_available(self, record, operand);
                if is_ahead && operand != record {
                    self.move_to(record, At::After(operand));
                } else {
                    self.remove(record);
                }
            }
        }
    }
}
