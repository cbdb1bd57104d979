//! Types and their definitions.

use rustc_hash::FxHashMap;

use super::cursor::decimal;
use super::names::Key;
use super::{Fault, Parser, Read};
use crate::dxil::limits::{MAX_INT_WIDTH, MAX_TYPE_HEIGHT, too_tall, types_too_deep};
use crate::dxil::model::{Fields, Struct, Type, TypeId};
use crate::dxil::text::Quotes;

/// Nearly every operand has one of these, so they skip the hash table.
static COMMON: [(&str, Type); 5] =
    [("i32", Type::Int(32)), ("float", Type::Float), ("i1", Type::Int(1)), ("i8", Type::Int(8)), ("void", Type::Void)];

#[derive(Default)]
pub(super) struct Types<'a> {
    names: FxHashMap<Key<'a>, Named>,
    /// For each type, its longest chain of parts short of a named struct, and the token at which it first came up.
    origins: Vec<(usize, usize)>,
    /// Those of `COMMON` that have come up.
    common: [Option<TypeId>; COMMON.len()],
}

#[derive(Clone, Copy)]
struct Named {
    ty: TypeId,
    is_defined: bool,
    /// How long the type is when spelt out, if the name is only another word for it.
    alias_size: usize,
}

impl Parser<'_> {
    pub(super) fn add_type(&mut self, ty: Type) -> Read<TypeId> {
        let id = self.module.add_type(ty);
        let origins = &mut self.types.origins;
        if id.index() == origins.len() {
            let height = 1 + self.module.parts(id).map(|part| origins[part.index()].0).max().unwrap_or(0);
            origins.push((height, self.at.saturating_sub(1)));
            if height > MAX_TYPE_HEIGHT {
                return Err(self.fault(self.at - 1, types_too_deep()));
            }
        }
        Ok(id)
    }

    /// A type as a message shows it.
    pub(super) fn spell(&self, ty: TypeId) -> String {
        format!("`{}`", Quotes::new(&self.module).ty(ty))
    }

    pub(super) fn ty(&mut self) -> Read<TypeId> {
        let start = self.at;
        let mut ty = self.base_type()?;
        loop {
            let outer = match self.peek() {
                b"*" | b"addrspace" => {
                    let space = self.address_space()?;
                    self.expect("*")?;
                    if matches!(self.module[ty], Type::Void | Type::Label | Type::Metadata) {
                        return Err(self.fault(start, format!("there is no pointer to {}", self.spell(ty))));
                    }
                    Type::Pointer { to: ty, space }
                }
                b"(" => {
                    self.check_result(start, ty)?;
                    let mut parameters = Vec::new();
                    let variadic = self.parameters(|parser| parser.parameter_type().map(|it| parameters.push(it)))?;
                    Type::Function { result: ty, parameters, variadic }
                }
                _ => return Ok(ty),
            };
            ty = self.add_type(outer)?;
        }
    }

    /// One that an operand, a field or memory can have.
    pub(super) fn value_type(&mut self) -> Read<TypeId> {
        let (start, ty) = (self.at, self.ty()?);
        match self.module[ty] {
            Type::Void | Type::Label | Type::Metadata | Type::Function { .. } => Err(self.misplaced(start, ty)),
            _ => Ok(ty),
        }
    }

    pub(super) fn parameter_type(&mut self) -> Read<TypeId> {
        if self.eat("metadata") { self.add_type(Type::Metadata) } else { self.value_type() }
    }

    pub(super) fn check_result(&self, token: usize, ty: TypeId) -> Read {
        match self.module[ty] {
            Type::Label | Type::Metadata | Type::Function { .. } => Err(self.misplaced(token, ty)),
            _ => Ok(()),
        }
    }

    pub(super) fn misplaced(&self, token: usize, ty: TypeId) -> Fault {
        self.fault(token, format!("the type {} cannot stand here", self.spell(ty)))
    }

    /// Reads a list in parentheses, and says whether it ends in `...`.
    pub(super) fn parameters(&mut self, mut parameter: impl FnMut(&mut Self) -> Read) -> Read<bool> {
        let mut variadic = false;
        self.expect("(")?;
        self.list(")", |parser| {
            variadic = parser.peek_second() == b")" && parser.eat("...");
            if variadic { Ok(()) } else { parameter(parser) }
        })?;
        Ok(variadic)
    }

    /// Zero where none is stated.
    pub(super) fn address_space(&mut self) -> Read<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.expect("(")?;
        let space = self.number("an address space")?;
        if space >= 1 << 24 {
            return Err(self.fault(self.at - 1, "an address space has at most 24 bits"));
        }
        self.expect(")").map(|()| space)
    }

    fn base_type(&mut self) -> Read<TypeId> {
        if let Some(index) = self.one_of(COMMON.iter().map(|&(name, _)| name)).map(usize::from) {
            let ty = self.types.common[index].map_or_else(|| self.add_type(COMMON[index].1.clone()), Ok)?;
            return Ok(*self.types.common[index].insert(ty));
        }
        let ty = match self.peek() {
            b"half" => Type::Half,
            b"double" => Type::Double,
            b"label" => Type::Label,
            b"metadata" => Type::Metadata,
            [b'i', digits @ ..] if let Some(width @ 1..=MAX_INT_WIDTH) = decimal(digits) => Type::Int(width as u32),
            [b'%', ..] => {
                let named = self.named_type()?;
                return self.expand(named.alias_size).map(|()| named.ty);
            }
            _ if self.is_at_fields() => return self.fields().and_then(|fields| self.add_type(Type::Tuple(fields))),
            b"[" | b"<" => return self.sequence_type(),
            _ => return Err(self.expected("a type")),
        };
        self.at += 1;
        self.add_type(ty)
    }

    fn sequence_type(&mut self) -> Read<TypeId> {
        let (start, is_array) = (self.at, self.peek() == b"[");
        self.at += 1;
        let length = self.number("a length")?;
        self.expect("x")?;
        let element = self.value_type()?;
        self.expect(if is_array { "]" } else { ">" })?;
        if is_array {
            return self.add_type(Type::Array(length, element));
        }
        let is_scalar = self.module.width(element).is_some() || matches!(self.module[element], Type::Pointer { .. });
        if !is_scalar || !(1..=u32::MAX.into()).contains(&length) {
            return Err(self.fault(start, format!("there is no vector of {length} times {}", self.spell(element))));
        }
        self.add_type(Type::Vector(length, element))
    }

    fn is_at_fields(&self) -> bool {
        matches!((self.peek(), self.peek_second()), (b"{", _) | (b"<", b"{"))
    }

    fn fields(&mut self) -> Read<Fields> {
        let packed = self.eat("<");
        self.expect("{")?;
        let types = self.collect("}", Self::value_type)?;
        if packed {
            self.expect(">")?;
        }
        Ok(Fields { types, packed })
    }

    /// A name that is used before its definition must be a struct's.
    fn named_type(&mut self) -> Read<Named> {
        let key = self.key()?;
        if let Some(&named) = self.types.names.get(&key) {
            return Ok(named);
        }
        self.module.structs.push(Struct { name: key.name(), fields: None });
        let ty = self.add_type(Type::Struct(self.module.structs.len() as u32 - 1))?;
        Ok(*self.types.names.entry(key).or_insert(Named { ty, is_defined: false, alias_size: 0 }))
    }

    pub(super) fn type_definition(&mut self) -> Read {
        let (start, key) = (self.at, self.key()?);
        self.expect("=")?;
        self.expect("type")?;
        if self.types.names.get(&key).is_some_and(|named| named.is_defined) {
            return Err(self.defined_twice(start));
        }
        let named = if self.is_at_fields() || self.peek() == b"opaque" {
            self.struct_definition(start)?
        } else {
            let (before, ty) = (self.expansion, self.ty()?);
            if self.types.names.contains_key(&key) {
                return Err(self.fault(start, "only a struct may be used before it is defined"));
            }
            Named { ty, is_defined: true, alias_size: self.tokens.span(start..self.at).len() + self.expansion - before }
        };
        self.types.names.insert(key, named);
        Ok(())
    }

    fn struct_definition(&mut self, name: usize) -> Read<Named> {
        let named = self.reread(name, Self::named_type)?;
        let Type::Struct(index) = self.module[named.ty] else { unreachable!("only a struct waits for its definition") };
        if !self.eat("opaque") {
            self.module.structs[index as usize].fields = Some(self.fields()?);
        }
        Ok(Named { is_defined: true, ..named })
    }

    pub(super) fn finish_types(&self) -> Read {
        let origin = |ty: TypeId| self.types.origins[ty.index()].1;
        if let Some(token) = self.types.names.values().filter(|it| !it.is_defined).map(|it| origin(it.ty)).min() {
            return Err(self.undefined(token));
        }
        too_tall(&self.module).map_or(Ok(()), |ty| Err(self.fault(origin(ty), types_too_deep())))
    }
}
