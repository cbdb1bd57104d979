//! Reading and editing plain metadata, such as DXIL's own lists. A missing node reads as an empty one.

use super::{Metadata, MetadataId, Module, Value};

impl Module {
    pub(crate) fn named(&self, name: &str) -> &[MetadataId] {
        self.named_metadata.iter().find(|(known, _)| known == name.as_bytes()).map_or(&[], |(_, nodes)| nodes)
    }

    pub(crate) fn operands(&self, node: Option<MetadataId>) -> &[Option<MetadataId>] {
        match node.map(|node| &self[node]) {
            Some(Metadata::Tuple { operands, .. }) => operands,
            _ => &[],
        }
    }

    pub(crate) fn node_at(&self, node: Option<MetadataId>, index: usize) -> Option<MetadataId> {
        *self.operands(node).get(index)?
    }

    pub(crate) fn value_at(&self, node: Option<MetadataId>, index: usize) -> Option<Value> {
        if let Metadata::Value(value) = self[self.node_at(node, index)?] { Some(value) } else { None }
    }

    pub(crate) fn int_at(&self, node: Option<MetadataId>, index: usize) -> Option<u64> {
        self.bits(self.value_at(node, index)?)
    }

    pub(crate) fn string_at(&self, node: Option<MetadataId>, index: usize) -> Option<&[u8]> {
        if let Metadata::String(string) = &self[self.node_at(node, index)?] { Some(string) } else { None }
    }

    /// In a list of tags that each lead a value, the index of this tag's value.
    pub(crate) fn tagged_index(&self, list: Option<MetadataId>, tag: u64) -> Option<usize> {
        (1..self.operands(list).len()).step_by(2).find(|index| self.int_at(list, index - 1) == Some(tag))
    }

    pub(crate) fn tagged_node(&self, list: Option<MetadataId>, tag: u64) -> Option<MetadataId> {
        self.node_at(list, self.tagged_index(list, tag)?)
    }

    pub(crate) fn tagged_int(&self, list: Option<MetadataId>, tag: u64) -> Option<u64> {
        self.int_at(list, self.tagged_index(list, tag)?)
    }

    /// The first operands, with zero for each that is no number.
    pub(crate) fn words_of<const N: usize>(&self, node: Option<MetadataId>) -> [u32; N] {
        std::array::from_fn(|index| self.int_at(node, index).unwrap_or(0) as u32)
    }

    /// The elements of the array that is a node's first operand. Like DXC, it takes `zeroinitializer` to have none.
    pub(crate) fn numbers_in(&self, node: Option<MetadataId>) -> impl Iterator<Item = u64> {
        let parts = self.value_at(node, 0).map_or(&[][..], |array| self.constant_parts(array));
        parts.iter().map(|&part| self.bits(part).unwrap_or(0))
    }

    pub(crate) fn add_int_metadata(&mut self, width: u32, bits: u64) -> MetadataId {
        let value = self.add_int(width, bits);
        let known = self.metadata.iter().position(|known| matches!(known, Metadata::Value(it) if *it == value));
        known.map_or_else(|| self.add_metadata(Metadata::Value(value)), |index| MetadataId(index as u32))
    }

    /// Every user of the tuple sees the change.
    pub(crate) fn set_at(&mut self, node: MetadataId, index: usize, operand: Option<MetadataId>) {
        if let Metadata::Tuple { operands, .. } = &mut self.metadata[node.index()]
            && let Some(slot) = operands.get_mut(index)
        {
            *slot = operand;
        }
    }
}
