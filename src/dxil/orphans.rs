//! The symbols of a finished shader that have lost their last use. The validator rejects those, so they are not
//! written, whichever passes ran. The sweep cannot take them all: it leaves what metadata names.

use super::model::{Module, Value};
use super::shader::{self, Needs};

/// `before` is what the module needed when it was read.
pub(super) fn remove(module: &mut Module, before: &Needs) {
    let orphans = module.unused_among(|value, symbol| {
        let is_local = match value {
            Value::Global(index) => {
                let global = &module.globals[index as usize];
                let is_resource = global.initializer.is_none() && !before.cast_resources.contains(&symbol.name);
                module.pointee(global.ty).1 != 0 || is_resource
            }
            Value::Function(index) => module.functions[index as usize].blocks.is_empty(),
            _ => false,
        };
        (is_local || symbol.is_internal()) && before.used_symbols.contains(&symbol.name) && !symbol.is_debug_intrinsic()
    });
    if !orphans.is_empty() {
        module.remove_symbols(&orphans);
        shader::drop_stale_annotations(module);
        shader::separate_unused_resources(module);
    }
}
