//! Bad input ends in exit 1 and a message with the file, the place and the cause, and the old output stays.

use std::fs::File;

use crate::sandbox::{SPIRV, Sandbox, compile};

#[track_caller]
fn refused(content: &[u8], said: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("shader", content);
    sandbox.write("out", "old");
    sandbox.run("shader -O -S -o out").exits(1, said).exits(1, &["error: shader: "]);
    assert_eq!(sandbox.read("out"), b"old");
}

#[test]
fn empty_and_foreign_files() {
    refused(b"", &["empty"]);
    refused(b"\xef\xbb\xbf \r\n", &["empty"]);
    refused(b"; ModuleID = 'cut here", &["nothing but comments"]);
    refused(b"\x89PNG\r\n\x1a\n\0\0", &["byte 0", "not SPIR-V", "[89, 50, 4e, 47]"]);
    refused(b"\xff\xfe\x00\xd8", &["UTF-16"]);
    refused(b"; SPIR-V\n  OpCapability Shader\n", &["OpCapability", "spirv-as"]);
}

#[test]
fn missing_file() {
    Sandbox::new().run("absent.spv -O").exits(1, &["absent.spv", "No such file"]);
}

#[test]
fn cut_spirv() {
    for length in [4, 19, 22, SPIRV.len() - 4] {
        refused(&SPIRV[..length], &["word "]);
    }
}

#[cfg(feature = "llvm14")]
#[test]
fn bad_llvm_files() {
    use crate::sandbox::DXIL;
    refused(b"\nfloat4 main() : SV_Target { return 0; }", &["line 2"]);
    refused(&DXIL.as_bytes()[..DXIL.find("lshr").unwrap()], &["line 30"]);
    refused(b"DXBC\0\0\0\0", &["container"]);
    refused(b"BC\xc0\xde\x35\x14", &["bitcode"]);
    refused(b"target datalayout = \"e-p:nonsense\"\n", &["layout"]);
    refused(b"define i32 @f() {\n %a = add i32 %b, 1\n %b = add i32 1, 1\n ret i32 %a\n}", &["dominate", "%a ="]);
}

#[cfg(feature = "llvm14")]
#[test]
fn a_pass_for_the_other_ir() {
    let sandbox = Sandbox::new();
    sandbox.run("a.spv -lower-overflow").exits(1, &["a.spv", "`lower-overflow` does not run on SPIR-V"]);
    sandbox.run("b.ll --merge-return").exits(1, &["b.ll", "`merge-return` does not run on DXIL"]);
}

#[test]
fn input_past_the_size_limit_is_refused_in_bounded_memory_and_time() {
    let sandbox = Sandbox::new();
    File::options().write(true).open(sandbox.path("a.spv")).unwrap().set_len(1 << 36).unwrap();
    for line in ["$shadefold a.spv", "$shadefold a.spv --out-dir out", "$shadefold < /dev/zero"] {
        sandbox.shell(&format!("ulimit -d 600000 -t 10; {line}")).exits(1, &["limit of 256 MiB"]);
    }
}

#[cfg(feature = "llvm14")]
#[test]
fn nesting_past_the_limit_is_refused_in_bounded_memory_and_time() {
    let sandbox = Sandbox::new();
    let depth = 1_000_000;
    sandbox.write("deep.ll", format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth)));
    sandbox.shell("ulimit -d 600000 -t 10; $shadefold deep.ll").exits(1, &["deep.ll", "line 1", "nest"]);
}

#[cfg(feature = "llvm14")]
#[test]
fn a_file_past_the_memory_limit_fails_alone() {
    let sandbox = Sandbox::new();
    let globals: String = (0..400_000).map(|index| format!("@g{index} = global i32 {index}\n")).collect();
    sandbox.write("big.ll", globals);
    sandbox.run("big.ll b.ll -j1 --memory-limit 32 --out-dir out").exits(1, &["big.ll: ", "too costly"]);
    assert_eq!(sandbox.tree("out"), ["b.ll"]);
}

/// Makes `long.spv`, `long.ll`, and `passes`, a list of arguments that keeps either busy for minutes on any machine.
fn endless_work() -> Sandbox {
    let sandbox = Sandbox::new();
    let steps = "x = x * x + y; y ^= x;\n".repeat(2000);
    let glsl = format!("#version 450\nlayout(binding = 0) buffer B {{ uint x, y; }};\nvoid main() {{\n{steps}}}");
    sandbox.write("long.spv", compile(&glsl));
    let steps: String = (2..20_000).map(|at| format!("%{at} = mul i32 %{0}, %{0}\n", at - 1)).collect();
    sandbox.write("long.ll", format!("define i32 @f(i32) {{\nentry:\n%1 = mul i32 %0, %0\n{steps}ret i32 %19999\n}}"));
    sandbox.write("passes", format!("-passes={}", "O,".repeat(20_000)));
    sandbox
}

#[test]
fn a_file_past_the_time_limit_fails_and_the_old_output_stays() {
    let sandbox = endless_work();
    let mut cases = vec![("long.spv", "-o out/long.spv"), ("long.spv", "--out-dir out")];
    cases.extend(cfg!(feature = "llvm14").then_some(("long.ll", "-o out/long.ll")));
    for (file, output) in cases {
        sandbox.write(format!("out/{file}"), "old");
        // Should the limit fail, the shell's own ends the run with another message.
        let line = format!("ulimit -t 30; $shadefold {file} @passes --time-limit 1 {output}");
        sandbox.shell(&line).exits(1, &[&format!("{file}: "), "ran past --time-limit"]);
        assert_eq!(sandbox.read(format!("out/{file}")), b"old");
    }
}

#[test]
fn a_lone_spirv_file_past_the_memory_limit_fails() {
    let sandbox = endless_work();
    let line = "long.spv @passes --memory-limit 2 --time-limit 10 -o out --report report.json";
    sandbox.run(line).exits(1, &["long.spv: ", "ran past --memory-limit"]);
    assert!(sandbox.json("report.json")["failed"] == 1 && !sandbox.path("out").exists());
}
