//! Constants, in the one form that LLVM gives each.

use smallvec::smallvec;

use super::{Fault, Parser, Read};
use crate::dxil::model::{ConstantKind, Operation, Type, TypeId, Value};
use crate::dxil::opcode::Flags;

impl Parser<'_> {
    pub(super) fn constant(&mut self, ty: TypeId) -> Read<Value> {
        let kind = match self.peek() {
            [b'0'..=b'9' | b'-' | b'+', ..] | [b'u' | b's', b'0', b'x', ..] => ConstantKind::Bits(self.literal(ty)?),
            [b'@', ..] => return self.symbol(ty),
            [b'%', ..] => return Err(self.expected("a constant")),
            b"undef" | b"null" | b"zeroinitializer" | b"true" | b"false" => self.keyword_constant(ty)?,
            b"[" | b"<" | b"{" => self.aggregate(ty)?,
            b"extractvalue" | b"insertvalue" | b"extractelement" | b"insertelement" | b"shufflevector" => {
                return self.member_expression(ty);
            }
            b"c" => self.characters(ty)?,
            _ => self.expression(ty)?,
        };
        Ok(self.module.add_constant(ty, kind))
    }

    fn unsuited(&self, token: usize, what: &str, ty: TypeId) -> Fault {
        self.fault(token, format!("{what} is no value of type {}", self.spell(ty)))
    }

    fn keyword_constant(&mut self, ty: TypeId) -> Read<ConstantKind> {
        let keyword = self.peek();
        self.at += 1;
        Ok(match (keyword, &self.module[ty]) {
            (b"undef", _) => ConstantKind::Undef,
            (b"true" | b"false", Type::Int(1)) => ConstantKind::Bits(smallvec![u64::from(keyword == b"true")]),
            (b"null", Type::Pointer { .. }) | (b"zeroinitializer", _) => self.zero(ty)?,
            _ => return Err(self.unsuited(self.at - 1, &self.quote(self.at - 1), ty)),
        })
    }

    pub(super) fn zero(&mut self, ty: TypeId) -> Read<ConstantKind> {
        let Some(width) = self.module.width(ty) else { return Ok(ConstantKind::Zero) };
        self.expand(width as usize / 8).map(|()| ConstantKind::Bits(smallvec![0; width.div_ceil(64) as usize]))
    }

    fn aggregate(&mut self, ty: TypeId) -> Read<ConstantKind> {
        let start = self.at;
        let packed = self.peek_second() == b"{" && self.eat("<");
        let (close, length) = match (self.peek(), &self.module[ty], self.module.fields(ty)) {
            (b"[", &Type::Array(length, _), _) => ("]", length),
            (b"<", &Type::Vector(lanes, _), _) => (">", lanes),
            (b"{", _, Some(fields)) if fields.packed == packed => ("}", fields.types.len() as u64),
            _ => return Err(self.unsuited(start, &format!("a list that starts with {}", self.quote(start)), ty)),
        };
        self.at += 1;
        let mut indices = 0..;
        let parts = self.collect(close, |parser| {
            let (stated, value) = (parser.value_type()?, parser.at);
            let part = parser.constant(stated)?;
            let member = parser.module.member(ty, indices.next()).unwrap_or(stated);
            parser.check_type(value, stated, member).map(|()| part)
        })?;
        if packed {
            self.expect(">")?;
        }
        if parts.len() as u64 != length {
            return Err(self.unsuited(start, &format!("a list of {}", parts.len()), ty));
        }
        Ok(if length == 0 && close == "]" { ConstantKind::Undef } else { self.aggregate_of(parts) })
    }

    fn characters(&mut self, ty: TypeId) -> Read<ConstantKind> {
        let start = self.at;
        self.at += 1;
        let (bytes, byte) = (self.string()?, self.add_type(Type::Int(8))?);
        if self.module[ty] != Type::Array(bytes.len() as u64, byte) {
            return Err(self.unsuited(start, &format!("a string of {} bytes", bytes.len()), ty));
        }
        let parts = bytes.iter().map(|&it| self.module.add_int(8, it.into())).collect();
        Ok(self.aggregate_of(parts))
    }

    pub(super) fn aggregate_of(&self, parts: Vec<Value>) -> ConstantKind {
        let all = |test: fn(&ConstantKind) -> bool| {
            parts.iter().all(|part| matches!(part, Value::Constant(id) if test(&self.module[*id].kind)))
        };
        let is_zero = |kind: &ConstantKind| match kind {
            ConstantKind::Bits(words) => words.iter().all(|&word| word == 0),
            _ => *kind == ConstantKind::Zero,
        };
        if all(is_zero) {
            ConstantKind::Zero
        } else if all(|kind| *kind == ConstantKind::Undef) {
            ConstantKind::Undef
        } else {
            ConstantKind::Aggregate(parts)
        }
    }

    fn expression(&mut self, stated: TypeId) -> Read<ConstantKind> {
        let start = self.at;
        let Some(mut operation) = self.pure_operation()? else { return Err(self.expected("a value")) };
        self.expect("(")?;
        let (operands, ty) = self.pure_operands(&mut operation, true)?;
        self.expect(")")?;
        self.check_type(start, ty, stated)?;
        match &mut operation {
            Operation::Binary(_, flags) | Operation::Compare(_, flags) if flags.intersects(Flags::FAST) => {
                return Err(self.fault(start, "a constant takes no fast-math flags"));
            }
            Operation::Gep { source, inbounds } => *inbounds |= self.is_in_bounds(*source, &operands),
            _ => {}
        }
        Ok(ConstantKind::Expression(operation, operands.into_vec()))
    }

    fn member_expression(&mut self, stated: TypeId) -> Read<Value> {
        let (start, keyword) = (self.at, self.peek());
        self.at += 1;
        self.expect("(")?;
        let code = self.composite(keyword)?;
        self.expect(")")?;
        self.check_type(start, code.2.unwrap_or(stated), stated)?;
        let folded = self.fold_members(&code)?;
        folded.ok_or_else(|| self.fault(start, format!("DXIL has no constant {} of such operands", self.quote(start))))
    }
}
