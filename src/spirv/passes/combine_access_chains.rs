//! `--combine-access-chains`: makes an access chain that starts from another start from that one's base.

use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module, function: Id) -> bool {
    let is_indirect = |&chain: &Id| {
        module.op(chain).is_access_chain()
            && (module.operands(chain).len() == 1 || module.op(module.arg(chain, 0)).is_access_chain())
    };
    let chains: Vec<Id> = module.body(function).filter(is_indirect).collect();
    chains.into_iter().fold(false, |changed, chain| combine(module, chain) | changed)
}

fn combine(module: &mut Module, chain: Id) -> bool {
    let mut changed = false;
    while module.op(module.arg(chain, 0)).is_access_chain() && module.arg(chain, 0) != chain {
        let base = module.arg(chain, 0);
        let operands = [module.operands(base), &module.operands(chain)[1..]].concat();
        let op = if module.op(base) == module.op(chain) { module.op(chain) } else { Op::AccessChain };
        module.define(chain, op, module.ty(chain), &operands);
        module.inherit_decoration(base, chain, Decoration::NonUniform);
        if !module.is_used(base) {
            module.remove(base);
        }
        changed = true;
    }
    let base = module.arg(chain, 0);
    if module.operands(chain).len() == 1 && module.ty(base) == module.ty(chain) && !module.is_decorated(chain) {
        module.replace(chain, base);
        changed = true;
    }
    changed
}
