//! `--eliminate-dead-functions`: removes what no entry point or export can call.

use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module) -> bool {
    let roots = module.root_functions();
    if roots.len() == module.functions().count() {
        return false;
    }
    let live: IdSet = module.reachable_functions(&roots).into_iter().collect();
    let is_opaque = |function: &Id| module.input.frozen.contains(function);
    // An opaque instruction is never removed, so its function stays, with all that it calls.
    let opaque: Vec<Id> = module.functions().filter(is_opaque).collect();
    let kept: IdSet = module.reachable_functions(&opaque).into_iter().collect();
    let dead: Vec<Id> =
        module.functions().filter(|function| !live.contains(function) && !kept.contains(function)).collect();
    dead.iter().for_each(|&function| module.remove(function));
    !dead.is_empty()
}
