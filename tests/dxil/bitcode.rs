//! Bare bitcode in both dialects.

use shadefold::Dialect;

use crate::text::{DEBUG, EVERYTHING, MODERN};
use crate::tools::{assert_refused, convert, dxc_folder, old_bitcode, run, statements, text, tool};

/// The block that follows the magic: the module in 3.7, and the name of the producer in LLVM 14.
const OLD_START: &[u8] = b"BC\xc0\xde\x21";
const NEW_START: &[u8] = b"BC\xc0\xde\x35";

#[test]
fn old_bitcode_holds_what_the_text_holds() {
    for input in [EVERYTHING, DEBUG, MODERN] {
        let bitcode = old_bitcode(input);
        assert!(bitcode.starts_with(OLD_START));
        assert_eq!(text(&bitcode, "").into_bytes(), convert(convert(input, Dialect::Llvm14), Dialect::Llvm37));
        assert_eq!(run(&bitcode, ""), bitcode);
    }
}

/// LLVM 14's reader shares no code with ours.
#[test]
fn llvm_reads_our_bitcode_as_we_do() {
    // It moves the intrinsics that it upgrades, and numbers nodes in another order.
    let code = |text: &[u8]| {
        let mut lines = statements(text);
        lines.retain(|line| line.starts_with([' ', '@', '%']) && !line.contains("@llvm.dbg.value"));
        lines.iter().map(|line| line.split(['!', '#']).next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    for input in [EVERYTHING, DEBUG, MODERN] {
        let bitcode = old_bitcode(input);
        assert_eq!(code(&tool("llvm-dis", &[], &bitcode)), code(&convert(text(&bitcode, ""), Dialect::Llvm14)));
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn dxc_and_shadefold_read_each_others_bitcode() {
    let dxc = dxc_folder();
    // DXC's parser quiets a signalling NaN.
    for input in [&EVERYTHING.replace("0x7FF4", "0x7FF8"), DEBUG] {
        let theirs = tool(dxc.join("opt"), &[], input.as_bytes());
        assert_eq!(statements(text(&theirs, "")), statements(input));
        let ours = run(&theirs, "");
        assert_eq!(statements(tool(dxc.join("opt"), &["-verify", "-S"], &ours)), statements(input));
    }
}

#[test]
fn new_bitcode_stays_new() {
    let output = run(tool("llvm-as", &[], MODERN.as_bytes()), "");
    assert!(output.starts_with(NEW_START));
    assert_eq!(statements(tool("llvm-dis", &[], &output)), statements(text(MODERN, "")));
    assert_refused(&output[..output.len() / 8 * 4], "bitcode, byte ");
}

#[test]
fn every_cut_is_refused_with_its_place() {
    let bitcode = old_bitcode(DEBUG);
    for length in 4..bitcode.len() {
        assert_refused(&bitcode[..length], "bitcode, byte ");
    }
    assert_refused([&bitcode[..], b"more"].concat(), "data follows the module");
}

#[test]
fn a_small_file_that_spells_out_large_is_refused() {
    let long_name = "n".repeat(60_000);
    let uses = "store i8 0, i8* @0\n".repeat(500).replace("@0", &format!("@{long_name}"));
    let input = format!("@{long_name} = global i8 0\ndefine void @f() {{\n{uses}ret void\n}}");
    assert_refused(old_bitcode(&input), "spelt out as text, the module would pass the limit");
}
