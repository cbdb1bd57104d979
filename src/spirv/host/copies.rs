//! Removes what only passes a value on, and makes constant indices literal, so that the graph sees through both.

use super::decorations::Marks;
use crate::spirv::prelude::*;

pub(super) fn remove(module: &mut Module, flow: &Flow) -> bool {
    let mut changed = module.fold_trivial_phis(flow);
    let is_candidate = |&inst: &Id| {
        matches!(module.op(inst), Op::CopyObject | Op::VectorExtractDynamic | Op::VectorInsertDynamic)
            && !module.handles_unmodelled_value(inst)
    };
    let body = flow.reverse_postorder().flat_map(|block| module.children(block));
    for inst in body.filter(is_candidate).collect::<Vec<_>>() {
        changed |= if module.op(inst) == Op::CopyObject { skip_copy(module, inst) } else { fix_index(module, inst) };
    }
    changed
}

/// A copy that adds a `NonUniform` mark stays.
fn skip_copy(module: &mut Module, copy: Id) -> bool {
    let source = module.arg(copy, 0);
    let is_marked = |value| module.has_decoration(value, Decoration::NonUniform);
    let adds_mark = is_marked(copy) && !is_marked(source) && !module.is_constant(source);
    let is_plain = !adds_mark && !Marks::of(module, copy).is_unknown && module.ty(source) == module.ty(copy);
    if is_plain {
        module.replace(copy, source);
    }
    is_plain
}

fn fix_index(module: &mut Module, inst: Id) -> bool {
    let [vector, second, third] = [0, 1, 2].map(|position| module.arg(inst, position));
    let is_insert = module.op(inst) == Op::VectorInsertDynamic;
    let lanes = module.member_count(module.ty(vector)).unwrap_or(0);
    let Some(lane) = module.index_value(if is_insert { third } else { second }).filter(|&lane| lane < lanes) else {
        return false;
    };
    if is_insert {
        module.define(inst, Op::CompositeInsert, module.ty(inst), &[Ref(second), Ref(vector), Literal(lane)]);
    } else {
        module.define(inst, Op::CompositeExtract, module.ty(inst), &[Ref(vector), Literal(lane)]);
    }
    true
}
