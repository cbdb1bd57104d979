//! That each constant fits its type.

use super::{Checked, Invalid, Verifier, form, require};
use crate::dxil::model::{Constant, ConstantId, ConstantKind, Operation, Type, TypeId, Value};

impl Verifier<'_> {
    pub(super) fn constants(&self) -> Result<(), Invalid> {
        let mut constants = self.module.constants.iter().zip((0..).map(ConstantId));
        constants.try_for_each(|(constant, id)| self.constant(constant).map_err(self.at_value(Value::Constant(id))))
    }

    fn constant(&self, &Constant { ty, ref kind }: &Constant) -> Checked {
        let width = self.module.width(ty);
        require(self.is_value(ty), "no constant can have its type")?;
        match kind {
            ConstantKind::Undef => Ok(()),
            ConstantKind::Zero => require(width.is_none() && self.sized[ty.index()], "its type has no such zero"),
            ConstantKind::Bits(words) => {
                let fits = |width: u32| match width.checked_sub(64 * (words.len() as u32 - 1)) {
                    Some(top @ 1..) => words[words.len() - 1].unbounded_shr(top) == 0,
                    _ => false,
                };
                require(!words.is_empty() && width.is_some_and(fits), "the number does not fit its type")
            }
            ConstantKind::Aggregate(parts) => require(self.are_members(ty, parts), "its members do not fit its type"),
            ConstantKind::Expression(operation, operands) => {
                use Operation::*;
                let is_known = matches!(operation, Binary(..) | Cast(_) | Compare(..) | Select | Gep { .. });
                require(is_known && form::takes(operation, operands.len()), "DXIL has no such constant")?;
                self.computation(operation, operands, ty, &[])
            }
        }
    }

    fn are_members(&self, ty: TypeId, parts: &[Value]) -> bool {
        let mut types = parts.iter().map(|&part| self.module.type_of(part, &[]));
        match self.module[ty] {
            Type::Array(length, element) | Type::Vector(length, element) => {
                parts.len() as u64 == length && types.all(|ty| ty == Some(element))
            }
            _ => self.module.fields(ty).is_some_and(|fields| types.eq(fields.types.iter().copied().map(Some))),
        }
    }
}
