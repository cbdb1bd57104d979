//! Prints names, types and values.

use std::fmt::{self, Display, Write};

use super::print::Printer;
use crate::dxil::model::{Constant, ConstantKind, Fields, Module, Operation, Type, TypeId, Value};

/// The inside of a string.
pub(super) struct Escaped<'a>(pub(super) &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        escape(f, self.0, |byte| matches!(byte, b' '..=b'~') && byte != b'\\' && byte != b'"')
    }
}

pub(super) fn escape(out: &mut impl Write, bytes: &[u8], is_plain: impl Fn(u8) -> bool) -> fmt::Result {
    bytes
        .iter()
        .try_for_each(|&byte| if is_plain(byte) { out.write_char(byte.into()) } else { write!(out, "\\{byte:02X}") })
}

/// A name, in quotes if it needs them.
pub(super) struct Identifier<'a>(pub(super) &'a [u8]);

impl Display for Identifier<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_');
        let looks_numeric = matches!(self.0, [] | [b'0'..=b'9', ..]);
        match str::from_utf8(self.0) {
            Ok(name) if !looks_numeric && self.0.iter().all(is_plain) => f.write_str(name),
            _ => write!(f, "\"{}\"", Escaped(self.0)),
        }
    }
}

impl Printer<'_> {
    fn name(&mut self, sigil: char, name: &[u8], number: u32) -> fmt::Result {
        if name.is_empty() { write!(self, "{sigil}{number}") } else { write!(self, "{sigil}{}", Identifier(name)) }
    }

    pub(super) fn struct_name(&mut self, index: usize) -> fmt::Result {
        self.name('%', &self.module.structs[index].name, self.struct_numbers[index])
    }

    pub(super) fn ty(&mut self, ty: TypeId) -> fmt::Result {
        match &self.module[ty] {
            Type::Void => self.write_str("void"),
            Type::Half => self.write_str("half"),
            Type::Float => self.write_str("float"),
            Type::Double => self.write_str("double"),
            Type::Label => self.write_str("label"),
            Type::Metadata => self.write_str("metadata"),
            Type::Int(width) => write!(self, "i{width}"),
            Type::Pointer { to, space } => {
                self.ty(*to)?;
                self.when(*space != 0, format_args!(" addrspace({space})"))?;
                self.write_char('*')
            }
            Type::Array(length, element) => self.sequence('[', *length, *element, ']'),
            Type::Vector(lanes, element) => self.sequence('<', *lanes, *element, '>'),
            Type::Tuple(fields) => self.fields(fields),
            Type::Struct(index) => self.struct_name(*index as usize),
            Type::Function { result, parameters, variadic } => {
                self.ty(*result)?;
                self.write_str(" (")?;
                self.list(parameters.iter().copied(), Self::ty)?;
                self.when(*variadic, if parameters.is_empty() { "..." } else { ", ..." })?;
                self.write_char(')')
            }
        }
    }

    fn sequence(&mut self, open: char, length: u64, element: TypeId, close: char) -> fmt::Result {
        write!(self, "{open}{length} x ")?;
        self.ty(element)?;
        self.write_char(close)
    }

    pub(super) fn fields(&mut self, fields: &Fields) -> fmt::Result {
        self.braces(&fields.types, fields.packed, Self::ty)
    }

    fn braces<T: Copy>(&mut self, items: &[T], packed: bool, print: fn(&mut Self, T) -> fmt::Result) -> fmt::Result {
        let padding = if items.is_empty() { "" } else { " " };
        self.when(packed, '<')?;
        write!(self, "{{{padding}")?;
        self.list(items.iter().copied(), print)?;
        write!(self, "{padding}}}")?;
        self.when(packed, '>')
    }

    pub(super) fn type_of(&mut self, value: Value) -> fmt::Result {
        match self.module.type_of(value, self.locals) {
            Some(ty) => self.ty(ty),
            None => self.write_str(if matches!(value, Value::Block(_)) { "label" } else { "metadata" }),
        }
    }

    pub(super) fn typed(&mut self, value: Value) -> fmt::Result {
        self.type_of(value)?;
        self.write_char(' ')?;
        self.value(value)
    }

    pub(super) fn typed_as(&mut self, ty: TypeId, value: Value) -> fmt::Result {
        self.ty(ty)?;
        self.write_char(' ')?;
        self.value(value)
    }

    pub(super) fn value(&mut self, value: Value) -> fmt::Result {
        let module = self.module;
        match value {
            Value::Global(index) => {
                self.name('@', &module.globals[index as usize].symbol.name, self.symbol_numbers[index as usize])
            }
            Value::Function(index) => {
                let number = self.symbol_numbers[module.globals.len() + index as usize];
                self.name('@', &module.functions[index as usize].symbol.name, number)
            }
            Value::Constant(id) => self.constant(&module[id]),
            Value::Local(index) => {
                self.name('%', &self.locals[index as usize].name, self.local_numbers[index as usize])
            }
            Value::Block(index) => write!(self, "%{}", self.block_labels[index as usize].clone()),
            Value::Metadata(id) => self.metadata(Some(id)),
            Value::LocalMetadata(index) => self.typed(Value::Local(index)),
        }
    }

    fn constant(&mut self, constant: &Constant) -> fmt::Result {
        let module = self.module;
        match (&constant.kind, &module[constant.ty]) {
            (ConstantKind::Zero, Type::Pointer { .. }) => self.write_str("null"),
            (ConstantKind::Zero, _) => self.write_str("zeroinitializer"),
            (ConstantKind::Undef, _) => self.write_str("undef"),
            (ConstantKind::Bits(words), Type::Int(1)) => write!(self, "{}", words[0] != 0),
            (ConstantKind::Bits(words), &Type::Int(width)) => self.integer(words, width),
            (ConstantKind::Bits(words), Type::Half) => write!(self, "0xH{:04X}", words[0]),
            (ConstantKind::Bits(words), Type::Float) => self.float(widen(words[0] as u32)),
            (ConstantKind::Bits(words), _) => self.float(words[0]),
            (ConstantKind::Aggregate(parts), _) => self.aggregate(constant.ty, parts),
            (ConstantKind::Expression(operation, operands), _) => {
                self.mnemonic(operation)?;
                self.write_str(" (")?;
                if let Operation::Gep { source, .. } = operation {
                    self.ty(*source)?;
                    self.write_str(", ")?;
                }
                self.list(operands.iter().copied(), Self::typed)?;
                if let Operation::Cast(_) = operation {
                    self.write_str(" to ")?;
                    self.ty(constant.ty)?;
                }
                self.write_char(')')
            }
        }
    }

    fn aggregate(&mut self, ty: TypeId, parts: &[Value]) -> fmt::Result {
        let module = self.module;
        let (open, close) = match module[ty] {
            Type::Array(_, element)
                if module[element] == Type::Int(8)
                    && let Some(bytes) = bytes(module, parts) =>
            {
                return write!(self, "c\"{}\"", Escaped(&bytes));
            }
            Type::Array(..) => ('[', ']'),
            Type::Vector(..) => ('<', '>'),
            _ => return self.braces(parts, module.fields(ty).is_some_and(|fields| fields.packed), Self::typed),
        };
        self.write_char(open)?;
        self.list(parts.iter().copied(), Self::typed)?;
        self.write_char(close)
    }

    /// In decimal, with a sign. Words that are missing at the top are zero.
    fn integer(&mut self, words: &[u64], width: u32) -> fmt::Result {
        if width <= 64 {
            return write!(self, "{}", (words[0] << (64 - width)).cast_signed() >> (64 - width));
        }
        if width <= 128 {
            let bits = u128::from(words[0]) | u128::from(words.get(1).copied().unwrap_or(0)) << 64;
            return write!(self, "{}", (bits << (128 - width)).cast_signed() >> (128 - width));
        }
        self.write_str("u0x0")?;
        words.iter().rev().skip_while(|&&word| word == 0).try_for_each(|word| write!(self, "{word:016X}"))
    }

    /// In decimal where six digits give back the same value, else as the bits of a double.
    fn float(&mut self, bits: u64) -> fmt::Result {
        let value = f64::from_bits(bits);
        let decimal = format!("{value:.6e}");
        match decimal.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
            Some((digits, exponent)) if decimal.parse() == Ok(value) => write!(self, "{digits}e{exponent:+03}"),
            _ => write!(self, "0x{bits:X}"),
        }
    }
}

fn bytes(module: &Module, parts: &[Value]) -> Option<Vec<u8>> {
    parts.iter().map(|&part| module.bits(part).map(|bits| bits as u8)).collect()
}

/// The double with a float's value. A conversion by the processor would quiet a signalling NaN.
fn widen(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
}
