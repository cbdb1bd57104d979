//! The attributes of functions and calls.

use std::ffi::c_void;

use super::function::Intrinsic;
use super::{Lowered, Lowering};
use crate::dxil::model::keywords::ATTRIBUTES;
use crate::dxil::model::{Attribute, Attributes, AttributesId, WHOLE_FUNCTION};
use crate::llvm::ir::{self, details};

/// Tells lists apart that lower differently.
pub(super) type Key = (*const c_void, Option<Intrinsic>);

/// The newer attributes that change what code means. Every other one is a promise or a hint, and may go.
const MEANINGFUL: [&str; 7] =
    ["byref", "preallocated", "swiftself", "swifterror", "swiftasync", "strictfp", "null_pointer_is_valid"];

impl Lowering {
    pub(super) fn attributes(
        &mut self,
        holder: ir::Value,
        parameters: usize,
        intrinsic: Option<Intrinsic>,
    ) -> Lowered<Option<AttributesId>> {
        let key = (holder.call_details().attributes, intrinsic);
        if let Some(&id) = self.attribute_lists.get(&key) {
            return Ok(id);
        }
        let mut list = Attributes::new();
        for index in (0..=parameters as u32).chain([WHOLE_FUNCTION]) {
            let lowered = holder.attributes(index).into_iter().filter_map(|it| attribute(it, intrinsic).transpose());
            let mut set: Vec<_> = lowered.collect::<Lowered<_>>()?;
            set.sort();
            if !set.is_empty() {
                list.push((index, set));
            }
        }
        let id = (!list.is_empty()).then(|| AttributesId(self.module.attributes.intern(list)));
        self.attribute_lists.insert(key, id);
        Ok(id)
    }
}

fn attribute(attribute: details::Attribute, intrinsic: Option<Intrinsic>) -> Lowered<Option<Attribute>> {
    let (name, number) = match attribute {
        details::Attribute::Text(key, value) => return Ok(Some(Attribute::Text(key.into(), value.into()))),
        details::Attribute::Keyword(name, number) => (String::from_utf8_lossy(name), number),
    };
    if MEANINGFUL.contains(&&*name) {
        return Err(format!("it has no attribute `{name}`"));
    }
    // LLVM 14 gives these to intrinsics that did not have them.
    if intrinsic.is_some() && matches!(&*name, "argmemonly" | "align" | "noalias") {
        return Ok(None);
    }
    let index = ATTRIBUTES.iter().position(|&(known, _)| known == name).map(|index| index as u8);
    Ok(index.map(|index| if number == 0 { Attribute::Keyword(index) } else { Attribute::Number(index, number) }))
}
