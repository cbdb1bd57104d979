//! Function bodies.

use super::{Writer, operator_fields};
use crate::dxil::bitcode::Encoding::{Array, Fixed, Literal, Variable};
use crate::dxil::bitcode::codes::{block, code, encode_alignment, encode_signed, metadata, name};
use crate::dxil::model::debug::reference;
use crate::dxil::model::{
    Access, Attachments, Function, Instruction, Interner, Local, Metadata, MetadataId, Operation, Tail, Value,
};

/// How the function that is being written numbers its values.
struct Frame<'a> {
    locals: &'a [Local],
    first_parameter: u64,
    first_result: u64,
    /// The locals that debug intrinsics name. They are numbered after the module's metadata.
    described: Interner<u32>,
}

impl<'a> Writer<'a> {
    pub(super) fn function(&mut self, function: &'a Function) {
        let frame = self.frame(function);
        let (ty, operand) = (Fixed(self.type_width), Variable(6));
        let abbreviations: [&[_]; 9] = [
            &[Literal(code::BINARY), operand, operand, Fixed(4)],
            &[Literal(code::BINARY), operand, operand, Fixed(4), Fixed(5)],
            &[Literal(code::CAST), operand, ty, Fixed(4)],
            &[Literal(code::LOAD), operand, ty, Variable(4), Fixed(1)],
            &[Literal(code::GEP), Fixed(1), ty, Array, operand],
            &[Literal(code::EXTRACT_VALUE), operand, Fixed(3)],
            &[Literal(code::CALL), Variable(3), Literal(code::EXPLICIT_SIGNATURE), ty, Array, operand],
            &[Literal(code::SAME_LOCATION)],
            &[Literal(code::LOCATION), Variable(8), operand, operand, operand],
        ];
        self.stream.enter(block::FUNCTION, &abbreviations);
        self.stream.record(code::BLOCK_COUNT, &[function.blocks.len() as u64]);
        self.constants(self.module_constants);
        self.local_metadata(&frame);
        self.instructions(function, &frame);

        let locals = function
            .locals
            .iter()
            .zip(0..)
            .filter(|(local, _)| !local.name.is_empty())
            .map(|(it, at)| (&it.name, name::VALUE, self.number(Value::Local(at), &frame)));
        let blocks = function.blocks.iter().zip(0..).map(|(block, index)| (&block.name, name::BLOCK, index));
        self.names(locals.chain(blocks).collect::<Vec<_>>().into_iter());
        self.attachments(function);
        self.stream.leave();
        self.constants.split_off(self.module_constants);
    }

    fn frame(&mut self, function: &'a Function) -> Frame<'a> {
        let operands = || function.instructions().flat_map(|instruction| instruction.operands.iter().copied());
        self.parameters = self.module.parameters(self.module.pointee(function.ty).0).len();
        self.number_constants(operands());
        let mut described = Interner::default();
        for operand in operands() {
            if let Value::LocalMetadata(local) = operand {
                described.intern(local);
            }
        }
        let symbols = self.module.globals.len() + self.module.functions.len();
        Frame {
            locals: &function.locals,
            first_parameter: (symbols + self.module_constants) as u64,
            first_result: (symbols + self.constants.ids().len() + self.parameters) as u64,
            described,
        }
    }

    /// Blocks, metadata and other values each have their own numbers.
    fn number(&self, value: Value, frame: &Frame) -> u64 {
        match value {
            Value::Local(index) => match u64::from(index).checked_sub(self.parameters as u64) {
                Some(result) => frame.first_result + result,
                None => frame.first_parameter + u64::from(index),
            },
            Value::Block(index) => index.into(),
            Value::Metadata(id) => self.metadata_number(id),
            Value::LocalMetadata(local) => {
                self.metadata_count + frame.described.find(&local).expect("it was listed") as u64
            }
            _ => self.constant_number(value),
        }
    }

    fn local_metadata(&mut self, frame: &Frame) {
        if frame.described.len() == 0 {
            return;
        }
        self.stream.enter(block::METADATA, &[&[Literal(metadata::VALUE), Fixed(self.type_width), Variable(8)]]);
        for &local in frame.described.iter() {
            let fields = [self.ty(frame.locals[local as usize].ty), self.number(Value::Local(local), frame)];
            self.stream.record(metadata::VALUE, &fields);
        }
        self.stream.leave();
    }

    fn instructions(&mut self, function: &Function, frame: &Frame) {
        let (mut next, mut last_location) = (frame.first_result, None);
        let mut fields = Vec::new();
        for instruction in function.instructions() {
            fields.clear();
            let code = Record { writer: self, frame, next, fields: &mut fields }.instruction(instruction);
            self.stream.record(code, &fields);
            next += u64::from(instruction.result.is_some());
            match instruction.location.and_then(|location| self.location(location)) {
                None => {}
                Some(fields) if last_location.replace(fields) == Some(fields) => {
                    self.stream.record(code::SAME_LOCATION, &[])
                }
                Some(fields) => self.stream.record(code::LOCATION, &fields),
            }
        }
    }

    fn location(&self, id: MetadataId) -> Option<[u64; 4]> {
        let Metadata::Debug(node) = &self.module[id] else { return None };
        let [line, column, scope, inlined_at] = node.values[..] else { return None };
        Some([line, column, self.nullable(reference(scope)), self.nullable(reference(inlined_at))])
    }

    /// A record with an odd number of fields starts with the index of its instruction; an even one is the function's.
    fn attachments(&mut self, function: &Function) {
        let of_instructions = function.instructions().zip(0..).map(|(it, index)| (Some(index), &it.attachments));
        let lists = [(None, &function.attachments)].into_iter().chain(of_instructions);
        let lists: Vec<(_, &Attachments)> = lists.filter(|(_, list)| !list.is_empty()).collect();
        if lists.is_empty() {
            return;
        }
        self.stream.enter(block::ATTACHMENTS, &[]);
        for (index, list) in lists {
            let kind = |name: &[u8]| self.kinds.find(&name).expect("every kind in use is named") as u64;
            let pairs = list.iter().flat_map(|(name, node)| [kind(name), self.metadata_number(*node)]);
            let fields: Vec<_> = index.into_iter().chain(pairs).collect();
            self.stream.record(metadata::ATTACHMENT, &fields);
        }
        self.stream.leave();
    }
}

/// The record of one instruction.
struct Record<'a> {
    writer: &'a Writer<'a>,
    frame: &'a Frame<'a>,
    /// The number of the instruction's result, from which its operands count back.
    next: u64,
    fields: &'a mut Vec<u64>,
}

impl Record<'_> {
    fn push(&mut self, fields: impl IntoIterator<Item = u64>) -> &mut Self {
        fields.into_iter().for_each(|field| self.fields.push(field));
        self
    }

    fn type_of(&mut self, value: Value) -> &mut Self {
        let ty = self.writer.module.type_of(value, self.frame.locals).expect("only a call takes metadata");
        self.push([self.writer.ty(ty)])
    }

    fn absolute(&mut self, value: Value) -> &mut Self {
        self.push([self.writer.number(value, self.frame)])
    }

    fn distance(&self, value: Value) -> i64 {
        self.next.wrapping_sub(self.writer.number(value, self.frame)).cast_signed()
    }

    /// A distance to a later value wraps at 32 bits.
    fn relative(&mut self, value: Value) -> &mut Self {
        if let Value::Block(_) = value {
            self.absolute(value)
        } else {
            self.push([u64::from(self.distance(value) as u32)])
        }
    }

    /// With its type, if the reader cannot know that yet.
    fn typed(&mut self, value: Value) -> &mut Self {
        if self.distance(value) > 0 { self.relative(value) } else { self.relative(value).type_of(value) }
    }

    fn all_typed(&mut self, values: &[Value]) -> &mut Self {
        values.iter().fold(self, |record, &value| record.typed(value))
    }

    fn ordering(&mut self, access: &Access) -> &mut Self {
        self.push([access.ordering.into(), (!access.single_thread).into()])
    }

    /// What follows the operands of a load or a store.
    fn access(&mut self, access: &Access, plain: u64, atomic: u64) -> u64 {
        self.push([encode_alignment(access.alignment), access.volatile.into()]);
        if access.ordering == 0 { plain } else { self.ordering(access).code(atomic) }
    }

    fn code(&self, code: u64) -> u64 {
        code
    }

    /// Fills in the fields, and gives the record's code.
    fn instruction(&mut self, instruction: &Instruction) -> u64 {
        let (operation, operands) = (&instruction.operation, &instruction.operands[..]);
        let result = || Value::Local(instruction.result.expect("it has a result"));
        match (operation, operands) {
            (Operation::Binary(..), &[a, b]) => {
                self.typed(a).relative(b).push(operator_fields(operation)).code(code::BINARY)
            }
            (Operation::Compare(..), &[a, b]) => {
                self.typed(a).relative(b).push(operator_fields(operation)).code(code::COMPARE)
            }
            (Operation::Cast(_), &[a]) => {
                self.typed(a).type_of(result()).push(operator_fields(operation)).code(code::CAST)
            }
            (Operation::Select, &[condition, a, b]) => self.typed(a).relative(b).typed(condition).code(code::SELECT),
            (&Operation::Gep { source, inbounds }, _) => {
                self.push([inbounds.into(), self.writer.ty(source)]).all_typed(operands).code(code::GEP)
            }
            (Operation::ExtractValue(path), _) => {
                self.all_typed(operands).push(path.iter().copied().map(u64::from)).code(code::EXTRACT_VALUE)
            }
            (Operation::InsertValue(path), _) => {
                self.all_typed(operands).push(path.iter().copied().map(u64::from)).code(code::INSERT_VALUE)
            }
            (Operation::ExtractElement, _) => self.all_typed(operands).code(code::EXTRACT_ELEMENT),
            (Operation::InsertElement, &[vector, value, index]) => {
                self.typed(vector).relative(value).typed(index).code(code::INSERT_ELEMENT)
            }
            (Operation::Shuffle, &[a, b, mask]) => self.typed(a).relative(b).relative(mask).code(code::SHUFFLE),
            (Operation::Phi, _) => self.type_of(result()).phi(operands),
            (Operation::Call { .. }, _) => self.call(operation, operands),
            (Operation::Ret, _) => self.all_typed(operands).code(code::RET),
            (Operation::Br, &[to]) => self.absolute(to).code(code::BR),
            (Operation::Br, &[condition, yes, no]) => {
                self.absolute(yes).absolute(no).relative(condition).code(code::BR)
            }
            (Operation::Switch, &[tested, ref rest @ ..]) => rest
                .iter()
                .fold(self.type_of(tested).relative(tested), |record, &it| record.absolute(it))
                .code(code::SWITCH),
            (Operation::Unreachable, _) => code::UNREACHABLE,
            _ => self.memory(instruction),
        }
    }

    fn memory(&mut self, instruction: &Instruction) -> u64 {
        match (&instruction.operation, &instruction.operands[..], instruction.result.map(Value::Local)) {
            (&Operation::Alloca { ty, alignment, in_alloca }, &[count], _) => {
                let bits =
                    encode_alignment(alignment) | code::EXPLICIT_TYPE | if in_alloca { code::IN_ALLOCA } else { 0 };
                self.push([self.writer.ty(ty)]).type_of(count).absolute(count).push([bits]).code(code::ALLOCA)
            }
            (Operation::Load(access), &[pointer], Some(result)) => {
                self.typed(pointer).type_of(result).access(access, code::LOAD, code::ATOMIC_LOAD)
            }
            (Operation::Store(access), &[value, pointer], _) => {
                self.typed(pointer).typed(value).access(access, code::STORE, code::ATOMIC_STORE)
            }
            (Operation::AtomicRmw(access, update), &[pointer, value], _) => {
                self.typed(pointer).relative(value).push([(*update).into(), access.volatile.into()]);
                self.ordering(access).code(code::ATOMIC_RMW)
            }
            (Operation::CmpXchg { access, failure_ordering, weak }, &[pointer, expected, value], _) => {
                self.typed(pointer).typed(expected).relative(value).push([access.volatile.into()]).ordering(access);
                self.push([(*failure_ordering).into(), (*weak).into()]).code(code::CMPXCHG)
            }
            (Operation::Fence(access), ..) => self.ordering(access).code(code::FENCE),
            (operation, ..) => unreachable!("{operation:?} has the wrong operands"),
        }
    }

    fn phi(&mut self, operands: &[Value]) -> u64 {
        for input in operands.chunks(2) {
            self.push([encode_signed(self.distance(input[0]))]).absolute(input[1]);
        }
        code::PHI
    }

    fn call(&mut self, call: &Operation, operands: &[Value]) -> u64 {
        let &Operation::Call { signature, convention, tail, attributes } = call else { unreachable!("a call") };
        let tail = match tail {
            Tail::No => 0,
            Tail::May => code::MAY_TAIL,
            Tail::Must => code::MAY_TAIL | code::MUST_TAIL,
        };
        let writer = self.writer;
        let (fixed, variadic) = operands[1..].split_at(writer.module.parameters(signature).len());
        self.push([writer.attribute_list(attributes), u64::from(convention) << 1 | tail | code::EXPLICIT_SIGNATURE]);
        self.push([writer.ty(signature)]).typed(operands[0]);
        fixed.iter().fold(self, |record, &argument| record.relative(argument)).all_typed(variadic).code(code::CALL)
    }
}
