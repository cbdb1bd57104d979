//! `--if-conversion`: runs both arms of a short if, and picks the results with selects.
//!
//! The arms may hold only what is harmless for any operands and ignores the other lanes. `Flatten` lifts the limit on
//! their length, and `DontFlatten` keeps the branch.

use crate::analysis::Effect;
use crate::spirv::prelude::*;

/// The most that both arms together may cost, in simple instructions.
const BUDGET: usize = 8;

pub(super) fn run(module: &mut Module, function: Id) -> bool {
    let flow = Flow::new(module, function);
    let inner_first = flow.reverse_postorder().rev();
    inner_first.fold(false, |changed, header| convert(module, header).is_some() | changed)
}

/// The straight run of blocks from one side of a branch to the merge block.
#[derive(Default)]
struct Arm {
    blocks: Vec<Id>,
    code: Vec<Id>,
}

fn convert(module: &mut Module, header: Id) -> Option<()> {
    let (selection, branch) = (module.merge_instruction(header)?, module.terminator(header));
    let control = module.literal(selection, 1).filter(|_| module.op(selection) == Op::SelectionMerge)?;
    let [condition, then, otherwise] = [0, 1, 2].map(|index| module.arg(branch, index));
    let merge = module.arg(selection, 0);
    if module.op(branch) != Op::BranchConditional || control & SelectionControl::DontFlatten != 0 || then == otherwise {
        return None;
    }
    let arms = [arm(module, then, merge)?, arm(module, otherwise, merge)?];
    let cost: usize = arms.iter().flat_map(|arm| &arm.code).map(|&inst| cost(module, inst)).sum();
    if (cost > BUDGET && control & SelectionControl::Flatten == 0)
        || module.predecessors(merge).len() != 2
        || !module.phis(merge).all(|phi| is_selectable(module, module.ty(phi)))
    {
        return None;
    }
    for &inst in arms.iter().flat_map(|arm| &arm.code) {
        module.move_to(inst, At::End(header));
        // The branch may be what kept it from wrapping.
        module.remove_decoration(inst, Decoration::NoSignedWrap);
        module.remove_decoration(inst, Decoration::NoUnsignedWrap);
        module.forget_uniformity(inst);
    }
    let from_then = arms[0].blocks.last().copied().unwrap_or(header);
    for phi in module.phis(merge).collect::<Vec<_>>() {
        let values = if module.arg(phi, 1) == from_then { [0, 2] } else { [2, 0] };
        let [if_true, if_false] = values.map(|index| Ref(module.arg(phi, index)));
        let condition = for_each_lane(module, condition, module.ty(phi), header);
        module.define(phi, Op::Select, module.ty(phi), &[Ref(condition), if_true, if_false]);
        module.move_to(phi, At::End(header));
    }
    module.remove(selection);
    module.set_branch(header, merge);
    arms.iter().flat_map(|arm| &arm.blocks).for_each(|&block| module.remove(block));
    Some(())
}

fn arm(module: &Module, mut block: Id, merge: Id) -> Option<Arm> {
    let mut arm = Arm::default();
    while block != merge {
        // One branch leads here, and no merge instruction names the block.
        let mut users = module.users(block).filter(|&user| module.op(user) != Op::Phi);
        if module.op(module.last_open(block)) != Op::Branch || users.nth(1).is_some() {
            return None;
        }
        for inst in module.children(block).filter(|&inst| !module.is_debug(inst) && module.op(inst) != Op::Branch) {
            arm.code.push(may_run_needlessly(module, inst).then_some(inst)?);
        }
        arm.blocks.push(block);
        block = module.arg(module.terminator(block), 0);
    }
    Some(arm)
}

fn may_run_needlessly(module: &Module, inst: Id) -> bool {
    // A conversion to an integer that cannot hold the value is undefined behaviour.
    module.effect(inst) == Effect::Pure
        && !matches!(module.op(inst), Op::Phi | Op::ConvertFToS | Op::ConvertFToU)
        && !module.is_handle_type(module.ty(inst))
}

fn cost(module: &Module, inst: Id) -> usize {
    match module.op(inst) {
        Op::CompositeExtract | Op::CompositeConstruct | Op::VectorShuffle | Op::Bitcast | Op::CopyObject => 0,
        Op::ExtInst | Op::FDiv | Op::FRem | Op::FMod => 3,
        Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix | Op::OuterProduct => BUDGET,
        _ => 1,
    }
}

fn is_selectable(module: &Module, ty: Id) -> bool {
    matches!(module.op(ty), Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector) && !module.is_foreign_type(ty)
}

/// Before SPIR-V 1.4, a select of vectors takes a vector of conditions.
fn for_each_lane(module: &mut Module, condition: Id, ty: Id, header: Id) -> Id {
    let Some(lanes) = module.member_count(ty).filter(|_| module.version() < (1, 4)) else { return condition };
    let vector = module.intern(Op::TypeVector, Id::NONE, &[Ref(module.ty(condition)), Literal(lanes)]);
    module.insert(At::End(header), Op::CompositeConstruct, vector, &vec![Ref(condition); lanes as usize])
}
