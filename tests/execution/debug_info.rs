//! Debug information must not change the code that the passes leave.

use rayon::prelude::*;

use crate::compare::{optimise, text};
use crate::random::{self, Target, words};

const METADATA: &str = "
declare void @llvm.dbg.value(metadata, metadata, metadata)
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!2}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !3, emissionKind: FullDebug)
!2 = !{i32 2, !\"Debug Info Version\", i32 3}
!3 = !DIFile(filename: \"random.hlsl\", directory: \"\")
!4 = distinct !DISubprogram(name: \"f\", file: !3, spFlags: DISPFlagDefinition, unit: !1)
!5 = !DILocalVariable(name: \"watched\", scope: !4)
";

/// Gives each instruction a location, and watches every `i32` and a constant before each branch.
fn with_debug_info(module: &str) -> String {
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(module.lines()) {
        let location = format!("!dbg !DILocation(line: {number}, scope: !4)");
        let watch = |value| {
            format!(
                "  call void @llvm.dbg.value(metadata i32 {value}, metadata !5, metadata !DIExpression()), {location}"
            )
        };
        let located = format!("{line}, {location}");
        match words(line).take(3).collect::<Vec<_>>()[..] {
            ["define", ..] => lines.push(line.replace("#0 {", "#0 !dbg !4 {")),
            _ if !line.starts_with("  ") => lines.push(line.into()),
            ["br", ..] => lines.extend([watch("0"), located]),
            [name, "=", opcode] if name.starts_with("%i32.") && opcode != "phi" => lines.extend([located, watch(name)]),
            _ => lines.push(located),
        }
    }
    lines.join("\n") + METADATA
}

fn code(module: &str) -> Vec<&str> {
    let instructions = module.lines().filter(|line| line.starts_with("  ") && !line.contains("@llvm.dbg."));
    instructions.map(|line| line.split_once(", !dbg").map_or(line, |(code, _)| code)).collect()
}

#[test]
fn the_code_is_the_same_with_and_without_debug_information() {
    (0..300).into_par_iter().for_each(|seed| {
        let plain = random::module(seed, Target::Llvm);
        let options = if seed % 2 == 0 { "target=llvm" } else { "target=dxil;dialect=14" };
        let [plain, debug] =
            [&plain, &with_debug_info(&plain)].map(|module| text(&optimise(module.as_bytes(), "O", options).unwrap()));
        assert!(debug.contains("!DILocation("), "seed {seed}: the debug information is gone");
        assert_eq!(code(&plain), code(&debug), "seed {seed}");
    });
}
