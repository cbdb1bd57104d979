//! `--fix-storage-class`: an HLSL front end types every pointer parameter as `Function` with no layout, whatever is
//! passed. Once the call is inlined, what derives from the argument takes on its real storage class and type.

use crate::spirv::memory::retype::{can_convert, can_retype, convert, retype};
use crate::spirv::prelude::*;

pub(in crate::spirv::passes) fn fix_pointer_types(module: &mut Module, function: Id) -> bool {
    // A right module needs one look at each instruction, in any order.
    if !module.body(function).any(|inst| mend(module, inst).is_some()) {
        return false;
    }
    let flow = Flow::new(module, function);
    let code: Vec<Id> = flow.reverse_postorder().flat_map(|block| module.children(block)).collect();
    let mut changed = false;
    for inst in code {
        match mend(module, inst) {
            None => continue,
            Some(Mend::Pointer { class, pointee }) => {
                let ty = module.pointer_type(class, pointee);
                module.set_type(inst, ty);
            }
            Some(Mend::Resource(resource)) => module.replace(inst, resource),
            Some(Mend::Loaded(ty)) => retype(module, inst, ty),
            Some(Mend::Stored(ty)) => {
                let value = convert(module, module.arg(inst, 1), ty, At::Before(inst));
                module.set_arg(inst, 1, value);
            }
        }
        changed = true;
    }
    changed
}

/// The type that an instruction's result, or the value that it stores, ought to have.
enum Mend {
    Pointer {
        class: u32,
        pointee: Id,
    },
    Loaded(Id),
    /// An initialiser list puts a pointer to a buffer where its struct has the buffer itself. This is that pointer.
    Resource(Id),
    Stored(Id),
}

fn mend(module: &Module, inst: Id) -> Option<Mend> {
    let first = module.arg(inst, 0);
    let pointer = |base, pointee: Id| {
        let class = module.storage_class(base)?;
        let is_right = module.storage_class(inst)? == class && module.pointee(inst) == pointee;
        (!is_right && pointee != Id::NONE).then_some(Mend::Pointer { class, pointee })
    };
    match module.op(inst) {
        Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
            let indices = module.args(inst).skip(1);
            pointer(first, indices.fold(module.pointee(first), |ty, index| module.indexed_type(ty, index)))
        }
        Op::Load => {
            let ty = module.pointee(first).some()?;
            (ty != module.ty(inst) && can_retype(module, inst, ty)).then_some(Mend::Loaded(ty))
        }
        Op::Store => {
            let (from, to) = (module.ty(module.arg(inst, 1)), module.pointee(first).some()?);
            (from != to && can_convert(module, from, to)).then_some(Mend::Stored(to))
        }
        Op::CompositeExtract => {
            let member = |whole, index: u32| {
                let is_listed = module.op(whole) == Op::CompositeConstruct && module.is_aggregate(module.ty(whole));
                is_listed.then(|| module.arg(whole, index as usize))
            };
            let part = module.operands(inst).iter().filter_map(|index| index.literal()).try_fold(first, member)?;
            (module.pointee(part) == module.ty(inst)).then_some(Mend::Resource(part))
        }
        _ => None,
    }
}
