//! Runs each file of `llvm-tests/`: its RUN lines, its snapshot, and a second run that must change nothing.

#![cfg(feature = "llvm14")]

#[path = "../support/dxc.rs"]
mod dxc;

use std::path::Path;
use std::process::{Command, Output};

use tempfile::NamedTempFile;

const SHADEFOLD: &str = env!("CARGO_BIN_EXE_shadefold");

fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// One side of a RUN line, with `file` for `%s`.
fn command(words: &str, file: &Path) -> Command {
    let mut words = words.split_whitespace().map(|word| if word == "%s" { file.as_os_str() } else { word.as_ref() });
    let program = words.next().unwrap();
    let mut command = Command::new(if program == "shadefold" { SHADEFOLD.as_ref() } else { program });
    command.args(words);
    command
}

/// Lines such as `shadefold %s -instcombine -S | FileCheck %s`, split at the pipe.
fn run_lines(case: &Path) -> Vec<(String, String)> {
    let source = std::fs::read_to_string(case).unwrap();
    let lines = source.lines().filter_map(|line| line.strip_prefix("; RUN:"));
    let halves = lines.map(|line| line.split_once('|').expect("a RUN line pipes into FileCheck"));
    halves.map(|(optimise, check)| (optimise.into(), check.into())).collect()
}

fn saved(text: &str) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".ll").unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

/// Gives what the command printed.
fn run(case: &Path, optimise: &str, check: &str) -> String {
    let text = succeed(&mut command(optimise, case));
    let output = saved(&text);
    succeed(command(check, case).arg("--input-file").arg(output.path()));
    assert_eq!(code(&succeed(&mut command(optimise, output.path()))), code(&text), "a second run changes {case:?}");
    code(&text)
}

/// Without comments, which list predecessors in an order that depends on the history of the module.
fn code(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.starts_with("; ModuleID") && !line.starts_with("source_filename"));
    lines.flat_map(|line| [line.split("; preds").next().unwrap().trim_end(), "\n"]).collect()
}

#[test]
fn llvm_tests() {
    insta::glob!("../../llvm-tests", "*.ll", |case| {
        let outputs: Vec<String> = run_lines(case)
            .iter()
            .map(|(optimise, check)| format!("; RUN:{optimise}|{check}\n{}", run(case, optimise, check)))
            .collect();
        assert!(!outputs.is_empty(), "{case:?} has no RUN line");
        insta::with_settings!({ snapshot_path => "../../llvm-tests/snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!("output", outputs.join("\n"));
        });
    });
}

#[test_with::env(DXC_BIN)]
#[test]
fn dxc_verifies_each_result_in_its_dialect() {
    let mut verified = 0;
    insta::glob!("../../llvm-tests", "*.ll", |case| {
        for (optimise, _) in run_lines(case).iter().filter(|(optimise, _)| !optimise.contains("dialect=14")) {
            let text = succeed(&mut command(optimise, case));
            if text.contains("dxil-ms-dx") {
                let output = saved(&text);
                succeed(
                    Command::new(dxc::folder().join("opt")).args(["-verify", "-disable-output"]).arg(output.path()),
                );
                verified += 1;
            }
        }
    });
    assert!(verified > 0);
}

/// No text of LLVM 3.7 has a `source_filename`, so one sends a case to LLVM in place of the model.
#[test]
fn the_model_and_llvm_give_the_same_dxil() {
    let mut compared = 0;
    insta::glob!("../../llvm-tests", "*.ll", |case| {
        let source = std::fs::read_to_string(case).unwrap();
        let for_llvm = saved(&format!("source_filename = \"\"\n{source}"));
        for (optimise, _) in run_lines(case).iter().filter(|_| source.contains("dxil-ms-dx")) {
            let Output { stdout, stderr, .. } = command(optimise, case).arg("--time-passes").output().unwrap();
            if !String::from_utf8_lossy(&stderr).contains("(read into LLVM)") {
                assert_eq!(String::from_utf8(stdout).unwrap(), succeed(&mut command(optimise, for_llvm.path())));
                compared += 1;
            }
        }
    });
    assert!(compared > 10, "only {compared} cases went through the model");
}
