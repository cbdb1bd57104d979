//! `--strip-debug`: removes names, sources, lines and debug information. Other non-semantic instructions, such as a
//! printf, stay with their strings.

use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module) -> bool {
    let mut changed = module.clear_locations();
    let code = module.functions().flat_map(|function| module.body(function));
    let declarations = [Section::Globals, Section::Functions].into_iter().flat_map(|section| module.section(section));
    let descriptions: Vec<Id> = declarations.chain(code).filter(|&inst| module.is_debug(inst)).collect();
    // Users go before what they use, so that nothing is patched up on the way.
    changed |= remove_unused(module, descriptions.into_iter().rev().collect());
    for section in [Section::Processes, Section::Names, Section::Sources] {
        let mut all: Vec<Id> = module.section(section).collect();
        all.sort_by_key(|&inst| module.op(inst) == Op::String);
        changed |= remove_unused(module, all);
    }
    let imports = module.section(Section::Imports).filter(|&import| module.ext_set(import).is_debug()).collect();
    changed |= remove_unused(module, imports);

    let is_non_semantic = |import| matches!(module.ext_set(import), ExtSet::NonSemantic | ExtSet::ShaderDebug);
    let is_needless = |&extension: &Id| {
        module.string(extension, 0) == "SPV_KHR_non_semantic_info"
            && !module.section(Section::Imports).any(is_non_semantic)
    };
    let extensions = module.section(Section::Extensions).filter(is_needless).collect();
    remove_unused(module, extensions) || changed
}

fn remove_unused(module: &mut Module, candidates: Vec<Id>) -> bool {
    let mut changed = false;
    for inst in candidates {
        if !module.is_used(inst) && !module.is_opaque(inst) {
            module.remove(inst);
            changed = true;
        }
    }
    changed
}
