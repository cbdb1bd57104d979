//! What is read, and the form that it takes.

use super::{DEBUG, EVERYTHING, in_function, parse, print, reprint};
use crate::dxil::bitcode;

fn statements(text: &str) -> Vec<&str> {
    let lines = text.lines().map(|line| line.split_once(';').map_or(line, |(code, _)| code).trim());
    lines.filter(|line| !line.is_empty()).collect()
}

#[track_caller]
fn assert_reads_as(text: &str, expected: &str) {
    assert_eq!(statements(&reprint(text).unwrap()), statements(expected));
}

#[test]
fn what_is_printed_reads_back_as_the_same_module() {
    [EVERYTHING, DEBUG].into_iter().for_each(|text| assert_reads_as(text, text));
    // Bitcode spells this location twice: in the instruction, and for the location that names it.
    let shared_location = DEBUG.replace("distinct !DILocation", "!DILocation").replace("!dbg !46", "!dbg !41");
    for text in [EVERYTHING, DEBUG, &shared_location] {
        let encoded = bitcode::write(&parse(text.as_bytes()).unwrap().module);
        let printed = print(&bitcode::read(&encoded).unwrap(), usize::MAX).unwrap();
        assert_eq!(printed, reprint(text).unwrap());
        assert_eq!(bitcode::write(&parse(printed.as_bytes()).unwrap().module), encoded);
    }
}

#[test]
fn spaces_comments_and_a_final_zero_byte_mean_nothing() {
    for text in [EVERYTHING, DEBUG] {
        let lines = statements(text);
        for variant in [lines.join(" "), lines.join(" ; é \"{\r\n\t"), format!("{text}\0")] {
            assert_eq!(reprint(&variant), reprint(text));
        }
    }
}

#[test]
fn a_constant_takes_the_form_that_llvm_gives_it() {
    let cases = [
        ("i8 300", "i8 44"),
        ("i1 -1", "i1 true"),
        ("i16 u0xFFFE", "i16 -2"),
        ("i16 s0x5", "i16 -3"),
        ("i65 36893488147419103231", "i65 -1"),
        ("i32 zeroinitializer", "i32 0"),
        ("i8* zeroinitializer", "i8* null"),
        ("float +1.5", "float 1.500000e+00"),
        ("double 25.e-1", "double 2.500000e+00"),
        ("half -2.0", "half 0xHC000"),
        ("half 0xFFF4000000000000", "half 0xHFD00"),
        ("[2 x i8] [i8 104, i8 105]", "[2 x i8] c\"hi\""),
        ("[2 x i8] c\"\\00\\00\"", "[2 x i8] zeroinitializer"),
        ("{ i8*, <1 x half> } { i8* null, <1 x half> <half 0.0> }", "{ i8*, <1 x half> } zeroinitializer"),
        ("<1 x float> <float -0.0>", "<1 x float> <float -0.000000e+00>"),
        ("<{ i8, i1 }> <{ i8 undef, i1 undef }>", "<{ i8, i1 }> undef"),
        ("[0 x i8] []", "[0 x i8] undef"),
        ("i8 extractvalue ({ i1, [2 x i8] } { i1 true, [2 x i8] c\"ab\" }, 1, 1)", "i8 98"),
        ("[2 x i1] insertvalue ([2 x i1] zeroinitializer, i1 true, 1)", "[2 x i1] [i1 false, i1 true]"),
        ("i8 extractelement (<2 x i8> <i8 1, i8 2>, i32 2)", "i8 undef"),
        ("<2 x i8> insertelement (<2 x i8> undef, i8 7, i32 0)", "<2 x i8> <i8 7, i8 undef>"),
        (
            "<2 x i8> shufflevector (<1 x i8> <i8 1>, <1 x i8> <i8 2>, <2 x i32> <i32 1, i32 undef>)",
            "<2 x i8> <i8 2, i8 undef>",
        ),
    ];
    for (written, printed) in cases {
        assert_reads_as(&format!("@g = global {written}"), &format!("@g = global {printed}"));
    }
}

#[test]
fn a_constant_address_within_a_global_is_in_bounds() {
    let is_in_bounds = |linkage: &str, indices: &str| {
        let text = format!(
            "@p = global i8* getelementptr ([4 x i8], [4 x i8]* @g, {indices})\n@g = {linkage} global [4 x i8]"
        );
        reprint(&text).unwrap().contains("inbounds")
    };
    assert!(is_in_bounds("external", "i32 0, i32 3") && is_in_bounds("external", "i32 1, i32 0"));
    assert!(!is_in_bounds("extern_weak", "i32 0, i32 3"));
    for outside in ["i32 0, i32 5", "i32 0, i2 -1", "i32 1, i32 1", "i32 2, i32 0"] {
        assert!(!is_in_bounds("external", outside), "{outside}");
    }
}

#[test]
fn names_may_be_left_out_quoted_or_used_early() {
    let text = "%word = type i32
        define %word @f(%word, i32 %\"\\61\") { br label %later
        cold: add i32 %\"sum\", %a
              call void @g(metadata i32 %sum) br label %3
        3:    ret i32 %2
        later: %sum = add i32 %0, 1 call void bitcast (void (metadata)* @g to void ()*)() br label %cold
              uselistorder i32 %sum, { 1, 0 } }
        declare cc 8 void @g(metadata %unused)";
    let expected = "define i32 @f(i32, i32 %a) {
        br label %later
        cold:
        %2 = add i32 %sum, %a
        call void @g(metadata i32 %sum)
        br label %3
        ret i32 %2
        later:
        %sum = add i32 %0, 1
        call void bitcast (void (metadata)* @g to void ()*)()
        br label %cold
        }
        declare fastcc void @g(metadata)";
    assert_reads_as(text, expected);
}

#[test]
fn attributes_are_merged_and_sorted() {
    let text = "declare void @f() \"k\"=\"1\" #7 cold #9 #3
        define void @g() { call void @f() #3 call void @f() #3 cold call void @f() #3 ret void }
        attributes #3 = { \"k\"=\"2\" nounwind }
        attributes #7 = { nounwind alignstack=8 align=16 }";
    let expected = "declare void @f() #0 align 16
        define void @g() {
        call void @f() #1
        call void @f() #2
        call void @f() #1
        ret void
        }
        attributes #0 = { cold nounwind alignstack=8 \"k\"=\"2\" }
        attributes #1 = { nounwind \"k\"=\"2\" }
        attributes #2 = { cold nounwind \"k\"=\"2\" }";
    assert_reads_as(text, expected);
}

#[test]
fn equal_nodes_merge_unless_they_are_distinct() {
    assert_reads_as(
        "!a = !{!0, !1, !4} !a = !{!5}
         !0 = !{!2} !1 = !{!{!\"x\", i8 1}} !2 = !{!\"\\78\", i8 257} !4 = distinct !{!2} !5 = distinct !{!2}",
        "!a = !{!0, !0, !2, !3}\n!0 = !{!1}\n!1 = !{!\"x\", i8 1}\n!2 = distinct !{!1}\n!3 = distinct !{!1}",
    );
    assert_reads_as(
        "!a = !{!0, !1, !2}
         !0 = !DIBasicType(name: \"\", size: 8) !1 = !DIBasicType(size: 8, align: 0) !2 = !DIBasicType(align: 8)",
        "!a = !{!0, !0, !1}\n!0 = !DIBasicType(size: 8)\n!1 = !DIBasicType(align: 8)",
    );
}

#[test]
fn instructions_follow_a_merged_node() {
    let code = |nodes: [&str; 3]| {
        let [argument, location, other] = nodes;
        in_function(&format!("call void undef(metadata {argument}), !dbg {location}, !other {other}"))
    };
    assert_reads_as(&(code(["!{}", "!{}", "!{}"]) + "!0 = !{}"), &(code(["!0", "!0", "!0"]) + "!0 = !{}"));
}

#[test]
fn cycles_stay_apart_and_a_node_that_holds_itself_is_distinct() {
    assert_reads_as(
        "!a = !{!0, !2, !4, !5, !6} !0 = !{!1} !1 = !{!0, null} !2 = !{!3} !3 = !{!2, null} !4 = !{!1} !5 = !{!5} !6 = !{!5}",
        "!a = !{!0, !2, !0, !4, !5}\n!0 = !{!1}\n!1 = !{!0, null}\n!2 = !{!3}\n!3 = !{!2, null}\n\
         !4 = distinct !{!4}\n!5 = !{!4}",
    );
}

#[test]
fn debug_fields_have_their_defaults() {
    assert_reads_as(
        "!a = !{!DILocation(scope: !DISubprogram(flags: 256 | DIFlagPublic))}",
        "!a = !{!0}\n!0 = !DILocation(line: 0, scope: !1)\n!1 = !DISubprogram(scope: null, isLocal: false, \
         isDefinition: true, flags: DIFlagPublic | DIFlagPrototyped, isOptimized: false)",
    );
}

#[test]
fn the_parts_of_a_module_know_their_lines() {
    let text =
        format!("@g = global i32 0\n  @h = global i32 1\n{}", in_function("br label %b\nb:\n  %c = add i32 1, 2"));
    let places = parse(text.as_bytes()).unwrap().places;
    let faults = [
        places.global_fault(1, "h".into()),
        places.fault(0, None, "f".into()),
        places.fault(0, Some((1, 0)), "add".into()),
        places.fault(0, Some((1, 1)), "ret".into()),
    ];
    assert_eq!(
        faults.map(|fault| fault.at_line(text.as_bytes()).to_string()),
        ["line 2, column 3: h", "line 3, column 13: f", "line 6, column 3: add", "line 7, column 3: ret"]
    );
}
