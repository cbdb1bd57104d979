//! Containers that are made anew from a finished module.

use shadefold::Format;

use crate::container::{bitcode_in, part, parts};
use crate::containers::{PIXEL, debug_module, pixel_shader};
use crate::libraries::{LIBRARY, library};
use crate::tools::{attempt, run, text};

pub fn assembled(module: impl AsRef<[u8]>, passes: &str) -> Result<Vec<u8>, String> {
    attempt(module, passes, |options| options.emit = Some(Format::Container)).map(|output| output.bytes)
}

fn codes(container: &[u8]) -> String {
    parts(container).iter().map(|(code, _)| str::from_utf8(code).unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_library_gets_the_tables_that_the_tests_spell_out() {
    let container = assembled(LIBRARY, "").unwrap();
    assert_eq!(codes(&container), "SFI0 RDAT HASH DXIL");
    assert_eq!([b"SFI0", b"RDAT", b"DXIL"].map(|code| (*code, part(&container, code))).to_vec(), library());
    assert_ne!(container[4..20], [0; 16]);
    assert_eq!(run(&container, ""), container);
}

#[test]
fn a_shader_gets_its_signatures_and_its_pipeline_state() {
    let container = assembled(PIXEL, "").unwrap();
    assert_eq!(codes(&container), "SFI0 ISG1 OSG1 PSV0 DXIL");
    assert_eq!(part(&container, b"SFI0"), pixel_shader()[0].1);
    // One row at byte 8, whose name follows it: a float in the first column of register 0.
    assert_eq!(part(&container, b"ISG1"), pixel_shader()[1].1[..46]);
    assert_eq!(part(&container, b"PSV0")[..64], pixel_shader()[3].1[..64]);
}

#[test]
fn the_parts_describe_the_optimised_code() {
    let optimised = assembled(PIXEL, "O").unwrap();
    assert_ne!(part(&optimised, b"PSV0"), part(&assembled(PIXEL, "").unwrap(), b"PSV0"));
    assert_eq!(optimised, run(assembled(PIXEL, "").unwrap(), "O"));
}

#[test]
fn debug_information_and_a_root_signature_get_parts_of_their_own() {
    let with_debug = text(&debug_module(PIXEL).1[24..], "");
    let module = with_debug + "!dx.rootSignature = !{!99}\n!99 = !{[4 x i8] c\"root\"}";
    let container = assembled(module, "").unwrap();
    assert_eq!(codes(&container), "SFI0 ISG1 OSG1 PSV0 RTS0 ILDB DXIL");
    assert_eq!(part(&container, b"RTS0"), b"root");
    let debug = text(bitcode_in(&container, b"ILDB"), "");
    assert!(debug.contains("ret void, !dbg") && !debug.contains("dx.rootSignature"), "{debug}");
    assert_eq!(text(bitcode_in(&container, b"DXIL"), ""), text(PIXEL, ""));
}

#[test]
fn an_unfinished_module_is_refused() {
    let cases = [
        ("!dx.shaderModel = !{!1}", "", "names no shader model"),
        ("!dx.entryPoints = !{!4}", "", "it has no !dx.entryPoints"),
        ("i8 2, i32 1, i8 1, i32 0", "i8 2, i32 1, i8 1, i32 32", "too many elements or registers"),
    ];
    for (old, new, cause) in cases {
        let message = assembled(PIXEL.replace(old, new), "").unwrap_err();
        assert!(message.contains("only a finished shader makes a container") && message.contains(cause), "{message}");
    }
}
