//! Rewrites the debug nodes of 3.7 text for LLVM 14. A field that has no place there moves into a note.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::notes;
use super::upgrade::Edits;
use crate::dxil::model::debug::{TAGS, local_variable_tag};
use crate::dxil::text::lexer::{Tokens, node_number};

pub(super) struct DebugNodes<'a> {
    tokens: &'a Tokens<'a>,
    /// The token that follows `!N =` and `distinct`, by N.
    definitions: FxHashMap<u32, usize>,
    /// The compile unit that lists each subprogram.
    units: FxHashMap<u32, u32>,
    /// Above every node's number.
    next_number: u64,
}

/// A node that is being rewritten.
#[derive(Default)]
struct Rewrite<'a> {
    fields: Vec<(&'a [u8], Vec<u8>)>,
    /// Each field that was taken out, with what its note holds.
    lost: Vec<(&'static str, Vec<u8>)>,
    changed: bool,
    needs_distinct: bool,
}

impl Rewrite<'_> {
    fn get(&self, name: &str) -> Option<&[u8]> {
        self.fields.iter().find(|(field, _)| *field == name.as_bytes()).map(|(_, value)| &value[..])
    }

    fn take(&mut self, name: &str) -> Option<Vec<u8>> {
        let index = self.fields.iter().position(|(field, _)| *field == name.as_bytes())?;
        self.changed = true;
        Some(self.fields.remove(index).1)
    }

    fn put(&mut self, name: &'static str, value: Vec<u8>) {
        self.changed = true;
        self.fields.push((name.as_bytes(), value));
    }

    /// The node becomes distinct, so that it cannot merge with one that differs only in this field.
    fn lose(&mut self, name: &'static str, prefix: &str, suffix: &[u8]) {
        if let Some(value) = self.take(name) {
            self.lost.push((name, [prefix.as_bytes(), &value, suffix].concat()));
            self.needs_distinct = true;
        }
    }
}

fn variable_expression(variable: &[u8]) -> Vec<u8> {
    [b"!DIGlobalVariableExpression(var: ", variable, b", expr: !DIExpression())"].concat()
}

impl<'a> DebugNodes<'a> {
    pub(super) fn new(tokens: &'a Tokens<'a>) -> Self {
        let mut nodes = Self { tokens, definitions: FxHashMap::default(), units: FxHashMap::default(), next_number: 0 };
        let mut units = Vec::new();
        for at in (0..tokens.len()).filter(|at| tokens.get(at + 1) == b"=") {
            let Some(number) = node_number(tokens.get(at)) else { continue };
            let start = if tokens.get(at + 2) == b"distinct" { at + 3 } else { at + 2 };
            nodes.definitions.insert(number, start);
            nodes.next_number = nodes.next_number.max(u64::from(number) + 1);
            units.extend((tokens.get(start) == b"!DICompileUnit").then_some((number, start)));
        }
        for (unit, start) in units {
            let listed = nodes.list(nodes.fields(start).get("subprograms").unwrap_or_default());
            nodes.units.extend(listed.into_iter().filter_map(node_number).map(|subprogram| (subprogram, unit)));
        }
        nodes
    }

    fn definition(&self, reference: &[u8]) -> Option<usize> {
        self.definitions.get(&node_number(reference)?).copied()
    }

    /// The operands of the tuple that a reference names.
    fn list(&self, reference: &[u8]) -> Vec<&'a [u8]> {
        let start = self.definition(reference).filter(|&start| self.tokens.get(start) == b"!");
        let items = start.map(|start| self.tokens.items(start + 1)).unwrap_or_default();
        items.into_iter().map(|item| self.tokens.source(item)).collect()
    }

    fn fields(&self, start: usize) -> Rewrite<'a> {
        let field =
            |item: Range<usize>| (self.tokens.get(item.start), self.tokens.source(item.start + 2..item.end).into());
        Rewrite { fields: self.tokens.items(start + 1).into_iter().map(field).collect(), ..Rewrite::default() }
    }

    /// `start` is a token such as `!DISubprogram`.
    pub(super) fn upgrade(&mut self, start: usize, edits: &mut Edits) {
        let tokens = self.tokens;
        let is_distinct = tokens.before(start, 1) == b"distinct";
        let equals = start.wrapping_sub(1 + usize::from(is_distinct));
        let name = Some(tokens.before(equals, 1)).filter(|_| tokens.get(equals) == b"=");
        let Some(mut node) = self.rewrite(start, name.unwrap_or_default()) else { return };
        let becomes_distinct = node.needs_distinct && !is_distinct;
        // A node without a number cannot have notes. DXC prints none, and LLVM will name the field that it lacks.
        if !(node.changed || becomes_distinct) || (name.is_none() && node.needs_distinct) {
            return;
        }
        if becomes_distinct {
            node.lost.push((notes::UNIQUED, b"null".into()));
        }
        let fields: Vec<_> = node.fields.iter().map(|(field, value)| [field, &b": "[..], value].concat()).collect();
        let marker: &[u8] = if becomes_distinct { b"distinct " } else { b"" };
        let mut text = [marker, tokens.get(start), b"(", &fields.join(&b", "[..]), b")"].concat();
        for (field, value) in node.lost {
            text.extend(format!(" !{} = !{{!{1}}} !{1} = !{{", notes::FIELDS, self.next_number).bytes());
            text.extend([name.unwrap_or_default(), b", !\"", field.as_bytes(), b"\", ", &value, b"}"].concat());
            self.next_number += 1;
        }
        edits.replace(tokens.span(start..tokens.closing(start + 1) + 1), &[&text]);
    }

    fn rewrite(&self, start: usize, name: &[u8]) -> Option<Rewrite<'a>> {
        let rule: fn(&Self, &mut Rewrite, &[u8]) = match self.tokens.get(start) {
            b"!DICompileUnit" => Self::compile_unit,
            b"!DISubprogram" => Self::subprogram,
            b"!DIGlobalVariable" => {
                |_, node, name| node.lose("variable", "", &[b", ", &*variable_expression(name)].concat())
            }
            b"!DILocalVariable" => |_, node, _| local_variable(node),
            // DXC leaves a random number there for some built-in types.
            b"!DIBasicType" => |_, node, _| {
                let number = node.get("encoding").and_then(|text| str::from_utf8(text).ok()?.parse::<u32>().ok());
                if number.is_some_and(|number| number > u8::MAX.into()) {
                    node.lose("encoding", "i32 ", b"");
                }
            },
            b"!DIModule" => |_, node, _| node.lose("isysroot", "!", b""),
            b"!DINamespace" => |_, node, _| {
                node.lose("file", "", b"");
                node.lose("line", "i32 ", b"");
            },
            _ => return None,
        };
        let is_closed = self.tokens.closing(start + 1) != start + 1;
        is_closed.then(|| {
            let mut node = self.fields(start);
            rule(self, &mut node, name);
            node
        })
    }

    fn compile_unit(&self, node: &mut Rewrite, _: &[u8]) {
        node.needs_distinct = true;
        node.lose("subprograms", "", b"");
        let globals = self.list(node.get("globals").unwrap_or_default());
        let is_bare =
            |global: &&[u8]| self.definition(global).is_some_and(|at| self.tokens.get(at) == b"!DIGlobalVariable");
        if globals.iter().any(is_bare) {
            let wrapped: Vec<_> =
                globals.iter().map(|it| if is_bare(it) { variable_expression(it) } else { it.to_vec() }).collect();
            node.take("globals");
            node.put("globals", [b"!{", &*wrapped.join(&b", "[..]), b"}"].concat());
        }
    }

    fn subprogram(&self, node: &mut Rewrite, name: &[u8]) {
        node.lose("function", "", b"");
        if let Some(variables) = node.take("variables") {
            node.put("retainedNodes", variables);
        }
        if node.get("spFlags").is_none() && node.get("isDefinition") != Some(b"false") {
            node.needs_distinct = true;
            if let (None, Some(unit)) = (node.get("unit"), node_number(name).and_then(|it| self.units.get(&it))) {
                node.put("unit", format!("!{unit}").into());
            }
        }
    }
}

/// The tag needs a note only where it does not follow from the argument's number.
fn local_variable(node: &mut Rewrite) {
    let Some(tag) = node.take("tag") else { return };
    let implied = local_variable_tag(node.get("arg").is_some_and(|number| number != b"0"));
    if let Some((code, _)) = TAGS.iter().find(|(code, keyword)| keyword.as_bytes() == tag && *code != implied) {
        node.put("tag", code.to_string().into());
        node.lose("tag", "i32 ", b"");
    }
}
