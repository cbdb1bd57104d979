//! `--legalize-hlsl` on the shapes that DXC emits. The inputs cannot run, so the outputs are held against known results.

use crate::cases::{Case, check_folder};
use crate::lavapipe;
use crate::tools::{self, optimise};

const FOLDER: &str = "legalize-hlsl";

#[test]
fn cases() {
    check_folder(FOLDER);
}

/// Checks that each of the eight lanes adds one to its word of the second buffer if `uses_second`, and else the first.
fn check_choice(name: &str, uses_second: fn(usize) -> bool) {
    let legal = tools::shadefold(&Case::load(FOLDER, name).assemble().unwrap(), &["--legalize-hlsl"]).unwrap();
    let mut expected = lavapipe::initial_words();
    let second = expected.len() / 3 * 2;
    for lane in 0..8 {
        let word = &mut expected[if uses_second(lane) { second + lane } else { lane }];
        *word = word.wrapping_add(1);
    }
    assert!(lavapipe::run(&legal) == expected, "{name} writes the wrong words");
}

#[test]
fn the_right_buffer_is_written() {
    for name in ["buffer-in-local-and-static", "struct-passed-and-returned"] {
        check_choice(name, |_| true);
    }
    for name in ["buffer-chosen-by-branch", "buffer-chosen-by-return", "buffer-chosen-by-index"] {
        check_choice(name, |lane| lane < 4);
    }
}

#[test]
fn what_cannot_be_traced_is_reported() {
    let text = r#"OpCapability Shader
        OpCapability Linkage
        OpMemoryModel Logical GLSL450
        OpName %pick "pick"
        OpDecorate %pick LinkageAttributes "pick" Export
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %pointer = OpTypePointer Workgroup %uint
        %fn = OpTypeFunction %uint %bool %pointer %pointer
        %pick = OpFunction %uint None %fn
        %which = OpFunctionParameter %bool
        %a = OpFunctionParameter %pointer
        %b = OpFunctionParameter %pointer
        %entry = OpLabel
        %chosen = OpSelect %pointer %which %a %b
        %value = OpLoad %uint %chosen
        OpReturnValue %value
        OpFunctionEnd"#;
    let warnings = optimise(&tools::assemble(text, "spv1.3").unwrap(), FOLDER, "").unwrap().report.warnings;
    assert!(warnings[0].contains("still not legal") && warnings[0].contains("\"pick\""), "{warnings:?}");
}
