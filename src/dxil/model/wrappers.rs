//! Finds the metadata that wraps a value, so that an edit makes no second copy of it.

use rustc_hash::FxHashMap;

use super::{Metadata, MetadataId, Module, Value};

/// Good until the module's constants are renumbered.
#[derive(Default)]
pub(super) struct Wrappers {
    of_values: FxHashMap<Value, MetadataId>,
    /// The tuples that hold one operand, by that.
    tuples: FxHashMap<MetadataId, MetadataId>,
    /// How much of the module's metadata has been looked at.
    seen: usize,
}

impl Wrappers {
    fn catch_up(&mut self, module: &Module) {
        for (metadata, id) in module.metadata[self.seen..].iter().zip((self.seen as u32..).map(MetadataId)) {
            match metadata {
                Metadata::Value(value) => _ = self.of_values.entry(*value).or_insert(id),
                Metadata::Tuple { distinct: false, operands } if let [Some(only)] = operands[..] => {
                    self.tuples.entry(only).or_insert(id);
                }
                _ => {}
            }
        }
        self.seen = module.metadata.len();
    }

    pub(super) fn value(&mut self, module: &mut Module, value: Value) -> MetadataId {
        self.catch_up(module);
        *self.of_values.entry(value).or_insert_with(|| module.add_metadata(Metadata::Value(value)))
    }

    /// A tuple that holds just the value.
    pub(super) fn tuple(&mut self, module: &mut Module, value: Value) -> MetadataId {
        let only = self.value(module, value);
        let tuple = || module.add_metadata(Metadata::Tuple { distinct: false, operands: vec![Some(only)] });
        *self.tuples.entry(only).or_insert_with(tuple)
    }
}
