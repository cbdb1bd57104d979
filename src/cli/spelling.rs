//! Rewrites the spellings of opt, dxopt and spirv-opt into the plain one that clap reads.
//!
//! Any flag that is not an option is taken for a pass, so the library refuses unknown ones by name.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;

use super::Failure;
use super::args::Args;

/// Flags of the peers that ask for nothing here. DXC's pause and resume bracket passes that need its metadata
/// loaded. spirv-opt's relax its validator in places where ours never objects.
const ACCEPTED: [&str; 5] = [
    "hlsl-passes-pause",
    "hlsl-passes-resume",
    "before-hlsl-legalization",
    "relax-logical-pointer",
    "relax-struct-store",
];

pub(super) fn normalise(mut arguments: impl Iterator<Item = OsString>) -> Result<Vec<OsString>, Failure> {
    let mut command = Args::command();
    command.build();
    let mut speller = Speller { command, plain: arguments.next().into_iter().collect(), in_config: false };
    let mut expanded = Vec::new();
    for argument in arguments {
        match argument.to_str().and_then(|argument| argument.strip_prefix('@')) {
            Some(path) => expanded.extend(read_text(path)?.lines().filter(|line| !line.is_empty()).map(OsString::from)),
            None => expanded.push(argument),
        }
    }
    speller.push_all(expanded.into_iter())?;
    Ok(speller.plain)
}

struct Speller {
    command: clap::Command,
    plain: Vec<OsString>,
    in_config: bool,
}

impl Speller {
    fn push_all(&mut self, mut arguments: impl Iterator<Item = OsString>) -> Result<(), Failure> {
        while let Some(argument) = arguments.next() {
            if argument == "--" {
                self.plain.push(argument);
                self.plain.extend(&mut arguments);
            } else if argument.len() > 1 && argument.as_encoded_bytes().starts_with(b"-") {
                self.push_flag(argument, &mut arguments)?;
            } else if self.in_config {
                return Err(Failure::usage(format!("-Oconfig: `{}` is not a flag", argument.display())));
            } else {
                self.plain.push(argument);
            }
        }
        Ok(())
    }

    fn push_flag(&mut self, argument: OsString, rest: &mut impl Iterator<Item = OsString>) -> Result<(), Failure> {
        let spelt = argument.to_string_lossy().into_owned();
        let flag = spelt.strip_prefix("--").unwrap_or(&spelt[1..]);
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        if name == "Oconfig" {
            let path = value.map(OsString::from).or_else(|| rest.next());
            return self.push_config(path.ok_or_else(|| Failure::usage("-Oconfig needs a file"))?.into());
        }
        match self.option(name).map(|option| option.get_action().takes_values()) {
            Some(takes_value) => {
                let mut plain = OsString::from(if name.len() > 1 && !spelt.starts_with("--") { "-" } else { "" });
                plain.push(argument);
                self.plain.push(plain);
                self.plain.extend(rest.take(usize::from(takes_value && value.is_none())));
            }
            None if ACCEPTED.contains(&flag) => {}
            None if flag.strip_prefix('j').is_some_and(|count| count.parse::<usize>().is_ok()) => {
                self.plain.push(argument)
            }
            // clap refuses it, and suggests the option.
            None if self.is_misspelt_option(name) => self.plain.push(format!("--{flag}").into()),
            // dxopt puts a pass's arguments after commas.
            None => self.plain.push(match flag.split_once(',') {
                Some((pass, arguments)) => format!("--passes={pass}<{}>", arguments.replace(',', ";")).into(),
                None => format!("--passes={flag}").into(),
            }),
        }
        Ok(())
    }

    fn option(&self, name: &str) -> Option<&clap::Arg> {
        self.command.get_arguments().filter(|_| name != "O").find(|option| {
            option.get_short().is_some_and(|short| name.chars().eq([short]))
                || option.get_long() == Some(name)
                || option.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
        })
    }

    fn is_misspelt_option(&self, name: &str) -> bool {
        let mut options = self.command.get_arguments().filter_map(clap::Arg::get_long);
        options.any(|option| strsim::damerau_levenshtein(name, option) <= name.len().min(8) / 4)
            && name.parse::<shadefold::Pipeline>().is_err()
    }

    fn push_config(&mut self, path: PathBuf) -> Result<(), Failure> {
        if self.in_config {
            return Err(Failure::usage("-Oconfig may not be used inside a configuration file"));
        }
        let text = read_text(path)?;
        let words = text.lines().flat_map(|line| line.split_whitespace().take_while(|word| !word.starts_with('#')));
        self.in_config = true;
        self.push_all(words.map(OsString::from).collect::<Vec<_>>().into_iter())?;
        self.in_config = false;
        Ok(())
    }
}

/// UTF-8, or UTF-16 after a byte-order mark, as MSBuild and Windows PowerShell write it.
fn read_text(path: impl Into<PathBuf>) -> Result<String, Failure> {
    let path = path.into();
    let refusal = |cause: &dyn Display| Failure::usage(format!("{}: cannot read arguments: {cause}", path.display()));
    match encoding_rs::UTF_8.decode(&fs::read(&path).map_err(|cause| refusal(&cause))?) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(refusal(&format!("the text is not {}", encoding.name()))),
    }
}
