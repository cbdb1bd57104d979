//! Finds the globals and functions that nothing uses, and deletes them.

use super::debug::reference;
use super::{Constant, ConstantKind, Metadata, Module, Symbol, Value};

impl Module {
    /// The `candidates` to which no code or initialiser of another symbol leads. Metadata does not count.
    pub(crate) fn unused_among(&self, candidates: impl Fn(Value, &Symbol) -> bool) -> Vec<Value> {
        let globals = (0..self.globals.len() as u32).map(Value::Global);
        let values = globals.chain((0..).map(Value::Function)).zip(self.symbols());
        let (mut unused, mut pending) = (Vec::new(), Vec::new());
        values
            .for_each(|(value, symbol)| if candidates(value, symbol) { &mut unused } else { &mut pending }.push(value));

        let (first_function, first_constant) = (self.globals.len(), self.globals.len() + self.functions.len());
        let slot = |value| match value {
            Value::Global(index) => Some(index as usize),
            Value::Function(index) => Some(first_function + index as usize),
            Value::Constant(id) => Some(first_constant + id.index()),
            _ => None,
        };
        let mut seen = vec![false; first_constant + self.constants.len()];
        pending.iter().filter_map(|&value| slot(value)).for_each(|slot| seen[slot] = true);
        while let Some(user) = pending.pop().filter(|_| !unused.is_empty()) {
            let visit = |&value: &Value| {
                if slot(value).is_some_and(|slot| !std::mem::replace(&mut seen[slot], true)) {
                    pending.push(value);
                }
            };
            match user {
                Value::Global(index) => self.globals[index as usize].initializer.iter().for_each(visit),
                Value::Function(index) => {
                    self.functions[index as usize].instructions().flat_map(|it| &it.operands).for_each(visit);
                }
                _ => self.constant_parts(user).iter().for_each(visit),
            }
        }
        unused.retain(|&value| slot(value).is_some_and(|slot| !seen[slot]));
        unused
    }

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
