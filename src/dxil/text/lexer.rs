//! Splits LLVM text into tokens and pairs its brackets. Judging the syntax is left to a parser.

use std::borrow::Cow;
use std::ops::Range;

use super::Fault;
use crate::dxil::limits::MAX_NESTING;

#[derive(Clone, Copy)]
struct Token {
    start: u32,
    end: u32,
    /// For an opening bracket, the index of the token that closes it; for any other token, its own.
    last: u32,
}

pub(crate) struct Tokens<'a> {
    text: &'a [u8],
    tokens: Vec<Token>,
}

fn is_in_word(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_' | b'\\');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// LLVM skips a zero byte too, with which DXC ends its listings.
fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0
}

impl<'a> Tokens<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Result<Self, Fault> {
        if u32::try_from(text.len()).is_err() {
            return Err(Fault::new(0, "the text is larger than 4 GiB"));
        }
        let (mut tokens, mut open, mut start) = (Vec::<Token>::new(), Vec::new(), 0);
        while let Some(&first) = text.get(start) {
            if is_space(first) {
                start += 1;
                continue;
            }
            let end = token_end(text, start)?;
            let index = tokens.len();
            match first {
                b'(' | b'[' | b'{' | b'<' if open.len() == MAX_NESTING => {
                    return Err(Fault::new(start, format!("brackets nest deeper than the limit of {MAX_NESTING}")));
                }
                b'(' | b'[' | b'{' | b'<' => open.push(index),
                b')' | b']' | b'}' | b'>' => open.pop().into_iter().for_each(|at| tokens[at].last = index as u32),
                _ => {}
            }
            if first != b';' {
                tokens.push(Token { start: start as u32, end: end as u32, last: index as u32 });
            }
            start = end;
        }
        Ok(Self { text, tokens })
    }

    pub(crate) fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Empty past either end, so that looking around needs no checks.
    pub(crate) fn get(&self, index: usize) -> &'a [u8] {
        self.tokens.get(index).map_or(&[], |token| &self.text[token.start as usize..token.end as usize])
    }

    pub(crate) fn before(&self, index: usize, distance: usize) -> &'a [u8] {
        self.get(index.wrapping_sub(distance))
    }

    /// The byte at which a token starts.
    pub(crate) fn offset(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(self.text.len(), |token| token.start as usize)
    }

    /// The bytes that some tokens cover.
    pub(crate) fn span(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.offset(tokens.start);
        start..if tokens.is_empty() { start } else { self.offset(tokens.end - 1) + self.get(tokens.end - 1).len() }
    }

    pub(crate) fn source(&self, tokens: Range<usize>) -> &'a [u8] {
        &self.text[self.span(tokens)]
    }

    /// The token that closes a bracket. Any other token, and a bracket that stays open, gives its own index.
    pub(crate) fn closing(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| token.last as usize)
    }

    /// What the commas between a bracket and its partner separate.
    pub(crate) fn items(&self, open: usize) -> Vec<Range<usize>> {
        let (mut items, end) = (Vec::new(), self.closing(open));
        let (mut start, mut at) = (open + 1, open + 1);
        while at <= end {
            if at == end || self.get(at) == b"," {
                items.extend((start < at).then_some(start..at));
                start = at + 1;
            }
            at = self.closing(at) + 1;
        }
        items
    }
}

fn skip(text: &[u8], from: usize, keep: impl Fn(u8) -> bool) -> usize {
    text[from..].iter().position(|&byte| !keep(byte)).map_or(text.len(), |length| from + length)
}

fn token_end(text: &[u8], start: usize) -> Result<usize, Fault> {
    let string = |quote: usize| match skip(text, quote + 1, |byte| byte != b'"') {
        end if end < text.len() => Ok(end + 1),
        _ => Err(Fault::new(quote, "the text ends inside this string")),
    };
    match text[start] {
        b';' => Ok(skip(text, start, |byte| byte != b'\n' && byte != b'\r')),
        b'"' => string(start),
        b'%' | b'@' if text.get(start + 1) == Some(&b'"') => string(start + 1),
        b'%' | b'@' | b'!' | b'#' => Ok(skip(text, start + 1, is_in_word)),
        byte if is_in_word(byte) => Ok(skip(text, start, is_in_word)),
        byte if byte.is_ascii() => Ok(start + 1),
        _ => Err(Fault::new(start, "a character outside ASCII; a name that holds one needs quotes, as in %\"é\"")),
    }
}

/// The number of a token such as `!12`.
pub(crate) fn node_number(token: &[u8]) -> Option<u32> {
    str::from_utf8(token.strip_prefix(b"!")?).ok()?.parse().ok()
}

/// The bytes that a string token stands for.
pub(crate) fn unquote(token: &[u8]) -> Option<Cow<'_, [u8]>> {
    token.strip_prefix(b"\"")?.strip_suffix(b"\"").map(unescape)
}

pub(crate) fn unescape(mut rest: &[u8]) -> Cow<'_, [u8]> {
    if !rest.contains(&b'\\') {
        return rest.into();
    }
    let mut bytes = Vec::new();
    let digit = |digit: u8| char::from(digit).to_digit(16);
    while let [first, after @ ..] = rest {
        let (byte, after) = match *rest {
            [b'\\', b'\\', ..] => (b'\\', &rest[2..]),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high * 16 + low) as u8, &rest[3..])
            }
            _ => (*first, after),
        };
        bytes.push(byte);
        rest = after;
    }
    bytes.into()
}
