//! Metadata: its nodes, its named lists, and attachments.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Parser, Read, uniquing};
use crate::dxil::limits::LAST_MERGE_BEHAVIOUR;
use crate::dxil::model::{Attachments, Metadata, MetadataId, Name, Value, sort_attachments};
use crate::dxil::text::lexer::{node_number, unescape};

#[derive(Default)]
pub(super) struct Nodes<'a> {
    /// Each with the token of its first use, until it is defined.
    numbered: FxHashMap<u32, (MetadataId, Option<usize>)>,
    strings: FxHashMap<Cow<'a, [u8]>, MetadataId>,
    values: FxHashMap<Value, MetadataId>,
    /// The index of each named list, and the token of its name.
    lists: FxHashMap<Name, (usize, usize)>,
}

impl<'a> Parser<'a> {
    pub(super) fn numbered_node(&mut self) -> Read {
        let (token, id) = (self.at, self.node_reference()?);
        let entry = node_number(self.tokens.get(token)).and_then(|number| self.nodes.numbered.get_mut(&number));
        if entry.and_then(|(_, first_use)| first_use.take()).is_none() {
            return Err(self.defined_twice(token));
        }
        self.expect("=")?;
        let distinct = self.eat("distinct");
        self.module.metadata[id.index()] = self.node_content(distinct)?;
        Ok(())
    }

    pub(super) fn named_list(&mut self) -> Read {
        let (token, name) = (self.at, self.metadata_name()?);
        ["=", "!", "{"].into_iter().try_for_each(|it| self.expect(it))?;
        let nodes = self.collect("}", Self::node)?;
        let lists = &mut self.module.named_metadata;
        let (index, _) = *self.nodes.lists.entry(name).or_insert_with_key(|name| {
            lists.push((name.clone(), Vec::new()));
            (lists.len() - 1, token)
        });
        lists[index].1.extend(nodes);
        Ok(())
    }

    fn metadata_name(&mut self) -> Read<Name> {
        let name = self.peek().strip_prefix(b"!").filter(|name| name.first().is_some_and(|it| !it.is_ascii_digit()));
        let name = unescape(name.ok_or_else(|| self.expected("an attachment, such as `!dbg`"))?).into_owned();
        self.at += 1;
        Ok(name)
    }

    fn node_reference(&mut self) -> Read<MetadataId> {
        let number = node_number(self.peek()).ok_or_else(|| self.expected("the number of a node"))?;
        let reserve = || (self.module.add_metadata(Metadata::String(Vec::new())), Some(self.at));
        let (id, _) = *self.nodes.numbered.entry(number).or_insert_with(reserve);
        self.at += 1;
        Ok(id)
    }

    /// By its number, or written in line.
    fn node(&mut self) -> Read<MetadataId> {
        if let [b'!', b'0'..=b'9', ..] = self.peek() {
            return self.node_reference();
        }
        self.node_content(false).map(|content| self.module.add_metadata(content))
    }

    fn node_content(&mut self, distinct: bool) -> Read<Metadata> {
        if !self.eat("!") {
            return self.debug_node(distinct);
        }
        self.expect("{")?;
        Ok(Metadata::Tuple { distinct, operands: self.collect("}", Self::nullable_metadata)? })
    }

    pub(super) fn nullable_metadata(&mut self) -> Read<Option<MetadataId>> {
        if self.eat("null") { Ok(None) } else { self.metadata().map(Some) }
    }

    fn metadata(&mut self) -> Read<MetadataId> {
        if self.peek_second().starts_with(b"\"") && self.eat("!") {
            return self.string().map(|string| self.add_string(string));
        }
        if self.peek().starts_with(b"!") {
            return self.node();
        }
        let ty = self.value_type()?;
        self.constant(ty).map(|value| self.add_value(value))
    }

    pub(super) fn add_string(&mut self, string: Cow<'a, [u8]>) -> MetadataId {
        let add = |string: &Cow<[u8]>| self.module.add_metadata(Metadata::String(string.to_vec()));
        *self.nodes.strings.entry(string).or_insert_with_key(add)
    }

    fn add_value(&mut self, value: Value) -> MetadataId {
        *self.nodes.values.entry(value).or_insert_with(|| self.module.add_metadata(Metadata::Value(value)))
    }

    /// What follows the type `metadata` in a call. Only there can it name a local.
    pub(super) fn metadata_argument(&mut self) -> Read<Value> {
        if self.peek().starts_with(b"!") {
            return self.metadata().map(Value::Metadata);
        }
        Ok(match self.typed()?.0 {
            Value::Local(index) => Value::LocalMetadata(index),
            value => Value::Metadata(self.add_value(value)),
        })
    }

    /// Reads one for as long as `goes_on`. Of two of a kind, the later counts.
    pub(super) fn attachments(&mut self, mut goes_on: impl FnMut(&mut Self) -> bool) -> Read<Attachments> {
        let mut attachments = Attachments::new();
        while goes_on(self) {
            attachments.push((self.metadata_name()?, self.node()?));
        }
        attachments.reverse();
        sort_attachments(&mut attachments);
        attachments.dedup_by(|a, b| a.0 == b.0);
        Ok(attachments)
    }

    /// The location, and the others.
    pub(super) fn instruction_attachments(&mut self) -> Read<(Option<MetadataId>, Attachments)> {
        let location = self.eat_after_comma("!dbg").then(|| self.node()).transpose()?;
        let mut attachments = self.attachments(|parser| parser.eat(","))?;
        let is_late = attachments.first().is_some_and(|(name, _)| name == b"dbg");
        Ok((if is_late { Some(attachments.remove(0).1) } else { location }, attachments))
    }

    pub(super) fn finish_metadata(&mut self) -> Read {
        if let Some(token) = self.nodes.numbered.values().filter_map(|&(_, first_use)| first_use).min() {
            return Err(self.undefined(token));
        }
        if let Some(&(index, token)) = self.nodes.lists.get(&b"llvm.module.flags"[..]) {
            let mut behaviours = self.module.named_metadata[index].1.iter().map(|&it| self.module.int_at(Some(it), 0));
            if let Some(behaviour) = behaviours.find_map(|it| it.filter(|&it| it > LAST_MERGE_BEHAVIOUR)) {
                return Err(self.too_new(token, &format!("way {behaviour} to merge a module flag")));
            }
        }
        uniquing::merge_equal_nodes(&mut self.module);
        Ok(())
    }
}
