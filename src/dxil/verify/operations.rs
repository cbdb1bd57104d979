//! The types of the operations that only compute. Instructions and constant expressions share them.

use super::{Checked, Verifier, require};
use crate::dxil::model::{ConstantKind, Local, Operation, Type, TypeId, Value};
use crate::dxil::opcode::Opcode;

pub(super) const WRONG_RESULT: &str = "its result has the wrong type";
const UNLIKE: &str = "its operands differ in type";
const NO_VECTOR: &str = "its first operand is no vector";
const NO_INDEX: &str = "an index is no integer";
const NO_MEMBER: &str = "an index names no member";

impl Verifier<'_> {
    pub(super) fn type_of(&self, value: Value, locals: &[Local]) -> Checked<TypeId> {
        self.module.type_of(value, locals).ok_or("a block or metadata stands where a value must")
    }

    /// There must be as many operands as the operation takes.
    pub(super) fn computation(
        &self,
        operation: &Operation,
        operands: &[Value],
        result: TypeId,
        locals: &[Local],
    ) -> Checked {
        let module = self.module;
        let operand = |index: usize| self.type_of(operands[index], locals);
        let first = operand(0)?;
        let (lanes, lane) = module.lanes(first);
        let is_right = match operation {
            Operation::Binary(opcode, _) => {
                use Opcode::*;
                require(opcode.is_binary(), "it is no binary operation")?;
                require(first == operand(1)?, UNLIKE)?;
                match opcode {
                    FAdd | FSub | FMul | FDiv | FRem => require(self.is_float(lane), "it takes only floats")?,
                    _ => require(self.is_int(lane), "it takes only integers")?,
                }
                result == first
            }
            Operation::Compare(predicate, _) => {
                require(first == operand(1)?, UNLIKE)?;
                let fits =
                    if predicate.is_float() { self.is_float(lane) } else { self.is_int(lane) || self.is_pointer(lane) };
                require(fits, "its predicate is not for operands of that type")?;
                let (result_lanes, bit) = module.lanes(result);
                result_lanes == lanes && module[bit] == Type::Int(1)
            }
            Operation::Cast(opcode) => return require(self.can_cast(*opcode, first, result), "there is no such cast"),
            Operation::Select => {
                require(operand(1)? == operand(2)?, UNLIKE)?;
                let fits = module[lane] == Type::Int(1) && (lanes.is_none() || lanes == module.lanes(result).0);
                require(fits, "its condition is neither an i1 nor one for each lane")?;
                result == operand(1)?
            }
            Operation::Gep { source, .. } => return self.address(*source, operands, result, locals),
            Operation::ExtractValue(path) => result == self.member_at(first, path)?,
            Operation::InsertValue(path) => {
                require(operand(1)? == self.member_at(first, path)?, "the value is not of the member's type")?;
                result == first
            }
            Operation::ExtractElement => {
                require(lanes.is_some(), NO_VECTOR)?;
                require(self.is_int(operand(1)?), NO_INDEX)?;
                result == lane
            }
            Operation::InsertElement => {
                require(lanes.is_some(), NO_VECTOR)?;
                require(operand(1)? == lane, "the value is not of the lanes' type")?;
                require(self.is_int(operand(2)?), NO_INDEX)?;
                result == first
            }
            Operation::Shuffle => {
                require(first == operand(1)?, UNLIKE)?;
                let (picked, index) = module.lanes(operand(2)?);
                let is_mask = self.picks_below(operands[2], 2 * lanes.ok_or(NO_VECTOR)?);
                require(picked.is_some() && module[index] == Type::Int(32) && is_mask, "its mask is no list of lanes")?;
                module.lanes(result) == (picked, lane)
            }
            _ => return Err("it is no operation on values"),
        };
        require(is_right, WRONG_RESULT)
    }

    fn picks_below(&self, mask: Value, limit: u64) -> bool {
        let Value::Constant(id) = mask else { return false };
        match &self.module[id].kind {
            ConstantKind::Zero | ConstantKind::Undef => true,
            ConstantKind::Bits(words) => words[0] < limit,
            ConstantKind::Aggregate(lanes) => lanes.iter().all(|&lane| self.picks_below(lane, limit)),
            ConstantKind::Expression(..) => false,
        }
    }

    fn can_cast(&self, opcode: Opcode, from: TypeId, to: TypeId) -> bool {
        let module = self.module;
        let ((from_lanes, from), (to_lanes, to)) = (module.lanes(from), module.lanes(to));
        let (ints, floats) = ([from, to].map(|ty| self.is_int(ty)), [from, to].map(|ty| self.is_float(ty)));
        let pointers = [from, to].map(|ty| self.is_pointer(ty));
        let (from_width, to_width) = (module.width(from), module.width(to));
        let same_space = module.pointee(from).1 == module.pointee(to).1;
        let fits = match opcode {
            Opcode::Trunc => ints == [true; 2] && from_width > to_width,
            Opcode::ZExt | Opcode::SExt => ints == [true; 2] && from_width < to_width,
            Opcode::FPTrunc => floats == [true; 2] && from_width > to_width,
            Opcode::FPExt => floats == [true; 2] && from_width < to_width,
            Opcode::FPToUI | Opcode::FPToSI => floats[0] && ints[1],
            Opcode::UIToFP | Opcode::SIToFP => ints[0] && floats[1],
            Opcode::PtrToInt => pointers[0] && ints[1],
            Opcode::IntToPtr => ints[0] && pointers[1],
            Opcode::AddrSpaceCast => pointers == [true; 2] && !same_space,
            Opcode::BitCast if pointers == [true; 2] => same_space,
            Opcode::BitCast => {
                let bits = |lanes: Option<u64>, width: Option<u32>| Some(lanes.unwrap_or(1) * u64::from(width?));
                return from_width.is_some() && bits(from_lanes, from_width) == bits(to_lanes, to_width);
            }
            _ => false,
        };
        fits && from_lanes == to_lanes
    }

    fn member_at(&self, whole: TypeId, path: &[u32]) -> Checked<TypeId> {
        let member = |ty: TypeId, &index: &u32| match self.module[ty] {
            Type::Array(length, element) => (u64::from(index) < length).then_some(element),
            _ => self.module.fields(ty)?.types.get(index as usize).copied(),
        };
        path.iter().try_fold(whole, member).filter(|_| !path.is_empty()).ok_or(NO_MEMBER)
    }

    fn address(&self, source: TypeId, operands: &[Value], result: TypeId, locals: &[Local]) -> Checked {
        let module = self.module;
        let (mut lanes, base) = module.lanes(self.type_of(operands[0], locals)?);
        let Type::Pointer { to, space } = module[base] else { return Err("its base is no pointer") };
        require(to == source, "its base does not point to the stated type")?;
        require(self.sized[source.index()], "its base points to a type without a size")?;
        let mut reached = source;
        for (position, &index) in operands.iter().enumerate().skip(1) {
            let (index_lanes, int) = module.lanes(self.type_of(index, locals)?);
            require(self.is_int(int), NO_INDEX)?;
            lanes = lanes.or(index_lanes);
            require(index_lanes.is_none() || index_lanes == lanes, "its operands differ in their number of lanes")?;
            let field = || {
                let number = module.bits(index).filter(|_| module[int] == Type::Int(32))?;
                module.fields(reached)?.types.get(number as usize).copied()
            };
            reached = match module[reached] {
                _ if position == 1 => reached,
                Type::Array(_, element) | Type::Vector(_, element) => element,
                _ => field().ok_or(NO_MEMBER)?,
            };
        }
        let (result_lanes, pointer) = module.lanes(result);
        require(result_lanes == lanes && module[pointer] == Type::Pointer { to: reached, space }, WRONG_RESULT)
    }
}
