//! Restores dominance after edits to the graph.
//!
//! The edits may add paths around a definition, but none on which its uses really run. So the value may be undefined
//! on each of those paths.

use crate::analysis::{Joins, Nearest};
use crate::spirv::module::Use;
use crate::spirv::prelude::*;

/// Gives phis to each value that no longer dominates its uses. What cannot pass through a phi is computed again
/// where it is used, or else travels in a variable or as a wider number.
pub(crate) fn run(module: &mut Module, function: Id) {
    let flow = Flow::new(module, function);
    let code = flow.reverse_postorder().flat_map(|block| module.children(block));
    let mut pending: Vec<Use> = code.flat_map(|inst| broken_uses(module, &flow, inst)).collect();
    if pending.is_empty() {
        return;
    }
    pending.reverse();
    let joins = Joins::new(flow.analysed());
    let (frontiers, stand_ins, carriers) = Default::default();
    let mut repair = Repair { module, function, flow: &flow, frontiers, pending, joins, stand_ins, carriers };
    while let Some(broken) = repair.pending.pop() {
        let value = repair.module.arg(broken.user, broken.index);
        let stand_in = repair.value_before(value, repair.module.use_position(broken));
        repair.module.set_arg(broken.user, broken.index, stand_in);
    }
}

/// A storage-only matrix can be neither widened nor kept in a variable, so it must not lose its dominance.
pub(crate) fn is_possible(module: &Module, function: Id) -> bool {
    !module.body(function).any(|inst| {
        let ty = module.ty(inst);
        module.op(ty) == Op::TypeMatrix && module.is_storage_only(ty) && !module.is_repeatable(inst)
    })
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
    /// For a value that can neither pass through a phi nor be computed again, the variable or wider number that
    /// carries it.
    carriers: IdMap<Id>,
}

impl Repair<'_> {
    fn value_before(&mut self, value: Id, position: Id) -> Id {
        let module = &*self.module;
        let block = module.parent(position);
        if self.flow.is_available(module, value, position) {
            return value;
        }
        let (is_handle, is_number) = (module.is_handle_type(module.ty(value)), module.is_restricted_number(value));
        let recomputed = (is_handle || is_number || module.is_logical_pointer(value)) && module.is_repeatable(value);
        if !(recomputed || is_handle || is_number || module.may_mix_buffers(&[value])) {
            return self.phi_reaching(value, block);
        }
        if let Some(&copy) = self.stand_ins.get(&(value, block)).filter(|&&copy| module.precedes(copy, position)) {
            return copy;
        }
        let copy = if recomputed {
            self.module.duplicate(value, At::Before(position))
        } else if is_number {
            self.narrow_again(value, position)
        } else {
            self.reload(value, position)
        };
        self.module.forget_uniformity(copy);
        self.pending.extend(broken_uses(self.module, self.flow, copy));
        self.stand_ins.insert((value, block), copy);
        copy
    }

    /// Every 8-bit and 16-bit number comes back unchanged from 32 bits.
    fn narrow_again(&mut self, value: Id, position: Id) -> Id {
        let (ty, module) = (self.module.ty(value), &mut *self.module);
        let (op, scalar) = if module.any_part(ty, |part| module.op(part) == Op::TypeFloat) {
            (Op::FConvert, module.intern(Op::TypeFloat, Id::NONE, &[Literal(32)]))
        } else {
            (Op::SConvert, module.int_type(32, true))
        };
        let wide = *self.carriers.entry(value).or_insert_with(|| {
            let lanes = module.member_count(ty);
            let wide = lanes.map_or(scalar, |it| module.intern(Op::TypeVector, Id::NONE, &[Ref(scalar), Literal(it)]));
            module.insert(At::After(value), op, wide, &[Ref(value)])
        });
        module.insert(At::Before(position), op, ty, &[Ref(wide)])
    }

    fn reload(&mut self, value: Id, position: Id) -> Id {
        let (ty, module) = (self.module.ty(value), &mut *self.module);
        let variable = *self.carriers.entry(value).or_insert_with(|| {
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
        let phi = self.module.insert_phi_like(value, join, self.flow.predecessors(join).map(|from| (value, from)));
        self.stand_ins.insert((value, join), phi);
        self.pending.extend((0..self.flow.predecessors(join).len()).map(|entry| Use { user: phi, index: 2 * entry }));
        phi
    }

    /// The nearest dominator of `block` in the iterated dominance frontier of `home`.
    fn nearest_join(&mut self, home: Id, block: Id) -> Option<Id> {
        let (flow, definition) = (self.flow, self.flow.index(home)?);
        let nearest = self.frontiers.entry(home).or_insert_with(|| {
            // From a dominator of the definition, every real path to a use defines the value afresh.
            let blocks = self.joins.filtered([definition], |join| !flow.dominators.dominates(join, definition));
            self.joins.index(blocks)
        });
        self.joins.nearest(nearest, flow.index(block)?).map(|join| flow.block(join))
    }
}
