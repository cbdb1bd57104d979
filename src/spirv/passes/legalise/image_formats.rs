//! `[[vk::image_format]]` changes the type of the bound image alone. The front end types every value with the default
//! format, since one parameter may receive images of several. Each value takes on the type of what it is loaded from.

use crate::spirv::prelude::*;

pub(super) fn fix(module: &mut Module, function: Id) -> bool {
    let flow = Flow::new(module, function);
    let is_image = |&inst: &Id| matches!(module.op(module.ty(inst)), Op::TypeImage | Op::TypeSampledImage);
    let images: Vec<Id> = flow.reverse_postorder().flat_map(|block| module.children(block)).filter(is_image).collect();
    let mut changed = false;
    for inst in images {
        let (old, source) = (module.ty(inst), module.arg(inst, 0));
        let new = match module.op(inst) {
            Op::Load => module.pointee(source),
            Op::CopyObject => module.ty(source),
            Op::Image => module.arg(module.ty(source), 0),
            Op::SampledImage if module.arg(old, 0) != module.ty(source) && module.ty(source) != Id::NONE => {
                module.intern(Op::TypeSampledImage, Id::NONE, &[Ref(module.ty(source))])
            }
            _ => old,
        };
        if new != old && module.op(new) == module.op(old) {
            module.set_type(inst, new);
            changed = true;
        }
    }
    changed
}
