//! Rewrites what only LLVM 3.7 accepts. Text of LLVM 14 holds none of it, and passes unchanged.

use std::ops::Range;

use super::debug_nodes::DebugNodes;
use super::{native, notes};
use crate::dxil::model::debug::DWARF_OPERATIONS;
use crate::dxil::text::Fault;
use crate::dxil::text::lexer::{Tokens, unquote};

/// Replacements of byte ranges.
#[derive(Default)]
pub(super) struct Edits(Vec<(Range<usize>, Vec<u8>)>);

impl Edits {
    pub(super) fn replace(&mut self, bytes: Range<usize>, pieces: &[&[u8]]) {
        self.0.push((bytes, pieces.concat()));
    }

    /// An edit inside what another one replaces is dropped.
    fn sort(&mut self) {
        self.0.sort_by_key(|(bytes, _)| bytes.start);
        self.0.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn apply(&self, text: &[u8]) -> Vec<u8> {
        let added: usize = self.0.iter().map(|(_, new)| new.len()).sum();
        let (mut result, mut copied) = (Vec::with_capacity(text.len() + added + 1), 0);
        for (old, new) in &self.0 {
            result.extend_from_slice(&text[copied..old.start]);
            result.extend_from_slice(new);
            copied = old.end;
        }
        result.extend_from_slice(&text[copied..]);
        result
    }

    /// A byte of a replacement maps to the start of what it replaced.
    pub(super) fn original_offset(&self, edited: usize) -> usize {
        let (mut old_end, mut new_end) = (0, 0);
        for (old, new) in &self.0 {
            let start = new_end + (old.start - old_end);
            if edited < start {
                break;
            }
            if edited < start + new.len() {
                return old.start;
            }
            (old_end, new_end) = (old.end, start + new.len());
        }
        old_end + (edited - new_end)
    }
}

pub(super) fn edits(tokens: &Tokens) -> Result<Edits, Fault> {
    let mut edits = Edits::default();
    let mut debug_nodes = DebugNodes::new(tokens);
    // Where each open bracket's current item starts.
    let mut item_starts = Vec::new();
    for at in 0..tokens.len() {
        let (token, next, bytes) = (tokens.get(at), tokens.get(at + 1), tokens.span(at..at + 1));
        match token {
            b"(" | b"[" | b"{" | b"<" => item_starts.push(at + 1),
            b")" | b"]" | b"}" | b">" => drop(item_starts.pop()),
            b"," => item_starts.last_mut().into_iter().for_each(|start| *start = at + 1),
            _ if next == b":" => {}
            b"datalayout" => check_data_layout(tokens, at + 2)?,
            b"sret" | b"byval" | b"inalloca" if next != b"(" => {
                if let Some(pointee) = item_starts.last().and_then(|&start| pointee(tokens, start..at)) {
                    edits.replace(bytes, &[token, b"(", tokens.source(pointee), b")"]);
                }
            }
            b"singlethread" => edits.replace(bytes, &[br#"syncscope("singlethread")"#]),
            b"noduplicates" => edits.replace(bytes, &[b"nodeduplicate"]),
            // LLVM would rename these itself, but move them to the end of the module.
            b"@llvm.lifetime.start" | b"@llvm.lifetime.end" => edits.replace(bytes, &[token, b".p0i8"]),
            b"@llvm.dbg.value" => debug_value(tokens, at + 1, &mut edits),
            [b'!', b'D', b'I', ..] if next == b"(" => debug_nodes.upgrade(at, &mut edits),
            [b'D', b'W', b'_', b'O', ..] if tokens.get(at + 2).first().is_some_and(u8::is_ascii_digit) => {
                if let Some(old) = DWARF_OPERATIONS.iter().find(|old| old.name.as_bytes() == token) {
                    edits.replace(bytes, &[old.new_name.as_bytes()]);
                }
            }
            _ => {}
        }
    }
    edits.sort();
    Ok(edits)
}

fn check_data_layout(tokens: &Tokens, at: usize) -> Result<(), Fault> {
    let Some(layout) = unquote(tokens.get(at)) else { return Ok(()) };
    native::check_data_layout(&layout)
        .map_err(|cause| Fault::new(tokens.offset(at), format!("bad data layout: {cause}")))
}

/// The tokens of the type that a parameter points to.
fn pointee(tokens: &Tokens, parameter: Range<usize>) -> Option<Range<usize>> {
    // A parameter has few attributes, and a bound keeps a run of them from taking quadratic time.
    let star = parameter.clone().rev().take(64).find(|&at| tokens.get(at) == b"*")?;
    Some(parameter.start..if tokens.before(star, 4) == b"addrspace" { star - 4 } else { star })
}

/// Takes the offset operand out of a declaration or a call of `llvm.dbg.value`.
fn debug_value(tokens: &Tokens, open: usize, edits: &mut Edits) {
    let [_, offset, variable, _] = &tokens.items(open)[..] else { return };
    edits.replace(tokens.offset(offset.start)..tokens.offset(variable.start), &[]);
    if matches!(tokens.get(offset.start + 1), [b'-' | b'1'..=b'9', ..]) {
        let close = tokens.closing(open);
        let last = if tokens.get(close + 1).starts_with(b"#") { close + 1 } else { close };
        let end = tokens.span(last..last + 1).end;
        edits.replace(end..end, &[b", !", notes::OFFSET.as_bytes(), b" !{", tokens.source(offset.clone()), b"}"]);
    }
}

/// For each load, store and alloca, whether it states its alignment.
pub(super) fn stated_alignments(tokens: &Tokens) -> Vec<bool> {
    let (mut stated, mut is_in_access) = (Vec::new(), false);
    for at in (0..tokens.len()).filter(|at| tokens.get(at + 1) != b":") {
        match tokens.get(at) {
            b"load" | b"store" | b"alloca" => {
                stated.push(false);
                is_in_access = true;
            }
            b"align" if is_in_access => stated.last_mut().into_iter().for_each(|stated| *stated = true),
            // Whatever else can have an alignment starts with one of these.
            b"=" | b"call" | b"invoke" | b"atomicrmw" | b"cmpxchg" | b"define" | b"declare" => is_in_access = false,
            _ => {}
        }
    }
    stated
}
