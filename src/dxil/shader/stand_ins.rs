//! Symbols for the resources of a library that the code no longer uses.
//!
//! Such a resource stays declared, but the validator rejects its global, which gives way to undef. The validator also
//! tells resources apart by their symbols, and a type has only one undef.

use rustc_hash::FxHashSet;

use super::{Shader, stage};
use crate::dxil::model::{ConstantKind, Global, Metadata, Module, Operation, Symbol, Type, Value};
use crate::dxil::opcode::Opcode;

/// Gives each further resource of a type a global of its own. The cast in the metadata counts as its use.
pub(in crate::dxil) fn separate_unused_resources(module: &mut Module) {
    let Some(shader) = Shader::of(module).filter(|shader| shader.stage == stage::LIBRARY) else { return };
    let mut taken = FxHashSet::default();
    let clash = |(index, resource)| match module.value_at(resource, 1)? {
        Value::Constant(id) if module[id].kind == ConstantKind::Undef && !taken.insert(id) => {
            Some((index, resource?, module[id].ty))
        }
        _ => None,
    };
    let clashes: Vec<_> = shader.resources().enumerate().filter_map(clash).collect();
    for (index, resource, resource_type) in clashes {
        let int = module.add_type(Type::Int(32));
        let ty = module.add_type(Type::Pointer { to: int, space: 0 });
        let global = Value::Global(module.globals.len() as u32);
        module.globals.push(Global {
            symbol: Symbol { name: format!("unused.resource.{index}").into(), ..Symbol::default() },
            ty,
            constant: true,
            thread_local: 0,
            externally_initialized: false,
            initializer: None,
        });
        let cast = ConstantKind::Expression(Operation::Cast(Opcode::BitCast), vec![global]);
        let cast = module.add_constant(resource_type, cast);
        let symbol = module.add_metadata(Metadata::Value(cast));
        module.set_at(resource, 1, Some(symbol));
    }
}
