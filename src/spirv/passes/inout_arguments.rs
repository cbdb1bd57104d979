//! A front end copies an `inout` argument to a temporary, passes that, and copies it back. Where the type is large and
//! nothing could tell, the call takes the original instead. Splitting the copies would cost calls times members.

use super::scalar_replacement::DEFAULT_LIMIT;
use crate::spirv::prelude::*;

/// The most instructions from the first copy to the second.
const LONGEST_CALL: usize = 256;

pub(super) fn pass_in_place(module: &mut Module, function: Id) -> bool {
    // With addresses, a callee could reach the original through memory.
    if module.has_physical_addressing() {
        return false;
    }
    let mut verdicts = IdMap::default();
    let is_wide = |part| module.member_count(part).is_some_and(|count| count > DEFAULT_LIMIT);
    let is_large = |&variable: &Id| {
        let ty = module.pointee(variable);
        module.is_aggregate(ty) && *verdicts.entry(ty).or_insert_with(|| module.any_part(ty, is_wide))
    };
    let mut changed = false;
    for temporary in module.variables(function).filter(is_large).collect::<Vec<_>>() {
        let Some(Copies { original, stores }) = Copies::of(module, temporary) else { continue };
        for store in stores {
            let load = module.arg(store, 1);
            module.remove(store);
            module.remove_if_unused(load);
        }
        // Its debug declarations go with it: the original would get one for each call and member.
        for found in module.uses(temporary).collect::<Vec<_>>() {
            module.set_arg(found.user, found.index, original);
        }
        module.remove(temporary);
        changed = true;
    }
    changed
}

struct Copies {
    original: Id,
    /// To the temporary, and back.
    stores: [Id; 2],
}

impl Copies {
    fn of(module: &Module, temporary: Id) -> Option<Self> {
        let users: Vec<Id> = module.users(temporary).collect();
        let user = |op| users.iter().copied().find(|&user| module.op(user) == op && users.len() == 3);
        let (store_in, call, load_back) = (user(Op::Store)?, user(Op::FunctionCall)?, user(Op::Load)?);
        let (load_in, store_back) = (module.arg(store_in, 1), module.users(load_back).next()?);
        let original = module.arg(load_in, 0);
        let steps = [load_in, store_in, call, load_back, store_back];
        let is_round_trip = [load_in, store_back].map(|access| module.op(access)) == [Op::Load, Op::Store]
            && module.operands(store_back).starts_with(&[Ref(original), Ref(load_back)])
            && matches!(module.op(original), Op::Variable | Op::FunctionParameter)
            && module.ty(original) == module.ty(temporary)
            && original != temporary
            && [original, temporary].into_iter().all(|pointer| !module.is_volatile_pointer(pointer))
            && steps.iter().all(|&step| step == call || module.is_plain_access(step))
            && steps.is_sorted_by(|&a, &b| module.parent(a) == module.parent(b) && module.precedes(a, b));
        is_round_trip.then_some(())?;

        // A parameter may point to what another one does, but not to a variable of this function.
        let may_alias = |pointer| {
            let root = module.pointer_root(pointer);
            module.storage_class(pointer) == Some(StorageClass::Function)
                && (root == original || module.op(root) != Op::Variable)
        };
        let mut between = module.onward_from(load_in).skip(1).filter(|&inst| !module.is_debug(inst)).take(LONGEST_CALL);
        let first_touch = between.find(|&inst| module.args(inst).any(may_alias));
        (first_touch == Some(store_back)).then_some(Self { original, stores: [store_in, store_back] })
    }
}
