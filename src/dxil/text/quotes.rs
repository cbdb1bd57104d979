//! Short pieces of a module as text, for messages. The module need not be valid, but its indices must be.

use std::fmt;

use super::print::{Printer, Reader};
use crate::dxil::model::{Function, Instruction, MetadataId, Module, Reachable, TypeId, Value};

const LONGEST_QUOTE: usize = 160;

pub(in crate::dxil) struct Quotes<'a>(Printer<'a>);

impl<'a> Quotes<'a> {
    pub(in crate::dxil) fn new(module: &'a Module) -> Self {
        Self(Printer::new(module, &Reachable::new(module, true), Reader::Person, LONGEST_QUOTE))
    }

    pub(in crate::dxil) fn inside(module: &'a Module, function: &'a Function) -> Self {
        let mut quotes = Self::new(module);
        quotes.0.enter(function, module.parameters(module.pointee(function.ty).0).len());
        quotes
    }

    fn quote(&mut self, print: impl FnOnce(&mut Printer<'a>) -> fmt::Result) -> String {
        let is_whole = print(&mut self.0).is_ok();
        let text = std::mem::take(&mut self.0.text);
        let words: Vec<_> = text[..text.floor_char_boundary(LONGEST_QUOTE)].split_whitespace().collect();
        words.join(" ") + if is_whole { "" } else { "..." }
    }

    pub(in crate::dxil) fn ty(&mut self, ty: TypeId) -> String {
        self.quote(|printer| printer.ty(ty))
    }

    /// A constant comes with its type.
    pub(in crate::dxil) fn value(&mut self, value: Value) -> String {
        match value {
            Value::Constant(_) => format!("the constant `{}`", self.quote(|printer| printer.typed(value))),
            _ => self.quote(|printer| printer.value(value)),
        }
    }

    pub(in crate::dxil) fn metadata(&mut self, id: MetadataId) -> String {
        let content = &self.0.module[id];
        self.quote(|printer| if content.is_node() { printer.node(content) } else { printer.metadata(Some(id)) })
    }

    pub(in crate::dxil) fn instruction(&mut self, instruction: &Instruction) -> String {
        self.quote(|printer| printer.statement(instruction))
    }
}
