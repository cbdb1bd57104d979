//! An invocation must begin and end its critical section exactly once, and DXC brackets each access to a
//! rasterizer-ordered view on its own.
//!
//! All the brackets become one pair in the entry point, outside every selection and loop and before any return. That is
//! also the only form that GLSL has. An invocation that is discarded needs no end.

use crate::spirv::passes::{Options, merge_return};
use crate::spirv::prelude::*;

const BEGIN: Op = Op::BeginInvocationInterlockEXT;
const END: Op = Op::EndInvocationInterlockEXT;

fn is_bracket(module: &Module, inst: Id) -> bool {
    matches!(module.op(inst), BEGIN | END)
}

pub(super) fn place(module: &mut Module, options: &Options) -> bool {
    let locking = locking_functions(module);
    if !locking.iter().all(|&function| module.is_editable(function)) {
        return false;
    }
    let entries = entry_functions(module, &locking);
    let callees = module.reachable_functions(&entries).split_off(entries.len());
    let mut changed = false;
    for function in entries {
        let mut extent = Extent::of(module, function, &locking);
        if extent.is_one_pair(module) {
            continue;
        }
        changed = true;
        if extent.is_left_early(module) {
            merge_return::merge(module, function, options);
            extent = Extent::of(module, function, &locking);
        }
        extent.enclose(module, function);
    }
    let in_callees = callees.into_iter().flat_map(|function| module.body(function));
    for bracket in in_callees.filter(|&inst| is_bracket(module, inst)).collect::<Vec<_>>() {
        module.remove(bracket);
        changed = true;
    }
    changed
}

/// A bracket, or a call that leads to one, of an entry point that does not have just the one pair.
pub(super) fn unplaced(module: &Module) -> Option<Id> {
    let locking = locking_functions(module);
    let mut extents =
        entry_functions(module, &locking).into_iter().map(|function| Extent::of(module, function, &locking));
    extents.find(|extent| !extent.is_one_pair(module))?.sites.first().copied()
}

fn entry_functions(module: &Module, locking: &IdSet) -> Vec<Id> {
    let is_entry = |&function: &Id| module.users(function).any(|user| module.op(user) == Op::EntryPoint);
    module.functions().filter(|function| locking.contains(function)).filter(is_entry).collect()
}

/// The functions that hold a bracket, and all their callers.
fn locking_functions(module: &Module) -> IdSet {
    let has_bracket = |&function: &Id| module.body(function).any(|inst| is_bracket(module, inst));
    let mut pending: Vec<Id> = module.functions().filter(has_bracket).collect();
    let mut found: IdSet = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        let callers = module.users(function).filter_map(|call| module.function_of(call));
        pending.extend(callers.filter(|&caller| found.insert(caller)));
    }
    found
}

/// What the critical section of an entry point must cover.
struct Extent {
    structure: Structure,
    /// The brackets, and the calls that lead to one, in structured order.
    sites: Vec<Id>,
}

impl Extent {
    fn of(module: &Module, function: Id, locking: &IdSet) -> Self {
        let structure = Structure::new(module, function);
        let is_site = |&inst: &Id| {
            is_bracket(module, inst) || (module.op(inst) == Op::FunctionCall && locking.contains(&module.arg(inst, 0)))
        };
        let sites =
            structure.flow.reverse_postorder().flat_map(|block| module.children(block)).filter(is_site).collect();
        Self { structure, sites }
    }

    fn is_one_pair(&self, module: &Module) -> bool {
        let ops: Vec<Op> = self.sites.iter().map(|&site| module.op(site)).collect();
        let is_paired = match ops[..] {
            [] => true,
            [BEGIN] => self.returns(module).next().is_none(),
            [BEGIN, END] => !self.is_left_early(module),
            _ => false,
        };
        is_paired && self.sites.iter().all(|&site| self.construct_around(module, site).is_none())
    }

    fn returns<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Id> {
        self.structure.flow.reverse_postorder().filter(|&block| module.op(module.terminator(block)).is_return())
    }

    /// Whether a path can return without passing the place where the section will end.
    fn is_left_early(&self, module: &Module) -> bool {
        self.last(module).is_some_and(|last| {
            let after = self.construct_around(module, last).and_then(|header| module.merge_block(header));
            self.returns(module)
                .any(|block| !self.structure.flow.dominates(after.unwrap_or(module.parent(last)), block))
        })
    }

    /// The last instruction that the section covers. One that is never ended lasts as long as the function.
    fn last(&self, module: &Module) -> Option<Id> {
        let last = *self.sites.last()?;
        let end = || Some(module.terminator(self.returns(module).last()?));
        Some(last).filter(|&last| module.op(last) != BEGIN).or_else(end).or(Some(last))
    }

    /// The header of the outermost construct that `inst` runs in.
    fn construct_around(&self, module: &Module, inst: Id) -> Option<Id> {
        let innermost = self.structure.of_code_in(module.parent(inst)).header.some();
        std::iter::successors(innermost, |&header| self.structure.around(header).header.some()).last()
    }

    fn enclose(&self, module: &mut Module, function: Id) {
        let (Some(&first), Some(last)) = (self.sites.first(), self.last(module)) else { return };
        let (before, after) = (self.construct_around(module, first), self.construct_around(module, last));
        let begin = match before {
            _ if module.op(first) == END => At::Start(module.entry_block(function)),
            Some(header) => At::End(self.outside_loop(module, header)),
            None => At::Before(first),
        };
        module.insert(begin, BEGIN, Id::NONE, &[]);
        let end = match after.and_then(|header| module.merge_block(header)) {
            Some(merge) => At::Start(self.outside_loop(module, merge)),
            None => At::After(last),
        };
        module.insert(end, END, Id::NONE, &[]);
        let old: Vec<Id> = self.sites.iter().copied().filter(|&site| is_bracket(module, site)).collect();
        old.into_iter().for_each(|bracket| module.remove(bracket));
    }

    /// `block`, or if it heads a loop, a new block that runs once before it.
    fn outside_loop(&self, module: &mut Module, block: Id) -> Id {
        if module.continue_target(block).is_none() {
            return block;
        }
        let mut sources = module.predecessors(block);
        sources.retain(|&mut from| !self.structure.flow.dominates(block, from));
        let entrance = module.funnel(&sources, block);
        if let Some(header) = module.header_merging_at(block) {
            module.set_arg(module.last_open(header), 0, entrance);
        }
        entrance
    }
}
