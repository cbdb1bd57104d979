//! Converts between types that differ only in layout, such as a buffer's array and a local's.

use crate::spirv::module::Use;
use crate::spirv::prelude::*;

/// The most values that converting one composite member by member may take.
const LARGEST_REBUILD: u32 = 1024;

/// Whether two types are the same but for their layout, and for an array in place of a struct or the reverse.
pub(in crate::spirv) fn same_shape(module: &Module, a: Id, b: Id) -> bool {
    matches(module, a, b, false, &mut rustc_hash::FxHashSet::default())
}

/// Whether `OpCopyLogical` converts between the types.
fn copies_logically(module: &Module, a: Id, b: Id) -> bool {
    module.version() >= (1, 4) && matches(module, a, b, true, &mut rustc_hash::FxHashSet::default())
}

fn matches(module: &Module, a: Id, b: Id, strictly: bool, seen: &mut rustc_hash::FxHashSet<(Id, Id)>) -> bool {
    if a == b || !seen.insert((a, b)) {
        return true;
    }
    let both_arrays = module.op(a) == Op::TypeArray && module.op(b) == Op::TypeArray;
    let same_length = if both_arrays && (strictly || module.member_count(a).is_none()) {
        module.arg(a, 1) == module.arg(b, 1)
    } else {
        module.member_count(a) == module.member_count(b) && (!strictly || module.op(a) == module.op(b))
    };
    let distinct_members = if both_arrays { 1 } else { module.member_count(a).unwrap_or(0) };
    module.is_aggregate(a)
        && module.is_aggregate(b)
        && same_length
        && (0..distinct_members)
            .all(|at| matches(module, module.member_type(a, at), module.member_type(b, at), strictly, seen))
}

/// The type that an `OpCompositeExtract` would have if its composite had type `ty`.
fn extracted_type(module: &Module, found: Use, ty: Id) -> Option<Id> {
    let indices = module.operands(found.user).get(1..).filter(|indices| !indices.is_empty());
    let indices = indices.filter(|_| module.op(found.user) == Op::CompositeExtract)?;
    Some(indices.iter().filter_map(|index| index.literal()).fold(ty, |ty, index| module.member_type(ty, index)))
}

/// Whether [`convert`] can do its work at a reasonable size.
pub(in crate::spirv) fn can_convert(module: &Module, from: Id, to: Id) -> bool {
    same_shape(module, from, to)
        && (copies_logically(module, from, to) || rebuild_size(module, from, to, LARGEST_REBUILD).is_some())
}

/// Whether [`retype`] can do its work at a reasonable size.
pub(in crate::spirv) fn can_retype(module: &Module, value: Id, ty: Id) -> bool {
    let old = module.ty(value);
    let convertible = std::cell::LazyCell::new(|| can_convert(module, ty, old));
    old == ty
        || same_shape(module, old, ty)
            && module.uses(value).all(|found| match extracted_type(module, found, ty) {
                Some(member) => can_retype(module, found.user, member),
                None => *convertible,
            })
}

/// The number of values that [`convert`] makes member by member, if it is at most `most`.
fn rebuild_size(module: &Module, from: Id, to: Id, most: u32) -> Option<u32> {
    let count = if from == to { 0 } else { module.member_count(to)? };
    (0..count).try_fold(1, |size: u32, at| {
        let member =
            rebuild_size(module, module.member_type(from, at), module.member_type(to, at), most.checked_sub(size)?)?;
        Some(size + member).filter(|&size| size <= most)
    })
}

/// Gives `value` the type `ty`. Extracts from it follow suit, and other users get a conversion to the old type.
pub(in crate::spirv) fn retype(module: &mut Module, value: Id, ty: Id) {
    let old = module.ty(value);
    if old == ty {
        return;
    }
    module.set_type(value, ty);
    let mut converted = None;
    for found in module.uses(value).collect::<Vec<_>>() {
        if let Some(member) = extracted_type(module, found, ty) {
            retype(module, found.user, member);
        } else if module.op(found.user) == Op::CopyLogical && module.ty(found.user) == ty {
            module.replace(found.user, value);
        } else if module.op(found.user) != Op::CopyLogical || !copies_logically(module, ty, old) {
            let next = module.next(value).unwrap_or(Id::NONE);
            let converted = *converted.get_or_insert_with(|| convert(module, value, old, At::Before(next)));
            module.set_arg(found.user, found.index, converted);
        }
    }
}

/// `value` as one of type `to`, which has the same shape.
pub(in crate::spirv) fn convert(module: &mut Module, value: Id, to: Id, at: At) -> Id {
    let from = module.ty(value);
    if from == to {
        return value;
    }
    let stays_portable = || module.input.is_portable && rebuild_size(module, from, to, LARGEST_REBUILD).is_some();
    if copies_logically(module, from, to) && !stays_portable() {
        return module.insert(at, Op::CopyLogical, to, &[Ref(value)]);
    }
    let members = (0..module.member_count(to).unwrap_or(0)).map(|index| {
        let member =
            module.insert(at, Op::CompositeExtract, module.member_type(from, index), &[Ref(value), Literal(index)]);
        Ref(convert(module, member, module.member_type(to, index), at))
    });
    let members: Operands = members.collect();
    module.insert(at, Op::CompositeConstruct, to, &members)
}
