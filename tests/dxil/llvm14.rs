//! The files of LLVM 14, and the way between its dialect and that of 3.7.

use shadefold::Dialect;

use crate::containers::with;
use crate::text::{DEBUG, EVERYTHING, TRIPLE};
use crate::tools::{assert_refused, attempt, dxc_folder, old_bitcode, run, statements, text, tool};

const MODERN: &str = include_str!("inputs/modern.ll");
/// The block that follows the magic names the producer.
const NEW_START: &[u8] = b"BC\xc0\xde\x35";

#[track_caller]
fn convert(input: impl AsRef<[u8]>, dialect: Dialect) -> Vec<u8> {
    attempt(input, "", |options| options.dialect = Some(dialect)).unwrap().bytes
}

#[test]
fn new_text_stays_new() {
    let printed = text(MODERN, "");
    assert!(printed.contains("fneg fast") && printed.contains("spFlags:"), "{printed}");
    assert_eq!(statements(tool("opt", &["-S"], MODERN.as_bytes())), statements(printed));
}

#[test]
fn new_text_in_old_terms() {
    insta::assert_snapshot!(String::from_utf8(convert(MODERN, Dialect::Llvm37)).unwrap());
}

#[test]
fn old_text_in_new_terms_keeps_debug_information_that_llvm_accepts() {
    assert!(!String::from_utf8(convert(DEBUG, Dialect::Llvm14)).unwrap().contains("metadata float %scaled"));
    let without_offset = DEBUG.replace("i64 4, metadata", "i64 0, metadata");
    let upgraded =
        String::from_utf8(tool("llvm-dis", &[], &tool("llvm-as", &[], &convert(without_offset, Dialect::Llvm14))))
            .unwrap();
    for expected in ["@main(float %x) !dbg", "global float 2.000000e+00, !dbg", "DW_OP_LLVM_fragment, 32, 32", "unit: "]
    {
        assert!(upgraded.contains(expected), "no `{expected}` in {upgraded}");
    }
    assert!(!upgraded.contains("shadefold"), "{upgraded}");
}

#[test]
fn what_only_new_llvm_has_is_refused_by_name() {
    let refused = |body: &str, expected: &str| {
        let input = format!("{TRIPLE}define void @f(i32 %a, float* %p) {{\n{body}\nret void\n}}\ndeclare void @g()\n");
        assert_refused(input, expected);
    };
    refused("%fixed = freeze i32 %a", "LLVM 3.7 cannot hold `%fixed = freeze i32 %a` in @f: it has no `freeze`");
    refused("%old = atomicrmw fadd float* %p, float 1.0 seq_cst", "`%old = atomicrmw fadd");
    refused("call void @g() [ \"tag\"() ]", "operand bundles");
    refused("call void @g() strictfp", "it has no attribute `strictfp`");
    refused("fence syncscope(\"wave\") acquire", "synchronisation scopes");
    refused("%x = alloca bfloat", "DXIL has no type bfloat");
    refused("%x = alloca i32, align 1073741824", "no alignment of 1073741824");
    assert_refused(format!("{TRIPLE}@a = global i32 0\n@b = alias i32, i32* @a\n"), "aliases");

    let salvaged = MODERN.replace("!12, metadata !DIExpression()", "!12, metadata !DIExpression(DW_OP_stack_value)");
    let message = attempt(salvaged, "", |options| options.dialect = Some(Dialect::Llvm37)).map(drop).unwrap_err();
    assert!(message.contains("call void @llvm.dbg.value") && message.contains("no operation 0x9f"), "{message}");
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

#[test]
fn new_bitcode_stays_new() {
    let output = run(tool("llvm-as", &[], MODERN.as_bytes()), "");
    assert!(output.starts_with(NEW_START));
    assert_eq!(statements(tool("llvm-dis", &[], &output)), statements(text(MODERN, "")));
    assert_refused(&output[..output.len() / 8 * 4], "bitcode, byte ");
}

#[test_with::env(DXC_BIN)]
#[test]
fn dxc_accepts_new_text_in_old_terms() {
    let ours = convert(MODERN, Dialect::Llvm37);
    assert_eq!(statements(tool(dxc_folder().join("opt"), &["-verify", "-S"], &ours)), statements(ours));
}

#[test]
fn new_bitcode_in_old_terms_holds_what_the_text_holds() {
    let bitcode = convert(tool("llvm-as", &[], MODERN.as_bytes()), Dialect::Llvm37);
    assert_eq!(text(bitcode, "").into_bytes(), convert(MODERN, Dialect::Llvm37));
}

#[test]
fn a_text_that_neither_version_reads_is_blamed_where_the_better_reader_stops() {
    assert_refused(format!("{TRIPLE}@a = dso_local global i32 0\n@b = global i32 nothing\n"), "line 3, column 17: ");
    assert_refused(format!("{TRIPLE}@b = global i32 nothing\n@a = dso_local global i32 0\n"), "line 2, column 17: ");
}

#[test]
fn a_null_that_would_crash_the_verifier_of_llvm_is_refused() {
    let input = EVERYTHING.replace("\"double\", !5, i64 0", "\"double\", !5, null");
    let message = attempt(input, "", |options| options.dialect = Some(Dialect::Llvm14)).map(drop).unwrap_err();
    assert!(message.contains("`store double"), "{message}");
}

#[test]
fn the_new_dialect_is_for_text_only() {
    let with_text =
        |text| attempt(with(&[]), "", |options| (options.dialect, options.text) = (Some(Dialect::Llvm14), text));
    assert!(with_text(false).map(drop).unwrap_err().contains("a container holds only LLVM 3.7"));
    assert!(with_text(true).unwrap().bytes.starts_with(b"target datalayout"));
}
