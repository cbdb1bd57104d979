//! Instructions that compute a value or end a block, and the type of each result.

use smallvec::{SmallVec, smallvec};

use super::{Parser, Read};
use crate::dxil::model::keywords::{BINARIES, CASTS, flags_of};
use crate::dxil::model::{Operation, Type, TypeId, Value};
use crate::dxil::opcode::{Flags, Opcode, Predicate};

pub(super) type Operands = SmallVec<[Value; 3]>;

/// An operation, its operands, and the type of its result.
pub(super) type Code = (Operation, Operands, Option<TypeId>);

impl Parser<'_> {
    pub(super) fn code(&mut self) -> Read<Code> {
        let read = match self.peek() {
            b"call" | b"tail" | b"musttail" => return self.call(),
            keyword @ (b"extractvalue" | b"insertvalue" | b"extractelement" | b"insertelement" | b"shufflevector") => {
                self.at += 1;
                return self.composite(keyword);
            }
            b"phi" => Self::phi,
            b"ret" => Self::ret,
            b"br" => Self::branch,
            b"switch" => Self::switch,
            b"unreachable" => |_: &mut Self| Ok((Operation::Unreachable, Operands::new(), None)),
            b"alloca" => Self::alloca,
            b"load" => Self::load,
            b"store" => Self::store,
            b"atomicrmw" => Self::atomic_update,
            b"cmpxchg" => Self::compare_exchange,
            b"fence" => Self::fence,
            _ => {
                let Some(mut operation) = self.pure_operation()? else { return Err(self.expected("an instruction")) };
                let (operands, ty) = self.pure_operands(&mut operation, false)?;
                return Ok((operation, operands, Some(ty)));
            }
        };
        self.at += 1;
        read(self)
    }

    /// The keywords of an operation that constants have too. `pure_operands` fills in the source type of a GEP.
    pub(super) fn pure_operation(&mut self) -> Read<Option<Operation>> {
        let keyword = self.peek();
        let binaries = BINARIES.iter().flat_map(|&(int, float)| float.into_iter().chain([int]));
        let others = [Opcode::ICmp, Opcode::FCmp, Opcode::Select, Opcode::GetElementPtr];
        let Some(opcode) = binaries.chain(others).chain(CASTS).find(|it| it.name().as_bytes() == keyword) else {
            return Ok(None);
        };
        self.at += 1;
        let (known, mut flags) = (flags_of(opcode), Flags::empty());
        while let Some(index) = self.one_of(known.iter().map(|&(name, _)| name)) {
            flags |= known[usize::from(index)].1;
        }
        Ok(Some(match opcode {
            Opcode::ICmp | Opcode::FCmp => Operation::Compare(self.predicate(opcode == Opcode::FCmp)?, flags),
            Opcode::Select => Operation::Select,
            Opcode::GetElementPtr => Operation::Gep { source: TypeId(0), inbounds: self.eat("inbounds") },
            _ if opcode.is_cast() => Operation::Cast(opcode),
            _ => Operation::Binary(opcode, flags),
        }))
    }

    fn predicate(&mut self, is_float: bool) -> Read<Predicate> {
        let first = if is_float { Predicate::FFalse } else { Predicate::Eq };
        let found = (first as u64..).map_while(Predicate::from_code).find(|it| self.eat(it.name()));
        found.ok_or_else(|| self.expected(if is_float { "a comparison of floats" } else { "a comparison of integers" }))
    }

    pub(super) fn pure_operands(&mut self, operation: &mut Operation, is_constant: bool) -> Read<(Operands, TypeId)> {
        let read = if is_constant { Self::constant } else { Self::value };
        let typed = |parser: &mut Self| parser.value_type().and_then(|ty| Ok((read(parser, ty)?, ty)));
        if let Operation::Gep { source, .. } = operation {
            *source = self.ty()?;
            return self.address(*source, typed);
        }
        let (first, ty) = typed(self)?;
        if let Operation::Cast(_) = operation {
            self.expect("to")?;
            return Ok((smallvec![first], self.value_type()?));
        }
        self.expect(",")?;
        if *operation == Operation::Select {
            let (second, ty) = typed(self)?;
            self.expect(",")?;
            self.repeated_type(ty)?;
            return Ok((smallvec![first, second, read(self, ty)?], ty));
        }
        if is_constant {
            self.repeated_type(ty)?;
        }
        let operands = smallvec![first, read(self, ty)?];
        if let Operation::Binary(..) = operation {
            return Ok((operands, ty));
        }
        let bit = self.add_type(Type::Int(1))?;
        Ok((operands, self.shaped_like(ty, bit)?))
    }

    /// The type of an operand, where only one will do.
    pub(super) fn repeated_type(&mut self, needed: TypeId) -> Read {
        let stated = self.value_type()?;
        self.check_type(self.at, stated, needed)
    }

    /// A comma and an operand of a known type.
    pub(super) fn next_operand(&mut self, ty: TypeId) -> Read<Value> {
        self.expect(",")?;
        self.repeated_type(ty)?;
        self.value(ty)
    }

    /// A vector of `lane` where `model` is a vector, or else `lane` itself.
    pub(super) fn shaped_like(&mut self, model: TypeId, lane: TypeId) -> Read<TypeId> {
        if let Type::Vector(lanes, _) = self.module[model] {
            self.add_type(Type::Vector(lanes, lane))
        } else {
            Ok(lane)
        }
    }

    /// What follows a keyword that takes an aggregate or a vector apart, or builds one.
    pub(super) fn composite(&mut self, keyword: &[u8]) -> Read<Code> {
        if keyword.ends_with(b"value") {
            self.member_access(keyword == b"insertvalue")
        } else {
            self.lane_access(keyword)
        }
    }

    fn member_access(&mut self, inserts: bool) -> Read<Code> {
        let (whole, ty) = self.typed()?;
        let inserted = inserts.then(|| self.expect(",").and_then(|()| self.typed())).transpose()?;
        let (last, mut path, mut member) = (self.at - 1, SmallVec::new(), ty);
        self.expect(",")?;
        while path.is_empty() || self.eat_operand_comma() {
            let index: u32 = self.number("an index")?;
            let found = match self.module[member] {
                Type::Vector(..) => None,
                Type::Array(length, _) if u64::from(index) >= length => None,
                _ => self.module.member(member, Some(index.into())),
            };
            let missing = || self.fault(self.at - 1, format!("{} has no member {index}", self.spell(member)));
            member = found.ok_or_else(missing)?;
            path.push(index);
        }
        let Some((value, stated)) = inserted else {
            return Ok((Operation::ExtractValue(path), smallvec![whole], Some(member)));
        };
        self.check_type(last, stated, member)?;
        Ok((Operation::InsertValue(path), smallvec![whole, value], Some(ty)))
    }

    fn vector(&mut self) -> Read<(Value, TypeId, TypeId)> {
        let (start, (vector, ty)) = (self.at, self.typed()?);
        match self.module[ty] {
            Type::Vector(_, lane) => Ok((vector, ty, lane)),
            _ => Err(self.fault(start, format!("expected a vector, found {}", self.spell(ty)))),
        }
    }

    fn lane_access(&mut self, keyword: &[u8]) -> Read<Code> {
        let (vector, ty, lane) = self.vector()?;
        let mut operands: Operands = smallvec![vector];
        if keyword != b"extractelement" {
            operands.push(self.next_operand(if keyword == b"insertelement" { lane } else { ty })?);
        }
        self.expect(",")?;
        if keyword == b"shufflevector" {
            let (mask, mask_type, _) = self.vector()?;
            operands.push(mask);
            return Ok((Operation::Shuffle, operands, Some(self.shaped_like(mask_type, lane)?)));
        }
        operands.push(self.typed()?.0);
        Ok(match keyword {
            b"insertelement" => (Operation::InsertElement, operands, Some(ty)),
            _ => (Operation::ExtractElement, operands, Some(lane)),
        })
    }

    fn phi(&mut self) -> Read<Code> {
        let (ty, mut operands) = (self.value_type()?, Operands::new());
        while operands.is_empty() || self.eat_operand_comma() {
            self.expect("[")?;
            operands.push(self.value(ty)?);
            self.expect(",")?;
            operands.push(self.block_name()?);
            self.expect("]")?;
        }
        Ok((Operation::Phi, operands, Some(ty)))
    }

    fn ret(&mut self) -> Read<Code> {
        let is_void = self.peek_second() != b"(" && self.eat("void");
        Ok((Operation::Ret, if is_void { Operands::new() } else { smallvec![self.typed()?.0] }, None))
    }

    /// A comma and a block.
    fn next_target(&mut self) -> Read<Value> {
        self.expect(",")?;
        self.expect("label")?;
        self.block_name()
    }

    fn branch(&mut self) -> Read<Code> {
        let operands = if self.eat("label") {
            smallvec![self.block_name()?]
        } else {
            smallvec![self.typed()?.0, self.next_target()?, self.next_target()?]
        };
        Ok((Operation::Br, operands, None))
    }

    fn switch(&mut self) -> Read<Code> {
        let (tested, ty) = self.typed()?;
        let mut operands: Operands = smallvec![tested, self.next_target()?];
        self.expect("[")?;
        while !self.eat("]") {
            self.repeated_type(ty)?;
            operands.extend([self.constant(ty)?, self.next_target()?]);
        }
        Ok((Operation::Switch, operands, None))
    }
}
