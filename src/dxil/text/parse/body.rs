//! The body of a function: its blocks, and the names and numbers of its values.

use rustc_hash::FxHashMap;

use super::names::Key;
use super::{Parser, Read};
use crate::dxil::model::{Block, Function, Instruction, Local, Name, Type, TypeId, Value};

/// The parameters, results and blocks of the function that is being read.
#[derive(Default)]
pub(super) struct Scope<'a> {
    locals: Vec<Local>,
    numbered: Vec<(Value, TypeId)>,
    named: FxHashMap<Key<'a>, (Value, TypeId)>,
    /// Each token that named something before its definition, with the type stated there. Until the end of the function,
    /// the one at index `i` goes by the local `!i`.
    early_uses: Vec<(usize, TypeId)>,
}

impl Scope<'_> {
    fn find(&self, key: &Key) -> Option<(Value, TypeId)> {
        match key {
            Key::Number(number) => self.numbered.get(*number as usize).copied(),
            Key::Name(_) => self.named.get(key).copied(),
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn enter_function(&mut self) {
        self.scope = Scope::default();
    }

    pub(super) fn typed(&mut self) -> Read<(Value, TypeId)> {
        let ty = self.value_type()?;
        Ok((self.value(ty)?, ty))
    }

    pub(super) fn value(&mut self, ty: TypeId) -> Read<Value> {
        if self.peek().starts_with(b"%") { self.local(ty) } else { self.constant(ty) }
    }

    pub(super) fn block_name(&mut self) -> Read<Value> {
        let label = self.add_type(Type::Label)?;
        if self.peek().starts_with(b"%") { self.local(label) } else { Err(self.expected("the name of a block")) }
    }

    fn local(&mut self, stated: TypeId) -> Read<Value> {
        let (token, key) = (self.at, self.key()?);
        if let Some((value, ty)) = self.scope.find(&key) {
            return self.check_type(token, ty, stated).map(|()| value);
        }
        self.scope.early_uses.push((token, stated));
        Ok(Value::Local(!(self.scope.early_uses.len() as u32 - 1)))
    }

    /// What has no key takes the next number.
    fn define(&mut self, key: Option<(usize, Key<'a>)>, value: Value, ty: TypeId) -> Read<Name> {
        let next = self.scope.numbered.len() as u32;
        match key {
            Some((token, key @ Key::Name(_))) => {
                let name = key.name();
                return self.scope.named.insert(key, (value, ty)).map_or(Ok(name), |_| Err(self.defined_twice(token)));
            }
            Some((token, Key::Number(number))) if number != next => {
                return Err(self.fault(token, format!("unnamed values and blocks count up, so this must be %{next}")));
            }
            _ => self.scope.numbered.push((value, ty)),
        }
        Ok(Name::new())
    }

    /// `name` is the token of its name or number, if it has one.
    pub(super) fn define_local(&mut self, name: Option<usize>, ty: TypeId) -> Read<u32> {
        let index = self.scope.locals.len() as u32;
        let key = name.map(|token| self.key_at(token).map(|key| (token, key))).transpose()?;
        let name = self.define(key, Value::Local(index), ty)?;
        self.scope.locals.push(Local { name, ty });
        Ok(index)
    }

    /// Reads what follows the header of the function at `index`.
    pub(super) fn body(&mut self, function: &mut Function, index: usize) -> Read {
        if self.peek() == b"!dbg" {
            return Err(self.too_new(self.at, "`!dbg` on a function"));
        }
        function.attachments = self.attachments(|parser| matches!(parser.peek(), [b'!', _, ..]))?;
        self.expect("{")?;
        while function.blocks.is_empty() || !self.eat("}") {
            if self.peek() == b"uselistorder" && self.peek_second() != b":" {
                self.skip_use_order()?;
            } else {
                function.blocks.push(self.block(index, function.blocks.len() as u32)?);
            }
        }
        self.resolve_early_uses(&mut function.blocks)?;
        function.locals = std::mem::take(&mut self.scope.locals);
        Ok(())
    }

    fn label(&mut self) -> Read<Option<(usize, Key<'a>)>> {
        if self.peek_second() != b":" {
            return Ok(None);
        }
        // Unlike a value's, the name of a block may start with a digit.
        let key = match self.peek() {
            name @ [b'0'..=b'9', ..] if !name.iter().all(u8::is_ascii_digit) => Some(Key::Name(name.into())),
            name @ [b'"' | b'-' | b'$' | b'.' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z', ..] => Key::new(name),
            _ => None,
        };
        let label = (self.at, key.ok_or_else(|| self.expected("the name of a block"))?);
        self.at += 2;
        Ok(Some(label))
    }

    fn block(&mut self, function: usize, index: u32) -> Read<Block> {
        let (label, ty) = (self.label()?, self.add_type(Type::Label)?);
        let mut block = Block { name: self.define(label, Value::Block(index), ty)?, instructions: Vec::new() };
        let places = &mut self.places.functions[function];
        places.blocks.push(places.instructions.len() as u32);
        loop {
            if self.peek() == b"}" || self.peek_second() == b":" {
                return Err(self.expected("the block to end in `br`, `switch`, `ret` or `unreachable`"));
            }
            self.places.functions[function].instructions.push(self.tokens.offset(self.at) as u32);
            let instruction = self.instruction()?;
            let is_last = instruction.operation.is_terminator();
            block.instructions.push(instruction);
            if is_last {
                return Ok(block);
            }
        }
    }

    fn instruction(&mut self) -> Read<Instruction> {
        let name = self.peek().starts_with(b"%").then_some(self.at);
        if name.is_some() {
            self.at += 1;
            self.expect("=")?;
        }
        let (operation, operands, ty) = self.code()?;
        if let (Some(token), None) = (name, ty) {
            return Err(self.fault(token, format!("{} names an instruction that has no result", self.quote(token))));
        }
        let result = ty.map(|ty| self.define_local(name, ty)).transpose()?;
        let (location, attachments) = self.instruction_attachments()?;
        Ok(Instruction { operation, operands, result, location, attachments })
    }

    fn resolve_early_uses(&self, blocks: &mut [Block]) -> Read {
        let resolve = |&(token, stated): &(usize, TypeId)| {
            let undefined = || self.fault(token, format!("{} is never defined in this function", self.quote(token)));
            let (value, ty) = self.scope.find(&self.key_at(token)?).ok_or_else(undefined)?;
            self.check_type(token, ty, stated).map(|()| value)
        };
        let values = self.scope.early_uses.iter().map(resolve).collect::<Read<Vec<_>>>()?;
        for operand in blocks.iter_mut().flat_map(|it| &mut it.instructions).flat_map(|it| &mut it.operands) {
            let (Value::Local(index) | Value::LocalMetadata(index)) = *operand else { continue };
            match (*operand, values.get(!index as usize)) {
                (Value::LocalMetadata(_), Some(&Value::Local(local))) => *operand = Value::LocalMetadata(local),
                (_, Some(&value)) => *operand = value,
                (_, None) => {}
            }
        }
        Ok(())
    }
}
