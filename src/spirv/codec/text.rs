//! Prints a module in the syntax of `spirv-as`.

use std::fmt::Write;

use super::binary::{Binary, RawInstruction};
use super::fields::{self, Field};
use super::names::Names;
use crate::spirv::grammar::{Enumeration, Op, Parameter};
use crate::spirv::module::ExtSet;
use crate::spirv::module::strings::string_bytes;
use crate::spirv::{Error, Module};

impl Module {
    /// What the assembler has no syntax for is printed as raw words, like `!0x30123 !7`. Ids then keep their numbers,
    /// for `spirv-as --preserve-numeric-ids`.
    pub(crate) fn text(&self) -> Result<String, Error> {
        let words = self.words()?;
        let binary = Binary::new(&words)?;
        let names = if self.input.opaque.is_empty() { Names::new(&binary) } else { Names::default() };
        let printer = Printer { binary: &binary, names };
        let mut lines = Vec::with_capacity(binary.instruction_count());
        let mut fields = Vec::new();
        let mut next_is_raw = false;
        for raw in binary.instructions().rev() {
            // A switch on the result of an unknown instruction cannot be split here, as that result has no type.
            if fields::split(&binary, raw, &mut fields).is_err() {
                fields = vec![Field::Opaque(raw.operands)];
            }
            // The assembler would take raw words for more operands of the instruction before them.
            let line = printer.spelled(raw, &fields).filter(|_| !(next_is_raw && is_open_ended(raw.op)));
            next_is_raw = line.is_none();
            lines.push(line.unwrap_or_else(|| printer.raw(raw, &fields)));
        }
        let (major, minor) = self.version();
        let mut text = format!("; SPIR-V\n; Version: {major}.{minor}\n");
        lines.iter().rev().for_each(|line| _ = writeln!(text, "{line}"));
        Ok(text)
    }
}

fn is_open_ended(op: Op) -> bool {
    op.grammar()
        .is_none_or(|grammar| grammar.parameters.iter().any(|parameter| !matches!(parameter, Parameter::One(_))))
}

struct Printer<'a> {
    binary: &'a Binary<'a>,
    names: Names,
}

impl Printer<'_> {
    fn spelled(&self, raw: RawInstruction, fields: &[Field]) -> Option<String> {
        let is_unknown_set = |number| matches!(self.binary.import(number), Some((ExtSet::Other, None)));
        if raw.result.is_some_and(is_unknown_set) {
            return None;
        }
        let result = raw.result.map(|result| format!("%{} =", self.names.of(result))).unwrap_or_default();
        let mut line = format!("{result:>14} {}", raw.op);
        for field in raw.ty.map(Field::Id).iter().chain(fields) {
            line.push(' ');
            line += &self.field(*field)?;
        }
        Some(line)
    }

    fn field(&self, field: Field) -> Option<String> {
        Some(match field {
            Field::Id(number) => format!("%{}", self.names.of(number)),
            Field::Integer(word) => word.to_string(),
            Field::Float(word) => float(word.into(), 32),
            Field::Text(words) => {
                let text = String::from_utf8(string_bytes(words.iter().copied())).ok()?;
                // Other control characters have no escape, and would reach the terminal.
                if text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t')) {
                    return None;
                }
                format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
            }
            Field::Number(words, ty) => number(self.binary, words, ty)?,
            Field::Enum(word, enumeration) => enumerant(word, enumeration)?,
            Field::Named(_, name) => name.to_owned(),
            Field::Unnamed(_) | Field::Opaque(_) => return None,
        })
    }

    fn raw(&self, raw: RawInstruction, fields: &[Field]) -> String {
        let mut line = format!("{:>14} !{:#x}", "", self.binary.words[raw.offset]);
        for &field in [raw.ty, raw.result].map(|id| id.map(Field::Id)).iter().flatten().chain(fields) {
            match field {
                Field::Id(number) => _ = write!(line, " %{}", self.names.of(number)),
                Field::Integer(word) | Field::Float(word) | Field::Enum(word, _) | Field::Named(word, _) => {
                    _ = write!(line, " !{word}");
                }
                Field::Text(words) | Field::Number(words, _) | Field::Unnamed(words) | Field::Opaque(words) => {
                    words.iter().for_each(|word| _ = write!(line, " !{word}"));
                }
            }
        }
        line + &format!(" ; {}", raw.op)
    }
}

fn enumerant(word: u32, enumeration: &Enumeration) -> Option<String> {
    let names = enumeration.parts(word).map(|part| Some(enumeration.value(part)?.name));
    Some(names.collect::<Option<Vec<_>>>()?.join("|"))
}

/// A literal of the type `ty`, unless the assembler would not give the same words for any spelling.
pub(super) fn number(binary: &Binary, words: &[u32], ty: u32) -> Option<String> {
    let bits = match *words {
        [low] => u64::from(low),
        [low, high] => u64::from(low) | u64::from(high) << 32,
        _ => return None,
    };
    let ty = binary.definition(ty)?;
    match (ty.op, ty.operands) {
        (Op::TypeInt, &[width, 0]) => (width == 64 || bits >> width == 0).then(|| bits.to_string()),
        (Op::TypeInt, &[width, _]) => {
            let value = (bits << (64 - width)) as i64 >> (64 - width);
            (words.len() == 2 || value as u32 == words[0]).then(|| value.to_string())
        }
        (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => (width == 64 || bits >> width == 0).then(|| float(bits, width)),
        _ => None,
    }
}

/// Decimal for normal numbers that Rust can print exactly, and hexadecimal for the rest.
fn float(bits: u64, width: u32) -> String {
    match width {
        32 if f32::from_bits(bits as u32).is_normal() => return format!("{:?}", f32::from_bits(bits as u32)),
        64 if f64::from_bits(bits).is_normal() => return format!("{:?}", f64::from_bits(bits)),
        _ => {}
    }
    let (fraction_bits, bias): (u32, i64) = match width {
        16 => (10, 15),
        32 => (23, 127),
        _ => (52, 1023),
    };
    let sign = if bits >> (width - 1) == 1 { "-" } else { "" };
    let mask = (1 << fraction_bits) - 1;
    let (mut fraction, mut exponent) = (bits & mask, (bits >> fraction_bits) as i64 & (2 * bias + 1));
    if exponent == 0 {
        if fraction == 0 {
            return format!("{sign}0.0");
        }
        let shift = fraction_bits - fraction.ilog2();
        (fraction, exponent) = (fraction << shift & mask, 1 - i64::from(shift));
    }
    // Infinities and NaNs take the exponent that follows the largest finite one.
    let digits = fraction_bits.div_ceil(4) as usize;
    format!("{sign}0x1.{:0digits$x}p{:+}", fraction << (4 * digits as u32 - fraction_bits), exponent - bias)
}
