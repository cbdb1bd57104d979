//! The symbols of a finished shader that have lost their last use. The validator rejects those, so they are not
//! written, whichever passes ran. The sweep cannot take them all: it leaves what metadata names.

use rustc_hash::FxHashSet;

use super::shader::Needs;
use crate::llvm::ir::{Module, TypeKind, Value, ValueKind};

pub(super) type Symbols = FxHashSet<Value>;

/// `before` is what the module needed when it was read.
pub(super) fn find(module: Module, before: Option<&Needs>) -> Symbols {
    let mut orphans = Symbols::default();
    let Some(before) = before else { return orphans };
    let functions = module.functions().filter(|it| it.is_internal() || it.is_declaration()).map(Value::from);
    let globals = module.globals().filter(|global| {
        let is_resource = global.initializer().is_none() && !before.cast_resources.contains(global.name());
        global.is_internal() || global.ty().kind() != TypeKind::Pointer(0) || is_resource
    });
    let was_used =
        |symbol: &Value| before.used_symbols.contains(symbol.name()) && !symbol.name().starts_with(b"llvm.dbg.");
    let mut candidates: Vec<_> = functions.chain(globals.map(Value::from)).filter(was_used).collect();
    // A function that goes takes its own uses with it.
    loop {
        let count = candidates.len();
        candidates.retain(|&symbol| is_in_code(symbol, &orphans) || !orphans.insert(symbol));
        if candidates.len() == count {
            return orphans;
        }
    }
}

/// Whether an instruction or an initializer outside `omitted` uses a constant. Metadata does not count.
pub(super) fn is_in_code(constant: Value, omitted: &Symbols) -> bool {
    constant.uses().any(|it| match it.user.as_instruction() {
        Some(instruction) => !omitted.contains(&instruction.block().function()),
        None if matches!(it.user.kind(), ValueKind::Expression | ValueKind::Aggregate) => is_in_code(it.user, omitted),
        None => !omitted.contains(&it.user),
    })
}
