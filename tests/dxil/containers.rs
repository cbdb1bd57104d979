//! Containers that the tests put together themselves, so that they run without DXC.

use md5::{Digest, Md5};

use crate::container::{Part, assemble, bitcode_in, bytes, part, parts, program};
use crate::tools::{assert_refused, attempt, old_bitcode, run, text};

pub const PIXEL: &str = include_str!("inputs/pixel.ll");
const PIXEL_6_1: u32 = 0x61;

// Feature bits.
const DOUBLES: u32 = 1;
const WAVE_OPERATIONS: u32 = 1 << 14;
const VIEW_ID: u32 = 1 << 16;

fn signature(name: &[u8; 12], system_value: u32) -> Vec<u8> {
    [&bytes(&[1, 8, 0, 40, 0, system_value, 3, 0, 1, 0])[..], name].concat()
}

/// Version 1, with one texture, one input and one output.
fn pipeline_state(uses_view_id: bool) -> Vec<u8> {
    let information = [36, 0, 0, 0, 0, 0, u32::MAX, u32::from(uses_view_id) << 8, 0x0100_0101, 1];
    let (resources, names, indices) = ([1, 16, 3, 2, 5, 5], [4, 0], [1, 0]);
    let elements = [16, 0, 0, 0x0041_0001, 0x0203, 0, 0, 0x1041_0001, 3];
    let (view_mask, dependencies) = (if uses_view_id { &[0][..] } else { &[] }, [1, 0, 0, 0]);
    bytes(&[&information[..], &resources, &names, &indices, &elements, view_mask, &dependencies].concat())
}

pub fn hash(flags: u32, hashed: &[u8]) -> Vec<u8> {
    [&bytes(&[flags])[..], &Md5::digest(hashed)].concat()
}

pub fn debug_name(name: &str) -> Part {
    let mut content = [&bytes(&[(name.len() as u32) << 16]), name.as_bytes()].concat();
    content.resize((content.len() + 1).next_multiple_of(4), 0);
    (*b"ILDN", content)
}

pub fn name_from_hash(hash: &[u8]) -> String {
    hash[4..].iter().map(|byte| format!("{byte:02x}")).collect::<String>() + ".pdb"
}

pub fn pixel_shader() -> Vec<Part> {
    // DXC ships a module without the names of its values.
    let names = ["%level", "%view", "%wide", "%first", "%shade"].into_iter().zip(1..);
    let stripped = names.fold(PIXEL.to_owned(), |text, (name, number)| text.replace(name, &format!("%{number}")));
    let shipped = old_bitcode(&stripped);
    vec![
        (*b"SFI0", bytes(&[DOUBLES | WAVE_OPERATIONS | VIEW_ID, 0])),
        (*b"ISG1", signature(b"LEVEL\0\0\0\0\0\0\0", 0)),
        (*b"OSG1", signature(b"SV_Target\0\0\0", 64)),
        (*b"PSV0", pipeline_state(true)),
        (*b"RTS0", b"a root signature".to_vec()),
        (*b"HASH", hash(0, &shipped)),
        (*b"DXIL", program(PIXEL_6_1, &shipped)),
        (*b"PRIV", b"odd".to_vec()),
    ]
}

/// The pixel shader with names, a location and its source.
pub fn debug_module(text: &str) -> Part {
    let located = text.replace("ret void", "ret void, !dbg !20");
    let information = r#"
        !llvm.dbg.cu = !{!22}
        !llvm.module.flags = !{!24}
        !dx.source.contents = !{!25}
        !20 = !DILocation(line: 7, scope: !21)
        !21 = !DISubprogram(name: "main", scope: null, function: void ()* @main)
        !22 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !23, emissionKind: 1, subprograms: !{!21})
        !23 = !DIFile(filename: "pixel.hlsl", directory: "")
        !24 = !{i32 2, !"Debug Info Version", i32 3}
        !25 = !{!"pixel.hlsl", !"the secret source"}"#;
    (*b"ILDB", program(PIXEL_6_1, &old_bitcode(&(located + information))))
}

/// The pixel shader with some parts replaced or added.
pub fn with(changes: &[Part]) -> Vec<u8> {
    let mut parts = pixel_shader();
    for change in changes {
        match parts.iter_mut().find(|(code, _)| *code == change.0) {
            Some(part) => *part = change.clone(),
            None => parts.insert(5, change.clone()),
        }
    }
    assemble(&parts)
}

#[test]
fn unchanged_code_keeps_its_bytes_and_gets_signed() {
    let input = with(&[debug_module(PIXEL), debug_name("shader.pdb")]);
    let output = attempt(&input, "", |_| {}).unwrap();
    assert_eq!(output.bytes[20..], input[20..]);
    assert_ne!(output.bytes[4..20], [0; 16]);
    assert_eq!(output.report.warnings, [""; 0]);
    assert_eq!(run(&output.bytes, ""), output.bytes);
}

#[test]
fn the_digest_covers_every_byte() {
    let signed = run(with(&[]), "");
    for offset in 4..signed.len() {
        let mut damaged = signed.clone();
        damaged[offset] ^= 4;
        assert_refused(damaged, "container");
    }
    let mut damaged = signed;
    *damaged.last_mut().unwrap() ^= 1;
    assert_refused(damaged, "container, byte 4: the digest does not match");
}

#[test]
fn the_mark_of_a_preview_model_stays() {
    let mut input = with(&[]);
    input[4..20].fill(2);
    assert_eq!(run(&input, "dce")[4..20], [2; 16]);
}

#[test]
fn an_unsigned_shader_gets_the_mark_only_if_its_model_is_a_preview() {
    for (minor, is_preview) in [(9, false), (10, true), (11, true), (15, false)] {
        let shader = old_bitcode(&PIXEL.replace("i32 6, i32 1}", &format!("i32 6, i32 {minor}}}")));
        let output = run(assemble(&[(*b"DXIL", program(0x60 | minor, &shader))]), "dce");
        assert_eq!(output[4..20] == [2; 16], is_preview, "6.{minor}");
        assert_eq!(run(&output, ""), output);
    }
}

#[test]
fn bytes_after_the_container_stay_after_it() {
    let signed = run(with(&[]), "");
    let padded = |container: &[u8]| [container, b"\0\0an engine's own"].concat();
    assert_eq!(run(padded(&signed), "dce"), padded(&run(&signed, "dce")));
}

#[test]
fn a_lone_root_signature_is_copied_through() {
    let input = assemble(&[(*b"RTS0", b"a root signature".to_vec())]);
    assert_eq!(run(&input, "O,strip-debug,strip-reflect"), input);
    assert_eq!(text(&input, "O"), "; This container holds only a root signature.\n");
    assert_refused([&input[..4], &[9], &input[5..]].concat(), "the digest does not match");
    assert_refused(assemble(&[(*b"RTS0", vec![]), (*b"SHEX", vec![])]), "shader model 5 or earlier");
}

#[test]
fn parts_follow_the_code() {
    let input = with(&[]);
    let output = run(&input, "dce,sweep");
    let shipped = bitcode_in(&output, b"DXIL");
    assert_eq!(part(&output, b"SFI0"), bytes(&[WAVE_OPERATIONS, 0]));
    assert_eq!(part(&output, b"PSV0"), pipeline_state(false));
    assert_eq!(part(&output, b"HASH"), hash(0, &shipped));
    for code in [b"ISG1", b"OSG1", b"RTS0", b"PRIV"] {
        assert_eq!(part(&output, code), part(&input, code));
    }
    assert!(parts(&output).iter().map(|part| part.0).eq(parts(&input).iter().map(|part| part.0)));

    let module = text(&shipped, "");
    assert!(module.contains("!{i32 0, i64 524288}") && module.contains("[3 x i32] [i32 1, i32 1, i32 1]"), "{module}");
    assert_eq!(text(&input, "dce,sweep"), module);
    assert_eq!(run(&output, "dce,sweep"), output);
}

#[test]
fn flags_follow_the_code_outside_a_container_too() {
    assert!(text(PIXEL, "dce").contains("!{i32 0, i64 524288}"));
    assert!(text(old_bitcode(PIXEL), "dce").contains("!{i32 0, i64 524288}"));
    let paused = format!("{PIXEL}!pauseresume = !{{!0}}");
    assert!(text(paused, "dce").contains("!{i32 0, i64 2621444}"));
}

#[test]
fn the_debug_module_is_optimised_and_the_shipped_one_stays_stripped() {
    let input = with(&[debug_module(PIXEL), debug_name(&name_from_hash(&part(&with(&[]), b"HASH")))]);
    assert!(text(&input, "").contains("the secret source"));
    let output = attempt(&input, "dce,sweep", |_| {}).unwrap();
    assert!(matches!(&output.report.warnings[..], [only] if only.contains("embedded debug information is up to date")));

    let debug = text(bitcode_in(&output.bytes, b"ILDB"), "");
    assert!(debug.contains("%shade = select") && debug.contains("ret void, !dbg") && debug.contains("i64 524288"));
    assert!(!debug.contains("fpext"));
    assert_eq!(text(bitcode_in(&output.bytes, b"DXIL"), ""), text(with(&[]), "dce,sweep"));
    assert_eq!(part(&output.bytes, b"ILDN"), debug_name(&name_from_hash(&part(&output.bytes, b"HASH"))).1);
}

#[test]
fn a_hash_that_covers_the_source_goes_on_covering_it() {
    let of_source = |source: &[u8]| (*b"HASH", hash(1, source));
    let output = run(with(&[debug_module(PIXEL), of_source(b"source")]), "dce");
    assert_eq!(part(&output, b"HASH"), hash(1, &bitcode_in(&output, b"ILDB")));

    let [first, second] =
        [b"source 1", b"source 2"].map(|source| part(&run(with(&[of_source(source)]), "dce"), b"HASH"));
    assert!(first != second && first != hash(1, b"source 1") && first.starts_with(&[1, 0, 0, 0]));
}

#[test]
fn stale_companions_draw_a_warning() {
    let warnings = |changes: &[Part]| attempt(with(changes), "dce", |_| {}).unwrap().report.warnings.join("\n");
    assert!(warnings(&[debug_name("blur.pdb")]).contains("the separate PDB \"blur.pdb\" no longer matches"));
    assert!(warnings(&[debug_name("blur.pdb"), debug_module(PIXEL)]).contains("blur.pdb"));
    assert!(warnings(&[(*b"HASH", hash(0, b"other code"))]).contains("part HASH"));
}

#[test]
fn parts_that_disagree_are_refused_by_name() {
    let edited = |code: &[u8; 4], offset: usize, byte: u8| {
        let mut content = part(&with(&[debug_module(PIXEL)]), code);
        content[offset] = byte;
        with(&[(*code, content)])
    };
    assert_refused(edited(b"SFI0", 0, 0), "part SFI0: it gives the features 0x14000");
    assert_refused(edited(b"PSV0", 28, 1), "part PSV0: it disagrees with part DXIL on the shader's stage");
    assert_refused(edited(b"PSV0", 29, 0), "part PSV0: it disagrees with part DXIL on the use of SV_ViewID");
    assert_refused(edited(b"PSV0", 56, 6), "part PSV0: it disagrees with part DXIL on the resource bindings");
    assert_refused(edited(b"PSV0", 43, 9), "part PSV0: it ends inside its resources");
    assert_refused(edited(b"ISG1", 40, b'B'), "part ISG1: it disagrees with part DXIL on the semantic BEVEL0");
    assert_refused(edited(b"OSG1", 0, 0), "part OSG1: it disagrees with part DXIL on the semantic SV_TARGET0");
    assert_refused(edited(b"DXIL", 2, 5), "part DXIL: its header gives stage and shader model as 0x50061");
    assert_refused(edited(b"DXIL", 6, 1), "part DXIL: its header gives");
    assert_refused(edited(b"DXIL", 22, 1), "bytes of bitcode at offset 16 run past its end");
    assert_refused(edited(b"DXIL", 24, b'X'), "part DXIL: bitcode, byte 0: ");
    assert_refused(edited(b"ILDB", 0, 0x62), "part ILDB: its header gives another stage or version");
    assert_refused(
        with(&[debug_module(&PIXEL.replace("0.000000e+00", "1.0"))]),
        "part ILDB: its code for @main is not",
    );
    assert_refused(with(&[(*b"HASH", vec![0; 16])]), "part HASH: it has 16 bytes");
    assert_refused(with(&[(*b"ILDN", vec![0, 0, 9, 0])]), "part ILDN: it ends inside the name");
}

#[test]
fn a_broken_layout_is_refused_by_name() {
    let whole = with(&[]);
    let edited = |offset: usize, word: u32| [&whole[..offset], &word.to_le_bytes(), &whole[offset + 4..]].concat();
    let first_part = 32 + 4 * 8;
    assert_refused(&whole[..30], "container, byte 30: the file ends inside the header");
    assert_refused(&whole[..whole.len() - 1], "part PRIV: its 3 bytes at byte");
    assert_refused(&whole[..whole.len() - 50], "part DXIL: its ");
    assert_refused(edited(24, whole.len() as u32 + 1), "container, byte 24: the header gives a size");
    assert_refused(edited(20, 2), "version 2.0 is not 1.0");
    assert_refused(edited(28, u32::MAX), "a table of 4294967295 parts runs past the end");
    assert_refused(edited(36, u32::MAX), "container, byte 36: part 2 of 8 starts at byte 4294967295");
    assert_refused(edited(first_part + 4, 12), "part ISG1: at byte 80 it overlaps part SFI0");
    assert_refused(edited(36, first_part as u32), "part SFI0: it is listed twice");
    assert_refused(assemble(&[]), "part DXIL: it is missing");
    assert_refused(assemble(&[(*b"SHEX", vec![])]), "shader model 5 or earlier");
}
