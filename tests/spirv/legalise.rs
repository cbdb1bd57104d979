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
fn what_cannot_be_traced_is_an_error() {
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
    let error = optimise(&tools::assemble(text, "spv1.3").unwrap(), FOLDER, "").unwrap_err();
    assert!(error.contains("still not legal") && error.contains("\"pick\") chooses among resources"), "{error}");
}

/// A case with one piece of its text replaced.
fn variant(name: &str, old: &str, new: &str) -> Vec<u8> {
    let listing = tools::disassemble(&Case::load(FOLDER, name).assemble().unwrap());
    assert!(listing.contains(old), "{listing}");
    tools::assemble(&listing.replace(old, new), "spv1.5").unwrap()
}

#[test]
fn a_computed_offset_is_an_error_unless_the_target_takes_it() {
    let module = variant("offset-around-loop", " Unroll", " DontUnroll");
    let error = tools::shadefold(&module, &["--legalize-hlsl"]).unwrap_err();
    assert!(error.contains("status: 1") && error.contains("texel offset that is not constant"), "{error}");
    for flag in ["--allow-offset-texture-operand", "--target-env=spv1.5"] {
        let kept = tools::shadefold(&module, &["--legalize-hlsl", flag]).unwrap();
        assert!(tools::disassemble(&kept).contains(" Offset "), "{flag}");
    }
}

#[test]
fn resources_that_keep_a_shape_which_vulkan_cannot_bind_are_errors() {
    for (name, old, new, reason) in [
        (
            "array-of-arrays",
            "OpConstant %uint 3",
            "OpSpecConstant %uint 3",
            "(\"grid\") is an array of resource arrays",
        ),
        ("bound-struct", "OpConstant %int 1", "OpSpecConstant %int 1", "(\"layers\") is a struct of resources"),
    ] {
        let error = optimise(&variant(name, old, new), FOLDER, "").unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn the_use_of_an_unassigned_resource_is_reported() {
    let module = Case::load(FOLDER, "buffer-never-assigned").assemble().unwrap();
    let warnings = optimise(&module, FOLDER, "").unwrap().report.warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("(\"main\") is used but never assigned")), "{warnings:?}");
}
