//! How the instructions of a function fit together: terminators, phis and dominance.
//!
//! As in LLVM, a block that the entry does not reach may use any value.

use super::{Checked, Placed, Position, require};
use crate::analysis::{Cfg, Dominators};
use crate::dxil::model::{Function, Instruction, Operation, Value};

const NOT_DOMINATED: &str = "it uses a value whose definition does not dominate it";

/// Each instruction must have been checked by itself.
pub(super) fn check(function: &Function) -> Placed {
    let mut edges = Vec::new();
    // Where each local can first be used. Parameters keep the start of the entry.
    let mut available = vec![Position { block: 0, index: 0 }; function.locals.len()];
    for (block, from) in function.blocks.iter().zip(0..) {
        let mut has_only_phis = true;
        for (instruction, index) in block.instructions.iter().zip(0..) {
            let is_phi = matches!(instruction.operation, Operation::Phi);
            has_only_phis &= is_phi;
            let is_last = index as usize + 1 == block.instructions.len();
            let fault = |cause| (Position { block: from, index }, cause);
            require(has_only_phis == is_phi, "a phi must come before all else in its block").map_err(fault)?;
            require(instruction.operation.is_terminator() == is_last, "a block must end at its one terminator")
                .map_err(fault)?;
            if let Some(result) = instruction.result {
                available[result as usize] = Position { block: from, index: index + 1 };
            }
            for operand in instruction.operands.iter().filter(|_| is_last) {
                let &Value::Block(to) = operand else { continue };
                require(to != 0, "nothing may branch to the entry block").map_err(fault)?;
                edges.push((from, to));
            }
        }
    }

    let cfg = Cfg::new(function.blocks.len(), &edges);
    let mut flow = Flow { dominators: Dominators::new(&cfg), cfg, available, inputs: Vec::new() };
    for (block, number) in function.blocks.iter().zip(0..) {
        for (instruction, index) in block.instructions.iter().zip(0..) {
            let at = Position { block: number, index };
            let checked = if matches!(instruction.operation, Operation::Phi) {
                flow.phi(instruction, at)
            } else {
                flow.uses(instruction, at)
            };
            checked.map_err(|cause| (at, cause))?;
        }
    }
    Ok(())
}

struct Flow {
    /// Predecessors come in the order of the blocks.
    cfg: Cfg,
    dominators: Dominators,
    available: Vec<Position>,
    /// Room for the blocks and values of one phi.
    inputs: Vec<(u32, Value)>,
}

impl Flow {
    fn reaches(&self, value: Value, at: Position) -> bool {
        let Value::Local(local) = value else { return true };
        let from = self.available[local as usize];
        let dominates = if from.block == at.block {
            from.index <= at.index
        } else {
            self.dominators.dominates(from.block, at.block)
        };
        dominates || !self.dominators.is_reachable(at.block)
    }

    fn uses(&self, instruction: &Instruction, at: Position) -> Checked {
        instruction.operands.iter().try_for_each(|&operand| {
            let is_own = Some(operand) == instruction.result.map(Value::Local);
            require(self.reaches(operand, at), if is_own { "only a phi may use its own result" } else { NOT_DOMINATED })
        })
    }

    fn phi(&mut self, phi: &Instruction, at: Position) -> Checked {
        let input =
            |&[value, block]: &[Value; 2]| if let Value::Block(block) = block { Some((block, value)) } else { None };
        self.inputs.clear();
        self.inputs.extend(phi.operands.as_chunks().0.iter().filter_map(input));
        self.inputs.sort_unstable_by_key(|&(block, _)| block);
        let blocks = self.inputs.iter().map(|(block, _)| block);
        require(!self.inputs.is_empty(), "it has no inputs")?;
        require(blocks.eq(self.cfg.predecessors(at.block)), "it must have one input for each edge into its block")?;
        let agree = self.inputs.array_windows().all(|[a, b]| a.0 != b.0 || a.1 == b.1);
        require(agree, "it has two values for one block")?;
        let reach = self.inputs.iter().all(|&(block, value)| self.reaches(value, Position { block, index: u32::MAX }));
        require(reach, NOT_DOMINATED)
    }
}
