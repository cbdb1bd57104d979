//! Steps through the tokens, and words the errors of syntax.

use std::borrow::Cow;
use std::str::FromStr;

use super::{Fault, Parser, Read};
use crate::dxil::limits::MAX_ALIGNMENT;
use crate::dxil::text::lexer::unquote;

pub(super) fn decimal<T: FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Most keywords differ from the token in their first letter, which saves a call to compare the rest.
pub(super) fn find<'k>(token: &[u8], keywords: impl IntoIterator<Item = &'k str>) -> Option<usize> {
    let first = token.first()?;
    keywords.into_iter().map(str::as_bytes).position(|keyword| keyword.first() == Some(first) && keyword == token)
}

impl<'a> Parser<'a> {
    /// Empty at the end.
    pub(super) fn peek(&self) -> &'a [u8] {
        self.tokens.get(self.at)
    }

    pub(super) fn peek_second(&self) -> &'a [u8] {
        self.tokens.get(self.at + 1)
    }

    #[inline]
    pub(super) fn eat(&mut self, token: &str) -> bool {
        let is_there = self.peek() == token.as_bytes();
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    pub(super) fn expect(&mut self, token: &str) -> Read {
        if self.eat(token) { Ok(()) } else { Err(self.expected_token(token)) }
    }

    /// Takes a comma only together with the word that follows it.
    pub(super) fn eat_after_comma(&mut self, word: &str) -> bool {
        let is_there = self.peek() == b"," && self.peek_second() == word.as_bytes();
        self.at += 2 * usize::from(is_there);
        is_there
    }

    /// Takes a comma unless attachments follow it.
    pub(super) fn eat_operand_comma(&mut self) -> bool {
        !self.peek_second().starts_with(b"!") && self.eat(",")
    }

    /// The index of the keyword that comes next, if one does. An empty keyword never does.
    pub(super) fn one_of<'k>(&mut self, keywords: impl IntoIterator<Item = &'k str>) -> Option<u8> {
        let index = find(self.peek(), keywords)?;
        self.at += 1;
        Some(index as u8)
    }

    pub(super) fn number<T: FromStr>(&mut self, what: &str) -> Read<T> {
        let number = decimal(self.peek()).ok_or_else(|| self.expected(what))?;
        self.at += 1;
        Ok(number)
    }

    /// The number that follows `align`.
    pub(super) fn alignment(&mut self) -> Read<u32> {
        let bytes: u64 = self.number("an alignment")?;
        if bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT {
            return Ok(bytes as u32);
        }
        Err(self.fault(self.at - 1, format!("there is no alignment of {bytes}: it must be a power of two up to 2^29")))
    }

    pub(super) fn string(&mut self) -> Read<Cow<'a, [u8]>> {
        let string = unquote(self.peek()).ok_or_else(|| self.expected("a string in quotes"))?;
        self.at += 1;
        Ok(string)
    }

    /// Reads items with commas between them, and the token that closes the list.
    pub(super) fn list(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Read) -> Read {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(",") {
                return if self.eat(close) { Ok(()) } else { Err(self.expected(&format!("`,` or `{close}`"))) };
            }
        }
    }

    pub(super) fn collect<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = Vec::new();
        self.list(close, |parser| item(parser).map(|it| items.push(it)))?;
        Ok(items)
    }

    /// Reads something at another token, and comes back if that succeeds.
    pub(super) fn reread<T>(&mut self, token: usize, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let resume = std::mem::replace(&mut self.at, token);
        let result = read(self)?;
        self.at = resume;
        Ok(result)
    }

    pub(super) fn fault(&self, token: usize, cause: impl Into<String>) -> Fault {
        Fault::new(self.tokens.offset(token), cause)
    }

    /// A token as a message shows it.
    pub(super) fn quote(&self, token: usize) -> String {
        const LONGEST: usize = 80;
        let token = self.tokens.get(token);
        let shown = String::from_utf8_lossy(&token[..token.len().min(LONGEST)]).replace(char::is_control, "?");
        format!("`{shown}{}`", if token.len() > LONGEST { "..." } else { "" })
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> Fault {
        let found = if self.peek().is_empty() { String::new() } else { format!(", found {}", self.quote(self.at)) };
        self.fault(self.at, format!("expected {what}{found}"))
    }

    #[cold]
    fn expected_token(&self, token: &str) -> Fault {
        self.expected(&format!("`{token}`"))
    }

    /// For what a later LLVM added.
    pub(super) fn too_new(&self, token: usize, what: &str) -> Fault {
        self.fault(token, format!("LLVM 3.7 has no {what}"))
    }

    /// Says so where the end of the text is the cause, or may be.
    pub(super) fn blame_end(&self, fault: Fault) -> Fault {
        let count = self.tokens.len();
        let end = self.tokens.offset(count);
        if fault.offset == end {
            Fault::new(end, format!("the text ends early: {}", fault.cause))
        } else if self.at + 1 >= count && self.tokens.span(0..count).end == end {
            Fault::new(fault.offset, format!("{}; the text ends there, and may be cut short", fault.cause))
        } else {
            fault
        }
    }
}
