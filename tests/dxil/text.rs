//! The text of LLVM 3.7.

use crate::tools::{assert_refused, attempt, dxc_folder, run, statements, text, tool};

pub const EVERYTHING: &str = include_str!("inputs/everything.ll");
pub const DEBUG: &str = include_str!("inputs/debug.ll");
pub const TRIPLE: &str = "target triple = \"dxil-ms-dx\"\n";

#[test]
fn old_text_comes_back_as_it_was() {
    for input in [EVERYTHING, DEBUG] {
        assert_eq!(statements(run(input, "")), statements(input));
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn dxc_prints_our_text_as_we_do() {
    let dxc = dxc_folder();
    // DXC's parser quiets a signalling NaN.
    for input in [&EVERYTHING.replace("0x7FF4", "0x7FF8"), DEBUG] {
        let ours = run(input, "");
        assert_eq!(statements(tool(dxc.join("opt"), &["-verify", "-S"], &ours)), statements(ours));
    }
}

#[test]
fn labels_list_their_predecessors() {
    let printed = text(EVERYTHING, "");
    assert!(printed.contains(&format!("\n{:50}; preds = %again, %0\n", "; <label>:1")), "{printed}");
    assert!(printed.contains(&format!("\n{:50}; preds = %4\n", "later:")), "{printed}");
}

#[test]
fn locations_survive_without_a_compile_unit() {
    let input = format!(
        "{TRIPLE}define void @main() {{\n  ret void, !dbg !1\n}}\n!llvm.module.flags = !{{!0}}\n\
         !0 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n!1 = !DILocation(line: 4, column: 1, scope: !2)\n\
         !2 = !DISubprogram(name: \"main\", scope: null, isLocal: false, isDefinition: true, isOptimized: false, \
         function: void ()* @main)\n"
    );
    assert_eq!(statements(run(&input, "O")), statements(input));
}

#[test]
fn an_encoding_that_dxc_left_unset_survives() {
    let input = DEBUG.replace("DW_ATE_signed", "32765");
    assert_eq!(statements(run(&input, "")), statements(input));
}

#[test]
fn a_swept_global_leaves_its_debug_node() {
    let swept = text(DEBUG, "sweep");
    assert!(!swept.contains("@gain") && swept.contains("!DIGlobalVariable(name: \"gain\""), "{swept}");
}

#[test]
fn old_syntax_selects_the_old_dialect_without_a_triple() {
    assert!(text(DEBUG.replace(TRIPLE, ""), "").contains("subprograms: "));
}

#[test]
fn a_fault_is_placed_in_the_text_as_it_was_given() {
    // Rewriting the line for LLVM 14 moves what follows it.
    let line = DEBUG.lines().position(|line| line.contains("i64 4, metadata")).unwrap() + 1;
    let column = DEBUG.lines().nth(line - 1).unwrap().find("!dbg !39").unwrap() + 1;
    let broken = DEBUG.replace("!44), !dbg !39", "!44), ?dbg !39");
    assert_refused(broken, &format!("line {line}, column {column}: "));

    assert_refused("\n@\"é\" = global i32 nothing", "line 2, column 19: expected a value");
    assert_refused("define void @f() {\n  ret void", "line 2, column 11: the text ends early");
    assert_refused("@a = constant [1 x i8] c\"", "line 1, column 25: the text ends inside this string");
    assert_refused("@é = global i32 0", "line 1, column 2: a character outside ASCII");
    assert_refused("target datalayout = \"e-i32:7\"", "line 1, column 21: bad data layout");
    assert_refused("target datalayout = \"e-\\69\\33\\32:7\"", "bad data layout");
}

#[test]
fn the_verifier_reports_the_code_and_not_the_old_debug_information() {
    let invalid = DEBUG.replace("%scaled = fmul fast float %x", "%scaled = fmul fast float %scaled");
    let message = attempt(invalid, "", |_| {}).map(drop).unwrap_err();
    assert!(message.contains("%scaled = fmul") && !message.contains("!DI"), "{message}");
}

#[test]
fn metadata_that_would_hang_or_crash_the_verifier_is_refused() {
    let refused = |input: &str, old, new, expected| assert_refused(input.replace(old, new), expected);
    refused(DEBUG, "Block(scope: !24", "Block(scope: !40", "that lies inside itself");
    refused(DEBUG, "scope: !42)", "scope: !42, inlinedAt: !41)", "that lies inside itself");
    refused(DEBUG, "inlinedAt: !41", "inlinedAt: !1", "in @main: its location, or one that it was inlined at");
    refused(DEBUG, "Block(scope: !24", "Block(scope: !1", "a scope that lies in no subprogram");
    refused(
        &DEBUG.replace("line: 5, type: !7", "line: 5, type: !34"),
        "6, baseType: !10",
        "6, baseType: !34",
        "itself",
    );
}

#[test]
fn files_as_people_save_them() {
    for input in [EVERYTHING, DEBUG] {
        let clean = run(input, "");
        let variants = [
            format!("\u{feff}{}", input.replace('\n', "\r\n").trim_end()),
            input.replace('\n', " ; é \"load sret !DISubprogram( @llvm.dbg.value(\n\n"),
            statements(input).join("\n").replace(", ", "\t, ; a remark\n  "),
        ];
        // The last would also split the names that hold a comma.
        for variant in variants.map(|it| it.replace("<float\t, ; a remark\n  ", "<float, ")) {
            assert_eq!(run(&variant, ""), clean, "{variant}");
        }
    }
}

#[test]
fn depth_is_accepted_up_to_the_limits() {
    let arrays = |depth| format!("{TRIPLE}@a = external global {}i32{}", "[1 x ".repeat(depth), "]".repeat(depth));
    let pointers = |depth| format!("{TRIPLE}@a = external global i32{}", "*".repeat(depth));
    let nodes = |depth: usize| {
        let chain: String = (0..depth).map(|at| format!("!{at} = !{{!{}}}\n", at + 1)).collect();
        format!("{TRIPLE}!list = !{{!0}}\n{chain}!{depth} = !{{}}")
    };
    let structs = |depth: usize| {
        let chain: String = (0..depth).map(|at| format!("%s{at} = type {{ %s{} }}\n", at + 1)).collect();
        format!("{TRIPLE}{chain}%s{depth} = type {{}}\n@a = global %s0 undef")
    };
    let shapes: [(&dyn Fn(usize) -> String, usize); 4] =
        [(&arrays, 128), (&pointers, 128), (&nodes, 1000), (&structs, 128)];
    for (shape, limit) in shapes {
        assert_eq!(statements(run(shape(limit), "")), statements(shape(limit)));
        assert_refused(shape(limit + 1), &format!("deeper than the limit of {limit}"));
        assert_refused(shape(50_000), &format!("deeper than the limit of {limit}"));
    }
}

/// Without LLVM, what only that can read is named as such.
#[cfg(not(feature = "llvm14"))]
#[test]
fn newer_files_need_llvm() {
    assert_refused(b"BC\xc0\xde\x35\x14\0\0", "cannot handle bitcode that is newer than LLVM 3.7");
    assert_refused("@a = global i32 0", "cannot handle text without a DXIL triple");
    assert_refused(format!("{TRIPLE}@a = dso_local global i32 0"), "line 2, column 6: ");
    assert_refused(format!("{TRIPLE}@a = dso_local global i32 0"), "the text of a later LLVM needs the feature");
    let message =
        attempt(DEBUG, "", |options| options.dialect = Some(shadefold::Dialect::Llvm14)).map(drop).unwrap_err();
    assert!(message.contains("cannot handle the dialect of LLVM 14"), "{message}");
}
