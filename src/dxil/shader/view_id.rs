//! `dx.viewIdState`: which inputs each output depends on and, only while the shader reads the view's id, which outputs
//! depend on that.

use super::stage;
use crate::dxil::model::{ConstantKind, Metadata, Module, Type, Value};

const NAME: &str = "dx.viewIdState";

pub(super) fn drop_masks(module: &mut Module, stage: u32) {
    let Some(&node) = module.named(NAME).first() else { return };
    let Some(words) = module.value_at(Some(node), 0).and_then(|state| without_masks(module, state, stage)) else {
        return;
    };
    let int = module.add_type(Type::Int(32));
    let ty = module.add_type(Type::Array(words.len() as u64, int));
    let state = module.add_constant(ty, ConstantKind::Aggregate(words));
    let state = module.add_metadata(Metadata::Value(state));
    module.set_at(node, 0, Some(state));
}

/// The number of inputs comes first. Each signature of outputs then has their number, the mask, and a row per input.
fn without_masks(module: &Module, state: Value, stage: u32) -> Option<Vec<Value>> {
    let mut rest = module.constant_parts(state);
    let mut kept = vec![*rest.split_off_first()?];
    let inputs = module.bits(kept[0])? as usize;
    let signatures = match stage {
        stage::GEOMETRY => 4,
        stage::HULL | stage::MESH => 2,
        _ => 1,
    };
    for _ in 0..signatures {
        let outputs = *rest.split_off_first()?;
        let row = module.bits(outputs)?.div_ceil(32) as usize;
        rest.split_off(..row)?;
        kept.push(outputs);
        kept.extend(rest.split_off(..inputs.checked_mul(row)?)?);
    }
    kept.extend(rest);
    Some(kept)
}
