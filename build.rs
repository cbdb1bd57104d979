//! Compiles the rewrite rules to a matcher, builds the C++ shim and links LLVM.

#[path = "build/emit/mod.rs"]
mod emit;
#[cfg(feature = "llvm")]
#[path = "build/link.rs"]
mod link;
#[cfg(feature = "llvm")]
#[path = "build/platform.rs"]
mod platform;
// The prover reads what the matcher does not need.
#[allow(dead_code)]
#[path = "build/rules/mod.rs"]
mod rules;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

const RULES: &str = "src/opt/combine/rules";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build");
    println!("cargo::rerun-if-changed={RULES}");
    let matcher = emit::source(&rules::load(Path::new(RULES))?);
    fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), matcher)?;
    #[cfg(feature = "llvm")]
    link::llvm()?;
    Ok(())
}
