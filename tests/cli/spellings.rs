//! The habits of opt, dxopt and spirv-opt users all reach the same passes.

use crate::sandbox::Sandbox;

#[test]
fn opt_and_dxopt_spellings_agree() {
    let sandbox = Sandbox::new();
    let folded = sandbox.run("b.ll -passes=instcombine -S").text();
    assert!(sandbox.run("b.ll -S").text().contains("add i64") && !folded.contains("add i64"));
    for spelling in [
        "b.ll -instcombine",
        "--instcombine -S -o - b.ll",
        "b.ll --passes instcombine -verify-each",
        "b.ll -passes=function(dxil-instcombine),verify",
        "b.ll -hlsl-passes-resume -instcombine,NoSink=0 -hlsl-passes-pause -o=-",
        "-instcombine --target=dxil -dialect 3.7 -- b.ll",
    ] {
        assert_eq!(sandbox.run(spelling).text(), folded, "{spelling}");
    }
    assert_eq!(sandbox.shell("$shadefold -instcombine < b.ll").text(), folded);
    assert_eq!(sandbox.run("b.ll -instcombine -disable-output").text(), "");
    assert_eq!(sandbox.run("b.ll -Os").text(), sandbox.run("b.ll -passes=default<O3>").text());
}

#[cfg(feature = "llvm14")]
#[test]
fn target_and_dialect_override_the_module() {
    let sandbox = Sandbox::new();
    sandbox.write("negate.ll", "define float @f(float) {\n  %x = fneg float %0\n  ret float %x\n}\n");
    assert!(sandbox.run("negate.ll").text().contains("fneg float"));
    assert!(sandbox.run("negate.ll --dialect=3.7").text().contains("fsub float -0.0"));
    sandbox.write("new.ll", sandbox.run("b.ll --dialect=14").ok());
    sandbox.shell("llvm-as new.ll").ok();
    sandbox.run("b.ll --target=metal").exits(2, &["metal", "dxil"]);
}

#[test]
fn spirv_opt_spellings_agree() {
    let sandbox = Sandbox::new();
    let inlined = sandbox.run("--merge-return --inline-entry-points-exhaustive a.spv -o -").ok();
    assert_ne!(inlined, sandbox.run("a.spv").ok());
    sandbox.write("flags.cfg", "# Ours.\n--merge-return # first\n\t--inline-entry-points-exhaustive\n");
    sandbox.write("arguments", "a.spv\n-passes=merge-return,inline-entry-points-exhaustive\n");
    for spelling in [
        "a.spv -Oconfig=flags.cfg",
        "a.spv -Oconfig=flags.cfg --target-env=vulkan1.1 --skip-validation --validate-after-all",
        "a.spv -Oconfig=flags.cfg --scalar-block-layout --relax-block-layout --before-hlsl-legalization",
        "@arguments",
    ] {
        assert_eq!(sandbox.run(spelling).ok(), inlined, "{spelling}");
    }
    assert_eq!(sandbox.shell("$shadefold - -Oconfig=flags.cfg -o - < a.spv").ok(), inlined);
}

#[test]
fn passes_run_in_the_order_given() {
    let sandbox = Sandbox::new();
    sandbox.write("middle.cfg", "--merge-return");
    let times = sandbox.run("a.spv --copy-propagate-arrays -Oconfig=middle.cfg -O --time-report").exits(0, &[]).stderr;
    let names = times.lines().filter_map(|row| Some(row.split_once("  ")?.1));
    let names: Vec<_> = names.filter(|name| !name.starts_with(' ')).collect();
    let around = ["(read)", "(verify)", "copy-propagate-arrays", "merge-return", "O", "(write back)", "(write)"];
    assert_eq!(names, around);
}

#[test]
fn preserve_flags_reach_the_passes() {
    let sandbox = Sandbox::new();
    let glsl = "#version 450\nlayout(binding = 7) buffer Idle { uint idle; };\n\
                layout(constant_id = 3) const uint spare = 1;\nvoid main() { uint a = idle + spare; }";
    sandbox.write("idle.spv", crate::sandbox::compile(glsl));
    for (flag, kept) in [("--preserve-bindings", "Binding 7"), ("--preserve-spec-constants", "SpecId 3")] {
        let listing = |flag| sandbox.shell(&format!("$shadefold idle.spv -O {flag} | spirv-dis -")).text();
        assert!(listing(flag).contains(kept) && !listing("").contains(kept), "{flag}");
    }
}

#[test]
fn a_module_too_new_for_the_environment_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("a.spv --target-env vulkan1.0").exits(1, &["a.spv", "SPIR-V 1.3", "vulkan1.0"]);
    sandbox.run("a.spv --target-env=vulkan9").exits(2, &["vulkan9", "vulkan1.2"]);
}

#[test]
fn bad_usage_is_named_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("nested.cfg", "-Oconfig=nested.cfg");
    sandbox.write("input.cfg", "-O b.ll");
    for (flags, said) in [
        ("--merge-retrun", "unknown pass `merge-retrun`; did you mean `merge-return`?"),
        ("--loop-fusion=5", "unknown pass `loop-fusion`; spirv-opt has it, but shadefold does not"),
        ("--preserve-binding", "a similar argument exists: '--preserve-bindings'"),
        ("-jump-threading", "unknown pass `jump-threading`"),
        ("-openmp-opt", "unknown pass `openmp-opt`"),
        ("--merge-return=3", "the pass `merge-return` does not take it"),
        ("--disable-rule=no-such-rule", "unknown rule `no-such-rule`"),
        ("-Oconfig=missing.cfg", "missing.cfg"),
        ("-Oconfig=nested.cfg", "inside a configuration file"),
        ("-Oconfig=input.cfg", "input.cfg: line 1: `b.ll` is not a flag"),
        ("-j0", "--jobs"),
        ("b.ll", "--out-dir"),
    ] {
        sandbox.run(&format!("a.spv {flags} -o out")).exits(2, &[said]);
        assert!(!sandbox.path("out").exists());
    }
}
