//! `dx.viewIdState`: which inputs each output depends on and, only while the shader reads the view's id, which outputs
//! depend on that.

use super::stage;
use crate::dxil::model::{ConstantKind, Metadata, Module, Type};

const NAME: &str = "dx.viewIdState";

/// What the columns of one signature depend on. A mask has a bit for each.
pub(in crate::dxil) struct Dependencies {
    /// The number that leads them in the state.
    count: u32,
    pub(in crate::dxil) on_view: Vec<u32>,
    /// A mask for each column of the inputs.
    pub(in crate::dxil) on_inputs: Vec<u32>,
}

/// For each stream of outputs, then for a patch or a mesh's primitives. In a domain shader the patch is the input.
pub(in crate::dxil) fn read(module: &Module, stage: u32, has_masks: bool) -> Option<Vec<Dependencies>> {
    let mut words = module.numbers_in(module.named(NAME).first().copied()).map(|word| word as u32);
    let inputs = words.next()?;
    let signatures = match stage {
        stage::GEOMETRY => 4,
        stage::HULL | stage::DOMAIN | stage::MESH => 2,
        _ => 1,
    };
    let mut all = Vec::<Dependencies>::new();
    for _ in 0..signatures {
        let count = words.next()?;
        let (sources, targets, has_mask) = match all.first() {
            Some(outputs) if stage == stage::DOMAIN => (count, outputs.count, false),
            _ => (inputs, count, has_masks),
        };
        let mut masks =
            |number: u32| (0..number.checked_mul(targets.div_ceil(32))?).map(|_| words.next()).collect::<Option<_>>();
        all.push(Dependencies { count, on_view: masks(has_mask.into())?, on_inputs: masks(sources)? });
    }
    Some(all)
}

pub(super) fn drop_masks(module: &mut Module, stage: u32) {
    let (Some(&node), Some(all)) = (module.named(NAME).first(), read(module, stage, true)) else { return };
    let inputs = module.numbers_in(Some(node)).next();
    let rest = all.into_iter().flat_map(|it| [it.count].into_iter().chain(it.on_inputs)).map(u64::from);
    let words: Vec<_> = inputs.into_iter().chain(rest).map(|word| module.add_int(32, word)).collect();
    let int = module.add_type(Type::Int(32));
    let ty = module.add_type(Type::Array(words.len() as u64, int));
    let state = module.add_constant(ty, ConstantKind::Aggregate(words));
    let state = module.add_metadata(Metadata::Value(state));
    module.set_at(node, 0, Some(state));
}
