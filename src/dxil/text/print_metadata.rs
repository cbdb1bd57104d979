//! Prints metadata.

use std::fmt::{self, Write};

use super::print::Printer;
use super::print_values::{Escaped, escape};
use crate::dxil::model::debug::{
    ACCESSIBILITIES, DWARF_OPERATIONS, FLAGS, Field, Kind, Node, local_variable_tag, reference,
};
use crate::dxil::model::{Attachments, Metadata, MetadataId, Reachable};

impl Printer<'_> {
    pub(super) fn all_metadata(&mut self, reachable: &Reachable) -> fmt::Result {
        let module = self.module;
        self.when(!module.named_metadata.is_empty(), '\n')?;
        for (name, nodes) in &module.named_metadata {
            self.metadata_name(name)?;
            self.write_str(" = !{")?;
            self.list(nodes.iter().copied().map(Some), Self::metadata)?;
            self.write_str("}\n")?;
        }
        for (number, id) in reachable.preorder.iter().filter(|&&id| module[id].is_node()).enumerate() {
            write!(self, "{}!{number} = ", if number == 0 { "\n" } else { "" })?;
            self.node(&module[*id])?;
            self.write_char('\n')?;
        }
        Ok(())
    }

    pub(super) fn attachments(&mut self, attachments: &Attachments, separator: &str) -> fmt::Result {
        attachments.iter().try_for_each(|(name, node)| {
            self.write_str(separator)?;
            self.metadata_name(name)?;
            self.write_char(' ')?;
            self.metadata(Some(*node))
        })
    }

    fn metadata_name(&mut self, name: &[u8]) -> fmt::Result {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        let (first, rest) = name.split_at(name.len().min(1));
        self.write_char('!')?;
        escape(self, first, |byte| is_plain(byte) && !byte.is_ascii_digit())?;
        escape(self, rest, is_plain)
    }

    /// As an operand.
    pub(super) fn metadata(&mut self, id: Option<MetadataId>) -> fmt::Result {
        let Some(id) = id else { return self.write_str("null") };
        match &self.module[id] {
            Metadata::String(string) => write!(self, "!\"{}\"", Escaped(string)),
            Metadata::Value(value) => self.typed(*value),
            _ => {
                let number = self.node_numbers[id.index()];
                write!(self, "!{number}")
            }
        }
    }

    pub(super) fn node(&mut self, node: &Metadata) -> fmt::Result {
        match node {
            Metadata::Tuple { distinct, operands } => {
                self.when(*distinct, "distinct ")?;
                self.write_str("!{")?;
                self.list(operands.iter().copied(), Self::metadata)?;
                self.write_char('}')
            }
            Metadata::Debug(node) => self.debug_node(node),
            Metadata::Expression(elements) => self.expression(elements),
            Metadata::String(_) | Metadata::Value(_) => unreachable!("only nodes have numbers"),
        }
    }

    fn debug_node(&mut self, node: &Node) -> fmt::Result {
        self.when(node.distinct, "distinct ")?;
        write!(self, "!{}(", node.class.name)?;
        // DXC has arguments without a number, which stand for globals.
        let is_argument = node.values.first() == Some(&local_variable_tag(true));
        let is_shown =
            |(field, value): &(&Field, u64)| field.default != Some(*value) || is_argument && field.name == "arg";
        self.list(node.fields().filter(is_shown), |printer, (field, value)| {
            write!(printer, "{}: ", field.name)?;
            printer.field(field.kind, value)
        })?;
        self.write_char(')')
    }

    fn field(&mut self, kind: Kind, value: u64) -> fmt::Result {
        match kind {
            Kind::Reference | Kind::LocationScope => self.metadata(reference(value)),
            Kind::Text => match reference(value).map(|id| &self.module[id]) {
                Some(Metadata::String(string)) => write!(self, "\"{}\"", Escaped(string)),
                _ => self.write_str("\"\""),
            },
            Kind::Signed | Kind::Rotated => write!(self, "{}", value.cast_signed()),
            Kind::Bool => write!(self, "{}", value != 0),
            Kind::Flags => self.debug_flags(value),
            Kind::Keyword(keywords) if let Some((_, keyword)) = keywords.iter().find(|(code, _)| *code == value) => {
                self.write_str(keyword)
            }
            Kind::Keyword(_) | Kind::Unsigned => write!(self, "{value}"),
        }
    }

    fn debug_flags(&mut self, flags: u64) -> fmt::Result {
        let mut parts = vec![ACCESSIBILITIES[flags as usize & 3].to_owned()];
        let mut rest = flags & !3;
        for (flag, name) in FLAGS.iter().filter(|(flag, _)| flags & flag != 0) {
            parts.push((*name).to_owned());
            rest &= !flag;
        }
        parts.extend((rest != 0).then(|| rest.to_string()));
        parts.retain(|part| !part.is_empty());
        self.write_str(&parts.join(" | "))
    }

    fn expression(&mut self, elements: &[u64]) -> fmt::Result {
        self.write_str("!DIExpression(")?;
        let mut arguments = 0;
        self.list(elements, |printer, &element| {
            match DWARF_OPERATIONS.iter().find(|operation| arguments == 0 && operation.code == element) {
                Some(operation) => {
                    arguments = operation.arguments;
                    printer.write_str(operation.name)
                }
                None => {
                    arguments = arguments.saturating_sub(1);
                    write!(printer, "{element}")
                }
            }
        })?;
        self.write_char(')')
    }
}
