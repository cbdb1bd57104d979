//! Blocks of metadata.

use super::function::Numbering;
use super::{Decoded, Reader, Record, Records, look_up, malformed, text};
use crate::dxil::bitcode::codes::{metadata, unrotate};
use crate::dxil::model::debug::{CLASSES, Kind, LOCATION, Node, encode_reference};
use crate::dxil::model::{Metadata, MetadataId, Name, Value};

impl Reader<'_> {
    /// A node may name a later one, so all get their ids before any is decoded.
    pub(super) fn metadata(&mut self, function: Option<&Numbering>) -> Decoded<()> {
        let (mut nodes, mut lists, mut name) = (Records::new(), Vec::new(), Name::new());
        let mut room = Vec::new();
        while let Some(record) = self.stream.next_record(&mut room)? {
            match (record.code, record.fields) {
                (metadata::KIND, [number, name @ ..]) => _ = self.tables.kinds.insert(*number, text(name)),
                (metadata::NAME, fields) => name = text(fields),
                (metadata::NAMED_LIST, _) => lists.push((std::mem::take(&mut name), record.fields.to_vec())),
                (metadata::VALUE, &[_, number]) => {
                    let entry = match self.value(number, function)? {
                        Value::Local(local) => Value::LocalMetadata(local),
                        value => Value::Metadata(self.module.add_metadata(Metadata::Value(value))),
                    };
                    self.tables.metadata.push(entry);
                }
                (metadata::STRING, fields) => {
                    let id = self.module.add_metadata(Metadata::String(text(fields)));
                    self.tables.metadata.push(Value::Metadata(id));
                }
                _ => {
                    let id = self.module.add_metadata(Metadata::String(Name::new()));
                    self.tables.metadata.push(Value::Metadata(id));
                    nodes.push(id, record);
                }
            }
        }
        for (id, record) in (0..).map_while(|index| nodes.get(index)) {
            self.module.metadata[id.index()] = self.content(&record)?;
            // An instruction spells out its location, even where that has a node already.
            if let Metadata::Debug(node @ Node { distinct: false, .. }) = &self.module[id]
                && let (true, Ok(values)) = (node.class.code == LOCATION.code, node.values[..].try_into())
            {
                self.tables.locations.insert(values, id);
            }
        }
        for (name, numbers) in lists {
            let nodes = numbers.into_iter().map(|number| self.node(number)).collect::<Decoded<_>>()?;
            self.module.named_metadata.push((name, nodes));
        }
        Ok(())
    }

    pub(super) fn node(&self, number: u64) -> Decoded<MetadataId> {
        match *look_up(&self.tables.metadata, number, "metadata")? {
            Value::Metadata(id) => Ok(id),
            _ => Err(format!("metadata {number} is local to a function, and only a call may use it")),
        }
    }

    pub(super) fn nullable(&self, field: u64) -> Decoded<Option<MetadataId>> {
        field.checked_sub(1).map(|number| self.node(number)).transpose()
    }

    fn content(&self, record: &Record) -> Decoded<Metadata> {
        Ok(match (record.code, record.fields) {
            (metadata::TUPLE | metadata::DISTINCT_TUPLE, fields) => Metadata::Tuple {
                distinct: record.code == metadata::DISTINCT_TUPLE,
                operands: fields.iter().map(|&field| self.nullable(field)).collect::<Decoded<_>>()?,
            },
            (metadata::EXPRESSION, [_, elements @ ..]) => Metadata::Expression(elements.to_vec()),
            _ => Metadata::Debug(self.debug_node(record)?),
        })
    }

    fn debug_node(&self, record: &Record) -> Decoded<Node> {
        let class = CLASSES.iter().find(|it| it.code == record.code && it.fields.len() + 1 == record.fields.len());
        let class = class.ok_or_else(|| malformed("metadata", record))?;
        let values = class.fields.iter().map(|field| {
            let value = record.fields[field.position];
            Ok(match field.kind {
                Kind::Reference | Kind::Text => encode_reference(self.nullable(value)?),
                Kind::LocationScope => encode_reference(Some(self.node(value)?)),
                Kind::Rotated => unrotate(value),
                _ => value,
            })
        });
        Ok(Node { class, distinct: record.fields[0] != 0, values: values.collect::<Decoded<_>>()? })
    }
}
