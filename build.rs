//! Compiles the rewrite rules to a matcher, builds the C++ shim and links LLVM.

#[path = "build/link.rs"]
mod link;
#[path = "build/platform.rs"]
mod platform;

use std::process::ExitCode;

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
    link::llvm()?;
    Ok(())
}
