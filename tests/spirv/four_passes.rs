//! The cases of inlining, merge-return, copy propagation and common uniforms.

use crate::cases::check_folder;
use crate::format::optimise;
use crate::{random_glsl, tools};

#[test]
fn inline() {
    check_folder("inline-entry-points-exhaustive");
}

#[test]
fn merge_return() {
    check_folder("merge-return");
}

#[test]
fn copy_propagate_arrays() {
    check_folder("copy-propagate-arrays");
}

#[test]
fn common_uniform() {
    check_folder("eliminate-common-uniform");
}

#[test]
fn debug_information_changes_no_code() {
    const PASSES: &str = "merge-return,inline-entry-points-exhaustive,copy-propagate-arrays,eliminate-common-uniform";
    let opcodes = |module: &[u8]| -> Vec<String> {
        let listing = tools::disassemble(module);
        let code = listing.lines().skip_while(|line| !line.contains("OpFunction "));
        let kept = code.filter(|line| !line.contains(" Debug") && !line.contains("Line"));
        kept.filter_map(|line| Some(line.split(' ').find(|word| word.starts_with("Op"))?.to_owned())).collect()
    };
    for seed in 0..3 {
        let debug = tools::compile(&random_glsl::generate(seed), &["-gVS"]);
        let kept = optimise(&debug, PASSES, "").unwrap().bytes;
        tools::validate(&kept, tools::GLSL_ENV).unwrap();
        let stripped = optimise(&debug, &format!("strip-debug,{PASSES}"), "").unwrap().bytes;
        assert_eq!(opcodes(&kept), opcodes(&stripped), "seed {seed}");
    }
}
