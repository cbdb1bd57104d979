//! Refuses chains of types or metadata that would overflow LLVM's stack.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Fault;
use super::lexer::{Tokens, node_number};
use crate::dxil::limits::{MAX_CHAIN, MAX_NESTING};

pub(super) fn check(tokens: &Tokens) -> Result<(), Fault> {
    check_pointers(tokens)?;
    let definitions = definitions(tokens);
    let index: FxHashMap<_, _> = definitions.iter().map(|(name, _)| tokens.get(*name)).zip(0..).collect();
    // A definition that is being visited counts as flat, which cuts cycles where LLVM's walks cut them.
    let mut heights = vec![None; definitions.len()];
    for root in 0..definitions.len() {
        if heights[root].is_some() {
            continue;
        }
        heights[root] = Some(0);
        let mut stack = vec![Visit::new(root, &definitions)];
        while let Some(visit) = stack.last_mut() {
            let Some(target) = visit.next_reference(tokens, &index) else {
                heights[visit.definition] = Some(visit.height);
                stack.pop();
                continue;
            };
            let Some(height) = heights[target] else {
                heights[target] = Some(0);
                stack.push(Visit::new(target, &definitions));
                continue;
            };
            visit.pass_reference(height);
            let name = definitions[visit.definition].0;
            let (what, limit) =
                if tokens.get(name).starts_with(b"%") { ("types", MAX_NESTING) } else { ("nodes", MAX_CHAIN) };
            if visit.height > limit {
                let cause = format!("{what} hold one another deeper than the limit of {limit}");
                return Err(Fault::new(tokens.offset(name), cause));
            }
        }
    }
    Ok(())
}

/// A star nests a type as a bracket does, so a run of them shares the limit.
fn check_pointers(tokens: &Tokens) -> Result<(), Fault> {
    let (mut stars, mut at) = (0, 0);
    while at < tokens.len() {
        match tokens.get(at) {
            b"*" => stars += 1,
            b"addrspace" => at = tokens.closing(at + 1),
            b"(" | b")" | b"]" | b"}" | b">" => {}
            _ => stars = 0,
        }
        if stars > MAX_NESTING {
            return Err(Fault::new(tokens.offset(at), format!("pointers nest deeper than the limit of {MAX_NESTING}")));
        }
        at += 1;
    }
    Ok(())
}

/// The name and the bracketed body of each named type and numbered node.
fn definitions(tokens: &Tokens) -> Vec<(usize, Range<usize>)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        if tokens.get(at + 1) == b"=" && (tokens.get(at + 2) == b"type" || node_number(tokens.get(at)).is_some()) {
            let open = (at + 2..at + 5).find(|&open| tokens.closing(open) != open);
            found.extend(open.map(|open| (at, open..tokens.closing(open))));
        }
        at = tokens.closing(at) + 1;
    }
    found
}

struct Visit {
    definition: usize,
    rest: Range<usize>,
    /// How many brackets are open at the start of `rest`.
    nesting: usize,
    /// The height of the latest reference, with the stars that have followed it.
    latest: usize,
    height: usize,
}

impl Visit {
    fn new(definition: usize, definitions: &[(usize, Range<usize>)]) -> Self {
        Self { definition, rest: definitions[definition].1.clone(), nesting: 0, latest: 0, height: 0 }
    }

    /// Moves up to the next token that names a definition, but not past it.
    fn next_reference(&mut self, tokens: &Tokens, index: &FxHashMap<&[u8], usize>) -> Option<usize> {
        while !self.rest.is_empty() {
            match tokens.get(self.rest.start) {
                b"(" | b"[" | b"{" | b"<" => self.nesting += 1,
                b")" | b"]" | b"}" | b">" => self.nesting -= 1,
                b"," => self.latest = 0,
                b"*" => self.latest += 1,
                name @ [b'!' | b'%', ..] if let Some(&target) = index.get(name) => return Some(target),
                _ => {}
            }
            self.height = self.height.max(self.latest);
            self.rest.start += 1;
        }
        None
    }

    fn pass_reference(&mut self, height: usize) {
        self.latest = self.nesting + height;
        self.height = self.height.max(self.latest);
        self.rest.start += 1;
    }
}
