//! `--eliminate-dead-code-aggressive`: removes all that no side effect depends on.
//!
//! Everything is dead until shown to be needed. That includes selections, loops, and the stores to a variable that no
//! other shader can see. Loops are taken to end, as Vulkan and OpenGL require, but one that waits for another
//! invocation's write stays.

use super::{Context, dead_functions, dead_variables};
use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    Ok(dead_functions::run(module) | remove_code(module) | dead_variables::run(module, context.options))
}

/// Leaves functions and globals alone.
pub(super) fn remove_code(module: &mut Module) -> bool {
    let pruned = module.edit_functions(Module::prune_unreachable_blocks);
    let mut marks = Marks {
        module,
        live: vec![false; module.id_count()],
        construct_of: vec![Id::NONE; module.id_count()],
        dependents: IdMap::default(),
        pending: Vec::new(),
        watching: Vec::new(),
    };
    module.functions().for_each(|function| marks.find_roots(function));
    // A global that another global names, as an initialiser for one, may be read through that.
    let globals = module.section(Section::Globals).filter(|&global| !module.is_debug(global));
    let named = globals.flat_map(|global| module.args(global));
    named.filter(|&id| module.op(id).is_variable()).for_each(|id| marks.mark(id));
    marks.propagate();
    marks.keep_waiting_loops();
    let live = marks.live;
    module.edit_functions(|module, function| sweep(module, function, &live)) || pruned
}

/// A construct is live when its merge instruction is.
#[derive(Clone)]
struct Marks<'a> {
    module: &'a Module,
    live: Vec<bool>,
    /// For each block and each construct, the merge instruction of the innermost construct that it runs in.
    construct_of: Vec<Id>,
    /// What becomes live with an instruction: a variable's stores, and the conditional branches directly in a construct.
    dependents: IdMap<Vec<Id>>,
    pending: Vec<Id>,
    /// The reads in loops that may see another invocation's write, each with the merge instruction of its loop.
    watching: Vec<(Id, Id)>,
}

impl Marks<'_> {
    fn mark(&mut self, inst: Id) {
        if !std::mem::replace(&mut self.live[inst.index()], true) {
            self.pending.push(inst);
        }
    }

    fn find_roots(&mut self, function: Id) {
        let module = self.module;
        if !module.is_editable(function) {
            return module.body(function).for_each(|inst| self.mark(inst));
        }
        let structure = Structure::new(module, function);
        for block in module.blocks(function) {
            let construct = module.last_open(structure.of_code_in(block).header);
            self.construct_of[block.index()] = construct;
            if let Some(merge) = module.merge_instruction(block) {
                self.construct_of[merge.index()] = module.last_open(structure.around(block).header);
            }
            let around = module.merge_instruction(structure.of_code_in(block).loop_header);
            for inst in module.children(block) {
                self.watching.extend(around.filter(|_| module.may_see_others_write(inst)).map(|it| (inst, it)));
                match self.needed_with(inst, construct) {
                    Some(Id::NONE) => self.mark(inst),
                    Some(owner) => self.dependents.entry(owner).or_default().push(inst),
                    None => {}
                }
            }
        }
    }

    /// What makes `inst` needed even if it has no user: another instruction, or with `Id::NONE` nothing at all.
    fn needed_with(&self, inst: Id, construct: Id) -> Option<Id> {
        let module = self.module;
        match module.op(inst) {
            Op::Branch | Op::Unreachable | Op::SelectionMerge => None,
            // A loop without an exit has no block to go on with.
            Op::LoopMerge => {
                let has_exit = module.users(module.arg(inst, 0)).any(|user| module.op(user).is_branch());
                (!has_exit).then_some(Id::NONE)
            }
            Op::BranchConditional | Op::Switch => {
                module.merge_instruction(module.parent(inst)).is_none().then_some(construct)
            }
            Op::Store if module.is_plain_access(inst) => {
                let root = module.pointer_root(module.arg(inst, 0));
                Some(if is_unseen_outside(module, root) { root } else { Id::NONE })
            }
            _ if module.is_debug(inst) || module.is_removable_when_unused(inst) => None,
            _ => Some(Id::NONE),
        }
    }

    fn propagate(&mut self) {
        let module = self.module;
        while let Some(inst) = self.pending.pop() {
            self.dependents.remove(&inst).into_iter().flatten().for_each(|dependent| self.mark(dependent));
            let Some(block) = module.block_of(inst) else { continue };
            self.mark(self.construct_of[block.index()]);
            match module.op(inst) {
                Op::Phi => module.incoming(inst).for_each(|(value, from)| {
                    self.mark(value);
                    self.mark(module.last_open(from));
                }),
                op if op.is_merge() => self.mark_construct(inst),
                op => {
                    module.args(inst).for_each(|operand| self.mark(operand));
                    self.mark(if op.is_terminator() { module.last_open(block) } else { inst });
                }
            }
        }
    }

    /// A loop waits if its exit depends on a watching read. Supposing that each such loop were needed shows which do.
    fn keep_waiting_loops(&mut self) {
        let mut watching = std::mem::take(&mut self.watching);
        watching.retain(|(read, _)| !self.live[read.index()]);
        if watching.is_empty() {
            return;
        }
        let mut supposed = self.clone();
        watching.iter().for_each(|&(_, around)| supposed.mark(around));
        supposed.propagate();
        watching.iter().filter(|(read, _)| supposed.live[read.index()]).for_each(|&(read, _)| self.mark(read));
        self.propagate();
    }

    /// Every branch that leaves a live construct, or goes to its next round, decides what runs.
    fn mark_construct(&mut self, merge: Id) {
        let module = self.module;
        let header = module.parent(merge);
        for target in module.args(merge).filter(|&target| target != header) {
            module.users(target).filter(|&user| module.op(user).is_branch()).for_each(|branch| self.mark(branch));
        }
        self.mark(module.terminator(header));
        self.mark(self.construct_of[merge.index()]);
    }
}

/// Whether only this module's own code can read the variable.
fn is_unseen_outside(module: &Module, variable: Id) -> bool {
    let is_own = match module.storage_class(variable) {
        Some(StorageClass::Function | StorageClass::Private) => true,
        // Explicitly laid out workgroup variables share their memory.
        Some(StorageClass::Workgroup) => !module.holds_block(variable),
        _ => false,
    };
    is_own
        && module.op(variable) == Op::Variable
        && !module.is_volatile_pointer(variable)
        && !module.has_decoration(variable, Decoration::LinkageAttributes)
}

fn sweep(module: &mut Module, function: Id, live: &[bool]) -> bool {
    let is_dead = |&inst: &Id| {
        live.get(inst.index()) == Some(&false) && !module.op(inst).is_terminator() && !module.is_debug(inst)
    };
    let dead: Vec<Id> = module.body(function).filter(is_dead).collect();
    let mut skipped_construct = false;
    for &inst in &dead {
        if module.op(inst).is_merge() {
            module.set_branch(module.parent(inst), module.arg(inst, 0));
            skipped_construct = true;
        }
        module.remove(inst);
    }
    if skipped_construct {
        module.prune_unreachable_blocks(function);
    }
    !dead.is_empty()
}
