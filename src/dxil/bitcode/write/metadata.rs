//! The module's metadata.

use super::Writer;
use crate::dxil::bitcode::Encoding::{Array, Fixed, Literal, Variable};
use crate::dxil::bitcode::codes::{block, metadata, rotate};
use crate::dxil::model::debug::{Kind, Node, reference};
use crate::dxil::model::keywords::FIXED_KINDS;
use crate::dxil::model::{Metadata, MetadataId};

impl Writer<'_> {
    pub(super) fn metadata(&mut self, order: &[MetadataId]) {
        let module = self.module;
        if order.is_empty() && module.named_metadata.is_empty() {
            return;
        }
        order.iter().zip(0..).for_each(|(id, number)| self.metadata_numbers[id.index()] = number);
        let abbreviations: [&[_]; 4] = [
            &[Literal(metadata::STRING), Array, Fixed(8)],
            &[Literal(metadata::NAME), Array, Fixed(8)],
            &[Literal(metadata::VALUE), Fixed(self.type_width), Variable(8)],
            &[Literal(metadata::TUPLE), Array, Variable(6)],
        ];
        self.stream.enter(block::METADATA, &abbreviations);
        order.iter().for_each(|&id| self.metadata_record(&module[id]));
        for (name, nodes) in &module.named_metadata {
            self.stream.text(metadata::NAME, &[], name);
            let numbers: Vec<_> = nodes.iter().map(|&node| self.metadata_number(node)).collect();
            self.stream.record(metadata::NAMED_LIST, &numbers);
        }
        self.stream.leave();
    }

    pub(super) fn metadata_number(&self, id: MetadataId) -> u64 {
        self.metadata_numbers[id.index()]
    }

    /// Zero stands for null.
    pub(super) fn nullable(&self, id: Option<MetadataId>) -> u64 {
        id.map_or(0, |id| self.metadata_number(id) + 1)
    }

    fn metadata_record(&mut self, content: &Metadata) {
        let (code, fields) = match content {
            Metadata::String(string) => return self.stream.text(metadata::STRING, &[], string),
            Metadata::Value(value) => {
                let ty = self.module.type_of(*value, &[]).expect("a constant has a type");
                (metadata::VALUE, vec![self.ty(ty), self.constant_number(*value)])
            }
            Metadata::Tuple { distinct, operands } => {
                let code = if *distinct { metadata::DISTINCT_TUPLE } else { metadata::TUPLE };
                (code, operands.iter().map(|&operand| self.nullable(operand)).collect())
            }
            Metadata::Debug(node) => (node.class.code, self.debug_fields(node)),
            Metadata::Expression(elements) => (metadata::EXPRESSION, [&[0], &elements[..]].concat()),
        };
        self.stream.record(code, &fields);
    }

    fn debug_fields(&self, node: &Node) -> Vec<u64> {
        let mut fields = vec![node.distinct.into(); 1 + node.values.len()];
        for (field, value) in node.fields() {
            fields[field.position] = match field.kind {
                Kind::Reference | Kind::Text => self.nullable(reference(value)),
                Kind::LocationScope => self.nullable(reference(value)).saturating_sub(1),
                Kind::Rotated => rotate(value),
                _ => value,
            };
        }
        fields
    }

    /// Names the kinds of attachment. As in DXC's output, those with a fixed number are always there.
    pub(super) fn kinds(&mut self) {
        let functions = self.module.functions.iter();
        let lists =
            functions.flat_map(|it| [&it.attachments].into_iter().chain(it.instructions().map(|it| &it.attachments)));
        let names = FIXED_KINDS.iter().map(|name| name.as_bytes()).chain(lists.flatten().map(|(name, _)| &name[..]));
        names.for_each(|name| _ = self.kinds.intern(name));
        self.stream.enter(block::METADATA, &[&[Literal(metadata::KIND), Variable(6), Array, Fixed(7)]]);
        for (name, number) in self.kinds.iter().zip(0..) {
            self.stream.text(metadata::KIND, &[number], name);
        }
        self.stream.leave();
    }
}
