//! The rules outside functions.

use crate::spirv::limits;
use crate::spirv::prelude::*;

pub(super) fn check(module: &Module) -> Result<(), Error> {
    let mut depths = IdMap::default();
    for inst in Section::WRITTEN.into_iter().flat_map(|section| module.section(section)) {
        if module.is_opaque(inst) && module.op(inst).class() == Class::Unknown {
            continue;
        }
        module.check_result_type(inst)?;
        if module.op(inst) == Op::EntryPoint {
            module.require(module.op(module.arg(inst, 1)) == Op::Function, inst, "it does not name a function")?;
            continue;
        }
        check_references(module, inst)?;
        if module.is_global(inst) {
            check_declaration(module, inst)?;
            check_depth(module, inst, &mut depths)?;
        }
    }
    Ok(())
}

fn check_references(module: &Module, inst: Id) -> Result<(), Error> {
    for id in module.references(inst) {
        if !module.is_alive(id) {
            return Err(module.operand_fault(inst, id, "is not defined"));
        }
        if module.is_opaque(inst) || module.op(inst).is_annotation() {
            continue;
        }
        if module.function_of(id).is_some() && !module.op(inst).is_extended() {
            return Err(module.operand_fault(inst, id, "is local to a function"));
        }
        if module.is_global(inst)
            && module.is_global(id)
            && !module.precedes(id, inst)
            && !may_look_ahead(module, inst, id)
        {
            return Err(module.operand_fault(inst, id, "is used before it is declared"));
        }
    }
    Ok(())
}

fn may_look_ahead(module: &Module, inst: Id, id: Id) -> bool {
    let is_announced = || module.annotations(id).any(|note| module.op(note) == Op::TypeForwardPointer);
    match module.op(inst) {
        Op::ExtInstWithForwardRefsKHR | Op::ExtInst => module.op(id).is_extended(),
        op => op.is_type() && matches!(module.op(id), Op::TypePointer | Op::TypeUntypedPointerKHR) && is_announced(),
    }
}

fn check_declaration(module: &Module, inst: Id) -> Result<(), Error> {
    let is_type = |id| module.op(id).is_type() || module.is_opaque(id);
    match module.op(inst) {
        Op::TypeStruct | Op::TypeFunction | Op::TypePointer | Op::TypeRuntimeArray => {
            module.require(module.args(inst).all(is_type), inst, "an operand is not a type")
        }
        Op::TypeVector => {
            let component = module.arg(inst, 0);
            let is_composite = module.member_type(component, 0) != Id::NONE;
            module.require(is_type(component) && !is_composite, inst, "its component is not a scalar type")
        }
        Op::TypeMatrix => {
            module.require(module.op(module.arg(inst, 0)) == Op::TypeVector, inst, "its column is not a vector type")
        }
        Op::TypeArray => module.require(is_type(module.arg(inst, 0)), inst, "its element is not a type"),
        Op::Variable => {
            let class = module.storage_class(inst).filter(|&class| class != StorageClass::Function);
            module.require(class.is_some() && class == module.literal(inst, 0), inst, "it has the wrong storage class")
        }
        _ => Ok(()),
    }
}

fn check_depth(module: &Module, inst: Id, depths: &mut IdMap<u32>) -> Result<(), Error> {
    let op = module.op(inst);
    if (op.is_type() && !matches!(op, Op::TypePointer | Op::TypeFunction))
        || matches!(op, Op::ConstantComposite | Op::SpecConstantComposite)
    {
        let depth = module.args(inst).filter_map(|id| depths.get(&id)).max().map_or(0, |inner| inner + 1);
        if depth > limits::TYPE_DEPTH {
            return Err(
                module.fault(inst, format_args!("it is nested deeper than the limit of {}", limits::TYPE_DEPTH))
            );
        }
        depths.insert(inst, depth);
    }
    Ok(())
}
