//! The records of instructions, and the types of their results.

use smallvec::{SmallVec, smallvec};

use super::function::Numbering;
use super::{Decoded, Reader, Record, alignment, compare, keyword, look_up, look_up_optional, malformed, narrow};
use crate::dxil::bitcode::codes::{code, decode_signed};
use crate::dxil::model::keywords::{CASTS, ORDERINGS, UPDATES};
use crate::dxil::model::{Access, Fields, Local, Operation, Tail, Type, TypeId, Value};

type Values = SmallVec<[Value; 3]>;
/// With the type of its result, if it can have one.
type Instruction = (Operation, Values, Option<TypeId>);

/// Takes the fields of one record in order.
pub(super) struct Operands<'a, 'b> {
    reader: &'a mut Reader<'b>,
    record: &'a Record<'a>,
    rest: &'a [u64],
    numbering: &'a Numbering,
    locals: &'a [Local],
}

impl<'a, 'b> Operands<'a, 'b> {
    pub(super) fn new(
        reader: &'a mut Reader<'b>,
        record: &'a Record<'a>,
        numbering: &'a Numbering,
        locals: &'a [Local],
    ) -> Self {
        Self { reader, record, rest: record.fields, numbering, locals }
    }

    pub(super) fn instruction(mut self) -> Decoded<Instruction> {
        let instruction = match self.record.code {
            code::BINARY | code::COMPARE | code::CAST | code::SELECT => self.arithmetic(),
            code::EXTRACT_VALUE | code::INSERT_VALUE => self.aggregate(),
            code::EXTRACT_ELEMENT | code::INSERT_ELEMENT | code::SHUFFLE => self.vector(),
            code::RET | code::BR | code::SWITCH | code::UNREACHABLE => self.terminator(),
            code::GEP => self.gep(),
            code::PHI => self.phi(),
            code::CALL => self.call(),
            _ => self.memory(),
        }?;
        if self.rest.is_empty() { Ok(instruction) } else { Err(self.malformed()) }
    }

    fn malformed(&self) -> String {
        malformed("an instruction", self.record)
    }

    fn field(&mut self) -> Decoded<u64> {
        self.rest.split_off_first().copied().ok_or_else(|| self.malformed())
    }

    fn ty(&mut self) -> Decoded<TypeId> {
        self.field().and_then(|number| self.reader.ty(number))
    }

    fn block(&mut self) -> Decoded<Value> {
        self.field().and_then(narrow).map(Value::Block)
    }

    fn absolute(&mut self) -> Decoded<Value> {
        self.field().and_then(|number| self.reader.value(number, Some(self.numbering)))
    }

    /// The number that lies `distance` before this instruction's result. It wraps at 32 bits.
    fn back(&self, distance: u64) -> u64 {
        let next = self.reader.tables.values.len() + self.locals.len() - self.numbering.parameters;
        (next as u32).wrapping_sub(distance as u32).into()
    }

    fn relative(&mut self) -> Decoded<Value> {
        self.field().and_then(|distance| self.reader.value(self.back(distance), Some(self.numbering)))
    }

    /// The type follows a value that is not defined yet.
    fn typed(&mut self) -> Decoded<(Value, TypeId)> {
        let value = self.relative()?;
        Ok((value, self.reader.module.type_of(value, self.locals).map_or_else(|| self.ty(), Ok)?))
    }

    fn remaining_typed(&mut self, operands: &mut Values) -> Decoded<()> {
        while !self.rest.is_empty() {
            operands.push(self.typed()?.0);
        }
        Ok(())
    }

    fn arithmetic(&mut self) -> Decoded<Instruction> {
        let (first, ty) = self.typed()?;
        if self.record.code == code::CAST {
            let to = self.ty()?;
            return Ok((Operation::Cast(*look_up(&CASTS, self.field()?, "cast")?), smallvec![first], Some(to)));
        }
        let second = self.relative()?;
        if self.record.code == code::SELECT {
            return Ok((Operation::Select, smallvec![self.typed()?.0, first, second], Some(ty)));
        }
        let (operator, flags) = (self.field()?, self.rest.split_off_first().copied().unwrap_or(0));
        if self.record.code == code::BINARY {
            return Ok((self.reader.binary(operator, flags, ty)?, smallvec![first, second], Some(ty)));
        }
        let bit = self.reader.module.add_type(Type::Int(1));
        Ok((compare(operator, flags)?, smallvec![first, second], Some(self.shaped_like(ty, bit))))
    }

    /// A vector of `lane` where `model` is a vector, or else `lane` itself.
    fn shaped_like(&mut self, model: TypeId, lane: TypeId) -> TypeId {
        match self.reader.module[model] {
            Type::Vector(lanes, _) => self.reader.module.add_type(Type::Vector(lanes, lane)),
            _ => lane,
        }
    }

    fn member(&self, ty: TypeId, index: Option<u64>) -> Decoded<TypeId> {
        let member = self.reader.module.member(ty, index);
        member.ok_or_else(|| "an instruction takes a member of a value that has none there".into())
    }

    fn aggregate(&mut self) -> Decoded<Instruction> {
        let (whole, ty) = self.typed()?;
        let inserted = (self.record.code == code::INSERT_VALUE).then(|| self.typed()).transpose()?;
        let path: SmallVec<_> =
            std::mem::take(&mut self.rest).iter().map(|&index| narrow(index)).collect::<Decoded<_>>()?;
        let member = path.iter().try_fold(ty, |ty, &index: &u32| self.member(ty, Some(index.into())))?;
        Ok(match inserted {
            Some((value, _)) => (Operation::InsertValue(path), smallvec![whole, value], Some(ty)),
            None => (Operation::ExtractValue(path), smallvec![whole], Some(member)),
        })
    }

    fn vector(&mut self) -> Decoded<Instruction> {
        let (vector, ty) = self.typed()?;
        let lane = self.member(ty, None)?;
        if self.record.code == code::EXTRACT_ELEMENT {
            return Ok((Operation::ExtractElement, smallvec![vector, self.typed()?.0], Some(lane)));
        }
        let (second, (third, third_type)) = (self.relative()?, self.typed()?);
        Ok(match self.record.code {
            code::SHUFFLE => {
                (Operation::Shuffle, smallvec![vector, second, third], Some(self.shaped_like(third_type, lane)))
            }
            _ => (Operation::InsertElement, smallvec![vector, second, third], Some(ty)),
        })
    }

    fn gep(&mut self) -> Decoded<Instruction> {
        let (inbounds, source, (base, pointer)) = (self.field()? != 0, self.ty()?, self.typed()?);
        let mut operands = smallvec![base];
        self.remaining_typed(&mut operands)?;
        let module = &self.reader.module;
        let to = operands.iter().skip(2).try_fold(source, |ty, &index| self.member(ty, module.bits(index)))?;
        let (lanes, lane) = module.lanes(pointer);
        let mut indices = operands[1..].iter().filter_map(|&index| module.type_of(index, self.locals));
        let lanes = lanes.or_else(|| indices.find_map(|ty| module.lanes(ty).0));
        let result = self.reader.module.add_type(Type::Pointer { to, space: module.pointee(lane).1 });
        let result = lanes.map_or(result, |lanes| self.reader.module.add_type(Type::Vector(lanes, result)));
        Ok((Operation::Gep { source, inbounds }, operands, Some(result)))
    }

    fn phi(&mut self) -> Decoded<Instruction> {
        let (ty, mut operands) = (self.ty()?, Values::with_capacity(self.rest.len()));
        while !self.rest.is_empty() {
            let distance = decode_signed(self.field()?).cast_unsigned();
            operands.extend([self.reader.value(self.back(distance), Some(self.numbering))?, self.block()?]);
        }
        Ok((Operation::Phi, operands, Some(ty)))
    }

    fn call(&mut self) -> Decoded<Instruction> {
        let (attributes, bits) = (self.field()?, self.field()?);
        let attributes = look_up_optional(&self.reader.tables.attribute_lists, attributes, "list of attributes")?;
        let stated = (bits & code::EXPLICIT_SIGNATURE != 0).then(|| self.ty()).transpose()?;
        let (callee, pointer) = self.typed()?;
        let signature = self.reader.module.pointee(pointer).0;
        let (&Type::Function { result, .. }, true) =
            (&self.reader.module[signature], stated.is_none_or(|it| it == signature))
        else {
            return Err("a call's callee is not a function of the stated type".into());
        };
        let mut operands = Values::with_capacity(1 + self.rest.len());
        operands.push(callee);
        for index in 0..self.reader.module.parameters(signature).len() {
            operands.push(match self.reader.module[self.reader.module.parameters(signature)[index]] {
                Type::Metadata => {
                    let distance = self.field()?;
                    *look_up(&self.reader.tables.metadata, self.back(distance), "metadata")?
                }
                Type::Label => self.block()?,
                _ => self.relative()?,
            });
        }
        self.remaining_typed(&mut operands)?;
        let tail = match (bits & code::MUST_TAIL, bits & code::MAY_TAIL) {
            (0, 0) => Tail::No,
            (0, _) => Tail::May,
            _ => Tail::Must,
        };
        let convention = (bits & (code::MUST_TAIL - 1)) as u32 >> 1;
        Ok((Operation::Call { signature, convention, tail, attributes }, operands, Some(result)))
    }

    fn terminator(&mut self) -> Decoded<Instruction> {
        let mut operands = Values::new();
        let operation = match self.record.code {
            code::RET => self.remaining_typed(&mut operands).map(|()| Operation::Ret)?,
            code::BR => {
                operands.push(self.block()?);
                if !self.rest.is_empty() {
                    operands.push(self.block()?);
                    operands.insert(0, self.relative()?);
                }
                Operation::Br
            }
            code::SWITCH => {
                self.ty()?;
                operands.extend([self.relative()?, self.block()?]);
                while !self.rest.is_empty() {
                    operands.extend([self.absolute()?, self.block()?]);
                }
                Operation::Switch
            }
            _ => Operation::Unreachable,
        };
        Ok((operation, operands, None))
    }

    fn ordering(&mut self) -> Decoded<u8> {
        keyword(&ORDERINGS, self.field()?, "atomic ordering")
    }

    fn atomic(&mut self, alignment: u32, volatile: bool) -> Decoded<Access> {
        Ok(Access { alignment, volatile, ordering: self.ordering()?, single_thread: self.field()? == 0 })
    }

    /// What follows the operands of a load or a store.
    fn access(&mut self) -> Decoded<Access> {
        let (alignment, volatile) = (alignment(self.field()?)?, self.field()? != 0);
        match self.record.code {
            code::LOAD | code::STORE => Ok(Access { alignment, volatile, ordering: 0, single_thread: false }),
            _ => self.atomic(alignment, volatile),
        }
    }

    fn memory(&mut self) -> Decoded<Instruction> {
        Ok(match self.record.code {
            code::ALLOCA => return self.alloca(),
            code::FENCE => (Operation::Fence(self.atomic(0, false)?), smallvec![], None),
            code::LOAD | code::ATOMIC_LOAD => {
                let ((pointer, _), ty) = (self.typed()?, self.ty()?);
                (Operation::Load(self.access()?), smallvec![pointer], Some(ty))
            }
            code::STORE | code::ATOMIC_STORE => {
                let ((pointer, _), (value, _)) = (self.typed()?, self.typed()?);
                (Operation::Store(self.access()?), smallvec![value, pointer], None)
            }
            code::ATOMIC_RMW => {
                let ((pointer, ty), value) = (self.typed()?, self.relative()?);
                let (update, volatile) = (keyword(&UPDATES, self.field()?, "atomic update")?, self.field()? != 0);
                let operation = Operation::AtomicRmw(self.atomic(0, volatile)?, update);
                (operation, smallvec![pointer, value], Some(self.reader.module.pointee(ty).0))
            }
            code::CMPXCHG => {
                let ((pointer, _), (expected, ty), value) = (self.typed()?, self.typed()?, self.relative()?);
                if !matches!(self.reader.module[ty], Type::Int(_) | Type::Pointer { .. }) {
                    return Err("a cmpxchg compares neither integers nor pointers".into());
                }
                let volatile = self.field()? != 0;
                let access = self.atomic(0, volatile)?;
                let operation =
                    Operation::CmpXchg { access, failure_ordering: self.ordering()?, weak: self.field()? != 0 };
                let pair = Fields { types: vec![ty, self.reader.module.add_type(Type::Int(1))], packed: false };
                (operation, smallvec![pointer, expected, value], Some(self.reader.module.add_type(Type::Tuple(pair))))
            }
            _ => return Err(self.malformed()),
        })
    }

    fn alloca(&mut self) -> Decoded<Instruction> {
        let (stated, _, count, bits) = (self.ty()?, self.ty()?, self.absolute()?, self.field()?);
        let ty = if bits & code::EXPLICIT_TYPE == 0 { self.reader.module.pointee(stated).0 } else { stated };
        let alignment = alignment(bits & !(code::EXPLICIT_TYPE | code::IN_ALLOCA))?;
        let operation = Operation::Alloca { ty, alignment, in_alloca: bits & code::IN_ALLOCA != 0 };
        Ok((operation, smallvec![count], Some(self.reader.module.add_type(Type::Pointer { to: ty, space: 0 }))))
    }
}
