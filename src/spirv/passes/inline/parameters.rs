//! Keeps `Volatile` and `Coherent` on a parameter from going with it.
//!
//! The buffer or image that is passed gets the decoration. Where there is none to be seen, the callee's accesses
//! become volatile, which covers both.

use crate::spirv::memory::qualifiers::Qualifier;
use crate::spirv::module::Use;
use crate::spirv::prelude::*;

pub(super) fn hand_on_qualifiers(module: &mut Module) -> bool {
    let mut changed = false;
    for qualifier in Qualifier::ALL {
        let decoration = qualifier.decoration();
        let parameters = module.functions().flat_map(|function| module.parameters(function));
        let mut pending: Vec<Id> = parameters.filter(|&it| module.has_decoration(it, decoration)).collect();
        while let Some(parameter) = pending.pop() {
            let mut is_hidden = false;
            for argument in arguments_for(module, parameter) {
                match resource_behind(module, argument) {
                    Some(resource) if module.has_decoration(resource, decoration) => {}
                    Some(resource) => {
                        module.decorate(resource, decoration);
                        pending.extend((module.op(resource) == Op::FunctionParameter).then_some(resource));
                        changed = true;
                    }
                    None => is_hidden = true,
                }
            }
            changed |= is_hidden && make_accesses_volatile(module, parameter, qualifier);
        }
    }
    changed
}

fn arguments_for(module: &Module, parameter: Id) -> Vec<Id> {
    let function = module.parent(parameter);
    let position = module.parameters(function).take_while(|&it| it != parameter).count();
    let calls = module.users(function).filter(|&user| module.op(user) == Op::FunctionCall);
    calls.map(|call| module.arg(call, position + 1)).collect()
}

/// The variable or parameter that a pointer into a buffer, or an image, comes from.
fn resource_behind(module: &Module, mut value: Id) -> Option<Id> {
    loop {
        value = module.pointer_root(value);
        let is_handle = module.is_handle_type(module.ty(value));
        match module.op(value) {
            Op::Load if is_handle => value = module.arg(value, 0),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => value = module.arg(value, 1),
            Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter => {
                let is_bound = matches!(
                    module.storage_class(value),
                    Some(StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer)
                );
                return (is_bound || is_handle).then_some(value);
            }
            _ => return None,
        }
    }
}

/// Follows the pointer to all that is made from it, into other callees too.
fn make_accesses_volatile(module: &mut Module, parameter: Id, qualifier: Qualifier) -> bool {
    let (mut pending, mut seen, mut changed) = (vec![parameter], IdSet::default(), false);
    while let Some(pointer) = pending.pop() {
        if !module.is_pointer(pointer) || !seen.insert(pointer) {
            continue;
        }
        // A local that carries an address or an image is not itself what was meant.
        let is_meant = module.storage_class(pointer) != Some(StorageClass::Function)
            || qualifier == Qualifier::Volatile
                && !module.any_part(module.pointee(pointer), |part| {
                    module.op(part) == Op::TypePointer || module.is_handle_type(part)
                });
        for Use { user, index } in module.uses(pointer).collect::<Vec<_>>() {
            match module.op(user) {
                Op::Load | Op::Store if index == 0 && is_meant => changed |= module.make_volatile(user),
                Op::FunctionCall => pending.extend(module.parameters(module.arg(user, 0)).nth(index - 1)),
                _ => pending.push(user),
            }
        }
    }
    changed
}
