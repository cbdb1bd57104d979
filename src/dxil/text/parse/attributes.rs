//! Attributes and their groups.

use rustc_hash::FxHashMap;

use super::cursor::{decimal, find};
use super::{Parser, Read};
use crate::dxil::model::keywords::ATTRIBUTES;
use crate::dxil::model::{Attribute, Attributes, AttributesId, WHOLE_FUNCTION};

/// The index of `align` in `ATTRIBUTES`.
const ALIGN: u8 = 0;

#[derive(Default)]
pub(super) struct Groups {
    /// The token `attributes` that starts each definition.
    definitions: FxHashMap<u32, usize>,
    /// What a call has that names one group and nothing else.
    of_calls: FxHashMap<u32, Option<AttributesId>>,
}

fn group_number(token: &[u8]) -> Option<u32> {
    decimal(token.strip_prefix(b"#")?)
}

impl Groups {
    pub(super) fn announce(&mut self, name: &[u8], definition: usize) {
        if let Some(number) = group_number(name) {
            self.definitions.entry(number).or_insert(definition);
        }
    }
}

/// Adds a set to a list, in 3.7's order. Of two values for one attribute, the later counts.
fn add_set(index: u32, mut set: Vec<Attribute>, list: &mut Attributes) {
    fn key(attribute: &Attribute) -> (u8, u8, &[u8]) {
        match attribute {
            Attribute::Keyword(index) => (0, *index, &[]),
            Attribute::Number(index, _) => (1, *index, &[]),
            Attribute::Text(key, _) => (2, 0, key),
        }
    }
    if !set.is_empty() {
        set.reverse();
        set.sort_by(|a, b| key(a).cmp(&key(b)));
        set.dedup_by(|a, b| key(a) == key(b));
        list.push((index, set));
    }
}

impl Parser<'_> {
    fn attribute(&mut self) -> Read<Option<Attribute>> {
        let token = self.peek();
        if !matches!(token, [b'a'..=b'z' | b'"', ..]) || self.peek_second() == b":" {
            return Ok(None);
        }
        if token[0] == b'"' {
            let key = self.attribute_text()?;
            return Ok(Some(Attribute::Text(key, if self.eat("=") { self.attribute_text()? } else { Vec::new() })));
        }
        let Some(index) = self.one_of(ATTRIBUTES.iter().map(|&(name, _)| name)) else { return Ok(None) };
        match token {
            b"align" | b"alignstack" | b"dereferenceable" | b"dereferenceable_or_null" => {
                let is_bracketed = !self.eat("=") && self.eat("(");
                let number = if token[0] == b'a' { self.alignment()?.into() } else { self.number("a size")? };
                if number == 0 {
                    return Err(self.fault(self.at - 1, "the size must not be zero"));
                }
                if is_bracketed {
                    self.expect(")")?;
                }
                return Ok(Some(Attribute::Number(index, number)));
            }
            b"sret" | b"byval" | b"inalloca" if self.peek() == b"(" => {
                return Err(self.too_new(self.at, "type on this attribute"));
            }
            b"sret" | b"byval" | b"inalloca" => self.is_old = true,
            _ => {}
        }
        Ok(Some(Attribute::Keyword(index)))
    }

    /// Bitcode ends it with a zero byte.
    fn attribute_text(&mut self) -> Read<Vec<u8>> {
        let text = self.string()?.into_owned();
        if text.contains(&0) { Err(self.fault(self.at - 1, "an attribute cannot hold a zero byte")) } else { Ok(text) }
    }

    fn attributes(&mut self, set: &mut Vec<Attribute>) -> Read {
        while let Some(attribute) = self.attribute()? {
            set.push(attribute);
        }
        Ok(())
    }

    /// Those of the result or of a parameter.
    pub(super) fn attributes_at(&mut self, index: u32, list: &mut Attributes) -> Read {
        let mut set = Vec::new();
        self.attributes(&mut set).map(|()| add_set(index, set, list))
    }

    /// Completes a list with what follows the parameters. An alignment there is the function's own, and comes apart.
    pub(super) fn function_attributes(&mut self, mut list: Attributes) -> Read<(Option<AttributesId>, u32)> {
        let mut set = Vec::new();
        self.attributes(&mut set)?;
        while let Some(number) = group_number(self.peek()) {
            self.at += 1;
            // As in LLVM, a group that is never defined is empty.
            if let Some(&definition) = self.groups.definitions.get(&number) {
                let (group, size) = self.reread(definition, Self::group_definition)?;
                self.expand(size)?;
                set.extend(group);
            }
            self.attributes(&mut set)?;
        }
        let alignment = set.extract_if(.., |it| matches!(it, Attribute::Number(ALIGN, _))).last();
        add_set(WHOLE_FUNCTION, set, &mut list);
        let id = (!list.is_empty()).then(|| AttributesId(self.module.attributes.intern(list)));
        Ok((id, if let Some(Attribute::Number(_, bytes)) = alignment { bytes as u32 } else { 0 }))
    }

    pub(super) fn call_attributes(&mut self, list: Attributes) -> Read<Option<AttributesId>> {
        let start = self.at;
        let may_go_on = match self.peek_second() {
            [b'"' | b'#', ..] => true,
            token => find(token, ATTRIBUTES.iter().map(|&(name, _)| name)).is_some(),
        };
        let only_group = group_number(self.peek()).filter(|_| list.is_empty() && !may_go_on);
        if let Some(&id) = only_group.and_then(|number| self.groups.of_calls.get(&number)) {
            self.at += 1;
            return Ok(id);
        }
        let (id, 0) = self.function_attributes(list)? else { return Err(self.fault(start, "a call has no alignment")) };
        self.groups.of_calls.extend(only_group.map(|number| (number, id)));
        Ok(id)
    }

    /// Its attributes, and its length in bytes.
    pub(super) fn group_definition(&mut self) -> Read<(Vec<Attribute>, usize)> {
        let (start, mut set) = (self.at, Vec::new());
        self.at += 1;
        let number = group_number(self.peek()).ok_or_else(|| self.expected("a group's number, such as `#0`"))?;
        if self.groups.definitions.get(&number) != Some(&start) {
            return Err(self.defined_twice(self.at));
        }
        self.at += 1;
        self.expect("=")?;
        self.expect("{")?;
        self.attributes(&mut set)?;
        if !self.eat("}") {
            return Err(self.expected("an attribute of LLVM 3.7 or `}`"));
        }
        Ok((set, self.tokens.span(start..self.at).len()))
    }
}
