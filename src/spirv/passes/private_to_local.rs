//! `--private-to-local`: gives each entry point its own local copy of the `Private` variables that it uses.
//!
//! A variable that any other function uses stays global, since it would lose its value between calls.

use std::collections::BTreeMap;

use crate::spirv::memory::accesses::Accesses;
use crate::spirv::module::Use;
use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module) -> bool {
    let runs_once = |&function: &Id| {
        let is_declaration = |user| matches!(module.op(user), Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId);
        module.is_used(function) && module.users(function).all(is_declaration) && !module.is_exported(function)
    };
    let entries: IdSet = module.editable_functions().into_iter().filter(runs_once).collect();
    let is_candidate = |&global: &Id| {
        module.op(global) == Op::Variable
            && module.storage_class(global) == Some(StorageClass::Private)
            && !module.has_decoration(global, Decoration::LinkageAttributes)
    };
    let mut changed = false;
    for variable in module.section(Section::Globals).filter(is_candidate).collect::<Vec<_>>() {
        let mut uses = BTreeMap::<Id, Vec<Use>>::new();
        for found in module.uses(variable) {
            uses.entry(module.function_of(found.user).unwrap_or(Id::NONE)).or_default().push(found);
        }
        if let Some(accesses) = module.accesses_if(variable, |found| takes_any_storage_class(module, found))
            && !uses.is_empty()
            && !is_table(module, variable, &accesses)
            && uses.keys().all(|function| entries.contains(function))
        {
            uses.into_iter().for_each(|(function, uses)| localise(module, variable, function, &uses));
            for chain in accesses.chains {
                let ty = module.pointer_type(StorageClass::Function, module.pointee(chain));
                module.set_type(chain, ty);
            }
            module.remove(variable);
            changed = true;
        }
    }
    changed
}

/// A constant table that is indexed at run time would have to be filled again by every invocation.
fn is_table(module: &Module, variable: Id, accesses: &Accesses) -> bool {
    let is_dynamic = |&chain: &Id| module.args(chain).skip(1).any(|index| !module.is_constant(index));
    module.arg(variable, 1) != Id::NONE
        && accesses.chains.iter().any(is_dynamic)
        && accesses.loads_and_stores.iter().all(|&access| module.op(access) == Op::Load)
}

fn takes_any_storage_class(module: &Module, Use { user, index }: Use) -> bool {
    match module.op(user) {
        Op::Load | Op::Store => index == 0,
        Op::CopyMemory => true,
        _ => matches!(module.glsl_op(user), Some(Glsl::Modf | Glsl::Frexp)),
    }
}

fn localise(module: &mut Module, variable: Id, function: Id, uses: &[Use]) {
    let local = module.local_variable(function, module.pointee(variable));
    if let Some(initialiser) = module.arg(variable, 1).some() {
        module.push_operands(local, &[Ref(initialiser)]);
    }
    module.copy_name(variable, local);
    module.copy_decorations(variable, local);
    uses.iter().for_each(|found| module.set_arg(found.user, found.index, local));
    let describes = |found: &Use| module.debug_op(found.user) == Some(DebugOp::DebugGlobalVariable);
    let description = module.debug_uses(variable).find(describes);
    if let Some(Use { user, .. }) = description {
        declare_as_local(module, user, local);
    }
}

/// Lets a debugger find in `local` what the `DebugGlobalVariable` described.
fn declare_as_local(module: &mut Module, description: Id, local: Id) {
    const NAME_TO_PARENT: std::ops::Range<usize> = 2..8;
    const FLAGS: std::ops::Range<usize> = 10..11;
    let (void, set, old) = (module.ty(description), Ref(module.arg(description, 0)), module.operands(description));
    let (Some(shared), Some(flags)) = (old.get(NAME_TO_PARENT), old.get(FLAGS)) else { return };
    if module.ext_set(description) == ExtSet::OldDebug {
        return;
    }
    let operands = [&[set, Literal(DebugOp::DebugLocalVariable)], shared, flags].concat();
    let source = module.intern(Op::ExtInst, void, &operands);
    let expression = module.intern(Op::ExtInst, void, &[set, Literal(DebugOp::DebugExpression)]);
    let operands = [set, Literal(DebugOp::DebugDeclare), Ref(source), Ref(local), Ref(expression)];
    module.insert(At::After(local), Op::ExtInst, void, &operands);
}
