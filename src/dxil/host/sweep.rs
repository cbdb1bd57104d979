//! Deletes the declarations, internal functions and globals that nothing uses. DXIL's validator rejects them.
//!
//! What DXIL's metadata names stays: entry points, and the globals that stand for a library's resources.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Target;
use crate::dxil::ir::{Edit, Ir, TypeKind, ValueKind};
use crate::dxil::op::GROUP_SHARED;

pub(super) type Symbols<I> = FxHashSet<<I as Ir>::Value>;

pub(super) fn used_symbols<I: Ir>(ir: &I) -> Symbols<I> {
    ir.symbols().flat_map(|symbol| used_by(ir, symbol)).collect()
}

/// Deletes the unused symbols among those that `chosen` picks.
pub(super) fn run<I: Edit>(ir: &mut I, target: Target, chosen: impl Fn(I::Value) -> bool) -> bool {
    let uses: FxHashMap<I::Value, Vec<I::Value>> = ir.symbols().map(|symbol| (symbol, used_by(ir, symbol))).collect();
    let mut user_counts = FxHashMap::<I::Value, usize>::default();
    uses.values().flatten().chain(&named_by_metadata(ir)).for_each(|&used| *user_counts.entry(used).or_default() += 1);
    let is_removable = |&symbol: &I::Value| chosen(symbol) && is_local(ir, symbol, target);
    let mut doomed: Vec<I::Value> =
        ir.symbols().filter(|symbol| !user_counts.contains_key(symbol)).filter(is_removable).collect();
    let mut next = 0;
    while let Some(symbol) = doomed.get(next) {
        let loses_last_user =
            |used: &I::Value| user_counts.get_mut(used).is_some_and(|count| std::mem::replace(count, *count - 1) == 1);
        doomed.extend(uses[symbol].iter().copied().filter(loses_last_user).filter(is_removable));
        next += 1;
    }
    !doomed.is_empty() && ir.erase_symbols(&doomed)
}

/// Whether nothing outside the module can need the symbol.
fn is_local<I: Ir>(ir: &I, symbol: I::Value, target: Target) -> bool {
    let linkage = ir.linkage(symbol);
    linkage.is_internal
        || match ir.kind(symbol) {
            ValueKind::Function => !linkage.has_code && !ir.name(&symbol).starts_with(b"llvm.dbg."),
            // DXC gives groupshared variables external linkage, though each shader has its own.
            _ => target == Target::Dxil && ir.type_kind(ir.ty(symbol)) == TypeKind::Pointer(GROUP_SHARED),
        }
}

/// What a function's code or a global's initializer names, each once.
fn used_by<I: Ir>(ir: &I, symbol: I::Value) -> Vec<I::Value> {
    let mut search = Search { ir, seen: FxHashSet::default(), pending: Vec::new(), found: Vec::new() };
    match ir.kind(symbol) {
        ValueKind::Function => super::code(ir, symbol).for_each(|instruction| ir.operands(instruction, &mut search)),
        _ => search.extend(ir.initializer(symbol)),
    }
    search.finish()
}

/// Debug information does not count, so that the result is the same without it.
fn named_by_metadata<I: Ir>(ir: &I) -> Vec<I::Value> {
    let lists = ir.named_metadata().filter(|(name, _)| name.starts_with(b"dx.") && !name.starts_with(b"dx.source."));
    let mut pending: Vec<I::Node> = lists.flat_map(|(_, nodes)| nodes).collect();
    let mut search = Search { ir, seen: FxHashSet::default(), pending: Vec::new(), found: Vec::new() };
    let mut seen = FxHashSet::default();
    while let Some(node) = pending.pop() {
        search.extend(ir.node_value(node));
        if ir.tuple_length(node) > 0 && seen.insert(node) {
            pending.extend((0..ir.tuple_length(node)).filter_map(|index| ir.node_at(node, index)));
        }
    }
    search.finish()
}

/// Finds the functions and globals among the values that it is given, and inside the constants there.
struct Search<'a, I: Ir> {
    ir: &'a I,
    seen: FxHashSet<I::Value>,
    pending: Vec<I::Value>,
    found: Vec<I::Value>,
}

impl<I: Ir> Extend<I::Value> for Search<'_, I> {
    fn extend<T: IntoIterator<Item = I::Value>>(&mut self, values: T) {
        for value in values {
            match self.ir.kind(value) {
                ValueKind::Function | ValueKind::Global if self.seen.insert(value) => self.found.push(value),
                ValueKind::Aggregate | ValueKind::Expression if self.seen.insert(value) => self.pending.push(value),
                _ => {}
            }
        }
    }
}

impl<I: Ir> Search<'_, I> {
    fn finish(mut self) -> Vec<I::Value> {
        while let Some(constant) = self.pending.pop() {
            self.ir.operands(constant, &mut self);
        }
        self.found
    }
}
