//! The names and numbers of types, symbols, locals and blocks.

use std::borrow::Cow;

use super::cursor::decimal;
use super::{Fault, Parser, Read};
use crate::dxil::model::{Name, TypeId};
use crate::dxil::text::lexer::unquote;

/// `%1` is a number, where `%"1"` is a name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Number(u32),
    Name(Cow<'a, [u8]>),
}

impl<'a> Key<'a> {
    /// From a token without its sigil.
    pub(super) fn new(spelling: &'a [u8]) -> Option<Self> {
        match spelling.first()? {
            b'0'..=b'9' => decimal(spelling).map(Self::Number),
            b'"' => unquote(spelling).filter(|name| !name.is_empty() && !name.contains(&0)).map(Self::Name),
            _ => (!spelling.contains(&b'\\')).then_some(Self::Name(spelling.into())),
        }
    }

    pub(super) fn name(&self) -> Name {
        if let Self::Name(name) = self { name.to_vec() } else { Name::new() }
    }
}

impl<'a> Parser<'a> {
    /// Of a token that starts with a sigil.
    pub(super) fn key_at(&self, token: usize) -> Read<Key<'a>> {
        Key::new(&self.tokens.get(token)[1..])
            .ok_or_else(|| self.fault(token, format!("{} is no name", self.quote(token))))
    }

    pub(super) fn key(&mut self) -> Read<Key<'a>> {
        let key = self.key_at(self.at)?;
        self.at += 1;
        Ok(key)
    }

    pub(super) fn defined_twice(&self, token: usize) -> Fault {
        self.fault(token, format!("{} is defined twice", self.quote(token)))
    }

    /// For what may be defined anywhere in the module.
    pub(super) fn undefined(&self, token: usize) -> Fault {
        self.fault(token, format!("{} is never defined, or the text is cut short", self.quote(token)))
    }

    /// `token` is a value with the type `actual`.
    pub(super) fn check_type(&self, token: usize, actual: TypeId, stated: TypeId) -> Read {
        if actual == stated { Ok(()) } else { Err(self.wrong_type(token, actual, stated)) }
    }

    #[cold]
    fn wrong_type(&self, token: usize, actual: TypeId, stated: TypeId) -> Fault {
        let (value, actual, stated) = (self.quote(token), self.spell(actual), self.spell(stated));
        self.fault(token, format!("{value} has type {actual}, but is used as {stated}"))
    }
}
