//! The runtime data of a library that the tests put together themselves.

use crate::container::{Part, assemble, bytes, part, program};
use crate::tools::{assert_refused, dxc_folder, old_bitcode, run, text, tool};

pub const LIBRARY: &str = include_str!("inputs/library.ll");
const NULL: u32 = u32::MAX;
const WAVE_OPERATIONS: u32 = 1 << 14;
const ALL_STAGES: u32 = 0x7fff;
const RAY_STAGES: u32 = 0x1fc0;

/// Both resources, then the given rows of functions. The strings start with `\0a\0b\0`.
fn runtime_data(strings: &[u8], functions: [[u32; 11]; 2], arrays: &[u32]) -> Vec<u8> {
    let resources = [2, 32, 0, 11, 0, 0, 0, 0, 1, 0, 0, 11, 1, 0, 1, 1, 3, 0];
    let functions = [&[2, 44], functions.as_flattened()].concat();
    let pieces = [(1, strings.to_vec()), (3, bytes(&resources)), (4, bytes(&functions)), (2, bytes(arrays))];
    let (mut header, mut body) = (vec![0x10, 4], Vec::new());
    for (kind, content) in pieces {
        header.push(24 + body.len() as u32);
        body.extend([bytes(&[kind, content.len() as u32]), content].concat());
    }
    [bytes(&header), body].concat()
}

pub fn library() -> Vec<Part> {
    let first = [15, 15, 0, 2, 6, 0, 0, WAVE_OPERATIONS, 0, RAY_STAGES, 0x6_0063];
    let second = [21, 21, 4, 6, 6, 0, 0, 0, 0, ALL_STAGES, 0x6_0060];
    vec![
        (*b"SFI0", bytes(&[WAVE_OPERATIONS, 0])),
        (*b"RDAT", runtime_data(b"\0a\0b\0gone\0kept\0first\0second\0", [first, second], &[1, 0, 1, 5, 1, 1, 1, 10])),
        (*b"DXIL", program(0x6_0063, &old_bitcode(LIBRARY))),
    ]
}

#[test]
fn runtime_data_follows_the_code() {
    let output = run(assemble(&library()), "simplifycfg,sweep");
    let first = [10, 10, NULL, NULL, 6, 0, 0, 0, 0, ALL_STAGES, 0x6_0060];
    let second = [16, 16, 0, 2, 6, 0, 0, 0, 0, ALL_STAGES, 0x6_0060];
    assert_eq!(
        part(&output, b"RDAT"),
        runtime_data(b"\0a\0b\0kept\0first\0second\0\0", [first, second], &[1, 1, 1, 5])
    );
    assert_eq!(part(&output, b"SFI0"), [0; 8]);
    // The validator rejects a resource's global that nothing uses, but the binding must stay.
    let module = text(&output, "");
    assert!(!module.contains("@a") && module.contains("%struct.ByteAddressBuffer* undef, !\"a\""), "{module}");
}

/// Takes the last use of `@b` too.
fn without_any_use() -> String {
    let uses = LIBRARY.lines().skip_while(|line| !line.contains("%b = load")).take(2).collect::<Vec<_>>().join("\n");
    let dead = format!("  br i1 false, label %never, label %always\nnever:\n{uses}\n  br label %always\nalways:");
    LIBRARY.replace(&uses, &dead)
}

#[test]
fn unused_resources_of_one_type_keep_symbols_of_their_own() {
    let output = text(without_any_use(), "simplifycfg");
    assert!(output.contains("%struct.ByteAddressBuffer* undef, !\"a\""), "{output}");
    assert!(output.contains("bitcast (i32* @unused.resource.1 to %struct.ByteAddressBuffer*), !\"b\""), "{output}");
    assert_eq!(text(&output, "simplifycfg,sweep"), output);
}

/// From shader model 6.6 on, DXC casts the globals, but not those that it gave another layout.
#[test]
fn only_a_cast_keeps_the_global_of_an_unused_resource() {
    let library = without_any_use().replace("\"lib\", i32 6, i32 3", "\"lib\", i32 6, i32 6");
    let cast =
        library.replace("%struct.ByteAddressBuffer* @b, !", "i8* bitcast (%struct.ByteAddressBuffer* @b to i8*), !");
    let output = text(cast, "simplifycfg");
    assert!(!output.contains("@a") && output.contains("@b = external"), "{output}");
}

/// So the tables above are those that DXC would build.
#[test_with::env(DXC_BIN)]
#[test]
fn the_validator_accepts_this_library() {
    let dxc = dxc_folder();
    for passes in ["", "simplifycfg,sweep"] {
        let output = run(assemble(&library()), passes);
        assert_eq!(tool(dxc.join("dxv"), &[], &output), output);
    }
}

#[test]
fn runtime_data_that_disagrees_is_refused() {
    let edited = |offset: usize, byte: u8| {
        let mut parts = library();
        parts[1].1[offset] = byte;
        assemble(&parts)
    };
    assert_refused(edited(0, 0x11), "part RDAT: its version is not 1.0");
    assert_refused(edited(12, 24), "part RDAT: its table at offset 24 overlaps");
    assert_refused(edited(32 + 15, b'w'), "part RDAT: it disagrees with part DXIL on whether @first is defined");
    assert_refused(edited(76 + 16, 3), "part RDAT: it disagrees with part DXIL on the resource bindings");
}
