//! Runs each file of `llvm-tests/`: its RUN lines, its snapshot, and a second run that must change nothing.

#![cfg(feature = "llvm14")]

use std::path::Path;
use std::process::{Command, Output};

const SHADEFOLD: &str = env!("CARGO_BIN_EXE_shadefold");

fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// Takes a line such as `shadefold %s -instcombine -S | FileCheck %s`, and gives what the command printed.
fn run(case: &Path, line: &str) -> String {
    let (optimise, check) = line.split_once('|').expect("a RUN line pipes into FileCheck");
    let command = |words: &str, file: &Path| {
        let mut words =
            words.split_whitespace().map(|word| if word == "%s" { file.as_os_str() } else { word.as_ref() });
        let program = words.next().unwrap();
        let mut command = Command::new(if program == "shadefold" { SHADEFOLD.as_ref() } else { program });
        command.args(words);
        command
    };
    let text = succeed(&mut command(optimise, case));
    let output = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    std::fs::write(&output, &text).unwrap();
    succeed(command(check, case).arg("--input-file").arg(output.path()));
    assert_eq!(code(&succeed(&mut command(optimise, output.path()))), code(&text), "a second run changes {case:?}");
    if let Some(dxc) =
        std::env::var_os("DXC_BIN").filter(|_| text.contains("dxil-ms-dx") && !line.contains("dialect=14"))
    {
        succeed(Command::new(Path::new(&dxc).join("opt")).args(["-verify", "-disable-output"]).arg(output.path()));
    }
    code(&text)
}

/// Without comments, which list predecessors in an order that depends on the history of the module.
fn code(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.starts_with("; ModuleID") && !line.starts_with("source_filename"));
    lines.flat_map(|line| [line.split("; preds").next().unwrap().trim_end(), "\n"]).collect()
}

#[test]
fn llvm_tests() {
    if std::env::var_os("DXC_BIN").is_none() {
        eprintln!("skipped DXC's verifier: DXC_BIN is not set");
    }
    insta::glob!("../../llvm-tests", "*.ll", |case| {
        let source = std::fs::read_to_string(case).unwrap();
        let outputs: Vec<String> = source
            .lines()
            .filter_map(|line| line.strip_prefix("; RUN:"))
            .map(|line| format!("; RUN:{line}\n{}", run(case, line)))
            .collect();
        assert!(!outputs.is_empty(), "{case:?} has no RUN line");
        insta::with_settings!({ snapshot_path => "../../llvm-tests/snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!("output", outputs.join("\n"));
        });
    });
}
