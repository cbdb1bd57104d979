//! Shrinks a random function for as long as it still shows its fault.

use crate::random::words;

/// `shows_fault` must say no to a module that is not valid.
pub fn reduce(module: &str, shows_fault: impl Fn(&str) -> bool) -> String {
    let mut lines: Vec<String> = module.lines().map(str::to_owned).collect();
    loop {
        let size = lines.concat().len();
        for index in (0..lines.len()).rev() {
            let smaller =
                simplifications(&lines, index).into_iter().find(|candidate| shows_fault(&candidate.join("\n")));
            lines = smaller.unwrap_or(lines);
        }
        if lines.concat().len() >= size {
            break;
        }
    }
    drop_unused_parameters(&lines).join("\n")
}

/// Smaller modules that differ at the line `index`.
fn simplifications(lines: &[String], index: usize) -> Vec<Vec<String>> {
    let Some(line) = lines.get(index) else { return Vec::new() };
    let words: Vec<&str> = words(line).collect();
    let without = [&lines[..index], &lines[index + 1..]].concat();
    match words[..] {
        ["br", "i1", ..] | ["switch", ..] => {
            let targets = words.windows(2).filter(|pair| pair[0] == "label");
            let branch_to = |target| [&lines[..index], &[format!("  br label {target}")], &lines[index + 1..]].concat();
            targets.map(|pair| pruned(branch_to(pair[1]))).collect()
        }
        ["br", "label", target] => match lines.get(index + 1) {
            Some(next) if label(next).as_deref() == Some(target) => {
                let current = lines[..index].iter().rev().find_map(|line| label(line)).unwrap_or_default();
                vec![renamed(&[&lines[..index], &lines[index + 2..]].concat(), target, &current)]
            }
            _ => Vec::new(),
        },
        [name, "=", ref operands @ ..] if without.iter().any(|line| mentions(line, name)) => {
            let Some((ty, _)) = name.rsplit_once('.').filter(|(ty, _)| *ty != "%t") else { return Vec::new() };
            let same_type =
                operands.iter().filter(|operand| operand.starts_with(&format!("{ty}.")) && **operand != name);
            let others =
                (0..3).map(|number| format!("{ty}.{number}")).chain(same_type.map(|operand| operand.to_string()));
            others.map(|other| renamed(&without, name, &other)).collect()
        }
        ["call" | "store" | "declare", ..] | [_, "=", ..] => vec![without],
        [_] if label(line).is_some() => {
            Some(pruned(lines.to_vec())).filter(|pruned| pruned != lines).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn mentions(line: &str, name: &str) -> bool {
    line.contains(name) && words(line).any(|word| word == name)
}

/// The name of the block that starts at this line.
fn label(line: &str) -> Option<String> {
    line.strip_suffix(':').map(|name| format!("%{name}"))
}

fn renamed(lines: &[String], old: &str, new: &str) -> Vec<String> {
    let rename = |piece: &str| {
        let word = piece.trim_end_matches([' ', ',', ')']);
        if word == old { piece.replacen(old, new, 1) } else { piece.to_owned() }
    };
    lines.iter().map(|line| line.split_inclusive([' ', ',', ')']).map(rename).collect()).collect()
}

/// Drops the blocks that nothing branches to, and the phi inputs of edges that are gone.
fn pruned(lines: Vec<String>) -> Vec<String> {
    let mut edges = Vec::new();
    let mut kept = Vec::new();
    let (mut block, mut live) = (String::new(), true);
    // Each block of a random function comes after a predecessor, if it has one.
    for line in lines {
        if let Some(name) = label(&line) {
            live = block.is_empty() || edges.iter().any(|(_, to)| *to == name);
            block = name;
        }
        live |= line == "}";
        if live {
            let targets = line.split("label ").skip(1).filter_map(|rest| rest.split([',', ' ']).next());
            edges.extend(targets.map(|to| (block.clone(), to.to_owned())));
            kept.push(line);
        }
    }
    for line in &mut kept {
        block = label(line).unwrap_or(block);
        if let Some((head, inputs)) = line.split_once(" [ ").filter(|(head, _)| head.contains("= phi ")) {
            let mut left = edges.clone();
            let has_edge = |input: &&str| {
                let edge = left.iter().position(|(from, to)| *to == block && input.ends_with(&format!(" {from}")));
                edge.map(|edge| left.swap_remove(edge)).is_some()
            };
            let inputs: Vec<&str> = inputs.trim_end_matches(" ]").split(" ], [ ").filter(has_edge).collect();
            *line = format!("{head} [ {} ]", inputs.join(" ], [ "));
        }
    }
    kept
}

fn drop_unused_parameters(lines: &[String]) -> Vec<String> {
    let is_used = |parameter: &&str| {
        let name = parameter.rsplit(' ').next().unwrap_or_default();
        lines.iter().filter(|line| mentions(line, name)).count() > 1
    };
    let shortened = |line: &String| {
        let (head, rest) = line.split_once('(').filter(|_| line.starts_with("define"))?;
        let (parameters, tail) = rest.split_once(')')?;
        Some(format!("{head}({}){tail}", parameters.split(", ").filter(is_used).collect::<Vec<_>>().join(", ")))
    };
    lines.iter().map(|line| shortened(line).unwrap_or_else(|| line.clone())).collect()
}
