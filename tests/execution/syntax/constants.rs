//! Reads types and constants.

use std::collections::HashMap;
use std::rc::Rc;

use super::Type;
use super::tokens::Tokens;
use crate::machine::memory::element_offset;
use crate::machine::value::{Kind, Lane, Value};

/// The names that a module defines outside its functions.
#[derive(Default)]
pub struct Names<'t> {
    pub types: HashMap<&'t str, Tokens<'t>>,
    pub objects: HashMap<&'t str, usize>,
}

/// Reads comma-separated items up to and including `close`.
pub fn list<'t, T>(
    tokens: &mut Tokens<'t>,
    close: &str,
    mut item: impl FnMut(&mut Tokens<'t>) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let mut items = Vec::new();
    while !tokens.eat(close) {
        items.push(item(tokens)?);
        tokens.eat(",");
    }
    Ok(items)
}

pub fn starts_type(token: &str) -> bool {
    token.starts_with(['%', '[', '<', '{']) || token == "void" || Kind::named(token).is_some()
}

impl<'t> Names<'t> {
    pub fn ty(&self, tokens: &mut Tokens<'t>) -> Result<Type, String> {
        let first = tokens.take()?;
        let pointee_only = matches!(tokens.peek(), "*" | "addrspace");
        let mut ty = match first {
            "void" | "opaque" => Type::Record(Rc::new([])),
            "{" => Type::Record(list(tokens, "}", |tokens| self.ty(tokens))?.into()),
            "<" if tokens.peek() == "{" => {
                let packed = self.ty(tokens)?;
                tokens.expect(">")?;
                packed
            }
            "[" | "<" => {
                let count = tokens.number()?;
                tokens.expect("x")?;
                let element = self.ty(tokens)?;
                tokens.take()?;
                Type::Sequence(count, Rc::new(element))
            }
            name => match self.types.get(name) {
                // A struct may point to itself, so a pointee is not expanded.
                Some(_) if pointee_only => Type::Record(Rc::new([])),
                Some(definition) => self.ty(&mut definition.clone())?,
                None => Type::Scalar(Kind::named(name).ok_or(format!("`{name}` is not a type that can be run"))?),
            },
        };
        loop {
            // An address space, or the parameters of a function type.
            tokens.eat("addrspace");
            tokens.skip_group()?;
            if !tokens.eat("*") {
                return Ok(ty);
            }
            ty = Type::Scalar(Kind::Pointer(0));
        }
    }

    pub fn typed_constant(&self, tokens: &mut Tokens<'t>) -> Result<Value, String> {
        let ty = self.ty(tokens)?;
        self.constant(&ty, tokens)
    }

    pub fn constant(&self, ty: &Type, tokens: &mut Tokens<'t>) -> Result<Value, String> {
        let members = |tokens: &mut Tokens<'t>, close| list(tokens, close, |tokens| self.typed_constant(tokens));
        Ok(match tokens.take()? {
            "undef" => ty.fill(&mut Lane::undef),
            "poison" => ty.fill(&mut |kind| Lane::new(kind, 0).poisoned_if(true)),
            "zeroinitializer" | "null" | "false" => ty.fill(&mut |kind| Lane::new(kind, 0)),
            "true" => Value::One(Lane::truth(true)),
            "{" => Value::Many(members(tokens, "}")?),
            "[" => Value::Many(members(tokens, "]")?),
            "<" if tokens.peek() == "{" => {
                let packed = self.constant(ty, tokens)?;
                tokens.expect(">")?;
                packed
            }
            "<" => Value::Many(members(tokens, ">")?),
            "bitcast" | "addrspacecast" => {
                tokens.expect("(")?;
                let source = self.typed_constant(tokens)?;
                tokens.expect("to")?;
                let to = self.ty(tokens)?;
                tokens.expect(")")?;
                source.reinterpreted(&to)
            }
            "getelementptr" => {
                tokens.eat("inbounds");
                tokens.expect("(")?;
                let indexed = self.ty(tokens)?;
                tokens.expect(",")?;
                let operands: Vec<Lane> = members(tokens, ")")?.iter().map(Value::lane).collect();
                let offset = element_offset(&indexed, &operands[1..]);
                Value::One(Lane::new(operands[0].kind, operands[0].bits.wrapping_add_signed(offset)))
            }
            name if name.starts_with('@') => {
                Value::One(Lane::new(Kind::Pointer(self.objects.get(name).copied().unwrap_or(0)), 0))
            }
            text if text.starts_with("c\"") => Value::Many(string_bytes(&text[2..text.len() - 1])),
            text => Value::One(number(ty.kind(), text).ok_or(format!("`{text}` is not a constant that can be run"))?),
        })
    }
}

fn number(kind: Kind, text: &str) -> Option<Lane> {
    if !kind.is_float() {
        return Some(Lane::new(kind, text.parse::<i128>().ok()? as u64));
    }
    if let Some(digits) = text.strip_prefix("0xH") {
        return Some(Lane::new(kind, u64::from_str_radix(digits, 16).ok()?));
    }
    let value = match text.strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => text.parse().ok()?,
    };
    Some(Lane::real(kind, value))
}

fn string_bytes(escaped: &str) -> Vec<Value> {
    let mut bytes = Vec::new();
    let mut rest = escaped;
    while let Some(first) = rest.bytes().next() {
        let code = rest.strip_prefix('\\').and_then(|tail| u8::from_str_radix(tail.get(..2)?, 16).ok());
        bytes.push(Value::One(Lane::new(Kind::Int(8), code.unwrap_or(first).into())));
        rest = &rest[if code.is_some() {
            3
        } else if first == b'\\' {
            2
        } else {
            1
        }..];
    }
    bytes
}
