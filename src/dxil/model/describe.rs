//! Turns the debug declarations of variables that have left memory into debug values.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::editable::{Editable, Handle};
use super::{ConstantKind, Instruction, Operation, Type, Value};
use crate::dxil::ir::{Assignment, Edit, Ir};

const DEBUG_VALUE: &str = "llvm.dbg.value";

impl Editable<'_> {
    pub(super) fn add_debug_values(&mut self, function: u32, assignments: &[Assignment<Self>]) {
        let Some(declare) = self.symbol("llvm.dbg.declare") else { return };
        let mut declarations = FxHashMap::<u32, Vec<Instruction>>::default();
        for instruction in self.module.functions[function as usize].instructions() {
            if let [callee, Value::LocalMetadata(variable), _, _] = instruction.operands[..]
                && callee == declare.value
            {
                declarations.entry(variable).or_default().push(instruction.clone());
            }
        }
        let mut callee = None;
        for Assignment { variable, value, before } in assignments {
            let (Value::Local(variable), Value::Local(before)) = (variable.value, before.value) else { continue };
            for declaration in declarations.get(&variable).into_iter().flatten() {
                let callee = *callee.get_or_insert_with(|| self.debug_value_function());
                let call = self.debug_value(callee, declaration, value.value);
                self.bodies[function as usize].debug_calls.entry(before).or_default().push(call);
            }
        }
    }

    fn debug_value_function(&mut self) -> Handle {
        self.symbol(DEBUG_VALUE).unwrap_or_else(|| {
            let [void, metadata, offset] =
                [Type::Void, Type::Metadata, Type::Int(64)].map(|ty| self.module.add_type(ty));
            let function = self.declare(DEBUG_VALUE, void, &[metadata, offset, metadata, metadata]);
            *self.is_debug.last_mut().expect("it was just declared") = true;
            function
        })
    }

    fn debug_value(&mut self, callee: Handle, declaration: &Instruction, value: Value) -> Instruction {
        let wrapped = match value {
            Value::Local(number) => Value::LocalMetadata(number),
            constant => Value::Metadata(self.wrappers.value(self.module, constant)),
        };
        let wide = self.module.add_type(Type::Int(64));
        let offset = self.module.add_constant(wide, ConstantKind::Bits([0].into()));
        let mut call = declaration.clone();
        call.operands = smallvec![callee.value, wrapped, offset, declaration.operands[2], declaration.operands[3]];
        if let Operation::Call { signature, .. } = &mut call.operation {
            *signature = self.module.pointee(self.ty(callee)).0;
        }
        call
    }
}
