//! The bits of integer and float literals.

use half::f16;
use smallvec::{SmallVec, smallvec};

use super::cursor::decimal;
use super::{Parser, Read};
use crate::dxil::model::{Type, TypeId};

type Words = SmallVec<[u64; 1]>;

impl Parser<'_> {
    /// The token starts like a number.
    pub(super) fn literal(&mut self, ty: TypeId) -> Read<Words> {
        let start = self.at;
        // The lexer ends a word at a plus sign.
        self.eat("+");
        self.at += if self.peek_second() == b"+" { 3 } else { 1 };
        self.at = self.at.min(self.tokens.len());
        let text = self.tokens.source(start..self.at);
        let bits = match self.module[ty] {
            Type::Int(width) => {
                if width > 64 {
                    self.expand((width as usize / 8).saturating_mul(text.len()))?;
                }
                integer(text, width)
            }
            Type::Half | Type::Float | Type::Double => float(text, &self.module[ty]).map(|bits| smallvec![bits]),
            _ => None,
        };
        bits.ok_or_else(|| {
            let shown = text[..text.len().min(80)].escape_ascii();
            let hint = match self.module[ty] {
                Type::Half | Type::Float if double(text).is_some() => ", which cannot hold it exactly",
                _ => "",
            };
            self.fault(start, format!("`{shown}` is no value of type {}{hint}", self.spell(ty)))
        })
    }
}

/// As in LLVM, what does not fit is cut off.
fn integer(text: &[u8], width: u32) -> Option<Words> {
    let (radix, digits) = match text {
        [b'u' | b's', b'0', b'x', digits @ ..] => (16, digits),
        [b'-', digits @ ..] | digits => (10, digits),
    };
    let mut words: Words = smallvec![0; width.div_ceil(64) as usize];
    for &digit in digits {
        multiply_add(&mut words, radix.into(), char::from(digit).to_digit(radix)?.into());
    }
    match text[0] {
        _ if digits.is_empty() => return None,
        b'-' => {
            words.iter_mut().for_each(|word| *word = !*word);
            multiply_add(&mut words, 1, 1);
        }
        // LLVM takes the highest bit that is set for the sign.
        b's' if let Some(top) = words.iter().rposition(|&word| word != 0) => {
            words[top] |= u64::MAX << words[top].ilog2();
            words[top + 1..].fill(u64::MAX);
        }
        _ => {}
    }
    *words.last_mut()? &= u64::MAX >> (width.wrapping_neg() % 64);
    Some(words)
}

fn multiply_add(words: &mut [u64], factor: u64, mut carry: u64) {
    for word in words {
        (*word, carry) = word.carrying_mul(factor, carry);
    }
}

fn hexadecimal(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok().filter(|_| digits[0].is_ascii_hexdigit())
}

/// Every type of float is written as a double.
fn double(text: &[u8]) -> Option<u64> {
    match text {
        [b'0', b'x', digits @ ..] => hexadecimal(digits),
        _ => decimal::<f64>(text).filter(|_| text.contains(&b'.')).map(f64::to_bits),
    }
}

fn float(text: &[u8], ty: &Type) -> Option<u64> {
    if let Some(digits) = text.strip_prefix(b"0xH") {
        return hexadecimal(digits).filter(|&bits| *ty == Type::Half && bits <= u16::MAX.into());
    }
    let bits = double(text)?;
    let value = f64::from_bits(bits);
    match ty {
        Type::Half if value.is_nan() => narrow_nan(bits, 16, 10),
        Type::Float if value.is_nan() => narrow_nan(bits, 32, 23),
        Type::Half => Some(f16::from_f64(value)).filter(|it| it.to_f64() == value).map(|it| it.to_bits().into()),
        Type::Float => Some(value as f32).filter(|&it| f64::from(it) == value).map(|it| it.to_bits().into()),
        _ => Some(bits),
    }
}

/// A conversion by the processor would quiet a signalling NaN.
fn narrow_nan(bits: u64, width: u32, fraction: u32) -> Option<u64> {
    let lost = 52 - fraction;
    let magnitude = (bits >> lost) & ((1 << (width - 1)) - 1);
    (bits.trailing_zeros() >= lost).then_some(bits >> 63 << (width - 1) | magnitude)
}
