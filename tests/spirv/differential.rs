//! Random shaders give the same bits on lavapipe before and after optimisation.
//!
//! `SHADEFOLD_SEEDS` sets the number of shaders, and `SHADEFOLD_FIRST_SEED` the first. A long run is
//! `SHADEFOLD_SEEDS=5000 cargo test --release --test spirv differential::optimise -- --nocapture`.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use crate::tools::{self, GLSL_ENV, Outcome};
use crate::{lavapipe, random_glsl};

/// The passes that run alone and in random orders.
const PASSES: &[&str] = &[
    "--merge-return",
    "--inline-entry-points-exhaustive",
    "--copy-propagate-arrays",
    "--eliminate-common-uniform",
    "--ccp",
    "--combine-access-chains",
    "--eliminate-dead-branches",
    "--eliminate-dead-code-aggressive",
    "--eliminate-dead-functions",
    "--eliminate-dead-stores",
    "--eliminate-dead-variables",
    "--eliminate-redundant-loads",
    "--if-conversion",
    "--loop-unroll",
    "--merge-blocks",
    "--private-to-local",
    "--reduce-load-size",
    "--redundancy-elimination",
    "--reuse-uniform-loads",
    "--scalar-replacement",
    "--simplify-instructions",
    "--ssa-rewrite",
    "--vector-dce",
];

pub fn seeds(first: u64, count: u64) -> Range<u64> {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = setting("SHADEFOLD_FIRST_SEED", first);
    first..first + setting("SHADEFOLD_SEEDS", count)
}

pub fn compare(input: &[u8], output: &[u8]) -> Outcome<()> {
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
fn optimise() {
    for_each_shader(seeds(0, 30), |_, source| check_flags(source, &["-O"]));
}

#[test]
fn legalise_or_shrink() {
    let flag = |seed| if seed % 3 == 0 { "-Os" } else { "--legalize-hlsl" };
    for_each_shader(seeds(3_000_000, 12), |seed, source| check_flags(source, &[flag(seed)]));
}

/// Needs no execution: the code must be the same as that of the stripped module.
#[test]
fn debug_information_stays_valid_and_changes_no_code() {
    for_each_shader(seeds(4_000_000, 12), |seed, source| {
        let input = tools::compile(source, &[if seed % 4 == 0 { "-g" } else { "-gVS" }]);
        let described = tools::shadefold(&input, &["-O"])?;
        tools::validate(&described, GLSL_ENV)?;
        let stripped_after = tools::shadefold(&described, &["--strip-debug"])?;
        let stripped_before = tools::shadefold(&input, &["--strip-debug", "-O"])?;
        tools::validate(&stripped_after, GLSL_ENV)?;
        let same = code_of(&stripped_after) == code_of(&stripped_before);
        same.then_some(()).ok_or_else(|| "debug information changed the code".into())
    });
}

/// The words of the functions, with ids numbered by first mention, so that unused declarations do not count.
fn code_of(module: &[u8]) -> Vec<String> {
    let listing = tools::disassemble(module);
    let mut numbers = HashMap::new();
    let rename = |word: &str| {
        let next = numbers.len();
        let is_numbered = word.strip_prefix('%').is_some_and(|id| id.parse::<u32>().is_ok()) || word.starts_with("%_");
        if is_numbered { format!("%{}", numbers.entry(word.to_owned()).or_insert(next)) } else { word.to_owned() }
    };
    listing.split_whitespace().skip_while(|&word| word != "OpFunction").map(rename).collect()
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

/// glslang keeps everything in variables. Only with those gone do values lose dominance, and calls meet phis.
#[test]
fn passes_on_values_in_phis() {
    for_each_shader(seeds(5_000_000, 6), |seed, source| {
        let wrapper = if seed % 2 == 0 { "--merge-return-loop" } else { "--merge-return" };
        check_flags(
            source,
            &[&["--ssa-rewrite", "--merge-blocks", "--redundancy-elimination", wrapper], PASSES].concat(),
        )
    });
}

#[test]
fn a_wrong_module_is_noticed() {
    let source = random_glsl::generate(0);
    let wrong = source.replace("void main() {", "void main() { SLOT(6u) += 1u;");
    let verdict = compare(&tools::compile(&source, &[]), &tools::compile(&wrong, &[]));
    assert!(verdict.unwrap_err().starts_with("word "));
}
