//! Loads each uniform and push constant once.
//!
//! Only `Block` uniforms and push constants qualify, since nothing can write them, and never a volatile access. A load
//! leaves its branch only if it cannot fault: its indices are constant and in range, and no descriptor array is
//! involved. The flag also widens the loads of a small block to one load of all of it, which `-O` never does.

use rustc_hash::FxHashMap;

use crate::analysis::Effect;
use crate::spirv::memory::layout::{Field, Layouts};
use crate::spirv::memory::path::Path;
use crate::spirv::prelude::*;

/// The size in bytes of the largest block that is loaded whole.
const WIDEST_LOAD: u64 = 256;

/// When loads that do not dominate each other become one.
#[derive(Clone, Copy, PartialEq)]
enum Hoist {
    Always,
    /// Only from every arm of a branch, so that no path gains a load.
    FromEveryArm,
}

pub(super) fn run(module: &mut Module) -> bool {
    let mut small_blocks = IdMap::default();
    module.edit_functions(|module, function| {
        let structure = Structure::new(module, function);
        widen(module, function, &structure, &mut small_blocks) | share(module, &structure, Hoist::Always)
    })
}

/// The part that suits `-O`: no load gets wider, and none runs on a path that did not have it.
pub(super) fn reuse(module: &mut Module, function: Id) -> bool {
    uniform_loads(module, function).nth(1).is_some()
        && share(module, &Structure::new(module, function), Hoist::FromEveryArm)
}

fn uniform_loads(module: &Module, function: Id) -> impl Iterator<Item = Id> {
    module.body(function).filter(|&inst| is_uniform_load(module, inst))
}

fn is_uniform_load(module: &Module, inst: Id) -> bool {
    let pointer = module.arg(inst, 0);
    module.op(inst) == Op::Load
        && matches!(module.storage_class(pointer), Some(StorageClass::Uniform | StorageClass::PushConstant))
        && module.op(module.pointer_root(pointer)) == Op::Variable
        && module.is_read_only(pointer)
        && module.effect(inst) == Effect::Reads
}

/// Groups items by a key, in the order in which the keys first appear.
fn grouped<K: std::hash::Hash + Eq>(items: impl Iterator<Item = (K, Id)>) -> Vec<Vec<Id>> {
    let mut positions = FxHashMap::default();
    let mut groups: Vec<Vec<Id>> = Vec::new();
    for (key, item) in items {
        let position = *positions.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}

fn path_of(module: &Module, load: Id) -> Path {
    Path::of(module, module.arg(load, 0))
}

/// Whether the load is safe to run on any path.
fn cannot_fault(module: &Module, path: &Path) -> bool {
    module.op(module.pointee(path.root)) == Op::TypeStruct && path.fixed_indices(module).is_some()
}

fn widen(module: &mut Module, function: Id, structure: &Structure, small_blocks: &mut IdMap<bool>) -> bool {
    let flow = Flow::new(module, function);
    let candidates = uniform_loads(module, function).filter_map(|load| {
        let path = path_of(module, load);
        let block = module.pointee(path.root);
        let qualifies = flow.is_reachable(module.parent(load))
            && module.literal(load, 1).unwrap_or(0) == 0
            && cannot_fault(module, &path)
            && *small_blocks.entry(block).or_insert_with(|| is_loadable_whole(module, block));
        qualifies.then_some((path.root, load))
    });
    let mut changed = false;
    for loads in grouped(candidates) {
        let Some(at @ At::Before(next)) = outside_constructs(module, &flow, structure, &loads) else { continue };
        let variable = path_of(module, loads[0]).root;
        let is_whole = module.arg(next, 0) == variable && loads.contains(&next) && !module.is_decorated(next);
        let whole =
            if is_whole { next } else { module.insert(at, Op::Load, module.pointee(variable), &[Ref(variable)]) };
        for load in loads.into_iter().filter(|&load| load != whole) {
            let (pointer, indices) =
                (module.arg(load, 0), path_of(module, load).fixed_indices(module).unwrap_or_default());
            if indices.is_empty() {
                module.replace(load, whole);
            } else {
                let operands: Operands = std::iter::once(Ref(whole)).chain(indices.into_iter().map(Literal)).collect();
                module.define(load, Op::CompositeExtract, module.ty(load), &operands);
            }
            module.remove_if_unused(pointer);
            changed = true;
        }
    }
    changed
}

/// The latest position that dominates the loads and lies outside every selection and loop.
fn outside_constructs(module: &Module, flow: &Flow, structure: &Structure, loads: &[Id]) -> Option<At> {
    let At::Before(mut next) = flow.place(module, loads, &[])? else { return None };
    while let Some(header) = structure.of_code_in(module.parent(next)).header.some() {
        next = module.last_open(if header == module.parent(next) { flow.immediate_dominator(header)? } else { header });
    }
    Some(At::Before(next))
}

fn is_loadable_whole(module: &Module, block: Id) -> bool {
    Layouts::default().size(module, Field::of(block)).is_some_and(|size| size <= WIDEST_LOAD)
        && !module.is_unmodelled_type(block)
        && !module.any_part(block, |part| module.is_storage_only(part))
}

/// Makes equal loads one.
fn share(module: &mut Module, structure: &Structure, hoist: Hoist) -> bool {
    let flow = &structure.flow;
    let loads = flow.preorder().flat_map(|block| module.children(block)).filter(|&inst| is_uniform_load(module, inst));
    let key = |load| {
        (
            path_of(module, load),
            module.ty(load),
            Operands::from(&module.operands(load)[1..]),
            module.decoration_key(load),
        )
    };
    let mut changed = false;
    for group in grouped(loads.map(|load| (key(load), load))) {
        // In preorder, only the latest load that nothing dominates can dominate the next.
        let mut leaders: Vec<Id> = Vec::new();
        for &load in &group {
            match leaders.last() {
                Some(&leader) if flow.is_available(module, leader, load) => replace_load(module, load, leader),
                _ => leaders.push(load),
            }
        }
        changed |= leaders.len() < group.len();
        let path = path_of(module, leaders[0]);
        if leaders.len() > 1
            && cannot_fault(module, &path)
            && let Some(block) = shared_block(module, structure, &leaders)
            && (hoist == Hoist::Always || is_in_every_arm(module, block, &leaders))
        {
            let pointer = path.build(module, At::End(block));
            let shared = module.duplicate(leaders[0], At::End(block));
            module.set_arg(shared, 0, pointer);
            leaders.into_iter().for_each(|load| replace_load(module, load, shared));
            changed = true;
        }
    }
    changed
}

fn replace_load(module: &mut Module, load: Id, by: Id) {
    let pointer = module.arg(load, 0);
    module.replace(load, by);
    module.remove_if_unused(pointer);
}

/// The nearest block that dominates the loads, and is in no loop that one of them is outside of.
fn shared_block(module: &Module, structure: &Structure, loads: &[Id]) -> Option<Id> {
    let flow = &structure.flow;
    let blocks = || loads.iter().map(|&load| module.parent(load));
    let mut block = blocks().try_fold(blocks().next()?, |a, b| flow.common_dominator(a, b))?;
    while let Some(merge) = module.continue_target(block).and(module.merge_block(block))
        && blocks().any(|user| flow.dominates(merge, user))
    {
        block = flow.immediate_dominator(block)?;
    }
    Some(block)
}

fn is_in_every_arm(module: &Module, block: Id, loads: &[Id]) -> bool {
    let loading: IdSet = loads.iter().map(|&load| module.parent(load)).collect();
    module.successors(block).all(|arm| loading.contains(&arm))
}
