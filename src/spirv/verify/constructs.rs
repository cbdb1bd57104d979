//! Structured control flow, after section 2.11 of the SPIR-V specification.

use crate::spirv::limits;
use crate::spirv::prelude::*;

pub(super) fn check(module: &Module, function: Id) -> Result<(), Error> {
    let checker = Checker { module, structure: Structure::new(module, function) };
    let mut merges = IdSet::default();
    for block in checker.structure.flow.reverse_postorder() {
        if let Some(merge) = module.merge_instruction(block) {
            module.require(merges.insert(module.arg(merge, 0)), merge, "another header has the same merge block")?;
            checker.header(block, merge)?;
        }
    }
    checker.structure.flow.reverse_postorder().try_for_each(|block| checker.branch(block))
}

struct Checker<'a> {
    module: &'a Module,
    structure: Structure,
}

impl Checker<'_> {
    fn header(&self, header: Id, merge: Id) -> Result<(), Error> {
        let (module, flow) = (self.module, &self.structure.flow);
        let merge_block = module.arg(merge, 0);
        module.require(
            flow.immediate_dominator(merge_block) == Some(header),
            merge,
            "its merge block is entered from outside",
        )?;
        if self.structure.inside(header).depth > limits::CONTROL_FLOW_DEPTH {
            let limit = limits::CONTROL_FLOW_DEPTH;
            return Err(module.fault(merge, format_args!("control flow is nested deeper than the limit of {limit}")));
        }
        let Some(target) = module.continue_target(header) else { return Ok(()) };
        module.require(target != merge_block, merge, "its merge block is also its continue target")?;
        module.require(
            flow.dominates(header, target),
            merge,
            "its continue target is entered from outside the loop",
        )?;
        let mut latches = module.predecessors(header).into_iter().filter(|&from| flow.dominates(header, from));
        match (latches.next(), latches.next()) {
            (Some(latch), None) => {
                module.require(flow.dominates(target, latch), merge, "the back edge is not in the continue construct")
            }
            _ => Err(module.fault(merge, "the loop does not have exactly one back edge")),
        }
    }

    fn branch(&self, block: Id) -> Result<(), Error> {
        let (module, flow) = (self.module, &self.structure.flow);
        let branch = module.terminator(block);
        let nest = self.structure.inside(block);
        let op = module.op(branch);
        module.require(nest.continuing == Id::NONE || op.is_branch(), branch, "it is in a continue construct")?;
        let exits = [
            module.merge_block(nest.header),
            module.merge_block(nest.breakable),
            module.merge_block(nest.loop_header),
            module.continue_target(nest.loop_header),
        ];
        let mut onward = Id::NONE;
        let mut diverges = false;
        for target in module.successors(block) {
            if flow.dominates(target, block) {
                module.require(
                    module.continue_target(target).is_some(),
                    branch,
                    "it goes back to a block that is not a loop header",
                )?;
            } else if !exits.contains(&Some(target)) {
                if self.structure.around(target) != nest {
                    return Err(module.operand_fault(branch, target, "is not a structured exit from this construct"));
                }
                // A target that something else reaches first is a fall-through or a join, not a new way.
                if flow.immediate_dominator(target) == Some(block) {
                    diverges |= onward != Id::NONE && onward != target;
                    onward = target;
                }
            }
        }
        let is_declared = module.merge_instruction(block).is_some();
        module.require(is_declared || !(diverges || op == Op::Switch), branch, "the selection has no OpSelectionMerge")
    }
}
