//! Files as people save them give what clean ones give, and names stay text.

use crate::sandbox::{Finished, SHADEFOLD, SPIRV, Sandbox};

#[test]
fn editors_change_nothing() {
    use crate::sandbox::DXIL;
    let sandbox = Sandbox::new();
    let clean = sandbox.run("b.ll -O").text();
    let windows = format!("\u{feff}{}", DXIL.replace('\n', "\r\n"));
    let variants: [Vec<u8>; 7] = [
        DXIL.replace('\n', "\r").into(),
        DXIL.replace('\n', "\r\n").into(),
        windows.trim_end().into(),
        DXIL.replace('\n', " ; é \"unclosed !0 = {\n").into(),
        [b"; Latin-1: \xe9\n", DXIL.as_bytes()].concat(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for (index, variant) in variants.iter().enumerate() {
        sandbox.write("saved.ll", variant);
        assert_eq!(sandbox.run("saved.ll -O").text(), clean, "variant {index}");
    }
}

#[test]
fn argument_files_may_come_from_windows() {
    let sandbox = Sandbox::new();
    sandbox.write("mes shaders/flou é.spv", &*SPIRV);
    sandbox.write("flags.cfg", "\u{feff}-O # é\r\n--strip-debug");
    let arguments = "\u{feff}mes shaders/flou é.spv\r\n\r\n-Oconfig=flags.cfg\r\n-o\r\nsortie é.spv";
    for saved in [arguments.into(), arguments.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()] {
        sandbox.write("arguments", saved);
        sandbox.write("sortie é.spv", "old");
        sandbox.run("@arguments").ok();
        assert_eq!(sandbox.read("sortie é.spv"), sandbox.run("a.spv -O --strip-debug").ok());
    }
    sandbox.write("arguments", b"caf\xe9.spv");
    sandbox.run("@arguments").exits(2, &["arguments: ", "not UTF-8"]);
}

#[test]
fn argument_files_may_have_any_line_end_and_stray_space() {
    let sandbox = Sandbox::new();
    sandbox.write("#1 a.spv", &*SPIRV);
    let expected = sandbox.run("a.spv -O --strip-debug").ok();
    for end in ["\n", "\r", "\r\n", " \t\n \n", "\r\r\n"] {
        sandbox.write("flags.cfg", ["# For release", "-O # speed", "\t--strip-debug"].join(end));
        let lines = ["# Blur", "  #1 a.spv", "#-S", "-Oconfig=flags.cfg", "-o", "\"out 1.spv\"", ""];
        sandbox.write("arguments", lines.join(end));
        sandbox.write("out 1.spv", "old");
        sandbox.run("@arguments").ok();
        assert_eq!(sandbox.read("out 1.spv"), expected, "{end:?}");
    }
    sandbox.write("arguments", "a.spv\r\n\r\n-o out.spv -O");
    sandbox.run("@arguments").exits(2, &["arguments: line 3: `-o out.spv -O` is more than one argument"]);
    sandbox.write("flags.cfg", "# -O");
    sandbox.run("a.spv -Oconfig=flags.cfg").exits(0, &["warning: flags.cfg: the file holds no flags"]);
}

#[cfg(target_os = "linux")]
#[test]
fn paths_need_not_be_unicode() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let sandbox = Sandbox::new();
    let [input, flag, output] = [&b"caf\xe9.spv"[..], b"-o=th\xe9.spv", b"th\xe9.spv"].map(OsStr::from_bytes);
    sandbox.write(input, &*SPIRV);
    Finished::of(sandbox.command(SHADEFOLD).args([input, flag])).ok();
    assert_eq!(sandbox.read(output), sandbox.run("a.spv").ok());
}

#[test]
fn a_file_name_stays_text_in_json_and_on_the_terminal() {
    let sandbox = Sandbox::new();
    let name = "in/\u{1b}[31m\"é\\\u{202e}\nshadefold: fine.spv";
    sandbox.write(name, "");
    let said = r#"in/\u{1b}[31m"é\\u{202e}\nshadefold: fine.spv: "#;
    sandbox.run("in --out-dir out --report report.json").exits(1, &[said]);
    assert_eq!(sandbox.json("report.json")["files"][0]["input"], name);
}

#[test]
fn a_name_in_a_shader_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.write("named.ll", crate::sandbox::DXIL.replace("%result", r#"%"r\22é\0A; %x = add i64""#));
    let once = sandbox.run("named.ll -instcombine").text();
    assert!(once.contains(r#"%"r\22\C3\A9\0A; %x = add i64" = "#), "{once}");

    sandbox.write("undefined.ll", "define i32 @f() {\n  ret i32 %\"\\1B[2J\"\n}\n");
    let run = sandbox.run("undefined.ll").exits(1, &["[2J"]);
    assert!(!run.stderr.contains('\u{1b}'));
}
