//! The quick, seeded cousin of the fuzz targets: no damage kills the command, alone or in a batch.

use crate::sandbox::{SPIRV, Sandbox, dxil_as};

const COPIES: usize = 250;

/// Mostly one flipped bit; otherwise a cut, or a word that is overwritten, lost or repeated.
fn damaged(whole: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    let at = random.usize(..bytes.len() - 4);
    let word = at & !3..(at & !3) + 4;
    match random.u8(..10) {
        0 => bytes.truncate(at),
        1 => bytes[word].fill(0xff),
        2 => bytes[word].copy_from_slice(&random.u32(..64).to_le_bytes()),
        3 => drop(bytes.drain(word)),
        4 => drop(bytes.splice(word.start..word.start, whole[word].iter().copied())),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
    bytes
}

/// Runs a batch of damaged copies and one whole one. Returns each failed file with its error.
fn survive(sandbox: &Sandbox, whole: &[u8], extension: &str) -> Vec<(String, String)> {
    let mut random = fastrand::Rng::with_seed(7);
    for index in 0..COPIES {
        sandbox.write(format!("in/{index:03}.{extension}"), damaged(whole, &mut random));
    }
    sandbox.write(format!("in/whole.{extension}"), whole);
    let run = sandbox.run("in -O -j2 --memory-limit 512 --out-dir out --report report.json").exits(1, &[]);
    assert_eq!(sandbox.read(format!("out/whole.{extension}")), sandbox.run(&format!("in/whole.{extension} -O")).ok());

    let report = sandbox.json("report.json");
    let failure = |file: &serde_json::Value| Some((file["input"].as_str()?.into(), file["error"].as_str()?.into()));
    let failures: Vec<(String, String)> = report["files"].as_array().unwrap().iter().filter_map(failure).collect();
    assert!(failures.len() > COPIES / 4);
    assert_eq!(sandbox.tree("out").len() + failures.len(), COPIES + 1);
    assert!(failures.iter().all(|(file, _)| run.stderr.contains(&format!("error: {file}: "))));
    failures
}

fn is_crash((_, error): &&(String, String)) -> bool {
    error.contains("the process that read it")
}

/// Our own readers need no child process to shield them.
#[track_caller]
fn never_crashes(whole: &[u8], extension: &str) {
    assert_eq!(survive(&Sandbox::new(), whole, extension).iter().find(is_crash), None);
}

#[test]
fn spirv() {
    never_crashes(&SPIRV, "spv");
}

#[test]
fn dxil_text() {
    never_crashes(&Sandbox::new().run("b.ll").ok(), "ll");
}

#[test]
fn dxil_bitcode() {
    never_crashes(&dxil_as("bitcode"), "bc");
}

#[cfg(feature = "llvm14")]
#[test]
fn bitcode_that_crashes_llvm() {
    let sandbox = Sandbox::new();
    let bitcode = sandbox.shell("llvm-as < b.ll").ok();
    let failures = survive(&sandbox, &bitcode, "bc");
    for place in ["bitcode, byte ", "LLVM bitcode: before the function bodies: ", "LLVM bitcode: in @main: "] {
        assert!(failures.iter().any(|(_, error)| error.starts_with(place)), "no error starts with `{place}`");
    }
    let crashes: Vec<_> = failures.iter().filter(is_crash).collect();
    assert!(!crashes.is_empty(), "LLVM survived all of it, so this shows nothing");
    for (file, _) in crashes.into_iter().take(10) {
        sandbox.write("alone", "old");
        sandbox.run(&format!("{file} -O --memory-limit 512 -o alone")).exits(1, &[file]);
        assert_eq!(sandbox.read("alone"), b"old");
    }
}
