//! Addresses, and the instructions that touch memory.

use smallvec::smallvec;

use super::instructions::{Code, Operands};
use super::{Parser, Read};
use crate::dxil::model::keywords::{ORDERINGS, UPDATES};
use crate::dxil::model::{Access, ConstantKind, Fields, Operation, Type, TypeId, Value};

impl Parser<'_> {
    /// What follows the source type of a GEP, and the type of its result.
    pub(super) fn address(
        &mut self,
        source: TypeId,
        typed: impl Fn(&mut Self) -> Read<(Value, TypeId)>,
    ) -> Read<(Operands, TypeId)> {
        self.expect(",")?;
        let (start, (base, mut shape)) = (self.at, typed(self)?);
        let pointer = if let Type::Vector(_, lane) = self.module[shape] { lane } else { shape };
        let space = self.check_pointer(start, pointer, source)?;
        let (mut operands, mut to): (Operands, _) = (smallvec![base], source);
        while self.eat_operand_comma() {
            let (start, (index, ty)) = (self.at, typed(self)?);
            if let Type::Vector(..) = self.module[ty] {
                shape = ty;
            }
            if operands.len() > 1 {
                let missing = || self.fault(start, format!("this index selects no member of {}", self.spell(to)));
                to = self.module.member(to, self.uniform_bits(index)).ok_or_else(missing)?;
            }
            operands.push(index);
        }
        let result = self.add_type(Type::Pointer { to, space })?;
        Ok((operands, self.shaped_like(shape, result)?))
    }

    /// Of a number, or of a vector that has the same one in each lane.
    fn uniform_bits(&self, index: Value) -> Option<u64> {
        match self.module.constant_parts(index) {
            [first, rest @ ..] => self.module.bits(*first).filter(|_| rest.iter().all(|lane| lane == first)),
            [] if matches!(index, Value::Constant(id) if self.module[id].kind == ConstantKind::Zero) => Some(0),
            [] => self.module.bits(index),
        }
    }

    /// Gives the address space.
    fn check_pointer(&self, token: usize, pointer: TypeId, needed: TypeId) -> Read<u32> {
        match self.module[pointer] {
            Type::Pointer { to, space } if to == needed => Ok(space),
            _ => {
                let (needed, found) = (self.spell(needed), self.spell(pointer));
                Err(self.fault(token, format!("expected a pointer to {needed}, found {found}")))
            }
        }
    }

    /// A comma and a pointer to a known type.
    fn next_pointer(&mut self, to: TypeId) -> Read<Value> {
        self.expect(",")?;
        let (start, (pointer, ty)) = (self.at, self.typed()?);
        self.check_pointer(start, ty, to).map(|_| pointer)
    }

    fn optional_alignment(&mut self) -> Read<u32> {
        if self.eat_after_comma("align") { self.alignment() } else { Ok(0) }
    }

    fn ordering(&mut self) -> Read<u8> {
        self.one_of(ORDERINGS).ok_or_else(|| self.expected("an atomic ordering"))
    }

    fn atomic_access(&mut self, volatile: bool) -> Read<Access> {
        let single_thread = self.eat("singlethread");
        self.is_old |= single_thread;
        Ok(Access { alignment: 0, volatile, ordering: self.ordering()?, single_thread })
    }

    /// What follows the operands of a load or a store.
    fn access(&mut self, is_atomic: bool, volatile: bool) -> Read<Access> {
        let plain = Access { alignment: 0, volatile, ordering: 0, single_thread: false };
        let access = if is_atomic { self.atomic_access(volatile)? } else { plain };
        Ok(Access { alignment: self.optional_alignment()?, ..access })
    }

    pub(super) fn alloca(&mut self) -> Read<Code> {
        let (in_alloca, ty) = (self.eat("inalloca"), self.value_type()?);
        let count = if self.peek_second() != b"align" && self.eat_operand_comma() {
            self.typed()?.0
        } else {
            self.add_type(Type::Int(32)).map(|_| self.module.add_int(32, 1))?
        };
        let operation = Operation::Alloca { ty, alignment: self.optional_alignment()?, in_alloca };
        Ok((operation, smallvec![count], Some(self.add_type(Type::Pointer { to: ty, space: 0 })?)))
    }

    pub(super) fn load(&mut self) -> Read<Code> {
        let (is_atomic, volatile, ty) = (self.eat("atomic"), self.eat("volatile"), self.value_type()?);
        let operands = smallvec![self.next_pointer(ty)?];
        Ok((Operation::Load(self.access(is_atomic, volatile)?), operands, Some(ty)))
    }

    pub(super) fn store(&mut self) -> Read<Code> {
        let (is_atomic, volatile, (value, ty)) = (self.eat("atomic"), self.eat("volatile"), self.typed()?);
        let operands = smallvec![value, self.next_pointer(ty)?];
        Ok((Operation::Store(self.access(is_atomic, volatile)?), operands, None))
    }

    /// The pointer of an atomic operation, the operand after it, and the type of that.
    fn atomic_operands(&mut self) -> Read<(Operands, TypeId)> {
        let (start, (pointer, pointer_type)) = (self.at, self.typed()?);
        self.expect(",")?;
        let (value, ty) = self.typed()?;
        self.check_pointer(start, pointer_type, ty).map(|_| (smallvec![pointer, value], ty))
    }

    pub(super) fn atomic_update(&mut self) -> Read<Code> {
        let volatile = self.eat("volatile");
        let update = self.one_of(UPDATES).ok_or_else(|| self.expected("an atomic update of an integer"))?;
        let (operands, ty) = self.atomic_operands()?;
        Ok((Operation::AtomicRmw(self.atomic_access(volatile)?, update), operands, Some(ty)))
    }

    pub(super) fn compare_exchange(&mut self) -> Read<Code> {
        let (weak, volatile, (mut operands, ty)) = (self.eat("weak"), self.eat("volatile"), self.atomic_operands()?);
        operands.push(self.next_operand(ty)?);
        let operation =
            Operation::CmpXchg { access: self.atomic_access(volatile)?, failure_ordering: self.ordering()?, weak };
        let pair = Fields { types: vec![ty, self.add_type(Type::Int(1))?], packed: false };
        Ok((operation, operands, Some(self.add_type(Type::Tuple(pair))?)))
    }

    pub(super) fn fence(&mut self) -> Read<Code> {
        Ok((Operation::Fence(self.atomic_access(false)?), Operands::new(), None))
    }
}
