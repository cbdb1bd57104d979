//! Leaves each function one return, in its last block.
//!
//! A return inside a loop or switch becomes a break, and a test after the merge block returns in its place, until
//! only plain selections hold returns. Those are then nested as if and else where a few levels are enough, and
//! otherwise all break from a loop that runs once. The flag and the result travel in phis, so no state needs resetting when the
//! function is inlined. Aborts are not returns, and stay.

use super::{Context, Options};
use crate::spirv::control::nesting::{self, Plan};
use crate::spirv::control::repair;
use crate::spirv::limits;
use crate::spirv::prelude::*;

/// The most levels of if and else when the options ask for a loop.
const FEW_LEVELS: u32 = 4;

pub(super) fn run(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    Ok(module.edit_functions(|module, function| merge(module, function, context.options)))
}

/// Says whether the function changed.
pub(super) fn merge(module: &mut Module, function: Id, options: &Options) -> bool {
    if is_merged(module, function) || !repair::is_possible(module, function) {
        return false;
    }
    module.prune_unreachable_blocks(function);
    let returns = returning_blocks(module, function);
    if is_merged(module, function) {
        return true;
    }
    let carrier = carry_in_variable(module, function, &returns);
    let mut merger = Merger { module, function, tests: IdSet::default(), needs_repair: false };
    let exit = if merger.module.is_structured() {
        merger.structured(returns, options)
    } else {
        merger.gather(&returns, false)
    };
    let needs_repair = merger.needs_repair;
    if let Some(carrier) = carrier {
        let value = module.insert(At::End(exit), Op::Load, module.ty(function), &[Ref(carrier)]);
        set_return(module, exit, Some(value));
    }
    module.order_blocks(function);
    if module.next(exit).is_some() {
        module.move_to(exit, At::End(function));
    }
    if needs_repair {
        repair::run(module, function);
    }
    true
}

/// Whether [`merge`] leaves at most one return, which comes last.
pub(super) fn is_possible(module: &Module, function: Id) -> bool {
    repair::is_possible(module, function) || is_merged(module, function)
}

fn returning_blocks(module: &Module, function: Id) -> Vec<Id> {
    module.blocks(function).filter(|&block| module.op(module.terminator(block)).is_return()).collect()
}

fn is_merged(module: &Module, function: Id) -> bool {
    match returning_blocks(module, function)[..] {
        [] => true,
        [only] if module.next(only).is_some() => false,
        [only] => only == module.entry_block(function) || Structure::new(module, function).around(only).depth == 0,
        _ => false,
    }
}

pub(super) fn set_return(module: &mut Module, block: Id, value: Option<Id>) {
    match value {
        Some(value) => module.set_terminator(block, Op::ReturnValue, &[Ref(value)]),
        None => module.set_terminator(block, Op::Return, &[]),
    }
}

/// Where the results cannot meet in a phi, each return stores its own in the variable that this gives.
fn carry_in_variable(module: &mut Module, function: Id, returns: &[Id]) -> Option<Id> {
    let results: Vec<Id> = returns.iter().map(|&block| module.arg(module.terminator(block), 0)).collect();
    let ty = Some(module.ty(function)).filter(|&ty| module.is_handle_type(ty) || module.may_mix_buffers(&results))?;
    let carrier = module.local_variable(function, ty);
    module.inherit_decoration(function, carrier, Decoration::RelaxedPrecision);
    for &block in returns {
        let value = module.arg(module.terminator(block), 0);
        module.insert(At::End(block), Op::Store, Id::NONE, &[Ref(carrier), Ref(value)]);
        set_return(module, block, None);
    }
    Some(carrier)
}

struct Merger<'a> {
    module: &'a mut Module,
    function: Id,
    /// The blocks that do nothing but return when the test of a flag leads there.
    tests: IdSet,
    /// Whether a new edge may have passed around a definition.
    needs_repair: bool,
}

impl Merger<'_> {
    /// Gives the one block that still returns.
    fn structured(&mut self, returns: Vec<Id>, options: &Options) -> Id {
        let mut structure = Structure::new(self.module, self.function);
        let returns = self.lift_out_of_breakables(&structure, returns);
        if self.needs_repair {
            structure = Structure::new(self.module, self.function);
        }
        match returns[..] {
            [only] if structure.around(only).depth == 0 => only,
            _ => self.nest(&structure, &returns, options).unwrap_or_else(|| self.wrap(&structure, &returns)),
        }
    }

    /// Gives the returning blocks that remain, which lie in no loop or switch.
    fn lift_out_of_breakables(&mut self, structure: &Structure, returns: Vec<Id>) -> Vec<Id> {
        let mut within: IdMap<Vec<Id>> = IdMap::default();
        for block in returns {
            within.entry(structure.around(block).breakable).or_default().push(block);
        }
        for header in structure.flow.reverse_postorder().rev() {
            if let Some(returns) = within.remove(&header) {
                let lifted = self.break_from(&structure.flow, header, &returns);
                within.entry(structure.around(header).breakable).or_default().push(lifted);
                self.needs_repair = true;
            }
        }
        let mut remaining = within.remove(&Id::NONE).unwrap_or_default();
        remaining.sort_by(|&a, &b| self.module.precedes(b, a).cmp(&self.module.precedes(a, b)));
        remaining
    }

    /// Turns the returns into breaks from the construct, and gives the block after it that returns for them.
    fn break_from(&mut self, flow: &Flow, header: Id, returns: &[Id]) -> Id {
        let merge = self.module.merge_block(header).unwrap_or(Id::NONE);
        // A merge block that heads a loop keeps its back edge.
        let mut sources = self.module.predecessors(merge);
        sources.retain(|&mut from| !flow.dominates(merge, from));
        if sources.is_empty() {
            let (_, value) = self.route(returns, merge, &[], true);
            set_return(self.module, merge, value);
            return merge;
        }
        let test = self.module.funnel(&sources, merge);
        self.module.set_arg(self.module.last_open(header), 0, test);
        let (exits, value) = self.route(returns, test, &sources, true);

        let module = &mut *self.module;
        let [no, yes] = [false, true].map(|value| module.bool_constant(value));
        let entries = sources.iter().map(|&from| (no, from)).chain(exits.iter().map(|&from| (yes, from)));
        let flag = module.insert_phi(test, module.ty(yes), entries);
        let lifted = module.insert_block(At::After(test));
        set_return(module, lifted, value);
        module.insert(At::End(test), Op::SelectionMerge, Id::NONE, &[Ref(merge), Literal(0)]);
        module.set_terminator(test, Op::BranchConditional, &[Ref(flag), Ref(lifted), Ref(merge)]);
        self.tests.insert(lifted);
        lifted
    }

    /// Makes the returning blocks branch to `target`, whose other predecessors are `others`. Gives its new predecessors,
    /// and the result that arrives from them.
    fn route(&mut self, returns: &[Id], target: Id, others: &[Id], is_break: bool) -> (Vec<Id>, Option<Id>) {
        let mut entries = Vec::new();
        let mut exits = Vec::with_capacity(returns.len());
        for &block in returns {
            let value = self.module.arg(self.module.terminator(block), 0).some();
            let exit = self.redirect(block, target, is_break);
            self.module.add_undefined_phi_entries(exit, target);
            entries.extend(value.map(|value| (value, exit)));
            exits.push(exit);
        }
        let (ty, module) = (self.module.ty(self.function), &mut *self.module);
        let value = match entries[..] {
            [] => None,
            [(only, _)] if others.is_empty() => Some(only),
            _ => {
                entries.extend(others.iter().map(|&from| (module.undef(ty), from)));
                let phi = module.insert_phi(target, ty, entries);
                module.inherit_decoration(self.function, phi, Decoration::RelaxedPrecision);
                Some(phi)
            }
        };
        (exits, value)
    }

    /// Gives the block that now branches to `target`. The test of a flag can break by itself, with no selection.
    fn redirect(&mut self, block: Id, target: Id, is_break: bool) -> Id {
        let module = &mut *self.module;
        match module.predecessors(block)[..] {
            [test] if is_break && self.tests.contains(&block) => {
                module.retarget(test, block, target);
                module.remove(module.last_open(test));
                module.remove(block);
                test
            }
            _ => {
                module.set_branch(block, target);
                block
            }
        }
    }

    /// Joins the returning blocks in a new one.
    fn gather(&mut self, returns: &[Id], is_break: bool) -> Id {
        let location = self.module.location(self.module.terminator(returns.last().copied().unwrap_or(Id::NONE)));
        let exit = self.module.insert_block(At::End(self.function));
        let (_, value) = self.route(returns, exit, &[], is_break);
        set_return(self.module, exit, value);
        self.module.set_location(self.module.terminator(exit), location);
        exit
    }

    fn nest(&mut self, structure: &Structure, returns: &[Id], options: &Options) -> Option<Id> {
        let (module, function) = (&mut *self.module, self.function);
        let plan = Plan::new(module, structure, Id::NONE, returns)?;
        let serves = if options.merge_return_loop_wrapper {
            plan.levels <= FEW_LEVELS && !plan.needs_flag()
        } else {
            plan.levels <= nesting::SHALLOW
        };
        if !serves || nesting::depth(structure) + plan.levels > limits::CONTROL_FLOW_DEPTH {
            return None;
        }
        self.needs_repair |= plan.needs_flag();
        let last = module.terminator(*returns.last()?);
        let (location, models) = (module.location(last), &[function][..module.operands(last).len()]);
        let (exit, result) =
            plan.apply(module, models, |module, block| module.args(module.terminator(block)).collect());
        set_return(module, exit, result.first().copied());
        module.set_location(module.terminator(exit), location);
        Some(exit)
    }

    /// The wrapper starts as late as it can, so that calls before the first return do not nest deeper when inlined.
    fn wrap(&mut self, structure: &Structure, returns: &[Id]) -> Id {
        let common = returns.iter().copied().reduce(|a, b| structure.flow.common_dominator(a, b).unwrap_or(a));
        let mut start = common.unwrap_or(self.module.entry_block(self.function));
        while let Some(header) = structure.around(start).header.some() {
            start = header;
        }
        let module = &mut *self.module;
        let body = module.split_block(module.last_open(start));
        module.set_branch(start, body);
        let exit = self.gather(returns, true);
        nesting::wrap_in_loop(self.module, start, body, exit);
        exit
    }
}
