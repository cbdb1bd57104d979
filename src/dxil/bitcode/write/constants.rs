//! Blocks of constants.

use super::{Writer, operator_fields};
use crate::dxil::bitcode::Encoding::{Array, Fixed, Literal, Variable};
use crate::dxil::bitcode::codes::{block, constant, encode_signed};
use crate::dxil::model::{Constant, ConstantKind, Interner, Operation, Type, Value};

impl Writer<'_> {
    /// Gives numbers to the constants among `values` that have none. Each follows its parts.
    pub(super) fn number_constants(&mut self, values: impl Iterator<Item = Value>) {
        let mut found = Interner::default();
        values.for_each(|value| self.find_constants(value, &mut found));
        let mut found: Vec<_> = found.iter().copied().collect();
        // A change of type costs a record, so those without parts go together by type.
        found.sort_by_key(|&value| match self.module.type_of(value, &[]) {
            Some(ty) if self.parts(value).is_empty() => self.ty(ty),
            _ => u64::MAX,
        });
        found.into_iter().for_each(|value| _ = self.constants.intern(value));
    }

    fn find_constants(&self, value: Value, found: &mut Interner<Value>) {
        if matches!(value, Value::Constant(_)) && self.constants.find(&value).is_none() && found.find(&value).is_none()
        {
            self.parts(value).iter().for_each(|&part| self.find_constants(part, found));
            found.intern(value);
        }
    }

    /// The parts that a constant's record refers to.
    fn parts(&self, value: Value) -> &[Value] {
        match value {
            Value::Constant(id) if self.is_data(&self.module[id]) => &[],
            _ => self.module.constant_parts(value),
        }
    }

    /// Whether a record holds its elements in line. 3.7 does that for neither halves nor odd widths.
    fn is_data(&self, constant: &Constant) -> bool {
        let module = self.module;
        let (ConstantKind::Aggregate(parts), &(Type::Array(_, element) | Type::Vector(_, element))) =
            (&constant.kind, &module[constant.ty])
        else {
            return false;
        };
        matches!(module[element], Type::Int(8 | 16 | 32 | 64) | Type::Float | Type::Double)
            && parts.iter().all(|&part| module.bits(part).is_some())
    }

    /// Of a global, a function or a constant.
    pub(super) fn constant_number(&self, value: Value) -> u64 {
        let (globals, functions) = (self.module.globals.len(), self.module.functions.len());
        (match value {
            Value::Global(index) => index as usize,
            Value::Function(index) => globals + index as usize,
            _ => {
                let index = self.constants.find(&value).expect("every constant in use is numbered");
                globals + functions + index + if index < self.module_constants { 0 } else { self.parameters }
            }
        }) as u64
    }

    /// Writes those from index `first` on.
    pub(super) fn constants(&mut self, first: usize) {
        let values: Vec<_> = self.constants.iter().skip(first).copied().collect();
        if values.is_empty() {
            return;
        }
        let abbreviations: [&[_]; 4] = [
            &[Literal(constant::SET_TYPE), Fixed(self.type_width)],
            &[Literal(constant::INT), Variable(8)],
            &[Fixed(2)],
            &[Fixed(5), Array, Variable(8)],
        ];
        self.stream.enter(block::CONSTANTS, &abbreviations);
        let mut current = None;
        for value in values {
            let Value::Constant(id) = value else { unreachable!("only constants are listed") };
            let constant = &self.module[id];
            if current.replace(constant.ty) != Some(constant.ty) {
                self.stream.record(constant::SET_TYPE, &[self.ty(constant.ty)]);
            }
            let (code, fields) = self.constant_record(constant);
            self.stream.record(code, &fields);
        }
        self.stream.leave();
    }

    fn constant_record(&self, constant: &Constant) -> (u64, Vec<u64>) {
        let module = self.module;
        match (&constant.kind, &module[constant.ty]) {
            (ConstantKind::Zero, _) => (constant::ZERO, vec![]),
            (ConstantKind::Undef, _) => (constant::UNDEF, vec![]),
            (ConstantKind::Bits(words), _) if words.iter().all(|&word| word == 0) => (constant::ZERO, vec![]),
            (ConstantKind::Bits(words), &Type::Int(width @ ..=64)) => {
                (constant::INT, vec![encode_signed((words[0] << (64 - width)).cast_signed() >> (64 - width))])
            }
            (ConstantKind::Bits(words), Type::Int(_)) => {
                (constant::WIDE_INT, words.iter().map(|word| encode_signed(word.cast_signed())).collect())
            }
            (ConstantKind::Bits(words), _) => (constant::FLOAT, words.to_vec()),
            (ConstantKind::Aggregate(parts), _) if self.is_data(constant) => {
                (constant::DATA, parts.iter().filter_map(|&part| module.bits(part)).collect())
            }
            (ConstantKind::Aggregate(parts), _) => {
                (constant::AGGREGATE, parts.iter().map(|&part| self.constant_number(part)).collect())
            }
            (ConstantKind::Expression(operation, operands), _) => self.expression_record(operation, operands),
        }
    }

    fn expression_record(&self, operation: &Operation, operands: &[Value]) -> (u64, Vec<u64>) {
        let ty = |index: usize| self.ty(self.module.type_of(operands[index], &[]).expect("a constant has a type"));
        let number = |index: usize| self.constant_number(operands[index]);
        let mut operator = operator_fields(operation);
        let code = operator.next().unwrap_or_default();
        match *operation {
            Operation::Binary(..) => {
                (constant::BINARY, [code, number(0), number(1)].into_iter().chain(operator).collect())
            }
            Operation::Cast(_) => (constant::CAST, vec![code, ty(0), number(0)]),
            Operation::Compare(..) => (constant::COMPARE, vec![ty(0), number(0), number(1), code]),
            Operation::Select => (constant::SELECT, (0..3).map(number).collect()),
            Operation::Gep { source, inbounds } => {
                let typed = (0..operands.len()).flat_map(|index| [ty(index), number(index)]);
                let code = if inbounds { constant::INBOUNDS_GEP } else { constant::GEP };
                (code, [self.ty(source)].into_iter().chain(typed).collect())
            }
            _ => unreachable!("the model has no other constant expressions"),
        }
    }
}
