//! Reads what stands outside function bodies.

use std::collections::HashMap;

use super::constants::Names;
use super::function;
use super::tokens::Tokens;
use super::{Global, Module};

/// The tags of an entry point's properties whose value starts with the size of a thread group.
const GROUP_SIZE_TAGS: [&str; 3] = ["4", "9", "10"];

/// The lines of a module that hold tokens, each with its text.
pub type Lines<'t> = std::vec::IntoIter<(&'t str, Tokens<'t>)>;

pub fn parse(text: &str) -> Result<Module<'_>, String> {
    let lines: Vec<_> = text
        .lines()
        .filter(|line| !line.contains("call void @llvm.dbg.") && !line.contains(" !DI"))
        .map(|line| (line.trim(), Tokens::new(line)))
        .filter(|(_, tokens)| !tokens.rest().is_empty())
        .collect();
    let mut names = Names::default();
    let mut attribute_groups = HashMap::new();
    let mut tuples = HashMap::new();
    for (_, tokens) in &lines {
        match *tokens.rest() {
            [name, "=", "type", ..] => {
                let mut definition = tokens.clone();
                (0..3).try_for_each(|_| definition.take().map(drop))?;
                names.types.insert(name, definition);
            }
            [name, "=", ..] if name.starts_with('@') => {
                names.objects.insert(name, names.objects.len() + 1);
            }
            ["attributes", name, "=", ref words @ ..] => {
                attribute_groups.insert(name, words.to_vec());
            }
            [name, "=", "!", "{", ref items @ .., "}"] => {
                // The type of an entry point with parameters has commas of its own.
                let mut depth = 0;
                let separates = |&token: &&str| {
                    depth += i32::from(token == "(") - i32::from(token == ")");
                    token == "," && depth == 0
                };
                let last_tokens = items.split(separates).filter_map(|item| item.last().copied());
                tuples.insert(name, last_tokens.collect::<Vec<_>>());
            }
            _ => {}
        }
    }

    let mut module = Module { dxil: text.contains("target triple = \"dxil"), ..Module::default() };
    let mut lines = lines.into_iter();
    while let Some((line, mut tokens)) = lines.next() {
        let located = |problem| format!("{problem}, in: {line}");
        if tokens.peek().starts_with('@') {
            module.globals.push(global(&names, &mut tokens).map_err(located)?);
        } else if matches!(tokens.peek(), "define" | "declare") && !line.contains("@llvm.dbg.") {
            let (name, mut function) = function::parse(&names, tokens, &mut lines).map_err(located)?;
            let grouped = function.attributes.iter().filter_map(|word| attribute_groups.get(word));
            function.attributes.extend(grouped.flatten().copied().collect::<Vec<_>>());
            function.group_size = group_size(&tuples, name);
            module.functions.insert(name, function);
        }
    }
    Ok(module)
}

fn global<'t>(names: &Names<'t>, tokens: &mut Tokens<'t>) -> Result<Global<'t>, String> {
    let name = tokens.take()?;
    let (mut external, mut groupshared) = (false, false);
    while !matches!(tokens.peek(), "global" | "constant") {
        groupshared |= tokens.rest().starts_with(&["addrspace", "(", "3"]);
        external |= tokens.take()? == "external";
    }
    let constant = tokens.take()? == "constant";
    let ty = names.ty(tokens)?;
    let initial = if external || groupshared { None } else { Some(names.constant(&ty, tokens)?.lanes().into()) };
    Ok(Global { name, ty, constant, groupshared, initial })
}

fn group_size(tuples: &HashMap<&str, Vec<&str>>, function: &str) -> Option<[u64; 3]> {
    let mut entries = tuples.get("!dx.entryPoints")?.iter().filter_map(|entry| tuples.get(entry));
    let entry = entries.find(|entry| entry.first() == Some(&function))?;
    let property = tuples.get(entry.get(4)?)?.chunks(2).find(|pair| GROUP_SIZE_TAGS.contains(&pair[0]))?;
    let mut sizes = tuples.get(property[1])?;
    if let Some(nested) = tuples.get(sizes.first()?) {
        sizes = nested;
    }
    let sizes: Vec<u64> = sizes.iter().filter_map(|size| size.parse().ok()).collect();
    sizes.try_into().ok()
}
