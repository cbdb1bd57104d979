//! `--loop-unroll`: fully unrolls each loop that is marked `Unroll` and has an exit test that constants decide.
//!
//! The rounds are laid end to end inside the old loop, which then never repeats, so that a `break` keeps its target.
//! A round with a `continue` is wrapped in a switch to break from. `dead_branches` removes the shells that are not needed.

use super::dead_branches;
use crate::analysis::Effect;
use crate::spirv::module::Use;
use crate::spirv::prelude::*;
use crate::spirv::{combine, limits};

const MOST_ROUNDS: usize = 1024;

/// The most instructions that one run may add to a function.
const MOST_GROWTH: usize = 200_000;

/// The most instructions that one exit test or step is followed through.
const MOST_STEPS: u32 = 64;

pub(super) fn run(module: &mut Module) -> bool {
    let is_marked = |module: &Module, function| module.blocks(function).any(|block| is_marked(module, block));
    module.tentatively(|module| {
        module.edit_functions(|module, function| {
            let mut allowance = MOST_GROWTH;
            // Outer loops go first, since their counters may be the bounds of inner ones.
            while is_marked(module, function) && unroll_outermost(module, function, &mut allowance) {
                dead_branches::run(module, function);
            }
            allowance < MOST_GROWTH
        })
    })
}

fn is_marked(module: &Module, header: Id) -> bool {
    const HINTS: u32 = LoopControl::Unroll | LoopControl::DontUnroll | LoopControl::PartialCount;
    let merge = module.last_open(header);
    module.op(merge) == Op::LoopMerge && module.literal(merge, 2).unwrap_or(0) & HINTS == LoopControl::Unroll
}

fn unroll_outermost(module: &mut Module, function: Id, allowance: &mut usize) -> bool {
    let (structure, flow) = (Structure::new(module, function), Flow::new(module, function));
    let order: Vec<Id> = structure.flow.reverse_postorder().collect();
    let (mut plans, mut next) = (Vec::new(), 0);
    while let Some(&header) = order.get(next) {
        let plan = is_marked(module, header).then(|| Plan::new(module, &structure, &flow, &order[next..])).flatten();
        match plan.filter(|plan| plan.growth <= *allowance) {
            Some(plan) => {
                (next, *allowance) = (next + plan.blocks.len(), *allowance - plan.growth);
                plans.push(plan);
            }
            None => next += 1,
        }
    }
    let changed = !plans.is_empty();
    plans.into_iter().for_each(|plan| plan.apply(module));
    changed
}

struct Plan {
    /// The header comes first.
    blocks: Vec<Id>,
    /// The conditional branch that ends the loop, and how often it stays in the loop first.
    test: Id,
    rounds: usize,
    has_continue: bool,
    growth: usize,
}

impl Plan {
    /// `onward` is the structured order from the loop's header on.
    fn new(module: &mut Module, structure: &Structure, flow: &Flow, onward: &[Id]) -> Option<Self> {
        let header = onward[0];
        let (exit, target) = (module.merge_block(header)?, module.continue_target(header)?);
        let [first, second] = module.predecessors(header)[..] else { return None };
        let latch = if structure.flow.dominates(header, first) { first } else { second };
        let runs_every_round = |&block: &Id| structure.inside(block).header == header && flow.dominates(block, latch);
        let mut tests: Vec<Id> = module.predecessors(exit).into_iter().filter(runs_every_round).collect();
        tests.sort_unstable_by(|&a, &b| flow.dominates(b, a).cmp(&flow.dominates(a, b)));
        let counted = |block| Some((module.terminator(block), count_rounds(module, header, latch, block)?));
        let (test, rounds) = tests.into_iter().take(4).find_map(counted)?;

        let continues = if target == header { Default::default() } else { module.predecessors(target) };
        let blocks: Vec<Id> = onward.iter().copied().take_while(|&block| block != exit).collect();
        let code = || blocks.iter().flat_map(|&block| module.children(block)).filter(|&inst| !module.is_debug(inst));
        // From inside a switch, a branch cannot leave a second switch around it.
        if continues.iter().any(|&from| structure.inside(from).breakable != header)
            || module.continue_target(exit).is_some()
            || (module.predecessors(exit).len() > 1
                && escaping_uses(module, &blocks).iter().any(|&(value, _)| module.holds_resource(module.ty(value))))
        {
            return None;
        }
        let growth = 1 + code().count() * rounds;
        let is_plain = |&from: &Id| structure.inside(from).header == header && module.successors(from).count() == 1;
        let has_continue = continues.len() > 1 || !continues.iter().all(is_plain);
        let has_room = blocks.iter().all(|&block| structure.inside(block).depth + 1 < limits::CONTROL_FLOW_DEPTH);
        has_room.then_some(Self { blocks, test, rounds, has_continue, growth })
    }

    fn apply(mut self, module: &mut Module) {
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
fn escaping_uses(module: &Module, blocks: &[Id]) -> Vec<(Id, Use)> {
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

/// How often the branch of `block` stays in the loop before it leaves, found by running the loop on constants.
fn count_rounds(module: &mut Module, header: Id, latch: Id, block: Id) -> Option<usize> {
    let (test, exit) = (module.terminator(block), module.merge_block(header)?);
    let entries = |is_latch| -> Vec<(Id, Id)> {
        let entry = |phi| Some((phi, module.incoming(phi).find(|&(_, from)| (from == latch) == is_latch)?.0));
        module.phis(header).filter_map(entry).collect()
    };
    let (starts, steps) = (entries(false), entries(true));
    let mut known = advance(module, &starts, IdMap::default());
    for round in 0..=MOST_ROUNDS {
        let condition = evaluate(module, module.arg(test, 0), &mut known, &mut { MOST_STEPS })?;
        if dead_branches::taken_target(module, test, condition)? == exit {
            return Some(round);
        }
        known = advance(module, &steps, known);
    }
    None
}

/// The constants that the phis take from their `entries`.
fn advance(module: &mut Module, entries: &[(Id, Id)], mut known: IdMap<Id>) -> IdMap<Id> {
    let next = |&(phi, value)| Some((phi, evaluate(module, value, &mut known, &mut { MOST_STEPS })?));
    entries.iter().filter_map(next).collect()
}

fn evaluate(module: &mut Module, value: Id, known: &mut IdMap<Id>, steps: &mut u32) -> Option<Id> {
    if let Some(constant) = known.get(&value).copied().or(module.is_constant(value).then_some(value)) {
        return Some(constant);
    }
    *steps = steps.checked_sub(1)?;
    if module.op(value) == Op::Phi || !matches!(module.effect(value), Effect::Pure | Effect::Trapping) {
        return None;
    }
    let operands: Vec<Id> = module.args(value).skip(usize::from(module.op(value).is_extended())).collect();
    for operand in operands {
        let constant = evaluate(module, operand, known, steps)?;
        known.insert(operand, constant);
    }
    combine::fold(module, value, &|operand| known.get(&operand).copied())
}
