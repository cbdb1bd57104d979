//! Reads a pipeline from text: `instcombine,gvn`, `function(instcombine)`, `scalar-replacement=100`, `default<O2>`.

use std::str::FromStr;

use super::{Error, Pipeline, Step, catalogue};

impl FromStr for Pipeline {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // Every pass walks the functions itself, so opt's nesting says nothing.
        let flat = text.replace("module(", ",").replace("function(", ",");
        if flat.matches(')').count() != text.matches('(').count() {
            return Err(Error::bad_option(text, "its brackets do not match"));
        }
        let words = flat.split(|character: char| matches!(character, ',' | ')') || character.is_whitespace());
        let steps =
            words.filter(|word| !word.is_empty()).filter_map(|word| step(word.trim_start_matches('-')).transpose());
        Ok(Self { steps: steps.collect::<Result<_, _>>()? })
    }
}

/// `None` stands for a word that asks for no pass.
fn step(word: &str) -> Result<Option<Step>, Error> {
    let (name, argument) = match word.strip_suffix('>').and_then(|word| word.split_once('<')) {
        Some(("default", level)) if level.starts_with('O') => (level, None),
        Some((name, argument)) => (name, Some(argument)),
        None => word.split_once('=').map_or((word, None), |(name, argument)| (name, Some(argument))),
    };
    let name = catalogue::find_pass(match name {
        // The input and the result are always verified, and SPIR-V's ids renumbered.
        "O0" | "verify" | "compact-ids" => return Ok(None),
        "O1" | "O2" | "O3" => "O",
        "Oz" => "Os",
        // As in spirv-opt, where it is an old name.
        "eliminate-insert-extract" => "simplify-instructions",
        name => name,
    })?;
    let argument = match (name, argument) {
        (_, None) => None,
        // DXC's switch only allows sinking, which the combiner never does.
        ("instcombine" | "dxil-instcombine", Some("NoSink" | "NoSink=0" | "NoSink=1")) => None,
        ("scalar-replacement", Some(limit)) if limit.parse::<u32>().is_ok() => Some(limit.to_owned()),
        (_, Some(argument)) => return Err(Error::bad_option(argument, format!("the pass `{name}` does not take it"))),
    };
    Ok(Some(Step { name, argument, is_in_recipe: false }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Pipeline, Error> {
        text.parse()
    }

    #[test]
    fn spellings_agree() {
        let plain = parse("merge-return,O").unwrap();
        assert_eq!(plain.steps.iter().map(|step| step.name).collect::<Vec<_>>(), ["merge-return", "O"]);
        for text in ["--merge-return -O", "module(function(merge-return),verify),default<O2>", " merge-return, O3,O0"] {
            assert_eq!(parse(text).as_ref(), Ok(&plain), "{text}");
        }
    }

    #[test]
    fn nothing_is_skipped_in_silence() {
        for text in ["function(O", "O)", "merge-return=1", "merge-return<x>", "scalar-replacement=many"] {
            assert!(matches!(parse(text), Err(Error::BadOption { .. })), "{text}");
        }
        for text in ["loop(O)", "default<fast>", "O4", "-"] {
            assert!(matches!(parse(text), Err(Error::UnknownPass { .. })), "{text}");
        }
    }
}
