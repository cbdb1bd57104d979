//! Infinity and NaN, which folding brings and WGSL has no literal for.

use rustc_hash::FxHashMap;

use crate::spirv::module::Use;
use crate::spirv::prelude::*;

impl Module {
    pub(super) fn is_non_finite(&self, constant: Id) -> bool {
        let exponent = match (self.op(self.ty(constant)), self.operands(self.ty(constant))) {
            (Op::TypeFloat, [Literal(16)]) => 0x1f << 10,
            (Op::TypeFloat, [Literal(32)]) => 0xff << 23,
            (Op::TypeFloat, [Literal(64)]) => 0x7ff << 52,
            _ => return false,
        };
        self.scalar_bits(constant).is_some_and(|bits| bits & exponent == exponent)
    }

    /// Each function computes those that it uses from their bits, and the composites around them.
    pub(super) fn hide_non_finite_constants(&mut self) {
        let (mut constants, mut hidden) = (Vec::new(), IdSet::default());
        for global in self.section(Section::Globals) {
            let holds_one =
                self.op(global) == Op::ConstantComposite && self.args(global).any(|it| hidden.contains(&it));
            if holds_one || self.is_non_finite(global) {
                hidden.insert(global);
                constants.push(global);
            }
        }
        let mut made = FxHashMap::default();
        // A composite is built before its members are looked at, so it is among their users by then.
        for &constant in constants.iter().rev() {
            let is_code = |found: &Use| self.block_of(found.user).is_some() && !self.op(found.user).is_variable();
            for Use { user, index } in self.uses(constant).filter(is_code).collect::<Vec<_>>() {
                let entry = self.entry_block(self.function_of(user).unwrap_or(Id::NONE));
                let value = *made.entry((constant, entry)).or_insert_with(|| self.compute(constant, entry));
                self.set_arg(user, index, value);
            }
            self.remove_if_unnamed(constant);
        }
    }

    fn compute(&mut self, constant: Id, entry: Id) -> Id {
        let (ty, at) = (self.ty(constant), At::Before(self.first_open(entry)));
        let (Some(width), Some(bits)) = (self.width(ty), self.scalar_bits(constant)) else {
            let members = Operands::from(self.operands(constant));
            return self.insert(at, Op::CompositeConstruct, ty, &members);
        };
        if width == 32 || self.has_capability(if width == 16 { Capability::Int16 } else { Capability::Int64 }) {
            return self.cast_from_bits(at, ty, width, bits);
        }
        // With no integer of its width, arithmetic made it, and so a NaN has no payload to keep.
        let value = if width == 16 { half::f16::from_bits(bits as u16).to_f32() } else { f64::from_bits(bits) as f32 };
        let float = self.intern(Op::TypeFloat, Id::NONE, &[Literal(32)]);
        let single = self.cast_from_bits(at, float, 32, value.to_bits().into());
        self.insert(at, Op::FConvert, ty, &[Ref(single)])
    }

    fn cast_from_bits(&mut self, at: At, ty: Id, width: u32, bits: u64) -> Id {
        let integer = self.int_type(width, false);
        let integer = self.scalar_constant(integer, bits);
        self.insert(at, Op::Bitcast, ty, &[Ref(integer)])
    }
}
