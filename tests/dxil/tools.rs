//! Runs shadefold, LLVM 14's tools and DXC's.

use std::fs;
use std::path::Path;
use std::process::Command;

use shadefold::{Dialect, Format, Options, Output, Pipeline};

pub use crate::dxc::folder as dxc_folder;

pub fn attempt(input: impl AsRef<[u8]>, passes: &str, edit: impl FnOnce(&mut Options)) -> Result<Output, String> {
    let mut options = Options::default();
    edit(&mut options);
    let pipeline = if passes.is_empty() { Pipeline::default() } else { passes.parse().unwrap() };
    pipeline.run_on_bytes(input.as_ref(), &options).map_err(|error| error.to_string())
}

#[track_caller]
pub fn run(input: impl AsRef<[u8]>, passes: &str) -> Vec<u8> {
    attempt(input, passes, |_| {}).unwrap().bytes
}

#[track_caller]
pub fn text(input: impl AsRef<[u8]>, passes: &str) -> String {
    String::from_utf8(attempt(input, passes, |options| options.text = true).unwrap().bytes).unwrap()
}

#[track_caller]
pub fn assert_refused(input: impl AsRef<[u8]>, expected: &str) {
    let message = attempt(input, "", |_| {}).map(drop).expect_err(expected);
    assert!(message.contains(expected), "expected `{expected}` in: {message}");
}

#[track_caller]
pub fn old_bitcode(text: &str) -> Vec<u8> {
    let edit = |options: &mut Options| (options.dialect, options.emit) = (Some(Dialect::Llvm37), Some(Format::Bitcode));
    attempt(text, "", edit).unwrap().bytes
}

/// The lines that are not empty, without comments. No string of the tests holds a semicolon.
pub fn statements(text: impl AsRef<[u8]>) -> Vec<String> {
    let text = String::from_utf8_lossy(text.as_ref());
    let lines = text.lines().map(|line| line.split(';').next().unwrap().trim_end().to_owned());
    lines.filter(|line| !line.is_empty()).collect()
}

/// Runs `program INPUT ARGUMENTS -o OUTPUT`, which must succeed without a warning, and gives the output.
#[track_caller]
pub fn tool(program: impl AsRef<Path>, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let (program, folder) = (program.as_ref(), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("input"), input).unwrap();
    let flag = if program.ends_with("dxc") { "-Fo" } else { "-o" };
    let mut command = Command::new(program);
    let finished = command.current_dir(&folder).arg("input").args(arguments).args([flag, "output"]).output().unwrap();
    let said = String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat()).into_owned();
    assert!(finished.status.success() && !said.contains("warning: ignoring"), "{command:?} said: {said}");
    fs::read(folder.path().join("output")).unwrap()
}
