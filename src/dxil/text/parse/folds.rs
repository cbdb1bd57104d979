//! What every LLVM does to a constant expression as it reads it, where the model or DXC's bytes depend on that.

use super::instructions::Code;
use super::{Parser, Read};
use crate::dxil::model::{ConstantKind, Operation, Type, TypeId, Value};

/// Each index of an insertion nests the result deeper without a bracket, which the limit on brackets would count.
const LONGEST_PATH: usize = 4;

impl Parser<'_> {
    /// Whether a constant GEP plainly stays within a global, or just past it.
    pub(super) fn is_in_bounds(&self, source: TypeId, operands: &[Value]) -> bool {
        let [Value::Global(global), first, path @ ..] = operands else { return false };
        let step = |ty: TypeId, &index: &Value| {
            let index = self.natural(index)?;
            let is_outside =
                matches!(self.module[ty], Type::Array(length, _) | Type::Vector(length, _) if index >= length);
            self.module.member(ty, Some(index)).filter(|_| !is_outside)
        };
        !self.may_be_null(*global)
            && match self.natural(*first) {
                Some(0) => path.iter().try_fold(source, step).is_some(),
                Some(1) => path.iter().all(|&index| self.natural(index) == Some(0)),
                _ => false,
            }
    }

    /// An integer that is not negative.
    fn natural(&self, value: Value) -> Option<u64> {
        let Type::Int(width) = self.module[self.module.type_of(value, &[])?] else { return None };
        self.module.bits(value).filter(|bits| bits >> (width - 1) == 0)
    }

    /// The model has no constant that takes an aggregate apart or builds one, so it gets the result. `None` if that
    /// depends on an address.
    pub(super) fn fold_members(&mut self, (operation, operands, ty): &Code) -> Read<Option<Value>> {
        let Some(ty) = *ty else { return Ok(None) };
        let lane = |parser: &Self, index| u32::try_from(parser.module.bits(index)?).ok();
        Ok(match (operation, &operands[..]) {
            (Operation::ExtractValue(path), &[whole]) => self.extract(whole, path)?,
            (Operation::InsertValue(path), &[whole, part]) => self.insert(whole, path, part)?,
            (Operation::ExtractElement, &[whole, index]) if let Some(lane) = lane(self, index) => {
                self.extract(whole, &[lane])?
            }
            (Operation::InsertElement, &[whole, part, index]) if let Some(lane) = lane(self, index) => {
                self.insert(whole, &[lane], part)?
            }
            (Operation::Shuffle, &[first, second, mask]) => self.shuffle([first, second], mask, ty)?,
            _ => None,
        })
    }

    fn members(&mut self, whole: Value) -> Read<Option<(TypeId, Vec<Value>)>> {
        let Value::Constant(id) = whole else { return Ok(None) };
        let ty = self.module[id].ty;
        let length = match (&self.module[ty], self.module.fields(ty)) {
            (&(Type::Array(length, _) | Type::Vector(length, _)), _) => length,
            (_, fields) => fields.map_or(0, |fields| fields.types.len() as u64),
        };
        self.expand(usize::try_from(length).unwrap_or(usize::MAX).saturating_mul(size_of::<Value>()))?;
        let is_zero = match &self.module[id].kind {
            ConstantKind::Aggregate(parts) => return Ok(Some((ty, parts.clone()))),
            ConstantKind::Zero => true,
            ConstantKind::Undef => false,
            _ => return Ok(None),
        };
        let mut parts = Vec::new();
        for index in 0..length {
            let member = self.module.member(ty, Some(index)).expect("the index is below the length");
            let kind = if is_zero { self.zero(member)? } else { ConstantKind::Undef };
            parts.push(self.module.add_constant(member, kind));
        }
        Ok(Some((ty, parts)))
    }

    fn extract(&mut self, mut whole: Value, path: &[u32]) -> Read<Option<Value>> {
        for &index in path {
            let Some((ty, parts)) = self.members(whole)? else { return Ok(None) };
            whole = parts.get(index as usize).copied().unwrap_or_else(|| self.undefined_lane(ty));
        }
        Ok(Some(whole))
    }

    fn undefined_lane(&mut self, vector: TypeId) -> Value {
        let lane = self.module.member(vector, None).expect("only the index of a lane can be out of range");
        self.module.add_constant(lane, ConstantKind::Undef)
    }

    fn insert(&mut self, mut whole: Value, path: &[u32], part: Value) -> Read<Option<Value>> {
        if matches!(part, Value::Local(_)) || path.len() > LONGEST_PATH {
            return Ok(None);
        }
        let mut outer = Vec::new();
        for &index in path {
            let Some((ty, parts)) = self.members(whole)? else { return Ok(None) };
            let Some(&inner) = parts.get(index as usize) else {
                return Ok(Some(self.module.add_constant(ty, ConstantKind::Undef)));
            };
            whole = inner;
            outer.push((ty, parts, index));
        }
        Ok(Some(outer.into_iter().rev().fold(part, |part, (ty, mut parts, index)| {
            parts[index as usize] = part;
            self.module.add_constant(ty, self.aggregate_of(parts))
        })))
    }

    fn shuffle(&mut self, [first, second]: [Value; 2], mask: Value, ty: TypeId) -> Read<Option<Value>> {
        let (Some((_, mut lanes)), Some((_, more)), Some((_, mask))) =
            (self.members(first)?, self.members(second)?, self.members(mask)?)
        else {
            return Ok(None);
        };
        lanes.extend(more);
        let undefined = self.undefined_lane(ty);
        let pick = |&index: &Value| match self.module.bits(index) {
            Some(index) => lanes.get(usize::try_from(index).ok()?).copied(),
            None => {
                matches!(index, Value::Constant(id) if self.module[id].kind == ConstantKind::Undef).then_some(undefined)
            }
        };
        let picked: Option<Vec<_>> = mask.iter().map(pick).collect();
        Ok(picked.map(|parts| self.module.add_constant(ty, self.aggregate_of(parts))))
    }
}
