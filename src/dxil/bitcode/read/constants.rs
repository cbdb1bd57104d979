//! Blocks of constants.

use smallvec::SmallVec;

use super::{Decoded, Reader, Record, Records, compare, look_up, malformed};
use crate::dxil::bitcode::codes::{constant, decode_signed};
use crate::dxil::limits::MAX_NESTING;
use crate::dxil::model::keywords::CASTS;
use crate::dxil::model::{ConstantKind, Operation, Type, TypeId, Value};

/// The records of one block. A constant may name a later one, so all are read before any is decoded.
struct Pending {
    /// The number of the first.
    first: usize,
    records: Records<TypeId>,
}

fn too_deep() -> String {
    format!("a constant holds itself, or nests deeper than the limit of {MAX_NESTING}")
}

impl Reader<'_> {
    pub(super) fn constants(&mut self) -> Decoded<()> {
        let mut ty = self.module.add_type(Type::Int(32));
        let mut pending = Pending { first: self.tables.values.len(), records: Records::new() };
        let mut room = Vec::new();
        while let Some(record) = self.stream.next_record(&mut room)? {
            match (record.code, record.fields) {
                (constant::SET_TYPE, &[number]) => ty = self.ty(number)?,
                _ => pending.records.push(ty, record),
            }
        }
        let mut decoded = vec![None; pending.records.len()];
        for number in pending.first..pending.first + decoded.len() {
            Block { reader: self, pending: &pending, decoded: &mut decoded, depth: 0 }.value(number as u64)?;
        }
        self.tables.values.extend(decoded.into_iter().flatten());
        Ok(())
    }

    fn add_constant(&mut self, ty: TypeId, kind: ConstantKind) -> Decoded<Value> {
        let value = self.module.add_constant(ty, kind);
        let depths = &mut self.tables.constant_depths;
        if depths.len() < self.module.constants.len() {
            let depth = |part: &Value| if let Value::Constant(id) = part { depths[id.index()] + 1 } else { 1 };
            depths.push(self.module.constant_parts(value).iter().map(depth).max().unwrap_or(0));
        }
        if depths.last().is_some_and(|&depth| depth > MAX_NESTING) { Err(too_deep()) } else { Ok(value) }
    }

    /// A number's words, cut to its type.
    fn bits(&self, ty: TypeId, words: impl Iterator<Item = u64>) -> Decoded<ConstantKind> {
        let width = self.module.width(ty).ok_or("a number has a type that is not a number's")?;
        let cut = |(word, below): (u64, u32)| word & (u64::MAX >> 64_u32.saturating_sub(width - below));
        let mut words: SmallVec<_> = words.zip((0..width).step_by(64)).map(cut).collect();
        // Equal numbers are one constant, however many zeros lead them.
        words.truncate(words.iter().rposition(|&word| word != 0).map_or(1, |top| top + 1));
        Ok(ConstantKind::Bits(words))
    }
}

struct Block<'a, 'b> {
    reader: &'a mut Reader<'b>,
    pending: &'a Pending,
    decoded: &'a mut [Option<Value>],
    depth: usize,
}

impl Block<'_, '_> {
    fn value(&mut self, number: u64) -> Decoded<Value> {
        let Some(index) = number.checked_sub(self.pending.first as u64) else {
            return match self.reader.tables.values[number as usize] {
                Value::Local(_) => Err(format!("a constant holds value {number}, which is not constant")),
                value => Ok(value),
            };
        };
        let known = usize::try_from(index).ok().and_then(|index| self.pending.records.get(index));
        let (ty, record) = known.ok_or_else(|| format!("there is no constant {number}"))?;
        if let Some(value) = self.decoded[index as usize] {
            return Ok(value);
        }
        self.depth += 1;
        let kind = if self.depth > MAX_NESTING { Err(too_deep()) } else { self.kind(ty, &record) }?;
        self.depth -= 1;
        let value = self.reader.add_constant(ty, kind)?;
        self.decoded[index as usize] = Some(value);
        Ok(value)
    }

    fn values(&mut self, numbers: impl IntoIterator<Item = u64>) -> Decoded<Vec<Value>> {
        numbers.into_iter().map(|number| self.value(number)).collect()
    }

    fn kind(&mut self, ty: TypeId, record: &Record) -> Decoded<ConstantKind> {
        let fields = record.fields.iter().copied();
        match (record.code, record.fields) {
            (constant::ZERO, _) => Ok(self.reader.bits(ty, [0].into_iter()).unwrap_or(ConstantKind::Zero)),
            (constant::UNDEF, _) => Ok(ConstantKind::Undef),
            (constant::INT | constant::WIDE_INT, [_, ..]) => {
                self.reader.bits(ty, fields.map(|it| decode_signed(it).cast_unsigned()))
            }
            (constant::FLOAT, [_]) => self.reader.bits(ty, fields),
            (constant::AGGREGATE, _) => self.values(fields).map(ConstantKind::Aggregate),
            (constant::DATA | constant::STRING, _) => self.data(ty, fields),
            (constant::C_STRING, _) => self.data(ty, fields.chain([0])),
            _ => self.expression(ty, record),
        }
    }

    fn data(&mut self, ty: TypeId, elements: impl Iterator<Item = u64>) -> Decoded<ConstantKind> {
        let (Type::Array(_, element) | Type::Vector(_, element)) = self.reader.module[ty] else {
            return Err("a list of numbers is neither an array nor a vector".into());
        };
        let scalar = |bits| self.reader.add_constant(element, self.reader.bits(element, [bits].into_iter())?);
        elements.map(scalar).collect::<Decoded<_>>().map(ConstantKind::Aggregate)
    }

    fn expression(&mut self, ty: TypeId, record: &Record) -> Decoded<ConstantKind> {
        let (operation, operands) = match (record.code, record.fields) {
            (constant::BINARY, &[code, a, b]) => (self.reader.binary(code, 0, ty)?, self.values([a, b])?),
            (constant::BINARY, &[code, a, b, flags]) => (self.reader.binary(code, flags, ty)?, self.values([a, b])?),
            (constant::CAST, &[code, _, value]) => {
                (Operation::Cast(*look_up(&CASTS, code, "cast")?), self.values([value])?)
            }
            (constant::COMPARE, &[_, a, b, predicate]) => (compare(predicate, 0)?, self.values([a, b])?),
            (constant::SELECT, &[condition, a, b]) => (Operation::Select, self.values([condition, a, b])?),
            (constant::GEP | constant::INBOUNDS_GEP, fields @ [_, _, ..]) => {
                // A type and a value for each operand, after the source type if that is stated.
                let operands = self.values(fields.iter().skip(fields.len() % 2 + 1).step_by(2).copied())?;
                let module = &self.reader.module;
                let source = module.pointee(module.type_of(operands[0], &[]).expect("a constant has a type")).0;
                (Operation::Gep { source, inbounds: record.code == constant::INBOUNDS_GEP }, operands)
            }
            _ => return Err(malformed("a constant", record)),
        };
        Ok(ConstantKind::Expression(operation, operands))
    }
}
