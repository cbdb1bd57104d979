//! Makes local variables ready for promotion: accesses to their parts become extracts and inserts on the whole.

use crate::spirv::memory::accesses::Accesses;
use crate::spirv::memory::path::{Path, Step};
use crate::spirv::prelude::*;

/// Gives the variables that now have only plain loads and stores of the whole, in reachable blocks.
pub(super) fn run(module: &mut Module, function: Id) -> Vec<Id> {
    module.split_local_copies(function);
    let promotable = |module: &Module| -> Vec<(Id, Accesses)> {
        module
            .variables(function)
            .filter_map(|variable| Some((variable, promotable_accesses(module, variable)?)))
            .collect()
    };
    let mut variables = promotable(module);
    if !variables.is_empty() && module.prune_unreachable_blocks(function) {
        variables = promotable(module);
    }
    for (variable, accesses) in variables.iter().filter(|(_, accesses)| !accesses.chains.is_empty()) {
        accesses.loads_and_stores.iter().for_each(|&access| widen(module, *variable, access));
        accesses.chains.iter().for_each(|&chain| module.remove(chain));
    }
    variables.into_iter().map(|(variable, _)| variable).collect()
}

/// The accesses to a variable, if each names a part by constants, or a vector's lane by any value.
fn promotable_accesses(module: &Module, variable: Id) -> Option<Accesses> {
    let accesses = module.accesses(variable)?;
    let is_supported = |&chain: &Id| {
        let step = |ty: Id, &index: &Step| match index {
            Step::Constant(index) if index < module.member_count(ty)? => Some(module.member_type(ty, index)),
            Step::Dynamic(_) if module.op(ty) == Op::TypeVector => Some(module.member_type(ty, 0)),
            _ => None,
        };
        let path = Path::of(module, chain);
        path.root == variable
            && path.steps.iter().try_fold(module.pointee(variable), step) == Some(module.pointee(chain))
    };
    // Scalar replacement has to take apart what holds a resource or an unmodelled value.
    let ty = module.pointee(variable);
    let supported = module.op(variable) == Op::Variable
        && !module.is_volatile_pointer(variable)
        && (accesses.chains.is_empty() || !module.holds_resource(ty) && !module.is_unmodelled_type(ty))
        && accesses.chains.iter().all(is_supported);
    supported.then_some(accesses)
}

/// Makes a load or store of a part of `variable` one of the whole.
fn widen(module: &mut Module, variable: Id, access: Id) {
    let (at, path) = (At::Before(access), Path::of(module, module.arg(access, 0)).steps);
    let Some(&last) = path.last() else { return module.set_arg(access, 0, variable) };
    let literals: Operands = path.iter().filter_map(|index| index.literal()).collect();
    let with_path = |ids: &[Id]| ids.iter().map(|&id| Ref(id)).chain(literals.iter().copied()).collect::<Operands>();
    let ty = module.pointee(variable);
    let whole = module.insert(at, Op::Load, ty, &[Ref(variable)]);
    let mut part = module.arg(access, 1);
    if let Step::Dynamic(lane) = last {
        let vector_type = literals.iter().fold(ty, |ty, index| module.member_type(ty, index.literal().unwrap_or(0)));
        let vector = match literals[..] {
            [] => whole,
            _ => module.insert(at, Op::CompositeExtract, vector_type, &with_path(&[whole])),
        };
        if module.op(access) == Op::Load {
            return module.define(access, Op::VectorExtractDynamic, module.ty(access), &[Ref(vector), Ref(lane)]);
        }
        part = module.insert(at, Op::VectorInsertDynamic, vector_type, &[Ref(vector), Ref(part), Ref(lane)]);
    } else if module.op(access) == Op::Load {
        return module.define(access, Op::CompositeExtract, module.ty(access), &with_path(&[whole]));
    }
    if !literals.is_empty() {
        part = module.insert(at, Op::CompositeInsert, ty, &with_path(&[part, whole]));
    }
    module.set_operands(access, &[Ref(variable), Ref(part)]);
}
