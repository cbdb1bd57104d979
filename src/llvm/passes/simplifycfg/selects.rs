//! Turns a branch around a few pure instructions into selects.

use super::branches::branch_straight;
use crate::analysis::Effect;
use crate::llvm::dx_op::DxOp;
use crate::llvm::flow::Flow;
use crate::llvm::ir::{Block, Instruction, Opcode, TypeKind, Value, ValueKind};
use crate::llvm::target::Target;

/// The most instructions that may come to run on a path that did not need them.
const MAX_SPECULATED: usize = 4;
const MAX_SELECTS: usize = 4;
/// A join with more edges is left alone, as each edit of its phis takes time in proportion.
const MAX_JOIN_EDGES: u32 = 16;
/// The value of `[branch]` in `dx.controlflow.hints`, and in the `hlsl.controlflow.hint` that clang emits.
const BRANCH_HINT: u64 = 1;

pub(super) fn run(flow: &Flow, target: Target) -> bool {
    let mut emptied = Vec::new();
    for head in flow.reverse_postorder().rev() {
        if let Some(diamond) = Diamond::below(head).filter(|diamond| diamond.pays(flow, target)) {
            diamond.flatten();
            emptied.extend(diamond.arms());
        }
    }
    Block::erase_all(&emptied);
    !emptied.is_empty()
}

/// A conditional branch whose two sides meet again at once.
struct Diamond {
    head: Block,
    condition: Value,
    /// Where the join is entered from when the condition is true, and when it is false: an arm, or the head itself.
    sides: [Block; 2],
    join: Block,
}

impl Diamond {
    fn below(head: Block) -> Option<Self> {
        let branch = head.terminator();
        let condition = branch.condition().filter(|_| branch.opcode() == Opcode::Br)?;
        let (yes, no) = (branch.successors().next()?, branch.successors().nth(1)?);
        let after = |arm: Block| {
            let exit = arm.terminator();
            let plain = exit.opcode() == Opcode::Br && exit.condition().is_none() && exit.attachments().is_empty();
            exit.successors()
                .next()
                .filter(|_| plain && arm.sole_predecessor().is_some() && arm.phis().next().is_none())
        };
        let (sides, join) = match (after(yes), after(no)) {
            (Some(join), other) if other == Some(join) => ([yes, no], join),
            (Some(join), _) if join == no => ([yes, head], join),
            (_, Some(join)) if join == yes => ([head, no], join),
            _ => return None,
        };
        Some(Self { head, condition, sides, join })
    }

    fn arms(&self) -> impl Iterator<Item = Block> {
        self.sides.into_iter().filter(|&side| side != self.head)
    }

    fn speculated(&self) -> impl Iterator<Item = Instruction> {
        self.arms().flat_map(Block::body).filter(|instruction| !instruction.is_terminator())
    }

    /// Each phi of the join, with its value from either side.
    fn choices(&self) -> impl Iterator<Item = (Instruction, [Value; 2])> {
        self.join.phis().map(|phi| (phi, self.sides.map(|side| phi.input_from(side).expect("a phi has every edge"))))
    }

    fn pays(&self, flow: &Flow, target: Target) -> bool {
        let edges = self.join.phis().next().map_or(2, |phi| phi.operand_count());
        if edges > MAX_JOIN_EDGES || flow.dominates(self.join, self.head) || self.must_branch() {
            return false;
        }
        let can_speculate = |instruction: Instruction| {
            // Attributes on other calls can turn a poison argument into undefined behaviour.
            instruction.effect() == Effect::Pure
                && (instruction.opcode() != Opcode::Call || DxOp::of(instruction).is_some())
        };
        // A select takes the place of its phi, unless the join has further edges. Then it must replace a branch.
        let room = if edges == 2 { MAX_SELECTS } else { self.arms().count() };
        let selects = || self.choices().map(|(_, values)| values).filter(|[yes, no]| yes != no);
        self.speculated().nth(MAX_SPECULATED).is_none()
            && self.speculated().all(can_speculate)
            && selects().nth(room).is_none()
            && selects().flatten().chain([self.condition]).all(|value| can_select(value, target))
    }

    fn must_branch(&self) -> bool {
        let module = self.head.function().module();
        ["dx.controlflow.hints", "hlsl.controlflow.hint"].into_iter().any(|name| {
            let hints = self.head.terminator().attachment(module.metadata_kind(name));
            hints.is_some_and(|hints| hints.operands().flatten().any(|hint| hint.as_int() == Some(BRANCH_HINT)))
        })
    }

    /// Leaves the arms without predecessors.
    fn flatten(&self) {
        let branch = self.head.terminator();
        for instruction in self.speculated() {
            instruction.place_before(branch);
        }
        for (phi, [yes, no]) in self.choices() {
            let value = if yes == no {
                yes
            } else {
                let select = Instruction::select(self.condition, yes, no).place_before(branch);
                select.set_location(phi.location().or(branch.location()));
                let precise = self.head.function().module().metadata_kind("dx.precise");
                select.attach(precise, phi.attachment(precise));
                select.value()
            };
            let others = phi.incoming().filter(|(_, from)| !self.sides.contains(from));
            let inputs: Vec<_> = others.chain([(value, self.head)]).collect();
            phi.set_incoming(&inputs);
            if inputs.len() == 1 && yes != no {
                value.take_name(phi.value());
                phi.replace_all_uses_with(value);
                phi.erase();
            }
        }
        branch_straight(self.head, self.join);
    }
}

/// DXIL forbids `undef` in a select, and a select of pointers, handles or other structs.
fn can_select(value: Value, target: Target) -> bool {
    let is_number =
        matches!(value.ty().scalar().kind(), TypeKind::Int(_) | TypeKind::Half | TypeKind::Float | TypeKind::Double);
    target != Target::Dxil || is_number && !matches!(value.kind(), ValueKind::Undef | ValueKind::Poison)
}
