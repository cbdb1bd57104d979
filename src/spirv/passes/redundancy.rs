//! `--redundancy-elimination`: reuses a dominating instruction that computes the same value.
//!
//! Loads count if their memory is read-only. Below a branch, its condition is a constant. Nothing is moved.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::analysis::Effect;
use crate::spirv::memory::{Region, Regions, Touch};
use crate::spirv::module::Use;
use crate::spirv::path::Path;
use crate::spirv::prelude::*;

/// Instructions with equal keys give equal values.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    op: Op,
    ty: Id,
    operands: Operands,
    decorations: Vec<Operands>,
    /// The block, for an instruction whose value depends on where it runs.
    block: Option<Id>,
}

pub(super) fn run(module: &mut Module, function: Id) -> bool {
    let flow = Flow::new(module, function);
    let mut conditions = Conditions::default();
    let mut regions = Regions::default();
    // Holding hashes rather than keys keeps the table of a large function in the cache.
    let mut seen = FxHashMap::<u64, Id>::default();
    let (mut changed, mut code) = (false, Vec::new());
    for block in flow.preorder() {
        conditions.enter(module, &flow, block);
        code.extend(module.children(block));
        for inst in code.drain(..) {
            changed |= conditions.substitute_operands(module, inst);
            let Some(key) = key_of(module, &mut regions, inst) else { continue };
            // Once the walk has left what a block dominates, it never comes back.
            let earlier = seen.entry(FxBuildHasher.hash_one(&key)).or_insert(inst);
            if *earlier != inst
                && flow.dominates(module.parent(*earlier), block)
                && key_of(module, &mut regions, *earlier) == Some(key)
            {
                module.replace(inst, *earlier);
                changed = true;
            } else {
                *earlier = inst;
            }
        }
        changed |= conditions.substitute_phi_entries(module, block);
    }
    changed
}

fn key_of(module: &Module, regions: &mut Regions, inst: Id) -> Option<Key> {
    let op = module.op(inst);
    let is_tied_to_block = match module.effect(inst) {
        // Its index may be uniform only here.
        Effect::Trapping if op.is_access_chain() => Path::of(module, inst).chooses_descriptor(module),
        Effect::Pure | Effect::Trapping if op.has_result() => matches!(op, Op::Phi | Op::SampledImage),
        Effect::Reads if matches!(regions.touch(module, inst), Touch::Load(Region::Constant, _)) => false,
        Effect::Convergent if takes_derivatives(op) => true,
        _ => return None,
    };
    let mut operands = Operands::from(module.operands(inst));
    if is_commutative(op) {
        operands.sort_unstable();
    }
    let block = is_tied_to_block.then(|| module.parent(inst));
    Some(Key { op, ty: module.ty(inst), operands, decorations: module.decoration_key(inst), block })
}

/// These see the same quad throughout a block. Subgroup operations do not, since a lane may be demoted.
fn takes_derivatives(op: Op) -> bool {
    op.class() == Class::Derivative
        || matches!(
            op,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageQueryLod
        )
}

fn is_commutative(op: Op) -> bool {
    matches!(
        op,
        Op::IAdd
            | Op::IMul
            | Op::FAdd
            | Op::FMul
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::LogicalAnd
            | Op::LogicalOr
            | Op::LogicalEqual
            | Op::LogicalNotEqual
            | Op::IEqual
            | Op::INotEqual
    )
}

/// The conditions of the branches that must have been taken to reach the current block.
#[derive(Default)]
struct Conditions {
    values: IdMap<bool>,
    /// Each with the block from which on it is known, outermost first.
    scopes: Vec<(Id, Id)>,
}

impl Conditions {
    fn enter(&mut self, module: &Module, flow: &Flow, block: Id) {
        while let Some((_, condition)) = self.scopes.pop_if(|(top, _)| !flow.dominates(*top, block)) {
            self.values.remove(&condition);
        }
        let mut predecessors = flow.predecessors(block);
        if let (Some(from), None) = (predecessors.next(), predecessors.next())
            && let Some((condition, value)) = edge_condition(module, from, block)
            && !self.values.contains_key(&condition)
        {
            self.values.insert(condition, value);
            self.scopes.push((block, condition));
        }
    }

    fn substitute_operands(&self, module: &mut Module, inst: Id) -> bool {
        if self.values.is_empty() || module.op(inst) == Op::Phi || module.is_debug(inst) {
            return false;
        }
        (0..module.operands(inst).len()).fold(false, |changed, index| {
            let known = self.values.get(&module.arg(inst, index)).copied();
            substitute(module, Use { user: inst, index }, known) | changed
        })
    }

    fn substitute_phi_entries(&self, module: &mut Module, block: Id) -> bool {
        let is_boolean_phi =
            |found: &Use| module.op(found.user) == Op::Phi && module.op(module.ty(found.user)) == Op::TypeBool;
        let entries: Vec<Use> = module.uses(block).filter(is_boolean_phi).collect();
        entries.into_iter().fold(false, |changed, Use { user, index }| {
            let value = module.arg(user, index ^ 1);
            let on_edge = edge_condition(module, block, module.parent(user)).filter(|edge| edge.0 == value);
            let known = self.values.get(&value).copied().or(on_edge.map(|edge| edge.1));
            substitute(module, Use { user, index: index ^ 1 }, known) | changed
        })
    }
}

/// The condition that decides an edge, and its value there.
fn edge_condition(module: &Module, from: Id, to: Id) -> Option<(Id, bool)> {
    let branch = module.terminator(from);
    let [condition, then, otherwise] = [0, 1, 2].map(|index| module.arg(branch, index));
    let decides = module.op(branch) == Op::BranchConditional && then != otherwise;
    (decides && !module.is_constant(condition) && module.op(condition) != Op::Undef).then_some((condition, then == to))
}

fn substitute(module: &mut Module, Use { user, index }: Use, known: Option<bool>) -> bool {
    let Some(value) = known else { return false };
    let constant = module.bool_constant(value);
    module.set_arg(user, index, constant);
    true
}
