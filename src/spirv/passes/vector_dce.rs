//! `--vector-dce`: finds the lanes and members that nothing reads, and stops computing them.

use smallvec::SmallVec;

use crate::analysis::Effect;
use crate::spirv::prelude::*;

/// Bit `n` stands for member `n`, and the last bit for all from there on. Any bit stands for the whole of a scalar.
type Lanes = u64;

const ALL: Lanes = Lanes::MAX;

fn lane(index: u32) -> Lanes {
    1 << index.min(Lanes::BITS - 1)
}

pub(super) fn run(module: &mut Module, function: Id) -> bool {
    let is_builder = |&inst: &Id| {
        matches!(module.op(inst), Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle)
            && !module.handles_unmodelled_value(inst)
    };
    let builders: Vec<Id> = module.body(function).filter(is_builder).collect();
    if builders.is_empty() {
        return false;
    }
    let demanded = demanded_lanes(module, function);
    let read = builders.into_iter().filter_map(|inst| Some((inst, *demanded.get(&inst)?)));
    read.fold(false, |changed, (inst, lanes)| trim(module, inst, lanes) | changed)
}

/// The lanes of each value that some side effect may depend on. A value that none does is absent.
fn demanded_lanes(module: &Module, function: Id) -> IdMap<Lanes> {
    let is_root =
        |&inst: &Id| matches!(module.effect(inst), Effect::Writes | Effect::Convergent) && !module.is_debug(inst);
    let mut pending: Vec<Id> = module.body(function).filter(is_root).collect();
    let mut demanded = IdMap::<Lanes>::default();
    while let Some(inst) = pending.pop() {
        let lanes = demanded.get(&inst).copied().unwrap_or(ALL);
        for (operand, needed) in module.args(inst).zip(operand_lanes(module, inst, lanes)) {
            if needed != 0 && module.block_of(operand).is_some() {
                let known = demanded.entry(operand).or_default();
                if std::mem::replace(known, *known | needed) & needed != needed {
                    pending.push(operand);
                }
            }
        }
    }
    demanded
}

/// For each id among the operands of `inst`, the lanes of it that `lanes` of the result depend on.
fn operand_lanes(module: &Module, inst: Id, lanes: Lanes) -> SmallVec<[Lanes; 4]> {
    let all_if = |read: Lanes| if read != 0 { ALL } else { 0 };
    let width = |value| module.literal(module.ty(value), 1).filter(|_| module.op(module.ty(value)) == Op::TypeVector);
    match (module.op(inst), module.operands(inst)) {
        _ if module.handles_unmodelled_value(inst) => module.args(inst).map(|_| ALL).collect(),
        (Op::CompositeExtract, &[_, Literal(index), ..]) => [lane(index)][..].into(),
        (Op::CompositeInsert, &[_, _, Literal(index), ref deeper @ ..]) => {
            let is_covered = deeper.is_empty() && index < Lanes::BITS - 1;
            [all_if(lanes & lane(index)), if is_covered { lanes & !lane(index) } else { lanes }][..].into()
        }
        (Op::VectorShuffle, &[Ref(first), _, ref picks @ ..]) if let Some(split) = width(first) => {
            let mut sides = [0, 0];
            for (_, pick) in (0..).zip(picks).filter(|&(index, _)| lanes & lane(index) != 0) {
                match pick.literal() {
                    Some(u32::MAX) | None => {}
                    Some(pick) if pick < split => sides[0] |= lane(pick),
                    Some(pick) => sides[1] |= lane(pick - split),
                }
            }
            sides[..].into()
        }
        (Op::CompositeConstruct, _) if module.member_count(module.ty(inst)).is_some() => {
            let mut next = 0u32;
            let part = |operand| {
                let (start, span) = (next, width(inst).and(width(operand)));
                next = next.saturating_add(span.unwrap_or(1));
                match span {
                    Some(span) if next < Lanes::BITS => (lanes >> start) & (lane(span) - 1),
                    Some(_) => ALL,
                    None => all_if(lanes & lane(start)),
                }
            };
            module.args(inst).map(part).collect()
        }
        (Op::Phi, _) => module.args(inst).map(|_| lanes).collect(),
        _ => {
            let lane_by_lane = width(inst).filter(|_| is_lane_wise(module, inst));
            module
                .args(inst)
                .map(|operand| if lane_by_lane.is_some() && width(operand) == lane_by_lane { lanes } else { ALL })
                .collect()
        }
    }
}

/// Whether each lane of the result depends on that lane of the operands alone, and no value there can do harm.
fn is_lane_wise(module: &Module, inst: Id) -> bool {
    match module.op(inst) {
        Op::IAdd | Op::ISub | Op::IMul | Op::SNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNegate => true,
        Op::VectorTimesScalar | Op::CopyObject | Op::Bitcast => true,
        Op::ConvertSToF | Op::ConvertUToF | Op::FConvert | Op::SConvert | Op::UConvert => true,
        op if matches!(op.class(), Class::Bit | Class::RelationalAndLogical) => true,
        _ => matches!(
            module.glsl_op(inst),
            Some(Glsl::Round..=Glsl::InverseSqrt | Glsl::FMin..=Glsl::Fma | Glsl::NMin..=Glsl::NClamp)
        ),
    }
}

fn trim(module: &mut Module, inst: Id, lanes: Lanes) -> bool {
    let needs = operand_lanes(module, inst, lanes);
    if module.op(inst) == Op::CompositeInsert && needs.first() == Some(&0) {
        module.forward(module.arg(inst, 1), inst);
        return true;
    }
    let mut changed = false;
    for (index, needed) in needs.into_iter().enumerate() {
        let operand = module.arg(inst, index);
        // A shuffle of one vector names it twice.
        let is_repeat = module.op(inst) == Op::VectorShuffle && module.arg(inst, 0) == module.arg(inst, 1);
        if needed == 0 && !is_repeat && module.block_of(operand).is_some() && !module.holds_resource(module.ty(operand))
        {
            let undef = module.undef(module.ty(operand));
            module.set_arg(inst, index, undef);
            changed = true;
        }
    }
    changed
}
