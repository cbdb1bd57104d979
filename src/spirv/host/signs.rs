//! Drops the casts between signed and unsigned that no instruction needs. Sums, products, comparisons
//! and bitwise operations take and give either.

use super::constants;
use super::environment::Environment;
use super::meaning::Reader;
use super::operations::{Name, Operation, Signs};
use crate::spirv::module::Use;
use crate::spirv::prelude::*;

/// A value with more uses keeps its type, so that many casts of it take linear time.
const MOST_USES: usize = 32;

pub(super) fn is_sign_cast(reader: Reader, inst: Id) -> bool {
    let module = reader.module;
    module.op(inst) == Op::Bitcast
        && reader.type_of(inst).is_int()
        && reader.type_of(inst) == reader.type_of(module.arg(inst, 0))
        && !module.is_decorated(inst)
}

/// The graph holds neither casts nor undefs, so this also removes those that are unused, and the casts that repeat one.
pub(super) fn drop_casts(module: &mut Module, environment: &Environment, flow: &Flow) -> bool {
    let body = flow.preorder().flat_map(|block| module.children(block));
    let is_unseen = |&inst: &Id| {
        is_sign_cast(Reader { module, environment }, inst) || module.op(inst) == Op::Undef && !module.is_used(inst)
    };
    let (mut latest, mut changed) = (IdMap::<Id>::default(), false);
    for inst in body.filter(is_unseen).collect::<Vec<_>>() {
        let source = module.arg(inst, 0);
        let is_equal = |&earlier: &Id| {
            (module.ty(earlier), module.arg(earlier, 0)) == (module.ty(inst), source)
                && flow.is_available(module, earlier, inst)
        };
        if module.op(inst) == Op::Undef {
            module.remove(inst);
        } else if let Some(earlier) = latest.get(&source).copied().filter(is_equal) {
            module.replace(inst, earlier);
        } else if !drop_cast(module, inst) {
            latest.insert(source, inst);
            continue;
        }
        changed = true;
    }
    changed
}

/// glslang counts or finds the bits of an unsigned number into a signed one, which naga takes for unsigned all the
/// same. So the count gets its operand's type, and a cast for the users that need one.
pub(super) fn retype_counts(module: &mut Module, environment: &Environment, flow: &Flow) -> bool {
    let better_type = |inst| {
        let ty = module.ty(is_count(module, inst).then(|| module.args(inst).next_back())??);
        let is_better = ty != module.ty(inst)
            && environment.lifted_type(module, ty) == environment.type_of(module, inst)
            && module.is_used(inst);
        (is_better && !module.is_decorated(inst)).then_some((inst, ty))
    };
    let counts: Vec<_> =
        flow.reverse_postorder().flat_map(|block| module.children(block)).filter_map(better_type).collect();
    for &(count, ty) in &counts {
        let (uses, declared): (Vec<Use>, _) = (module.uses(count).collect(), module.ty(count));
        module.set_type(count, ty);
        let cast = module.insert(At::After(count), Op::Bitcast, declared, &[Ref(count)]);
        for Use { user, index } in uses {
            if module.op(user) == Op::Bitcast && module.ty(user) == ty && !module.is_decorated(user) {
                module.replace(user, count);
            } else {
                module.set_arg(user, index, cast);
            }
        }
    }
    !counts.is_empty()
}

fn is_count(module: &Module, inst: Id) -> bool {
    module.op(inst) == Op::BitCount
        || matches!(module.glsl_op(inst), Some(Glsl::FindILsb | Glsl::FindUMsb | Glsl::FindSMsb))
}

fn drop_cast(module: &mut Module, cast: Id) -> bool {
    let (source, ty) = (module.arg(cast, 0), module.ty(cast));
    if let Some(same) = in_type(module, source, ty) {
        module.replace(cast, same);
        return true;
    }
    let indifferent: Vec<Use> = module.uses(cast).filter(|&found| takes_either(module, found)).collect();
    indifferent.iter().for_each(|found| module.set_arg(found.user, found.index, source));
    if !module.is_used(cast) || change_type(module, source, ty) {
        // Debug values follow, since the bits are the same.
        module.replace(cast, source);
        return true;
    }
    !indifferent.is_empty()
}

/// The value in this type, if that takes no instruction.
fn in_type(module: &mut Module, value: Id, ty: Id) -> Option<Id> {
    match module.op(value) {
        _ if module.ty(value) == ty => Some(value),
        Op::Undef => Some(module.undef(ty)),
        _ => constants::lanes(module, value).map(|lanes| constants::declare(module, ty, &lanes)),
    }
}

fn change_type(module: &mut Module, inst: Id, ty: Id) -> bool {
    let arms = [1, 2].map(|position| module.arg(inst, position));
    let is_choice = module.op(inst) == Op::Select && arms.iter().all(|&arm| module.is_constant(arm));
    let gives_type =
        operation(module, inst).map_or(is_choice && !module.is_decorated(inst), |it| it.signs == Signs::Free);
    let is_free = |(count, found)| count < MOST_USES && takes_either(module, found);
    if !gives_type || is_count(module, inst) || !module.uses(inst).enumerate().all(is_free) {
        return false;
    }
    for (position, arm) in (1..).zip(arms).filter(|_| is_choice) {
        let retyped = in_type(module, arm, ty).unwrap_or(arm);
        module.set_arg(inst, position, retyped);
    }
    module.set_type(inst, ty);
    true
}

/// A decorated instruction is left alone: how a relaxed integer is widened may depend on its type.
fn operation(module: &Module, inst: Id) -> Option<&'static Operation> {
    // Only a conversion has two rows. The later one asks for more.
    Operation::named(Name::of(module, inst)).last().filter(|_| !module.is_decorated(inst))
}

fn takes_either(module: &Module, Use { user, index }: Use) -> bool {
    operation(module, user).is_some_and(|row| row.signs == Signs::Free || row.op.is_shift() && index == 1)
}
