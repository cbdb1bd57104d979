//! Blocks of constants.

use super::{Writer, operator_fields};
use crate::dxil::bitcode::Encoding::{Array, Fixed, Literal, Variable};
use crate::dxil::bitcode::codes::{block, constant, encode_signed};
use crate::dxil::model::{Constant, ConstantId, ConstantKind, Operation, Type, Value};

impl<'a> Writer<'a> {
    /// Gives numbers to the constants among `values` that have none. Each follows its parts.
    pub(super) fn number_constants(&mut self, values: impl Iterator<Item = Value>) {
        let first = self.constants.ids().len();
        values.for_each(|value| self.find_constants(value));
        let mut found = self.constants.split_off(first);
        // A change of type costs a record, so those without parts go together by type.
        found.sort_by_cached_key(|&id| match ConstantId(id) {
            id if self.parts(id).is_empty() => self.ty(self.module[id].ty),
            _ => u64::MAX,
        });
        found.into_iter().for_each(|id| self.constants.add(id));
    }

    fn find_constants(&mut self, value: Value) {
        if let Value::Constant(id) = value
            && self.constants.find(id.0).is_none()
        {
            self.parts(id).iter().for_each(|&part| self.find_constants(part));
            self.constants.add(id.0);
        }
    }

    /// The parts that a constant's record refers to.
    fn parts(&self, id: ConstantId) -> &'a [Value] {
        if self.is_data(&self.module[id]) { &[] } else { self.module.constant_parts(Value::Constant(id)) }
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
            Value::Constant(id) => {
                let index = self.constants.find(id.0).expect("every constant in use is numbered");
                globals + functions + index + if index < self.module_constants { 0 } else { self.parameters }
            }
            _ => unreachable!("it is no constant"),
        }) as u64
    }

    /// Writes those from index `first` on.
    pub(super) fn constants(&mut self, first: usize) {
        let ids = &self.constants.ids()[first..];
        if ids.is_empty() {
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
        for &id in ids {
            let constant = &self.module[ConstantId(id)];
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
