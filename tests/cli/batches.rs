//! Many files in one call.

use crate::sandbox::{SHADERS, SPIRV, Sandbox};

/// Copies every example shader into each of the folders.
fn spread(sandbox: &Sandbox, folders: &[&str]) {
    for (folder, shader) in folders.iter().flat_map(|folder| SHADERS.iter().map(move |shader| (folder, shader))) {
        sandbox.write(format!("{folder}/{shader}"), sandbox.read(shader));
    }
}

#[test]
fn the_bytes_depend_on_neither_path_nor_threads() {
    let sandbox = Sandbox::new();
    spread(&sandbox, &["in", "in/deep/er", "in/é è"]);
    for (index, flags) in ["-j1", "-j 4", "--jobs=2 --in-process"].iter().enumerate() {
        sandbox.run(&format!("in -O {flags} --out-dir out{index}")).ok();
        assert_eq!(sandbox.tree(&format!("out{index}")), sandbox.tree("in"));
    }
    for shader in SHADERS {
        let alone = sandbox.shell(&format!("$shadefold -O < {shader}")).ok();
        for name in sandbox.tree("").iter().filter(|name| name.starts_with("out") && name.ends_with(shader)) {
            assert_eq!(sandbox.read(name), alone, "{name}");
        }
    }
}

#[cfg(feature = "llvm14")]
#[test]
fn formats_mix_and_each_comes_back_as_it_came() {
    let sandbox = Sandbox::new();
    spread(&sandbox, &["in"]);
    sandbox.shell("llvm-as < b.ll | $shadefold > in/c.bc").ok();
    sandbox.run("in -O --out-dir out").exits(0, &["LLVM bitcode", "LLVM text", "SPIR-V", "3 done"]);
    for name in sandbox.tree("in") {
        let [before, after] = ["in", "out"].map(|folder| sandbox.read(format!("{folder}/{name}")));
        assert!(before != after && shadefold::Format::of(&before) == shadefold::Format::of(&after), "{name}");
    }
    sandbox.run("in -S --out-dir text").ok();
    assert_eq!(sandbox.tree("text"), ["a.spvasm", "b.ll", "c.ll"]);
}

#[test]
fn one_bad_shader_fails_the_run_and_the_rest_are_written() {
    let sandbox = Sandbox::new();
    sandbox.write("in/cut.spv", &SPIRV[..50]);
    sandbox.write("in/good", &*SPIRV);
    sandbox.write("in/notes.txt", "not a shader");
    sandbox.write("out/cut.spv", "old");
    let said = ["in/cut.spv: ", "absent.spv: ", "1 done, 2 failed, 1 skipped"];
    let run = sandbox.run("in absent.spv -O --out-dir out --report out/report.json").exits(1, &said);
    assert_eq!(sandbox.tree("out"), ["cut.spv", "good", "report.json"]);
    assert_eq!(sandbox.read("out/cut.spv"), b"old");

    let (before, after) = (SPIRV.len(), sandbox.read("out/good").len());
    let row = run.stderr.lines().find(|row| row.trim_start().starts_with("SPIR-V")).unwrap();
    assert!(row.split_whitespace().skip(1).take(3).eq([1, before, after].map(|figure| figure.to_string())), "{row}");

    let report = sandbox.json("out/report.json");
    assert_eq!([&report["succeeded"], &report["failed"], &report["bytes_after"]], [1, 2, after]);
    assert_eq!(report["skipped"][0], "in/notes.txt");
    let [cut, good] = [&report["files"][0], &report["files"][1]];
    assert!(cut["input"] == "in/cut.spv" && cut["output"].is_null() && cut["error"].is_string(), "{cut}");
    assert!(good["output"] == "out/good" && good["error"].is_null() && good["changed"] == true, "{good}");
    assert!(good["instructions_after"].as_u64() < good["instructions_before"].as_u64());
}

#[test]
fn two_inputs_never_share_an_output() {
    let sandbox = Sandbox::new();
    spread(&sandbox, &["x", "y", "x/sub"]);
    sandbox.write("a.bin", &*SPIRV);
    let files = sandbox.tree("");
    sandbox.run("x y --out-dir out").exits(2, &["x/a.spv and y/a.spv would both be written to out/a.spv"]);
    sandbox.run("a.spv a.bin -S --out-dir out").exits(2, &["out/a.spvasm"]);
    sandbox.run("a.spv --out-dir out --report out/./a.spv").exits(2, &["the report"]);
    sandbox.run("a.spv -o out --report a.spv").exits(2, &["over the input a.spv"]);
    sandbox.run("x/sub/a.spv a.spv --out-dir .").exits(2, &["over the input"]);
    assert_eq!(sandbox.tree(""), files);
    sandbox.run("a.spv ./a.spv --out-dir out").exits(0, &["1 done"]);
}

#[test]
fn results_inside_the_input_folder_are_not_inputs() {
    let sandbox = Sandbox::new();
    spread(&sandbox, &["in"]);
    for _ in 0..2 {
        sandbox.run("in -O --out-dir in/out").ok();
        assert_eq!(sandbox.tree("in/out"), SHADERS);
    }
}

#[test]
fn a_folder_can_be_optimised_in_place_or_only_checked() {
    let sandbox = Sandbox::new();
    spread(&sandbox, &["in"]);
    assert_eq!(sandbox.run("in -O -disable-output --quiet").exits(0, &[]).stderr, "");
    assert_eq!(sandbox.read("in/a.spv"), *SPIRV);
    sandbox.run("in -O --out-dir in").ok();
    assert_eq!(sandbox.read("in/a.spv"), sandbox.run("a.spv -O").ok());
}

#[test]
fn a_folder_without_shaders_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("in/blur.hlsl", "float4 main();");
    sandbox.run("in --out-dir out").exits(1, &["in: the folder holds no shaders"]);
}

#[cfg(unix)]
#[test]
fn a_broken_link_fails_the_run_only_if_it_may_have_led_to_shaders() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.spv", &*SPIRV);
    sandbox
        .shell("ln -s gone 'in/.#blur.hlsl'; $shadefold in --out-dir out")
        .exits(0, &["1 done, 0 failed, 1 skipped"]);
    let line = "ln -s gone in/blur.spv; ln -s lost in/more; $shadefold in --out-dir out";
    sandbox.shell(line).exits(1, &["in/blur.spv: cannot read", "in/more: cannot read", "1 done, 2 failed"]);
}

#[cfg(unix)]
#[test]
fn an_input_may_be_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkfifo pipe.ll; cat b.ll > pipe.ll & $shadefold pipe.ll -S --out-dir out").ok();
    assert_eq!(sandbox.read("out/pipe.ll"), sandbox.run("b.ll").ok());
}
