//! What the command prints about itself: passes, rules and shell completions.

use std::collections::HashSet;

use clap::{Arg, ArgAction, CommandFactory};

use super::args::Args;

/// The list that the arguments ask for, if any.
pub(super) fn requested(args: &Args) -> Option<Vec<u8>> {
    let passes = args.list_passes.then(passes);
    passes.or_else(|| args.list_rules.then(rules)).map(String::into_bytes).or_else(|| args.completions.map(completions))
}

fn passes() -> String {
    let passes = shadefold::passes();
    let width = passes.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    let groups = passes.chunk_by(|a, b| a.ir == b.ir).map(|group| {
        let rows: String = group.iter().map(|pass| format!("  {:width$}  {}\n", pass.name, pass.summary)).collect();
        format!("{}:\n{rows}", group[0].ir)
    });
    groups.collect::<Vec<_>>().join("\n")
}

fn rules() -> String {
    let rules = shadefold::rules();
    let width = rules.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    rules.iter().map(|rule| format!("{:width$}  {}\n", rule.name, rule.text)).collect()
}

fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let (mut passes, mut seen) = (shadefold::passes(), HashSet::new());
    passes.retain(|pass| !pass.name.starts_with('O') && seen.insert(pass.name));
    let flags =
        passes.iter().map(|pass| Arg::new(pass.name).long(pass.name).action(ArgAction::SetTrue).help(pass.summary));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command().args(flags), "shadefold", &mut script);
    script
}
