//! Bare bitcode of LLVM 3.7.

use crate::text::{DEBUG, EVERYTHING};
use crate::tools::{assert_refused, attempt, dxc_folder, old_bitcode, run, statements, text, tool};

/// The block that follows the magic: in 3.7 that is the module.
const OLD_START: &[u8] = b"BC\xc0\xde\x21";

#[test]
fn old_bitcode_holds_what_the_text_holds() {
    for input in [EVERYTHING, DEBUG] {
        let bitcode = old_bitcode(input);
        assert!(bitcode.starts_with(OLD_START));
        assert_eq!(text(&bitcode, ""), text(input, ""));
        assert_eq!(run(&bitcode, ""), bitcode);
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
fn every_cut_is_refused_with_its_place() {
    let bitcode = old_bitcode(DEBUG);
    for length in 4..bitcode.len() {
        assert_refused(&bitcode[..length], "bitcode, byte ");
    }
    assert_refused([&bitcode[..], b"more"].concat(), "data follows the module");
}

#[test]
fn a_small_file_that_spells_out_large_is_not_printed() {
    let long_name = "n".repeat(60_000);
    let uses = "store i8 0, i8* @0\n".repeat(500).replace("@0", &format!("@{long_name}"));
    let input = format!("@{long_name} = global i8 0\ndefine void @f() {{\n{uses}ret void\n}}");
    let bitcode = old_bitcode(&input);
    assert_eq!(run(&bitcode, ""), bitcode);
    let message = attempt(bitcode, "", |options| options.text = true).map(drop).unwrap_err();
    assert!(message.contains("spelt out as text, the module would pass the limit"), "{message}");
}
