//! The signatures of the intrinsics whose meaning a pass knows. Any other is a function like the rest.

use super::Verifier;
use crate::dxil::model::{Type, TypeId};

impl Verifier<'_> {
    /// `name` is what follows `llvm.`.
    pub(super) fn fits_intrinsic(&self, name: &[u8], signature: TypeId) -> bool {
        let module = self.module;
        let Type::Function { result, ref parameters, variadic } = module[signature] else { return false };
        let types: Vec<_> = parameters.iter().map(|&ty| &module[ty]).collect();
        let is_void = module[result] == Type::Void;
        let (is_int, is_float) = (self.is_int(module.lanes(result).1), self.is_float(module.lanes(result).1));
        let takes_own = |count| parameters.len() == count && parameters.iter().all(|&ty| ty == result);

        use Type::{Int, Metadata, Pointer};
        let words: Vec<_> = name.split(|&byte| byte == b'.').collect();
        let fits = match words[..] {
            [b"dbg", b"declare"] => is_void && matches!(types[..], [Metadata, Metadata, Metadata]),
            [b"dbg", b"value"] => is_void && matches!(types[..], [Metadata, Int(64), Metadata, Metadata]),
            // Such a call is dropped with the debug information.
            [b"dbg", ..] => is_void,
            [b"lifetime", ..] => is_void && matches!(types[..], [Int(64), Pointer { .. }]),
            [b"memcpy" | b"memmove", ..] => {
                is_void && matches!(types[..], [Pointer { .. }, Pointer { .. }, Int(_), Int(32), Int(1)])
            }
            [b"memset", ..] => is_void && matches!(types[..], [Pointer { .. }, Int(8), Int(_), Int(32), Int(1)]),
            [_, b"with", b"overflow", _] => match (&parameters[..], module.fields(result).map(|it| &it.types[..])) {
                (&[a, b], Some(&[sum, bit])) => {
                    let ((lanes, int), (bit_lanes, bit)) = (module.lanes(sum), module.lanes(bit));
                    a == sum && b == sum && self.is_int(int) && module[bit] == Int(1) && lanes == bit_lanes
                }
                _ => false,
            },
            [b"umin" | b"umax" | b"smin" | b"smax", _] => is_int && takes_own(2),
            [b"bitreverse" | b"bswap" | b"ctpop", _] => is_int && takes_own(1),
            [b"abs" | b"ctlz" | b"cttz", _] => is_int && matches!(types[..], [_, Int(1)]) && parameters[0] == result,
            [b"fabs" | b"floor" | b"ceil" | b"trunc" | b"roundeven", _] => is_float && takes_own(1),
            [b"minnum" | b"maxnum", _] => is_float && takes_own(2),
            _ => return true,
        };
        fits && !variadic
    }
}
