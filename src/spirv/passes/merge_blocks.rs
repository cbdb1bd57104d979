//! `--merge-blocks`: joins blocks that always run one after the other, and skips empty ones.
//!
//! Code that sees other lanes never crosses into a merge block, where lanes that left at different times meet again.
//! Where the shader can tell which lanes run together, no code at all leaves a loop that way.

use crate::analysis::Effect;
use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module, function: Id) -> bool {
    let mut changed = false;
    // Each step enables the other, but a second round leaves nothing for a third.
    for _ in 0..2 {
        if !Merger::new(module, function).run() {
            break;
        }
        changed = true;
    }
    changed
}

/// Constructs are named by their merge instructions, which keep their ids while blocks are joined.
#[derive(Clone, Copy, Default)]
struct Role {
    /// The construct whose merge block or continue target this block is.
    named_by: Option<Id>,
    /// The innermost construct around the block.
    around: Id,
}

struct Merger<'a> {
    module: &'a mut Module,
    /// The graph before any edit, which gives each block its index in `roles`.
    flow: Flow,
    roles: Vec<Role>,
    observes_reconvergence: bool,
}

impl<'a> Merger<'a> {
    fn new(module: &'a mut Module, function: Id) -> Self {
        let structure = Structure::new(module, function);
        let flow = structure.flow.clone();
        let observes_reconvergence = module.observes_reconvergence();
        let mut merger =
            Self { module, roles: vec![Role::default(); flow.blocks().len()], flow, observes_reconvergence };
        for &block in structure.flow.blocks() {
            let around = merger.module.last_open(structure.around(block).header);
            merger.set_role(block, Role { around, ..merger.role(block) });
            let Some(merge) = merger.module.merge_instruction(block) else { continue };
            for named in [0, 1].map(|index| merger.module.arg(merge, index)) {
                merger.set_role(named, Role { named_by: Some(merge), ..merger.role(named) });
            }
        }
        merger
    }

    fn role(&self, block: Id) -> Role {
        self.flow.index(block).map_or(Role::default(), |index| self.roles[index as usize])
    }

    fn set_role(&mut self, block: Id, role: Role) {
        if let Some(index) = self.flow.index(block) {
            self.roles[index as usize] = role;
        }
    }

    fn run(mut self) -> bool {
        let order: Vec<Id> = self.flow.reverse_postorder().collect();
        let mut changed = false;
        for &block in &order {
            changed |= self.skip_if_empty(block);
        }
        for &block in &order {
            changed |= self.drop_needless_selection(block);
        }
        for &block in &order {
            while self.may_absorb_successor(block) {
                self.absorb_successor(block);
                changed = true;
            }
        }
        changed
    }

    /// The branch that leads to `block`, if there is just one.
    fn only_way_into(&self, block: Id) -> Option<Id> {
        let mut branches = self.module.users(block).filter(|&user| self.module.op(user).is_branch());
        branches.next().filter(|_| branches.next().is_none())
    }

    fn unconditional_successor(&self, block: Id) -> Option<Id> {
        let branch = self.module.terminator(block);
        (self.module.op(branch) == Op::Branch).then(|| self.module.arg(branch, 0))
    }

    /// Lets a conditional branch go straight to the merge block or continue target behind an empty block.
    fn skip_if_empty(&mut self, block: Id) -> bool {
        let module = &*self.module;
        let Some(target) = self.unconditional_successor(block) else { return false };
        let is_empty = module.children(block).all(|inst| module.is_debug(inst) || module.op(inst) == Op::Branch);
        let leaves = self.role(target).named_by.is_some_and(|merge| module.parent(merge) != target);
        if !is_empty || !leaves || self.role(block).named_by.is_some() || module.continue_target(target).is_some() {
            return false;
        }
        let Some(branch) = self.only_way_into(block) else { return false };
        let from = module.parent(branch);
        if module.op(branch) != Op::BranchConditional || module.successors(from).any(|other| other == target) {
            return false;
        }
        self.module.retarget(from, block, target);
        self.module.rename_predecessor(block, from);
        self.module.remove(block);
        true
    }

    /// An if that only breaks from or continues a loop needs no merge instruction.
    fn drop_needless_selection(&mut self, header: Id) -> bool {
        let module = &*self.module;
        let (merge, branch) = (module.last_open(header), module.terminator(header));
        if module.op(merge) != Op::SelectionMerge || module.op(branch) != Op::BranchConditional {
            return false;
        }
        let next = module.arg(merge, 0);
        let leaves_loop = |target| self.role(target).named_by.is_some_and(|outer| module.op(outer) == Op::LoopMerge);
        let is_needless = module.literal(merge, 1) == Some(SelectionControl::None)
            && self.only_way_into(next) == Some(branch)
            && module.successors(header).any(leaves_loop);
        if is_needless {
            self.set_role(next, Role { named_by: None, ..self.role(next) });
            self.module.remove(merge);
        }
        is_needless
    }

    fn may_absorb_successor(&self, block: Id) -> bool {
        let module = &*self.module;
        let Some(next) = self.unconditional_successor(block) else { return false };
        if next == block || self.only_way_into(next).is_none() {
            return false;
        }
        let naming = self.role(next).named_by;
        if let Some(merge) = module.merge_instruction(block) {
            // A loop header ends in a plain branch, and as its own continue target it must be the whole loop.
            let is_latch = naming == Some(merge) && module.successors(next).any(|target| target == block);
            return module.merge_instruction(next).is_none()
                && matches!(module.op(module.terminator(next)), Op::Branch | Op::BranchConditional)
                && (naming.is_none() || is_latch);
        }
        naming.is_none_or(|construct| self.may_take_role(block, next, construct))
    }

    /// Whether `block` may replace `next` as the merge block or continue target of `construct`.
    fn may_take_role(&self, block: Id, next: Id, construct: Id) -> bool {
        let module = &*self.module;
        let Some(branch) = self.only_way_into(block).filter(|_| self.role(block).named_by.is_none()) else {
            return false;
        };
        let is_direct = self.role(block).around == construct;
        if module.arg(construct, 1) == next {
            // A callee may end the invocation, which a continue construct must not.
            return is_direct && module.children(block).all(|inst| module.op(inst) != Op::FunctionCall);
        }
        let may_cross = |inst| match module.effect(inst) {
            _ if module.op(inst) == Op::Branch || module.is_debug(inst) => true,
            _ if module.op(construct) == Op::LoopMerge => {
                !self.observes_reconvergence && module.ignores_other_lanes(inst)
            }
            Effect::Writes => module.op(inst) == Op::Store,
            effect => effect != Effect::Convergent,
        };
        (is_direct || module.op(branch) != Op::Switch) && module.children(block).all(may_cross)
    }

    fn absorb_successor(&mut self, block: Id) {
        let module = &mut *self.module;
        let branch = module.terminator(block);
        let next = module.arg(branch, 0);
        for phi in module.phis(next).collect::<Vec<_>>() {
            module.forward(module.arg(phi, 0), phi);
        }
        module.remove(branch);
        module.move_tail(module.first_open(next), block);
        module.replace(next, block);
        if self.role(next).named_by.is_some() {
            self.set_role(block, self.role(next));
        }
    }
}
