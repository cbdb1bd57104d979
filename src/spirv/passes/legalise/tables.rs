//! A constant table that is also indexed at run time stays in memory, where no pass reads its elements. Texel offsets
//! often come from such a table, so each load of a fixed element becomes that constant.

use crate::spirv::memory::path::Path;
use crate::spirv::prelude::*;

pub(super) fn fold_loads(module: &mut Module) -> bool {
    let code = module.editable_functions().into_iter().flat_map(|function| module.variables(function));
    let variables = module.section(Section::Globals).chain(code);
    let known: Vec<(Id, Id)> = variables.filter_map(|variable| known_loads(module, variable)).flatten().collect();
    known.iter().for_each(|&(load, constant)| module.replace(load, constant));
    !known.is_empty()
}

/// If nothing writes the variable, the loads whose constant is known, with that.
fn known_loads(module: &Module, variable: Id) -> Option<Vec<(Id, Id)>> {
    let table = module.arg(variable, 1);
    let is_table = module.op(variable) == Op::Variable
        && module.op(table) == Op::ConstantComposite
        && matches!(module.storage_class(variable), Some(StorageClass::Function | StorageClass::Private))
        && !module.is_volatile_pointer(variable)
        && !module.is_exported(variable);
    let loads = is_table.then(|| module.accesses(variable))??.loads_and_stores;
    let member =
        |whole, index: u32| (module.op(whole) == Op::ConstantComposite).then(|| module.arg(whole, index as usize));
    let constant = |&load: &Id| {
        let path = Some(Path::of(module, module.arg(load, 0))).filter(|path| path.root == variable)?;
        let element = path.fixed_indices(module)?.into_iter().try_fold(table, member)?;
        (module.ty(element) == module.ty(load) && module.is_editable(module.function_of(load)?))
            .then_some((load, element))
    };
    loads.iter().all(|&load| module.op(load) == Op::Load).then(|| loads.iter().filter_map(constant).collect())
}
