//! What is refused, and in which words.

use super::{DEBUG, MODERN, in_function, parse, reprint};
use crate::dxil::limits::MAX_NESTING;

fn messages(texts: &[&str], place: impl Fn(&str) -> String) -> String {
    texts.iter().map(|text| format!("{text}\n    {}\n", reprint(&place(text)).expect_err(text))).collect()
}

#[test]
fn in_a_module() {
    let texts = [
        "target datalayout = \"e-i32:7\"",
        "%s = type { %t }",
        "%s = type {} %s = type {}",
        "%s = type { %w } %w = type i32",
        "@g = global void* null",
        "@g = global <0 x i8> undef",
        "@g = global fp128 undef",
        "@g = global float 0.1",
        "@g = global float 0x7FF8000000000001",
        "@g = global float 1",
        "@g = global i32 1.0",
        "@g = global i32 null",
        "@g = global [2 x i8] [i8 1]",
        "@g = global [2 x i8] [i8 1, i16 2]",
        "@g = global [2 x i8] c\"abc\"",
        "@g = global { i8 } <{ i8 1 }>",
        "@g = global i8* @h",
        "@g = global i8* @h @h = global i32 0",
        "@g = global i64 ptrtoint (i64* @g to i32)",
        "@g = global i8 extractelement (<8 x i8> bitcast (i64 ptrtoint (i8* @g to i64) to <8 x i8>), i32 0)",
        "@g = global i8 0, align 3",
        "@g = global i8 0, comdat",
        "@g = global i8 0 declare void @g()",
        "@g = alias i8* @h",
        "@1x = global i8 0",
        "attributes #0 = {} attributes #0 = {}",
        "attributes #0 = { \"a\\00b\" }",
        "!a = !{!1}",
        "!0 = !{} !0 = !{}",
        "!0 = !{i32 %a}",
        "!0 = !DILocation(line: 1)",
        "!0 = !DILocation(scope: null)",
        "!0 = !DILocation(line: 1, line: 1)",
        "!0 = !DILocation(column: 65536)",
        "define void @f() {}",
    ];
    insta::assert_snapshot!(messages(&texts, |text| format!("{text}\n")));
}

#[test]
fn in_a_function() {
    let texts = [
        "%b = add i32 %a, %c",
        "%b = add i32 %a, %x",
        "%b = add i32 %a, %c %c = fadd float %x, %x",
        "%a = add i32 1, 2",
        "%5 = add i32 1, 2",
        "%b = store i32 %a, i32* %p",
        "%b = add i32 %a %a",
        "%b = icmp olt i32 %a, %a",
        "%b = select i1 true, i32 %a, float %x",
        "%b = load float, i32* %p",
        "store float %x, i32* %p",
        "%b = getelementptr i32, i32* %p, i32 0, i32 1",
        "%b = getelementptr { i8 }, { i8 }* null, i32 0, i32 %a",
        "%b = extractvalue [2 x i8] undef, 2",
        "%b = insertvalue { i32 } undef, float %x, 0",
        "%b = extractelement i32 %a, i32 0",
        "%b = alloca label",
        "call void @f(i32 %a)",
        "call void (i32) undef(float %x)",
        "call void (i32) undef()",
        "call void asm \"\", \"\"()",
        "br label %a",
        "br label %nowhere",
        "%b = add i32 1, 2 next:",
        "fence",
        "unreachable, 5",
    ];
    insta::assert_snapshot!(messages(&texts, in_function));
}

#[test]
fn newer_syntax_is_refused_with_word_of_the_older_syntax_before_it() {
    let newer = [
        MODERN,
        &in_function("%y = fneg float %x"),
        &in_function("%y = add i32 poison, 1"),
        &in_function("%y = call fast float undef()"),
        "define void @f(i32 noundef %a) { ret void }",
        "define void @f() !dbg !{} { ret void }",
        "declare void @f(i8* sret(i8))",
        "declare void @llvm.dbg.value(metadata, metadata, metadata)",
        "declare void @llvm.lifetime.start.p0i8(i64, i8*)",
        "declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i1)",
        "attributes #0 = { willreturn }",
        "!llvm.module.flags = !{!{i32 7, !\"a\", i32 1}}",
        "!0 = !DILocalVariable(name: \"x\", scope: !0)",
        "!0 = distinct !DISubprogram(unit: null)",
    ];
    for text in newer {
        assert!(parse(text.as_bytes()).is_err_and(|refusal| !refusal.is_old), "{text}");
        let mixed = format!("declare void @old(i8* sret)\n{text}");
        assert!(parse(mixed.as_bytes()).is_err_and(|refusal| refusal.is_old), "{text}");
    }
}

#[test]
fn only_older_syntax_counts_as_old() {
    let is_old = |text: &str| parse(text.as_bytes()).unwrap().is_old;
    let older = [
        DEBUG,
        &in_function("fence singlethread acquire"),
        "$c = comdat noduplicates",
        "declare void @llvm.lifetime.end(i64, i8*)",
        "!0 = !DISubprogram()",
        "!0 = !DIExpression(DW_OP_plus, 4)",
    ];
    older.into_iter().for_each(|text| assert!(is_old(text), "{text}"));
    for text in [&in_function("fence acquire"), "!0 = distinct !DISubprogram()", "!0 = !DIExpression(DW_OP_deref)"] {
        assert!(!is_old(text), "{text}");
    }
}

#[test]
fn depth_is_refused_however_it_is_spelt() {
    let chain = |link: fn(usize) -> String| (1..5000).map(link).collect::<String>();
    let texts = [
        format!("@g = external global i8{}", " (i8)*".repeat(5000)),
        format!("%t0 = type i8\n{}", chain(|at| format!("%t{at} = type %t{}*\n", at - 1))),
        format!("%t0 = type {{}}\n{}", chain(|at| format!("%t{at} = type {{ %\"t{}\" }}\n", at - 1))),
        format!("@g = global i8 {}", "add (i8 ".repeat(5000)),
        format!("!0 = {}", "!{".repeat(5000)),
        format!("!0 = !{{}}\n{}", chain(|at| format!("!{at} = !{{!{}}}\n", at - 1))),
    ];
    for text in texts {
        let message = reprint(&text).unwrap_err();
        assert!(message.contains("deeper than the limit"), "{message}");
    }
}

#[test]
fn depth_is_accepted_up_to_the_limit() {
    let text = format!("@g = global i8 {}1{}\n", "add (i8 ".repeat(MAX_NESTING), ", i8 1)".repeat(MAX_NESTING));
    assert_eq!(reprint(&text).unwrap().trim(), text.trim());
}

#[test]
fn a_short_text_cannot_stand_for_a_huge_module() {
    let doubling: String = (1..60).map(|at| format!("%t{at} = type void (%t{0}, %t{0})*\n", at - 1)).collect();
    let texts = [
        format!("%t0 = type i8\n{doubling}"),
        format!("!0 = !{{{}null}}", "i8000000 zeroinitializer, ".repeat(100)),
        format!("@g = global i8000000 {}", "9".repeat(1000)),
        "@g = global i8 extractvalue ([9000000000 x i8] undef, 0)".to_owned(),
    ];
    for text in texts {
        let message = reprint(&text).unwrap_err();
        assert!(message.contains("spelt out, the module would pass the limit"), "{message}");
    }
}
