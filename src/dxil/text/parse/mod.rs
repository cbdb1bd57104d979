//! Reads LLVM 3.7 text into the model, in one pass over its tokens.
//!
//! It checks names, the types that the text states for values, and what it needs to give a result its type. Whether an
//! operation suits its operands is the verifier's question. Arithmetic on constants is kept as it is written.

mod attributes;
mod body;
mod call;
mod comdats;
mod constants;
mod cursor;
mod debug;
mod folds;
mod headers;
mod instructions;
mod intrinsics;
mod memory;
mod metadata;
mod names;
mod numbers;
mod places;
mod symbols;
#[cfg(test)]
mod tests;
mod types;
mod uniquing;

pub(in crate::dxil) use places::Places;

use super::lexer::Tokens;
use super::{Fault, depth};
use crate::dxil::limits::expansion_limit;
use crate::dxil::model::Module;
use crate::dxil::verify::check_data_layout;

pub(in crate::dxil) struct Parsed {
    pub(in crate::dxil) module: Module,
    /// Whether the text held syntax that only 3.7 has.
    pub(in crate::dxil) is_old: bool,
    pub(in crate::dxil) places: Places,
}

#[derive(Debug)]
pub(in crate::dxil) struct Refusal {
    pub(in crate::dxil) fault: Fault,
    /// Whether the text had shown syntax that only 3.7 has. If not, it may be good text of a later LLVM.
    pub(in crate::dxil) is_old: bool,
}

pub(in crate::dxil) fn parse(text: &[u8]) -> Result<Parsed, Refusal> {
    let tokens = Tokens::new(text).and_then(|tokens| depth::check(&tokens).map(|()| tokens));
    let mut parser = Parser::new(tokens.map_err(|fault| Refusal { fault, is_old: false })?, text.len());
    match parser.entities().map_err(|fault| parser.blame_end(fault)).and_then(|()| parser.finish()) {
        Ok(()) => Ok(Parsed { module: parser.module, is_old: parser.is_old, places: parser.places }),
        Err(fault) => Err(Refusal { fault, is_old: parser.is_old }),
    }
}

type Read<T = ()> = Result<T, Fault>;

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// The index of the next token.
    at: usize,
    module: Module,
    is_old: bool,
    places: Places,
    /// How much the text has had repeated without spelling it out, in bytes, and how much it may.
    expansion: usize,
    expansion_limit: usize,
    types: types::Types<'a>,
    symbols: symbols::Symbols<'a>,
    comdats: comdats::Comdats,
    groups: attributes::Groups,
    nodes: metadata::Nodes<'a>,
    scope: body::Scope<'a>,
}

impl<'a> Parser<'a> {
    fn new(tokens: Tokens<'a>, size: usize) -> Self {
        Self {
            tokens,
            at: 0,
            module: Module::default(),
            is_old: false,
            places: Places::default(),
            expansion: 0,
            expansion_limit: expansion_limit(size),
            types: types::Types::default(),
            symbols: symbols::Symbols::default(),
            comdats: comdats::Comdats::default(),
            groups: attributes::Groups::default(),
            nodes: metadata::Nodes::default(),
            scope: body::Scope::default(),
        }
    }

    /// Finds the symbols and the attribute groups, which are used before they are defined.
    fn outline(&mut self) -> Read {
        let (mut at, mut is_in_header) = (0, false);
        while at < self.tokens.len() {
            match (self.tokens.get(at), self.tokens.get(at + 1)) {
                (b"define" | b"declare", _) => is_in_header = true,
                ([b'@', ..], b"=") => self.announce_global(at)?,
                ([b'@', ..], _) if std::mem::take(&mut is_in_header) => self.announce_function(at)?,
                (b"attributes", name) => self.groups.announce(name, at),
                _ => {}
            }
            at = self.tokens.closing(at) + 1;
        }
        Ok(())
    }

    fn entities(&mut self) -> Read {
        self.outline()?;
        while self.at < self.tokens.len() {
            match self.peek() {
                [b'!', b'0'..=b'9', ..] => self.numbered_node()?,
                [b'!', _, ..] => self.named_list()?,
                [b'%', ..] => self.type_definition()?,
                [b'@', ..] => self.global()?,
                [b'$', ..] => self.comdat_definition()?,
                b"define" | b"declare" => self.function()?,
                b"attributes" => drop(self.group_definition()?),
                b"target" => self.target()?,
                b"uselistorder" | b"uselistorder_bb" => self.skip_use_order()?,
                _ => return Err(self.expected("a type, a global, a function, attributes or metadata")),
            }
        }
        Ok(())
    }

    fn target(&mut self) -> Read {
        self.at += 1;
        let is_triple = self.eat("triple");
        if !is_triple && !self.eat("datalayout") {
            return Err(self.expected("`triple` or `datalayout`"));
        }
        self.expect("=")?;
        let value = self.string()?.into_owned();
        if is_triple {
            self.module.triple = value;
        } else {
            check_data_layout(&value).map_err(|cause| self.fault(self.at - 1, format!("bad data layout: {cause}")))?;
            self.module.layout = value;
        }
        Ok(())
    }

    /// The model has no lists of uses to order.
    fn skip_use_order(&mut self) -> Read {
        while !(self.peek() == b"," && self.tokens.get(self.at + 1) == b"{") {
            if self.at >= self.tokens.len() {
                return Err(self.expected("an order of uses"));
            }
            self.at = self.tokens.closing(self.at) + 1;
        }
        self.at += 2;
        self.list("}", |parser| parser.number::<u32>("an index").map(drop))
    }

    fn finish(&mut self) -> Read {
        self.finish_types()?;
        self.finish_symbols()?;
        self.finish_comdats()?;
        self.finish_metadata()
    }

    /// Counts what a few characters stand for, so that the work stays in proportion to the text.
    fn expand(&mut self, bytes: usize) -> Read {
        self.expansion = self.expansion.saturating_add(bytes);
        if self.expansion <= self.expansion_limit {
            return Ok(());
        }
        let cause = format!("spelt out, the module would pass the limit of {} bytes", self.expansion_limit);
        Err(self.fault(self.at - 1, cause))
    }
}
