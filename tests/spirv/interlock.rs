//! `--legalize-hlsl` leaves one critical section, which every path runs once and which holds every ordered access.

use std::collections::{HashMap, HashSet};

use crate::tools::{self, optimise};

const BEGIN: &str = "OpBeginInvocationInterlockEXT";
const END: &str = "OpEndInvocationInterlockEXT";

/// A fragment shader in which each `W` is a write with brackets of its own, as DXC gives it. `kept` is not inlined.
fn shader(functions: &str, code: &str) -> Vec<u8> {
    let source = format!(
        "#version 460
        #extension GL_ARB_fragment_shader_interlock : require
        #define W imageStore(image, ivec2(0), uvec4(n))
        layout(pixel_interlock_ordered) in;
        layout(binding = 0, r32ui) uniform uimage2D image;
        layout(location = 0) flat in uint n;
        layout(location = 0) out float colour;
        {functions}
        void main() {{ {code} }}"
    );
    let listing = tools::disassemble(&tools::compile(&source, "vulkan1.1", &["-S", "frag"]).unwrap());
    let edit = |line: &str| match line {
        _ if line.starts_with("OpImageWrite") => format!("{BEGIN}\n{line}\n{END}\n"),
        _ if line.starts_with("%kept") => line.replace("None", "DontInline") + "\n",
        _ => format!("{line}\n"),
    };
    tools::assemble(&listing.lines().map(edit).collect::<String>(), "vulkan1.1").unwrap()
}

/// Follows every path through the first function, counting the brackets that it has passed.
fn check_paths(listing: &str) -> Result<(), String> {
    let lines: Vec<&str> = listing.lines().skip_while(|line| !line.ends_with("OpLabel")).collect();
    let labels: HashMap<&str, usize> =
        lines.iter().zip(0..).filter_map(|(line, at)| Some((line.strip_suffix(" = OpLabel")?, at))).collect();
    let (mut pending, mut seen) = (vec![(0, 0)], HashSet::new());
    while let Some((at, passed)) = pending.pop() {
        let line = lines[at];
        let (expected, next) = match line {
            _ if !seen.insert((at, passed)) => continue,
            "OpKill" | "OpUnreachable" => continue,
            BEGIN => (0, Some(1)),
            END => (1, Some(2)),
            "OpReturn" => (2, None),
            _ if line.starts_with("OpImageWrite") || line.contains("OpFunctionCall") => (1, Some(1)),
            _ if line.starts_with("OpBranch") || line.starts_with("OpSwitch") => {
                pending.extend(line.split(' ').filter_map(|word| Some((*labels.get(word)?, passed))));
                continue;
            }
            _ => (passed, Some(passed)),
        };
        if passed != expected {
            return Err(format!("a path reaches `{line}` after {passed} brackets"));
        }
        pending.extend(next.map(|passed| (at + 1, passed)));
    }
    Ok(())
}

fn legalised(functions: &str, code: &str) -> String {
    let input = shader(functions, code);
    assert!(check_paths(&tools::disassemble(&input)).is_err(), "{code} is legal already");
    let output = optimise(&input, "legalize-hlsl", "").unwrap().bytes;
    tools::validate(&output, "vulkan1.1").unwrap();
    let listing = tools::disassemble(&output);
    check_paths(&listing).unwrap_or_else(|fault| panic!("{code}: {fault}\n{listing}"));
    assert_eq!([BEGIN, END].map(|bracket| listing.matches(bracket).count()), [1, 1], "{listing}");
    assert!(optimise(&output, "legalize-hlsl", "").unwrap().bytes == output, "a second run changes {code}");
    listing
}

#[test]
fn through_branches_and_loops() {
    for code in [
        "W; W;",
        "if (n > 1) W;",
        "if (n > 1) W; else if (n == 0) { W; W; } W;",
        "switch (n) { case 1: W; case 2: W; break; default: colour = 1; }",
        "for (uint i = 0; i < n; ++i) W;",
        "for (uint i = 0; i < n; ++i) colour += 1; do { W; } while (colour > n); do { colour *= 2; } while (colour < n);",
        "for (uint i = 0; i < n; ++i) { if (i == 7) break; W; if (i == 3) discard; }",
    ] {
        legalised("", code);
    }
}

#[test]
fn past_early_returns() {
    for code in ["if (n == 0) return; W;", "W; if (n == 0) return; W;", "for (;;) { W; if (++colour > n) return; }"] {
        legalised("", code);
    }
}

#[test]
fn through_calls() {
    legalised("void f() { if (n == 0) return; W; }", "f(); if (n > 2) f();");
    let listing = legalised("void kept_inner() { W; } void kept() { kept_inner(); }", "if (n > 2) kept(); kept();");
    assert_eq!(listing.matches("OpFunctionCall").count(), 3);
}

#[test]
fn the_section_is_no_longer_than_it_must_be() {
    let listing = legalised("", "colour = sin(n); if (n > 1) W; W; if (n == 4) return; colour = cos(n);");
    let order = [" Sin ", BEGIN, END, " Cos "].map(|text| listing.find(text).unwrap());
    assert!(order.is_sorted(), "{listing}");
}
