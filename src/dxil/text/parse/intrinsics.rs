//! The `llvm.*` functions. They tell the two versions apart, and their attributes are fixed.

use super::cursor::find;
use super::{Parser, Read};
use crate::dxil::model::keywords::ATTRIBUTES;
use crate::dxil::model::{Attribute, AttributesId, WHOLE_FUNCTION};

/// The intrinsics of 3.7 on numbers that a shader may hold, besides the overflow family.
#[rustfmt::skip]
const ARITHMETIC: [&str; 27] = [
    "bswap", "ceil", "copysign", "cos", "ctlz", "ctpop", "cttz", "exp", "exp2", "expect", "fabs", "floor", "fma",
    "fmuladd", "log", "log10", "log2", "maxnum", "minnum", "nearbyint", "pow", "powi", "rint", "round", "sin", "sqrt",
    "trunc",
];

type Fixed = &'static [(u32, &'static [&'static str])];

fn words(name: &[u8]) -> Option<Vec<&[u8]>> {
    Some(name.strip_prefix(b"llvm.")?.split(|&byte| byte == b'.').collect())
}

fn fixed_attributes(words: &[&[u8]]) -> Option<Fixed> {
    const NO_UNWIND: (u32, &[&str]) = (WHOLE_FUNCTION, &["nounwind"]);
    const PURE: Fixed = &[(WHOLE_FUNCTION, &["nounwind", "readnone"])];
    Some(match words {
        [b"dbg", b"declare" | b"value"] | [_, b"with", b"overflow", _] => PURE,
        [stem, _] if find(stem, ARITHMETIC).is_some() => PURE,
        [b"assume" | b"stacksave" | b"stackrestore"] => &[NO_UNWIND],
        [b"lifetime", b"start" | b"end"] => &[(2, &["nocapture"]), NO_UNWIND],
        [b"memset", _, _] => &[(1, &["nocapture"]), NO_UNWIND],
        [b"memcpy" | b"memmove", _, _, _] => &[(1, &["nocapture"]), (2, &["nocapture", "readonly"]), NO_UNWIND],
        _ => return None,
    })
}

impl Parser<'_> {
    /// Refuses the forms that came after 3.7, and notes those that went. `token` is the function's name.
    pub(super) fn check_intrinsic(&mut self, token: usize, name: &[u8], parameters: usize) -> Read {
        match (&words(name).unwrap_or_default()[..], parameters) {
            ([b"dbg", b"value"], 4) | ([b"lifetime", b"start" | b"end"], _) => self.is_old = true,
            ([b"dbg", b"value"], 3)
            | ([b"lifetime", _, b"p0i8"], _)
            | ([b"memcpy" | b"memmove" | b"memset", ..], 4) => {
                return Err(self.too_new(token, &format!("{} of this form", self.quote(token))));
            }
            _ => {}
        }
        Ok(())
    }

    /// What LLVM gives an intrinsic, whatever its declaration says.
    pub(super) fn intrinsic_attributes(&mut self, name: &[u8]) -> Option<AttributesId> {
        let keyword = |name: &&str| {
            let index = find(name.as_bytes(), ATTRIBUTES.iter().map(|&(known, _)| known));
            Attribute::Keyword(index.expect("3.7 has the attribute") as u8)
        };
        let list =
            fixed_attributes(&words(name)?)?.iter().map(|(index, set)| (*index, set.iter().map(keyword).collect()));
        Some(AttributesId(self.module.attributes.intern(list.collect())))
    }
}
