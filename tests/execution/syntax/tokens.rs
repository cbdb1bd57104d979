//! Splits one line of LLVM assembly into tokens.

/// A cursor over the tokens of a line. Sigils and quotes stay part of their token.
#[derive(Clone)]
pub struct Tokens<'t> {
    items: Vec<&'t str>,
    at: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(line: &'t str) -> Self {
        let bytes = line.as_bytes();
        let mut items = Vec::new();
        let mut at = 0;
        while at < bytes.len() && bytes[at] != b';' {
            let end = token_end(bytes, at);
            if !bytes[at].is_ascii_whitespace() {
                items.push(&line[at..end]);
            }
            at = end;
        }
        Self { items, at: 0 }
    }

    pub fn append(&mut self, more: Self) {
        self.items.extend(more.items);
    }

    pub fn rest(&self) -> &[&'t str] {
        &self.items[self.at..]
    }

    /// The next token, or the empty string at the end of the line.
    pub fn peek(&self) -> &'t str {
        self.rest().first().copied().unwrap_or("")
    }

    pub fn take(&mut self) -> Result<&'t str, String> {
        let token = *self.rest().first().ok_or("the line ends early")?;
        self.at += 1;
        Ok(token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}`, found `{}`", self.peek())) }
    }

    pub fn number(&mut self) -> Result<usize, String> {
        let token = self.take()?;
        token.parse().map_err(|_| format!("`{token}` is not a number"))
    }

    /// Takes a comma that leads to another operand, rather than to an alignment or metadata.
    pub fn eat_operand_comma(&mut self) -> bool {
        matches!(self.rest(), [",", next, ..] if *next != "align" && !next.starts_with('!')) && self.eat(",")
    }

    /// Skips a parenthesised group, if one starts here.
    pub fn skip_group(&mut self) -> Result<(), String> {
        let mut depth = usize::from(self.eat("("));
        while depth > 0 {
            match self.take()? {
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}

fn token_end(bytes: &[u8], start: usize) -> usize {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"$._-+\\".contains(&byte);
    let mut at = start + usize::from(b"%@!#".contains(&bytes[start]));
    while at < bytes.len() && in_word(bytes[at]) {
        at += 1;
    }
    if bytes.get(at) == Some(&b'"') {
        let length = bytes[at + 1..].iter().position(|&byte| byte == b'"');
        return length.map_or(bytes.len(), |length| at + length + 2);
    }
    at.max(start + 1)
}
