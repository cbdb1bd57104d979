//! STAT follows the code: its counts, and the members of constant buffers that it calls used.

use regex_lite::Regex;

use crate::container::{assemble, bitcode_in, part, parts, program};
use crate::tools::{attempt, old_bitcode, run, text};

const SHADER: &str = include_str!("inputs/constants.ll");
const COMPUTE_6_5: u32 = 0x5_0065;

fn container(code: &str) -> Vec<u8> {
    let shader = SHADER.replace("; CODE", code);
    let bodiless = Regex::new(r"(?s)define void @main\(\) \{.*?\n\}").unwrap().replace(SHADER, "declare void @main()");
    let reflection = format!("{bodiless}!dx.counters = !{{!20}}\n!20 = !{{!\"insts\", i32 99, !\"tex_norm\", i32 2}}");
    let [shader, reflection] = [shader, reflection].map(|text| program(COMPUTE_6_5, &old_bitcode(&text)));
    assemble(&[(*b"STAT", reflection), (*b"DXIL", shader)])
}

/// Loads a lane of a row as `%name`. It is stored if the name starts with `live`.
fn read(name: &str, row: &str, lane: u32) -> String {
    let store =
        if name.starts_with("live") { format!("store float %{name}, float addrspace(3)* %slot") } else { "".into() };
    format!(
        "%{name}.row = call %Row @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle %scene, i32 {row})
         %{name} = extractvalue %Row %{name}.row, {lane}
         {store}\n"
    )
}

/// The members that a part calls used.
pub fn marked(container: &[u8], code: &[u8; 4]) -> Vec<String> {
    let member = Regex::new(r#"(?m)= !\{i32 6, !"(\w+)".*i32 9, i1 true"#).unwrap();
    member.captures_iter(&text(bitcode_in(container, code), "")).map(|found| found[1].to_owned()).collect()
}

pub fn counters(container: &[u8]) -> String {
    let reflection = text(bitcode_in(container, b"STAT"), "");
    let list = reflection.lines().find(|line| line.contains("!\"insts\"")).unwrap();
    list.split_once("= ").unwrap().1.replace(['!', '"', '{', '}'], "").replace(", i32", "")
}

#[track_caller]
fn assert_marked(code: &[&str], passes: &str, expected: &[&str]) {
    let output = run(container(&code.concat()), passes);
    assert_eq!(marked(&output, b"STAT"), expected);
    assert_eq!(marked(&output, b"DXIL"), expected);
}

#[test]
fn counts_are_those_of_the_new_code() {
    let code = [&read("dead", "8", 1), "%next = add i32 %id, 4\n", &read("live", "%next", 0)].concat();
    assert_eq!(
        counters(&run(container(&code), "dce")),
        "array_tgsm_bytes 32, array_tgsm_ldst 2, barrier 1, insts 11, ints 1"
    );
}

#[test]
fn a_member_that_is_no_longer_read_loses_its_mark() {
    assert_marked(&[&read("dead", "8", 0), &read("live", "8", 1)], "dce", &["bias"]);
    assert_marked(&[&read("dead", "8", 1), &read("live", "7", 3)], "dce", &["bones"]);
    assert_marked(&[&read("dead", "0", 0)], "dce", &[]);
}

#[test]
fn an_indexed_read_marks_its_own_array() {
    let bone = "%bone = add i32 %id, 4\n";
    assert_marked(&[bone, &read("dead", "%id", 0), &read("live", "%bone", 0)], "dce", &["bones"]);
    assert_marked(&[bone, &read("live", "%id", 0), &read("dead", "%bone", 0)], "dce", &["lights"]);
    let either = "%odd = icmp eq i32 %id, 1\n %either = select i1 %odd, i32 %id, i32 %bone\n";
    assert_marked(&[bone, either, &read("live", "%either", 0), &read("dead", "8", 0)], "dce", &["lights", "bones"]);
}

/// `bones[3 - id]` becomes row `7 - id`, which no longer shows where its array starts.
#[test]
fn a_rewritten_index_keeps_every_array() {
    let code =
        ["%back = sub i32 3, %id\n %bone = add i32 %back, 4\n", &read("live", "%bone", 0), &read("dead", "%id", 0)];
    assert!(text(container(&code.concat()), "O").contains("sub i32 7, %id"));
    assert_marked(&code, "O", &["lights", "bones"]);
}

#[test]
fn a_buffer_that_escapes_keeps_its_marks() {
    let code = ["call void @escape(%dx.types.Handle %scene)\n", &read("dead", "8", 0)];
    assert_marked(&code, "dce", &["lights", "bones", "gain", "bias"]);
}

#[test]
fn reflection_that_cannot_be_read_stays_with_a_warning() {
    let mut parts = parts(&container(&read("dead", "0", 0)));
    parts[0].1 = vec![0; 148];
    let output = attempt(assemble(&parts), "dce", |_| {}).unwrap();
    assert_eq!(part(&output.bytes, b"STAT"), parts[0].1);
    assert!(output.report.warnings[0].starts_with("reflection still describes the old code: container part STAT"));
}

#[test]
fn stripping_removes_the_part_and_nothing_else() {
    let input = container(&read("dead", "0", 0));
    let output = attempt(&input, "strip-reflect", |_| {}).unwrap();
    assert_eq!(parts(&output.bytes), parts(&input)[1..]);
    assert!(output.report.changed() && !attempt(&output.bytes, "strip-reflect", |_| {}).unwrap().report.changed());
    assert_eq!(parts(&run(&input, "strip-reflect,dce")), parts(&run(&input, "dce"))[1..]);
    assert!(attempt(SHADER, "strip-reflect", |_| {}).unwrap_err().contains("works on a DXIL container"));
}
