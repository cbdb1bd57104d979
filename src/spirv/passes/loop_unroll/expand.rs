//! Lays the rounds of one loop end to end.
//!
//! They go inside the old loop, which then never repeats, so that a `break` keeps its target. A round with a `continue`
//! is wrapped in a switch to break from. `dead_branches` removes the shells that are not needed.

use super::loops::Loops;
use crate::spirv::limits;
use crate::spirv::module::Use;
use crate::spirv::prelude::*;

pub(super) struct Expansion {
    /// The header comes first.
    blocks: Vec<Id>,
    /// The conditional branch that ends the loop, and how often it stays in the loop first.
    test: Id,
    rounds: usize,
    has_continue: bool,
}

impl Expansion {
    /// Nothing if the rounds could not be written as structured control flow.
    pub(super) fn new(module: &Module, loops: &Loops, header: Id, test: Id, rounds: usize) -> Option<Self> {
        let (structure, blocks) = (&loops.structure, loops.blocks(header));
        let (exit, target) = (module.merge_block(header)?, module.continue_target(header)?);
        let continues = if target == header { Default::default() } else { module.predecessors(target) };
        let fits_no_phi = |value| module.holds_resource(module.ty(value)) || module.is_restricted_number(value);
        // From inside a switch, a branch cannot leave a second switch around it.
        if continues.iter().any(|&from| structure.inside(from).breakable != header)
            || module.continue_target(exit).is_some()
            || (module.predecessors(exit).len() > 1
                && escaping_uses(module, blocks).iter().any(|&(value, _)| fits_no_phi(value)))
        {
            return None;
        }
        let is_plain = |&from: &Id| structure.inside(from).header == header && module.successors(from).count() == 1;
        let has_continue = continues.len() > 1 || !continues.iter().all(is_plain);
        let has_room = blocks.iter().all(|&block| structure.inside(block).depth + 1 < limits::CONTROL_FLOW_DEPTH);
        has_room.then(|| Self { blocks: blocks.to_vec(), test, rounds, has_continue })
    }

    pub(super) fn apply(mut self, module: &mut Module) {
        let header = self.blocks[0];
        let after = module.next(header);
        module.split_loop_header(header);
        self.blocks.splice(..1, module.onward_from(header).skip(1).take_while(|&block| Some(block) != after));
        let merge = module.last_open(header);
        let (exit, target) = (module.arg(merge, 0), module.arg(merge, 1));
        let phis: Vec<Id> = module.phis(header).collect();
        route_through_exit_phis(module, header, &self.blocks, exit);

        let inside: IdSet = self.blocks.iter().copied().collect();
        let latch = module.predecessors(header).into_iter().find(|from| inside.contains(from)).unwrap_or(Id::NONE);
        let value_from = |module: &Module, phi, is_latch: bool| {
            module.incoming(phi).find(|&(_, from)| (from == latch) == is_latch).map_or(Id::NONE, |entry| entry.0)
        };
        let mut carried: Vec<Id> = phis.iter().map(|&phi| value_from(module, phi, false)).collect();
        let exit_entries: Vec<(Id, Id, Id)> = module
            .phis(exit)
            .flat_map(|phi| module.incoming(phi).map(move |(value, from)| (phi, value, from)))
            .collect();
        let mut head = module.insert_block(At::After(header));
        module.set_branch(header, head);
        for _ in 0..self.rounds {
            let next_head = module.insert_block(At::After(head));
            let mut names: IdMap<Id> = phis.iter().copied().zip(carried).collect();
            self.copy_round(module, &mut names, next_head);
            let name = |id| names.get(&id).copied().unwrap_or(id);
            self.open_round(module, head, name(self.blocks[0]), name(target));
            decide(module, name(self.test), exit, false);
            module.retarget(name(latch), header, next_head);
            for &(phi, value, from) in &exit_entries {
                module.push_operands(phi, &[Ref(name(value)), Ref(name(from))]);
            }
            carried = phis.iter().map(|&phi| name(value_from(module, phi, true))).collect();
            head = next_head;
        }

        // The old blocks are the last round, so what follows the loop keeps its operands.
        self.open_round(module, head, self.blocks[0], target);
        decide(module, self.test, exit, true);
        phis.into_iter().zip(carried).for_each(|(phi, value)| module.replace(phi, value));
        let [never, stub] = [(); 2].map(|()| module.insert_block(At::Before(exit)));
        module.set_terminator(never, Op::Unreachable, &[]);
        module.retarget(latch, header, never);
        module.set_branch(stub, header);
        module.set_operands(merge, &[Ref(exit), Ref(stub), Literal(LoopControl::None)]);
    }

    /// Copies the blocks to just before `before`, and adds the new id of each instruction to `names`.
    fn copy_round(&self, module: &mut Module, names: &mut IdMap<Id>, before: Id) {
        let with_code = |&block: &Id| std::iter::once(block).chain(module.children(block));
        let originals: Vec<Id> = self.blocks.iter().flat_map(with_code).collect();
        names.extend(originals.iter().map(|&inst| (inst, module.reserve())));
        for inst in originals {
            module.define_as_copy(names[&inst], inst, |id| names.get(&id).copied().unwrap_or(id));
            module.move_to(
                names[&inst],
                module.block_of(inst).map_or(At::Before(before), |block| At::End(names[&block])),
            );
        }
    }

    fn open_round(&self, module: &mut Module, head: Id, first: Id, continue_target: Id) {
        if self.has_continue {
            let zero = module.uint_constant(0);
            module.set_terminator(head, Op::Switch, &[Ref(zero), Ref(first)]);
            module.insert(At::End(head), Op::SelectionMerge, Id::NONE, &[Ref(continue_target), Literal(0)]);
        } else {
            module.set_branch(head, first);
        }
    }
}

fn decide(module: &mut Module, test: Id, exit: Id, leaves: bool) {
    let condition = module.bool_constant((module.arg(test, 1) == exit) == leaves);
    module.set_arg(test, 0, condition);
}

/// Each use outside `blocks` of a value defined in them, but for the entries of phis on the edges that leave them.
pub(super) fn escaping_uses(module: &Module, blocks: &[Id]) -> Vec<(Id, Use)> {
    let inside: IdSet = blocks.iter().copied().collect();
    let values = blocks.iter().flat_map(|&block| module.children(block));
    let uses = values.flat_map(|value| module.uses(value).map(move |found| (value, found)));
    uses.filter(|&(_, found)| !inside.contains(&module.parent(module.use_position(found)))).collect()
}

/// With several exits, the round that leaves is not known, so the code after the loop must get its values from phis.
fn route_through_exit_phis(module: &mut Module, header: Id, blocks: &[Id], exit: Id) {
    let sources = module.predecessors(exit);
    if sources.len() == 1 {
        return;
    }
    let mut phis = IdMap::default();
    for (value, Use { user, index }) in escaping_uses(module, &[&[header], blocks].concat()) {
        let phi = *phis.entry(value).or_insert_with(|| {
            let phi = module.insert_phi(exit, module.ty(value), sources.iter().map(|&from| (value, from)));
            module.inherit_decoration(value, phi, Decoration::NonUniform);
            phi
        });
        module.set_arg(user, index, phi);
    }
}
