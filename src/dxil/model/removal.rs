//! Deletes globals and functions.

use super::debug::reference;
use super::{Constant, ConstantKind, Metadata, Module, Value};

impl Module {
    /// Deletes these globals and functions, which no code or initialiser that stays may use. A debug node that named
    /// one gets null there, and other metadata gets undef. Symbols and constants have new numbers afterwards.
    pub(crate) fn remove_symbols(&mut self, doomed: &[Value]) {
        if doomed.is_empty() {
            return;
        }
        let renumbering = Renumbering::new(self, doomed);
        let mut fates = renumbering.globals.iter();
        self.globals.retain(|_| fates.next().is_some_and(|fate| !fate.is_lost));
        let mut fates = renumbering.functions.iter();
        self.functions.retain(|_| fates.next().is_some_and(|fate| !fate.is_lost));

        let initializers = self.globals.iter_mut().filter_map(|global| global.initializer.as_mut());
        let instructions = self.functions.iter_mut().flat_map(|it| &mut it.blocks).flat_map(|it| &mut it.instructions);
        for value in initializers.chain(instructions.flat_map(|instruction| &mut instruction.operands)) {
            *value = renumbering.fate(*value).value;
        }
        self.renumber_metadata(&renumbering);
    }

    fn renumber_metadata(&mut self, renumbering: &Renumbering) {
        let renumber = |metadata: &mut Metadata| {
            let Metadata::Value(value) = metadata else { return false };
            let fate = renumbering.fate(*value);
            *value = fate.value;
            fate.is_lost
        };
        let lost: Vec<_> = self.metadata.iter_mut().map(renumber).collect();
        for metadata in &mut self.metadata {
            let Metadata::Debug(node) = metadata else { continue };
            for (field, value) in node.class.fields.iter().zip(&mut node.values) {
                if field.kind.is_reference() && reference(*value).is_some_and(|id| lost[id.index()]) {
                    *value = 0;
                }
            }
        }
    }
}

/// What becomes of a value.
#[derive(Clone, Copy)]
struct Fate {
    value: Value,
    /// Whether it is a deleted symbol, or holds one.
    is_lost: bool,
}

struct Renumbering {
    globals: Vec<Fate>,
    functions: Vec<Fate>,
    constants: Vec<Fate>,
}

impl Renumbering {
    /// Makes the module's constants anew, since they hold the numbers of symbols.
    fn new(module: &mut Module, doomed: &[Value]) -> Self {
        let old_constants = std::mem::take(&mut module.constants);
        let doomed: rustc_hash::FxHashSet<_> = doomed.iter().copied().collect();
        let (global_count, function_count) = (module.globals.len(), module.functions.len());
        let mut fates = |count: usize, symbol: fn(u32) -> Value| {
            let mut kept = (0..).map(symbol);
            let fate = |old| match module.type_of(old, &[]).filter(|_| doomed.contains(&old)) {
                Some(ty) => Fate { value: module.add_constant(ty, ConstantKind::Undef), is_lost: true },
                None => Fate { value: kept.next().expect("it has no end"), is_lost: false },
            };
            (0..count as u32).map(symbol).map(fate).collect()
        };
        let (globals, functions) = (fates(global_count, Value::Global), fates(function_count, Value::Function));
        let mut renumbering = Self { globals, functions, constants: Vec::with_capacity(old_constants.len()) };

        // A constant comes after its parts.
        for Constant { ty, mut kind } in old_constants.0 {
            let mut is_lost = false;
            if let ConstantKind::Aggregate(parts) | ConstantKind::Expression(_, parts) = &mut kind {
                for part in parts {
                    let fate = renumbering.fate(*part);
                    (*part, is_lost) = (fate.value, is_lost || fate.is_lost);
                }
            }
            renumbering.constants.push(Fate { value: module.add_constant(ty, kind), is_lost });
        }
        renumbering
    }

    fn fate(&self, value: Value) -> Fate {
        match value {
            Value::Global(index) => self.globals[index as usize],
            Value::Function(index) => self.functions[index as usize],
            Value::Constant(id) => self.constants[id.index()],
            _ => Fate { value, is_lost: false },
        }
    }
}
