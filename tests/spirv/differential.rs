//! Random shaders give the same bits on lavapipe before and after optimisation.
//!
//! `SHADEFOLD_SEEDS` sets the number of shaders, and `SHADEFOLD_FIRST_SEED` the first. A long run is
//! `SHADEFOLD_SEEDS=5000 cargo test --release --test spirv differential::optimise -- --nocapture`.

use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use crate::tools::{self, GLSL_ENV, Outcome};
use crate::{lavapipe, random_glsl};

/// The passes that run alone and in random orders.
const PASSES: &[&str] =
    &["--merge-return", "--inline-entry-points-exhaustive", "--copy-propagate-arrays", "--eliminate-common-uniform"];

fn seeds(first: u64, count: u64) -> Range<u64> {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = setting("SHADEFOLD_FIRST_SEED", first);
    first..first + setting("SHADEFOLD_SEEDS", count)
}

fn compare(input: &[u8], output: &[u8]) -> Outcome<()> {
    tools::validate(output, GLSL_ENV)?;
    let (before, after) = (lavapipe::run(input), lavapipe::run(output));
    match before.iter().zip(&after).position(|(old, new)| old != new) {
        Some(word) => Err(format!("word {word} is {:#x}, not {:#x}", after[word], before[word])),
        None => Ok(()),
    }
}

/// Runs `check` on the shader of each seed. The source of each that fails is kept for a closer look.
fn for_each_shader(seeds: Range<u64>, check: impl Fn(u64, &str) -> Outcome<()>) {
    let mut faults = Vec::new();
    for seed in seeds.clone() {
        let source = random_glsl::generate(seed);
        if let Err(fault) = check(seed, &source) {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seed-{seed}.comp"));
            fs::write(&kept, source).unwrap();
            println!("{}: {fault}", kept.display());
            faults.push(seed);
        }
    }
    println!("seeds {seeds:?}: {} failed", faults.len());
    assert!(faults.is_empty(), "failing seeds: {faults:?}");
}

fn check_flags(source: &str, flags: &[&str]) -> Outcome<()> {
    let input = tools::compile(source, &[]);
    tools::shadefold(&input, flags)
        .and_then(|output| compare(&input, &output))
        .map_err(|fault| format!("{}: {fault}", flags.join(" ")))
}

#[test]
fn each_pass_alone() {
    let count = PASSES.len() as u64;
    for_each_shader(seeds(1_000_000, count), |seed, source| check_flags(source, &[PASSES[(seed % count) as usize]]));
}

#[test]
fn passes_in_any_order() {
    for_each_shader(seeds(2_000_000, 10), |seed, source| {
        let mut flags = PASSES.repeat(2);
        fastrand::Rng::with_seed(seed).shuffle(&mut flags);
        check_flags(source, &flags)
    });
}

#[test]
fn a_wrong_module_is_noticed() {
    let source = random_glsl::generate(0);
    let wrong = source.replace("void main() {", "void main() { SLOT(6u) += 1u;");
    let verdict = compare(&tools::compile(&source, &[]), &tools::compile(&wrong, &[]));
    assert!(verdict.unwrap_err().starts_with("word "));
}
