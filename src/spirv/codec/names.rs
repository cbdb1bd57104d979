//! Readable, distinct names for the ids in a listing.

use rustc_hash::{FxHashMap, FxHashSet};

use super::binary::{Binary, RawInstruction};
use super::fields::{self, Field};
use crate::spirv::grammar::Op;
use crate::spirv::module::strings::decode_string;

/// Nested types would otherwise get names as long as the module.
const LONGEST_NAME: usize = 48;

#[derive(Default)]
pub(super) struct Names {
    by_number: FxHashMap<u32, String>,
    taken: FxHashSet<String>,
}

impl Names {
    /// An id is named by its `OpName`, or a type or scalar constant by its content.
    pub(super) fn new(binary: &Binary) -> Self {
        let mut names = Self::default();
        for raw in binary.instructions().take_while(|raw| raw.op != Op::Function) {
            match (raw.op, raw.result, raw.operands) {
                (Op::Name, _, [target, name @ ..]) => names.give(*target, &decode_string(name.iter().copied())),
                (_, Some(result), _) => names.give(result, &names.by_content(binary, raw).unwrap_or_default()),
                _ => {}
            }
        }
        names
    }

    pub(super) fn of(&self, number: u32) -> String {
        self.by_number.get(&number).cloned().unwrap_or_else(|| number.to_string())
    }

    fn give(&mut self, number: u32, wanted: &str) {
        if wanted.is_empty() || self.by_number.contains_key(&number) {
            return;
        }
        let spelled = wanted.chars().take(LONGEST_NAME).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
        let mut name: String = spelled.collect();
        if name.starts_with(|c: char| c.is_ascii_digit()) {
            name.insert(0, '_');
        }
        while !self.taken.insert(name.clone()) {
            name = format!("{name}_{number}");
        }
        self.by_number.insert(number, name);
    }

    fn by_content(&self, binary: &Binary, raw: RawInstruction) -> Option<String> {
        let sized = |stem: &str, width: u32| if width == 32 { stem.to_owned() } else { format!("{stem}{width}") };
        Some(match (raw.op, raw.operands) {
            (Op::TypeVoid, _) => "void".into(),
            (Op::TypeBool, _) => "bool".into(),
            (Op::ConstantTrue, _) => "true".into(),
            (Op::ConstantFalse, _) => "false".into(),
            (Op::TypeInt, &[width, signed]) => sized(if signed == 0 { "uint" } else { "int" }, width),
            (Op::TypeFloat, &[width, ..]) => sized("float", width),
            (Op::TypeVector, &[element, count]) => format!("v{count}{}", self.of(element)),
            (Op::TypeMatrix, &[column, count]) => format!("mat{count}{}", self.of(column)),
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..]) => format!("array_{}", self.of(element)),
            (Op::Undef, _) => format!("undef_{}", self.of(raw.ty?)),
            (Op::TypePointer | Op::Constant, _) => {
                let mut fields = Vec::new();
                fields::split(binary, raw, &mut fields).ok()?;
                match fields[..] {
                    [Field::Enum(class, classes), Field::Id(pointee)] => {
                        format!("ptr_{}_{}", classes.value(class)?.name, self.of(pointee))
                    }
                    [Field::Number(words, ty)] => {
                        format!("{}_{}", self.of(ty), super::text::number(binary, words, ty)?.replace('-', "n"))
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}
