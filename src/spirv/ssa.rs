//! Restores dominance after edits to the graph.
//!
//! The edits may add paths around a definition, but none on which its uses really run. So the value may be undefined
//! on each of those paths.

use super::joins::{Joins, Nearest};
use super::module::Use;
use super::prelude::*;
use crate::analysis::Effect;

/// Gives phis to each value that no longer dominates its uses. Pointers and images, which cannot pass through a phi,
/// are computed again where they are used.
pub(crate) fn repair(module: &mut Module, function: Id) {
    let flow = Flow::new(module, function);
    let code = flow.reverse_postorder().flat_map(|block| module.children(block));
    let mut pending: Vec<Use> = code.flat_map(|inst| broken_uses(module, &flow, inst)).collect();
    if pending.is_empty() {
        return;
    }
    pending.reverse();
    let joins = Joins::new(&flow);
    let (frontiers, stand_ins, spills) = Default::default();
    let mut repair = Repair { module, function, flow: &flow, frontiers, pending, joins, stand_ins, spills };
    while let Some(broken) = repair.pending.pop() {
        let value = repair.module.arg(broken.user, broken.index);
        let stand_in = repair.value_before(value, repair.module.use_position(broken));
        repair.module.set_arg(broken.user, broken.index, stand_in);
    }
}

fn broken_uses<'a>(module: &'a Module, flow: &'a Flow, user: Id) -> impl Iterator<Item = Use> + 'a {
    let count = if module.is_debug(user) { 0 } else { module.operands(user).len() };
    (0..count).map(move |index| Use { user, index }).filter(|&found| {
        module.block_of(module.arg(found.user, found.index)).is_some_and(|home| {
            let block = module.parent(module.use_position(found));
            home != block && !flow.dominates(home, block) && flow.is_reachable(block)
        })
    })
}

struct Repair<'a> {
    module: &'a mut Module,
    function: Id,
    flow: &'a Flow,
    joins: Joins<'a>,
    pending: Vec<Use>,
    /// For a defining block, the blocks where its values may need a phi.
    frontiers: IdMap<Nearest>,
    /// For a value and a block, the phi or copy that stands for it there.
    stand_ins: rustc_hash::FxHashMap<(Id, Id), Id>,
    /// For a handle that cannot be computed again, the variable that carries it.
    spills: IdMap<Id>,
}

impl Repair<'_> {
    fn value_before(&mut self, value: Id, position: Id) -> Id {
        let module = &*self.module;
        let block = module.parent(position);
        if self.flow.is_available(module, value, position) {
            return value;
        }
        let (is_handle, is_pointer) = (module.is_handle_type(module.ty(value)), module.is_logical_pointer(value));
        let recomputed = (is_handle || is_pointer) && is_repeatable(module, value);
        if !recomputed && !is_handle {
            return self.phi_reaching(value, block);
        }
        if let Some(&copy) = self.stand_ins.get(&(value, block)).filter(|&&copy| module.precedes(copy, position)) {
            return copy;
        }
        let copy = if recomputed { self.recompute(value, position) } else { self.reload(value, position) };
        self.stand_ins.insert((value, block), copy);
        copy
    }

    fn recompute(&mut self, value: Id, position: Id) -> Id {
        let copy = self.module.duplicate(value, At::Before(position));
        self.pending.extend(broken_uses(self.module, self.flow, copy));
        copy
    }

    fn reload(&mut self, value: Id, position: Id) -> Id {
        let (ty, module) = (self.module.ty(value), &mut *self.module);
        let variable = *self.spills.entry(value).or_insert_with(|| {
            let variable = module.local_variable(self.function, ty);
            module.insert(At::After(value), Op::Store, Id::NONE, &[Ref(variable), Ref(value)]);
            variable
        });
        let load = module.insert(At::Before(position), Op::Load, ty, &[Ref(variable)]);
        module.copy_decorations(value, load);
        load
    }

    /// The phi that carries `value` to the end of `block`, or undef if no path from its definition leads there.
    fn phi_reaching(&mut self, value: Id, block: Id) -> Id {
        let ty = self.module.ty(value);
        let Some(join) = self.nearest_join(self.module.parent(value), block) else { return self.module.undef(ty) };
        if let Some(&phi) = self.stand_ins.get(&(value, join)) {
            return phi;
        }
        let phi = self.module.insert_phi(join, ty, self.flow.predecessors(join).map(|from| (value, from)));
        for decoration in [Decoration::RelaxedPrecision, Decoration::NonUniform] {
            self.module.inherit_decoration(value, phi, decoration);
        }
        self.stand_ins.insert((value, join), phi);
        self.pending.extend((0..self.flow.predecessors(join).len()).map(|entry| Use { user: phi, index: 2 * entry }));
        phi
    }

    /// The nearest dominator of `block` in the iterated dominance frontier of `home`.
    fn nearest_join(&mut self, home: Id, block: Id) -> Option<Id> {
        let nearest = self.frontiers.entry(home).or_insert_with(|| {
            // From a dominator of the definition, every real path to a use defines the value afresh.
            let blocks = self.joins.beyond(home);
            self.joins.index(blocks)
        });
        self.joins.nearest(nearest, block)
    }
}

/// Whether running the instruction again, later, gives the same pointer or handle.
fn is_repeatable(module: &Module, value: Id) -> bool {
    match module.op(value) {
        Op::Load => module.is_read_only(module.arg(value, 0)),
        Op::Phi => false,
        _ => matches!(module.effect(value), Effect::Pure | Effect::Trapping),
    }
}
