//! Points the reads of a local at its source, whose types may differ in layout.

use super::Accesses;
use crate::spirv::memory::path::Path;
use crate::spirv::memory::retype::retype;
use crate::spirv::prelude::*;

/// Replaces the local by `source`, a pointer that dominates its reads.
pub(super) fn redirect(module: &mut Module, accesses: &Accesses, source: Id) {
    let non_uniform = module.has_decoration(source, Decoration::NonUniform);
    for read in &accesses.reads {
        let old = module.arg(read.inst, read.index);
        let pointer = Path { root: source, steps: read.steps.clone() }.build(module, At::Before(read.inst));
        module.set_arg(read.inst, read.index, pointer);
        if non_uniform || module.has_decoration(old, Decoration::NonUniform) {
            [pointer, read.inst].into_iter().filter(|&id| id != source).for_each(|id| mark_non_uniform(module, id));
        }
        if module.op(read.inst) == Op::Load {
            retype(module, read.inst, module.pointee(pointer));
        }
    }
    let records: Vec<Id> = module.debug_uses(accesses.variable).map(|found| found.user).collect();
    let data: Vec<Id> = accesses.writes.iter().map(|&write| module.arg(write, 1)).collect();
    accesses.writes.iter().chain(accesses.chains.iter().rev()).for_each(|&inst| module.remove(inst));
    module.replace(accesses.variable, source);
    records.into_iter().for_each(|record| module.legalise_debug_declaration(record));
    data.into_iter().for_each(|value| module.remove_if_unused(value));
}

fn mark_non_uniform(module: &mut Module, inst: Id) {
    if module.op(inst).has_result() {
        module.decorate(inst, Decoration::NonUniform);
    }
}
