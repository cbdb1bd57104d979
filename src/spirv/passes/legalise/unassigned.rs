//! HLSL lets a shader use a resource variable that nothing assigns. The result is undefined, and SPIR-V cannot spell it,
//! so a read gives an undefined value and a write goes.

use super::{is_illegal, within};
use crate::spirv::module::Use;
use crate::spirv::passes::Context;
use crate::spirv::prelude::*;

pub(super) fn remove_uses(module: &mut Module, context: &mut Context) -> bool {
    let code = module.editable_functions().into_iter().flat_map(|function| module.body(function));
    let mut pending: Vec<Id> =
        module.section(Section::Globals).chain(code).flat_map(|inst| unassigned_values(module, inst)).collect();
    let (mut seen, mut changed) = (IdSet::default(), false);
    while let Some(value) = pending.pop() {
        for Use { user, index } in module.uses(value).collect::<Vec<_>>() {
            let is_editable = module.function_of(user).is_some_and(|function| module.is_editable(function));
            if !is_editable || is_handed_on(module.op(user), index) || !seen.insert(user) {
                continue;
            }
            if module.holds_resource(module.ty(user)) {
                pending.push(user);
                continue;
            }
            context
                .warn(format!("a resource{} is used but never assigned; its uses are removed", within(module, user)));
            if module.is_used(user) {
                let undefined = module.undef(module.ty(user));
                module.replace_uses(user, undefined);
            }
            module.remove(user);
            changed = true;
        }
    }
    changed
}

/// `inst` if it is an undefined resource, or its loads if it is a local that has no store.
fn unassigned_values(module: &Module, inst: Id) -> Vec<Id> {
    match module.op(inst) {
        Op::Undef if is_illegal(module, module.ty(inst)) => vec![inst],
        Op::Variable
            if !module.is_global(inst)
                && module.arg(inst, 1) == Id::NONE
                && is_illegal(module, module.pointee(inst)) =>
        {
            let loads = module.accesses_if(inst, |found| module.op(found.user) == Op::Load).unwrap_or_default();
            loads.loads_and_stores.into_iter().filter(|&load| is_illegal(module, module.ty(load))).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the operand goes where it may meet resources that are assigned.
fn is_handed_on(op: Op, index: usize) -> bool {
    match op {
        Op::Store => index == 1,
        Op::Phi | Op::Select | Op::CompositeConstruct | Op::CompositeInsert | Op::FunctionCall => true,
        _ => op.is_terminator(),
    }
}
