//! Deletes the declarations, internal functions and globals that nothing uses. DXIL's validator rejects them.
//!
//! What DXIL's metadata names stays: entry points, and the globals that stand for a library's resources.

use rustc_hash::FxHashSet;

use crate::llvm::ir::{Function, Metadata, Module, TypeKind, Value, ValueKind};
use crate::llvm::memory::GROUP_SHARED;
use crate::llvm::target::Target;

fn symbols(module: Module) -> impl Iterator<Item = Value> {
    module.functions().map(Value::from).chain(module.globals().map(Value::from))
}

pub(super) fn used_symbols(module: Module) -> FxHashSet<Value> {
    symbols(module).filter(|symbol| symbol.is_used()).collect()
}

/// Deletes the unused symbols among those that `chosen` picks.
pub(super) fn run(module: Module, target: Target, chosen: impl Fn(Value) -> bool) -> bool {
    let named = named_by_metadata(module);
    let mut removable: FxHashSet<Value> = symbols(module)
        .filter(|&symbol| chosen(symbol) && !named.contains(&symbol) && is_local(symbol, target))
        .collect();
    let mut pending: Vec<Value> = symbols(module).collect();
    let mut changed = false;
    while let Some(symbol) = pending.pop() {
        if !removable.contains(&symbol) {
            continue;
        }
        symbol.remove_dead_constant_users();
        if symbol.is_used() {
            continue;
        }
        removable.remove(&symbol);
        changed = true;
        if let Some(function) = symbol.as_function() {
            pending
                .extend(symbols_in(function.instructions().flat_map(|instruction| instruction.operands()).collect()));
            function.erase();
        } else if let Some(global) = symbol.as_global() {
            pending.extend(symbols_in(global.initializer().into_iter().collect()));
            global.erase();
        }
    }
    changed
}

/// Whether nothing outside the module can need the symbol.
fn is_local(symbol: Value, target: Target) -> bool {
    let is_local_function = |function: Function| {
        function.is_internal() || function.is_declaration() && !function.name().starts_with(b"llvm.dbg.")
    };
    // DXC gives groupshared variables external linkage, though each shader has its own.
    let groupshared = target == Target::Dxil && symbol.ty().kind() == TypeKind::Pointer(GROUP_SHARED);
    symbol.as_function().is_some_and(is_local_function)
        || symbol.as_global().is_some_and(|global| global.is_internal() || groupshared)
}

/// The functions and globals among `pending`, and inside the constants there.
fn symbols_in(mut pending: Vec<Value>) -> Vec<Value> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    while let Some(value) = pending.pop() {
        match value.kind() {
            ValueKind::Function | ValueKind::Global if seen.insert(value) => found.push(value),
            ValueKind::Aggregate | ValueKind::Expression if seen.insert(value) => pending.extend(value.operands()),
            _ => {}
        }
    }
    found
}

/// Debug information does not count, so that the result is the same without it.
fn named_by_metadata(module: Module) -> FxHashSet<Value> {
    let lists =
        module.all_named_metadata().filter(|(name, _)| name.starts_with(b"dx.") && !name.starts_with(b"dx.source."));
    let mut pending: Vec<Metadata> = lists.flat_map(|(_, nodes)| nodes).collect();
    let mut seen = FxHashSet::default();
    let mut values = Vec::new();
    while let Some(node) = pending.pop() {
        values.extend(node.as_value());
        if node.is_tuple() && seen.insert(node) {
            pending.extend(node.operands().flatten());
        }
    }
    symbols_in(values).into_iter().collect()
}
