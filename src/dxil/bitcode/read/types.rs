//! The table of types.

use rustc_hash::FxHashMap;

use super::{Decoded, Reader, Record, look_up, malformed, narrow, text};
use crate::dxil::bitcode::codes::ty;
use crate::dxil::limits::{MAX_INT_WIDTH, too_tall, types_too_deep};
use crate::dxil::model::{Fields, Name, Struct, Type, TypeId};

/// The named structs that were used before their records, by number.
type Forward = FxHashMap<u64, TypeId>;

impl Reader<'_> {
    pub(super) fn ty(&self, number: u64) -> Decoded<TypeId> {
        look_up(&self.tables.types, number, "type").copied()
    }

    pub(super) fn types(&mut self) -> Decoded<()> {
        let (mut forward, mut name) = (Forward::default(), Name::new());
        self.records(|reader, record| {
            let ty = match record.code {
                ty::COUNT => return Ok(()),
                ty::STRUCT_NAME => {
                    name = text(record.fields);
                    return Ok(());
                }
                ty::STRUCT | ty::OPAQUE => reader.named_struct(record, std::mem::take(&mut name), &mut forward),
                _ => reader.literal_type(record, &mut forward)?,
            };
            reader.tables.types.push(ty);
            Ok(())
        })?;
        if let Some(number) = forward.keys().min() {
            return Err(format!("type {number} is used early, but is no named struct"));
        }
        too_tall(&self.module).map_or(Ok(()), |_| Err(types_too_deep()))
    }

    fn part(&mut self, number: u64, forward: &mut Forward) -> TypeId {
        if let Some(&ty) = self.tables.types.get(number as usize).or_else(|| forward.get(&number)) {
            return ty;
        }
        self.module.structs.push(Struct::default());
        let ty = self.module.add_type(Type::Struct(self.module.structs.len() as u32 - 1));
        forward.insert(number, ty);
        ty
    }

    fn parts(&mut self, numbers: &[u64], forward: &mut Forward) -> Vec<TypeId> {
        numbers.iter().map(|&number| self.part(number, forward)).collect()
    }

    fn named_struct(&mut self, record: &Record, name: Name, forward: &mut Forward) -> TypeId {
        let number = self.tables.types.len() as u64;
        let ty = self.part(number, forward);
        let fields = match (record.code, record.fields) {
            (ty::STRUCT, [packed, types @ ..]) => {
                Some(Fields { types: self.parts(types, forward), packed: *packed != 0 })
            }
            _ => None,
        };
        forward.remove(&number);
        let Type::Struct(index) = self.module[ty] else { unreachable!("a type that is used early is a struct") };
        self.module.structs[index as usize] = Struct { name, fields };
        ty
    }

    fn literal_type(&mut self, record: &Record, forward: &mut Forward) -> Decoded<TypeId> {
        let ty = match (record.code, record.fields) {
            (ty::VOID, _) => Type::Void,
            (ty::HALF, _) => Type::Half,
            (ty::FLOAT, _) => Type::Float,
            (ty::DOUBLE, _) => Type::Double,
            (ty::LABEL, _) => Type::Label,
            (ty::METADATA, _) => Type::Metadata,
            (ty::INT, &[width @ 1..=MAX_INT_WIDTH]) => Type::Int(width as u32),
            (ty::POINTER, &[to]) => Type::Pointer { to: self.part(to, forward), space: 0 },
            (ty::POINTER, &[to, space]) => Type::Pointer { to: self.part(to, forward), space: narrow(space)? },
            (ty::ARRAY, &[length, element]) => Type::Array(length, self.part(element, forward)),
            (ty::VECTOR, &[lanes, element]) => Type::Vector(lanes, self.part(element, forward)),
            (ty::TUPLE, [packed, types @ ..]) => {
                Type::Tuple(Fields { types: self.parts(types, forward), packed: *packed != 0 })
            }
            (ty::FUNCTION, [variadic, result, parameters @ ..]) => Type::Function {
                result: self.part(*result, forward),
                parameters: self.parts(parameters, forward),
                variadic: *variadic != 0,
            },
            _ => return Err(malformed("a type", record)),
        };
        Ok(self.module.add_type(ty))
    }
}
