//! `--scalar-replacement`: splits a local struct or array into one variable for each member that is used.
//!
//! Every access must name its member by a constant. A variable that is only ever copied whole stays whole.

use std::collections::{BTreeMap, BTreeSet};

use super::Context;
use crate::spirv::annotations::debug::DESCRIBED;
use crate::spirv::module::Use;
use crate::spirv::prelude::*;

/// The default for the most members that a variable may have.
pub(super) const DEFAULT_LIMIT: u32 = 100;

/// Whatever the limit, the most loads and stores that the copies of a type with more members may be split into.
const MOST_PIECES: usize = 4096;

pub(super) fn run(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    let parse =
        |text: &str| text.parse().map_err(|_| Error::Refused(format!("its limit must be a number, not {text:?}")));
    let limit = context.argument.map_or(Ok(DEFAULT_LIMIT), parse)?;
    let changed = module.edit_functions(Module::split_local_copies);
    let whole = often_copied_types(module);
    Ok(module.edit_functions(|module, function| split_variables(module, function, limit, &whole)) || changed)
}

/// The large types that are loaded whole too often to be split. Each call copies to a variable of its own, so the loads
/// of all locals count together. `--ssa-rewrite` keeps such a variable in one value instead.
fn often_copied_types(module: &Module) -> IdSet {
    let mut loads = IdMap::<usize>::default();
    let variables = module.functions().flat_map(|function| module.variables(function));
    for variable in variables.filter(|&variable| module.is_aggregate(module.pointee(variable))) {
        let accesses = module.accesses_if(variable, |_| true).unwrap_or_default().loads_and_stores;
        let is_whole = |&access: &Id| module.op(access) == Op::Load && !is_only_taken_apart(module, access);
        accesses.into_iter().filter(is_whole).for_each(|load| *loads.entry(module.ty(load)).or_default() += 1);
    }
    // A type is declared after its members, which are copied with it.
    let globals = std::iter::successors(module.last_child(Section::Globals.id()), |&global| module.previous(global));
    let mut found = IdSet::default();
    for ty in globals.filter(|&global| module.is_aggregate(global)) {
        let Some(&times) = loads.get(&ty) else { continue };
        let members: IdSet = module.args(ty).filter(|&member| module.is_aggregate(member)).collect();
        members.into_iter().for_each(|member| {
            let all = loads.entry(member).or_default();
            *all = all.saturating_add(times);
        });
        let count = module.member_count(ty).unwrap_or(0);
        // What holds a resource is only legal once it is split.
        if count > DEFAULT_LIMIT && times.saturating_mul(count as usize) > MOST_PIECES && !module.holds_resource(ty) {
            found.insert(ty);
        }
    }
    found
}

/// A `limit` of zero is none. Variables of the types in `whole` stay.
fn split_variables(module: &mut Module, function: Id, limit: u32, whole: &IdSet) -> bool {
    let (mut changed, mut relaxed_members) = (false, IdMap::<BTreeSet<u32>>::default());
    let mut pending: Vec<Id> = module.variables(function).collect();
    pending.reverse();
    while let Some(variable) = pending.pop() {
        if !whole.contains(&module.pointee(variable))
            && let Some(used) = members_to_split(module, variable, limit)
        {
            let ty = module.pointee(variable);
            let relaxed = relaxed_members.entry(ty).or_insert_with(|| {
                module.decorated_members(ty, Decoration::RelaxedPrecision).map(|(index, _)| index).collect()
            });
            let declare = |index| (index, declare_member(module, variable, index, relaxed.contains(&index)));
            let members = Members(used.into_iter().map(declare).collect());
            module.users(variable).collect::<Vec<_>>().into_iter().for_each(|user| members.redirect(module, user));
            module.remove(variable);
            pending.extend(members.0.into_values().rev());
            changed = true;
        }
    }
    changed
}

fn is_only_taken_apart(module: &Module, load: Id) -> bool {
    module.users(load).all(|user| module.op(user) == Op::CompositeExtract && module.literal(user, 1).is_some())
}

/// The members that need a variable, if the split is possible and of some use.
fn members_to_split(module: &Module, variable: Id, limit: u32) -> Option<Vec<u32>> {
    let ty = module.pointee(variable);
    let count = module.member_count(ty).filter(|_| matches!(module.op(ty), Op::TypeStruct | Op::TypeArray))?;
    let initialiser = module.op(module.arg(variable, 1));
    if (limit != 0 && count > limit)
        || !matches!(initialiser, Op::Nop | Op::ConstantNull | Op::ConstantComposite | Op::SpecConstantComposite)
        || module.is_volatile_pointer(variable)
    {
        return None;
    }
    let (mut used, mut loaded_whole, mut copies) = (Vec::new(), false, 0);
    for Use { user, index } in module.uses(variable) {
        match module.op(user) {
            op if op.is_access_chain() => {
                // With arithmetic, a physical pointer to one member could reach the next.
                if !module.is_logical_pointer(user) {
                    module.accesses(user)?;
                }
                used.push(module.index_value(module.arg(user, 1))?);
            }
            _ if index != 0 || !module.is_plain_access(user) => return None,
            Op::Load if is_only_taken_apart(module, user) => {
                used.extend(module.users(user).filter_map(|extract| module.literal(extract, 1)));
            }
            op => (loaded_whole, copies) = (loaded_whole || op == Op::Load, copies + 1),
        }
    }
    used.sort_unstable();
    used.dedup();
    let helps = !used.is_empty() || (loaded_whole && module.holds_resource(ty));
    let pieces = copies * if loaded_whole { count as usize } else { used.len() };
    if !helps || used.last() >= Some(&count) || (count > DEFAULT_LIMIT && pieces > MOST_PIECES) {
        return None;
    }
    Some(if loaded_whole { (0..count).collect() } else { used })
}

fn declare_member(module: &mut Module, variable: Id, index: u32, is_relaxed: bool) -> Id {
    let ty = module.member_type(module.pointee(variable), index);
    let member = module.local_variable(module.parent(module.parent(variable)), ty);
    if let Some(initialiser) = module.arg(variable, 1).some() {
        let part = module.arg(initialiser, index as usize).some();
        let part = part.unwrap_or_else(|| module.intern(Op::ConstantNull, ty, &[]));
        module.push_operands(member, &[Ref(part)]);
    }
    for decoration in [Decoration::RelaxedPrecision, Decoration::RestrictPointer] {
        module.inherit_decoration(variable, member, decoration);
    }
    if is_relaxed {
        module.decorate(member, Decoration::RelaxedPrecision);
    }
    // A variable that holds a physical pointer must say whether that aliases.
    let element = module.innermost_element(ty);
    if module.op(element) == Op::TypePointer
        && module.literal(element, 0) == Some(StorageClass::PhysicalStorageBuffer)
        && !module.has_decoration(member, Decoration::RestrictPointer)
    {
        module.decorate(member, Decoration::AliasedPointer);
    }
    describe_member(module, variable, member, index);
    member
}

/// Only the newer debug set can declare a part of a source variable.
fn describe_member(module: &mut Module, variable: Id, member: Id, index: u32) {
    let takes_indices = |&declaration: &Id| module.ext_set(declaration) == ExtSet::ShaderDebug;
    for declaration in module.debug_declarations(variable).filter(takes_indices).collect::<Vec<_>>() {
        let index = module.uint_constant(index);
        let copy = module.duplicate(declaration, At::Before(declaration));
        module.set_arg(copy, DESCRIBED, member);
        module.push_operands(copy, &[Ref(index)]);
    }
}

/// The new variable of each member that has one.
struct Members(BTreeMap<u32, Id>);

impl Members {
    fn named(&self, index: Option<u32>) -> Id {
        index.and_then(|index| self.0.get(&index).copied()).unwrap_or(Id::NONE)
    }

    fn redirect(&self, module: &mut Module, user: Id) {
        match module.op(user) {
            Op::Store => self.store(module, user),
            Op::Load if is_only_taken_apart(module, user) => self.load_parts(module, user),
            Op::Load => {
                let parts: Operands = self.0.values().map(|&member| Ref(load(module, member, user))).collect();
                module.define(user, Op::CompositeConstruct, module.ty(user), &parts);
            }
            _ => continue_from(module, user, self.named(module.index_value(module.arg(user, 1)))),
        }
    }

    fn store(&self, module: &mut Module, store: Id) {
        let value = module.arg(store, 1);
        for (&index, &member) in &self.0 {
            let part = if matches!(module.op(value), Op::CompositeConstruct | Op::ConstantComposite) {
                module.arg(value, index as usize)
            } else {
                let operands = [Ref(value), Literal(index)];
                module.insert(At::Before(store), Op::CompositeExtract, module.pointee(member), &operands)
            };
            module.insert(At::Before(store), Op::Store, Id::NONE, &[Ref(member), Ref(part)]);
        }
        module.remove(store);
        if module.op(value) == Op::CompositeConstruct && !module.is_used(value) {
            module.remove(value);
        }
    }

    fn load_parts(&self, module: &mut Module, whole: Id) {
        let mut loaded = IdMap::default();
        for extract in module.users(whole).collect::<Vec<_>>() {
            let member = self.named(module.literal(extract, 1));
            let part = *loaded.entry(member).or_insert_with(|| load(module, member, whole));
            continue_from(module, extract, part);
        }
        module.remove(whole);
    }
}

fn load(module: &mut Module, member: Id, whole: Id) -> Id {
    let part = module.insert(At::Before(whole), Op::Load, module.pointee(member), &[Ref(member)]);
    module.inherit_decoration(whole, part, Decoration::NonUniform);
    part
}

/// Makes an access chain or extract start at `member`, to which its first index led.
pub(super) fn continue_from(module: &mut Module, inst: Id, member: Id) {
    let rest = module.operands(inst).iter().skip(2).copied();
    let operands: Operands = [Ref(member)].into_iter().chain(rest).collect();
    match operands.len() {
        1 if module.op(inst).is_access_chain() => module.replace(inst, member),
        1 => module.forward(member, inst),
        _ => module.set_operands(inst, &operands),
    }
}
