//! Runs the `.spvasm` files under `cases/`.
//!
//! `cases/FLAG/NAME.spvasm` is optimised with `--FLAG`. The result must be valid, suit [`consumers`], match the file's
//! `CHECK` lines and its snapshot, and stay the same on a second run. Comment lines steer this:
//!
//! | Line | Meaning |
//! |---|---|
//! | `; flags: A B` | Use these flags instead of the folder's |
//! | `; env: ENV` | Assemble and validate for this environment instead of `spv1.3` |
//! | `; include: NAME` | Stands for the text of `include/NAME.spvasm` |
//! | `; unchanged` | The pass must leave the module alone; without this line, it must act |
//! | `; illegal-input` | The validator must reject the input |
//! | `; executed` | The case has a head of its own, with the same interface |
//! | `; needs-more-than-naga` | The flag asks for an instruction that naga cannot read |
//! | `; not-executed` | lavapipe cannot run the input |
//!
//! A valid case that includes `head` has the interface of [`lavapipe`], and is executed before and after.

use std::fs;
use std::path::{Path, PathBuf};

use crate::tools::{self, Outcome};
use crate::{consumers, lavapipe};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/spirv")
}

pub struct Case {
    path: PathBuf,
    text: String,
    default_flag: String,
}

impl Case {
    pub fn load(folder: &str, name: &str) -> Self {
        let path = root().join("cases").join(folder).join(format!("{name}.spvasm"));
        let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        Self { path, text, default_flag: format!("--{folder}") }
    }

    fn setting(&self, name: &str) -> Option<&str> {
        self.text.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(name)?.strip_prefix(": "))
    }

    fn says(&self, word: &str) -> bool {
        self.text.lines().any(|line| line.strip_prefix("; ") == Some(word))
    }

    fn env(&self) -> &str {
        self.setting("env").unwrap_or("spv1.3")
    }

    pub fn assemble(&self) -> Outcome<Vec<u8>> {
        let expand = |line: &str| match line.strip_prefix("; include: ") {
            Some(name) => fs::read_to_string(root().join(format!("include/{name}.spvasm"))).unwrap(),
            None => format!("{line}\n"),
        };
        tools::assemble(&self.text.lines().map(expand).collect::<String>(), self.env())
    }

    /// Makes every check but the snapshot's, and returns the listing of the result.
    pub fn check(&self) -> Outcome<String> {
        let input = self.assemble()?;
        let flags: Vec<_> = self.setting("flags").unwrap_or(&self.default_flag).split(' ').collect();
        let output = tools::shadefold(&input, &flags)?;
        let listing = tools::disassemble(&output);
        self.check_output(&input, &flags, &output, &listing).map_err(|fault| format!("{fault}\n{listing}"))?;
        Ok(listing)
    }

    fn check_output(&self, input: &[u8], flags: &[&str], output: &[u8], listing: &str) -> Outcome<()> {
        let illegal = self.says("illegal-input");
        match tools::validate(input, self.env()) {
            Ok(()) => require(!illegal, "the input is legal already")?,
            Err(fault) => require(illegal, &format!("the input is invalid: {fault}"))?,
        }
        tools::validate(output, self.env())?;
        if !(illegal || self.says("needs-more-than-naga")) {
            consumers::still_accept(input, output)?;
        }
        if self.text.contains("; CHECK") {
            tools::file_check(&self.path, listing)?;
        }
        let unchanged = !illegal && output == tools::shadefold(input, &[])?;
        require(unchanged || !self.says("unchanged"), "the pass changed the module")?;
        require(!unchanged || self.says("unchanged"), "the pass did nothing")?;
        require(tools::shadefold(output, flags)? == output, "a second run changes the module")?;
        let has_interface = self.says("include: head") || self.says("executed");
        if has_interface && !(unchanged || illegal || self.says("not-executed")) {
            require(lavapipe::run(input) == lavapipe::run(output), "the results differ on lavapipe")?;
        }
        Ok(())
    }
}

fn require(holds: bool, fault: &str) -> Outcome<()> {
    holds.then_some(()).ok_or_else(|| fault.to_owned())
}

/// Checks every case in `cases/FOLDER`, and reports all that fail.
pub fn check_folder(folder: &str) {
    let entries = fs::read_dir(root().join("cases").join(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned()).collect();
    names.sort();
    assert!(!names.is_empty(), "no cases in {folder}");

    let results: Vec<_> = names.iter().map(|name| (name, Case::load(folder, name).check())).collect();
    let faults: Vec<_> = results
        .iter()
        .filter_map(|(name, result)| Some(format!("{folder}/{name}: {}", result.as_ref().err()?)))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    for (name, listing) in results {
        insta::with_settings!({
            snapshot_path => format!("snapshots/{folder}"),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, { insta::assert_snapshot!(name.as_str(), listing.unwrap()) });
    }
}
