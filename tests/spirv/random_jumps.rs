//! Random shaders that are dense in early returns, and in breaks from switches that have only a default.

use fastrand::Rng;

use crate::consumers::{has_cases, naga};
use crate::differential::{compare, seeds};
use crate::tools::{self, Outcome, optimise};

const ENVIRONMENT: &str = "vulkan1.1";

/// Each leaves no switch without cases.
const PIPELINES: [&str; 4] = [
    "O",
    "ssa-rewrite,merge-blocks,eliminate-dead-branches",
    "ssa-rewrite,eliminate-dead-branches,merge-return",
    "inline-entry-points-exhaustive,ssa-rewrite,loop-unroll,eliminate-dead-branches",
];

/// `jumps` are those that may stand here.
fn block(rng: &mut Rng, depth: u32, jumps: &[&str]) -> String {
    let mut text: String = (0..rng.u32(1..4)).map(|_| statement(rng, depth, jumps)).collect();
    if rng.u32(..3) == 0 {
        text += jumps[rng.usize(..jumps.len())];
    }
    format!("{{\n{text}}}\n")
}

fn statement(rng: &mut Rng, depth: u32, jumps: &[&str]) -> String {
    let (test, number) = (format!("((x >> {}) & 3u) == 1u", rng.u32(..12)), rng.u32(..99));
    let within = |more: &[&'static str]| [jumps, more, more].concat();
    match rng.u32(..if depth == 0 { 2 } else { 9 }) {
        0 => format!("x = x * 31u + {number}u; y ^= x;\n"),
        1 => format!("data[gl_LocalInvocationIndex + 8u] += y; if ({test}) {}", jumps[rng.usize(..jumps.len())]),
        2..=3 => format!("if ({test}) {}", block(rng, depth - 1, jumps)),
        4..=5 => format!("if ({test}) {} else {}", block(rng, depth - 1, jumps), block(rng, depth - 1, jumps)),
        6..=7 => format!("switch (0) {{ default: {} }}\n", block(rng, depth - 1, &within(&["break;\n"]))),
        _ => {
            let body = block(rng, depth - 1, &within(&["break;\n", "continue;\n"]));
            format!("[[unroll]] for (int n = 0; n < 2; n++) {body}")
        }
    }
}

fn shader(body: &str) -> String {
    format!(
        "#version 430
        #extension GL_EXT_control_flow_attributes : require
        layout(local_size_x = 8) in;
        layout(std430, binding = 0) buffer Data {{ uint data[]; }};
        uint f(uint x) {{ uint y = x; {body} return x ^ y; }}
        void main() {{ uint at = gl_LocalInvocationIndex; for (uint n = 0u; n < 5u; n++) data[at] += f(data[at] + n); }}"
    )
}

/// Gives the listing of the result.
fn check(body: &str, passes: &str) -> Outcome<String> {
    let input = tools::compile(&shader(body), ENVIRONMENT, &[])?;
    let output = optimise(&input, passes, "")?.bytes;
    compare(&input, &output, ENVIRONMENT)?;
    has_cases(&output).and_then(|()| naga(&output))?;
    Ok(tools::disassemble(&output))
}

#[test]
fn give_the_same_bits() {
    for seed in seeds(0, 16) {
        let mut rng = Rng::with_seed(seed);
        let body: String = (0..3).map(|_| statement(&mut rng, 3, &["return y + 1u;\n"])).collect();
        let passes = PIPELINES[seed as usize % PIPELINES.len()];
        check(&body, passes).unwrap_or_else(|fault| panic!("seed {seed}, {passes}: {fault}\n{body}"));
    }
}

#[test]
fn a_loop_serves_only_where_selections_would_nest_deeply() {
    let loops = |jump: &str, count: u32, (open, close): (&str, &str)| {
        let jumps: String = (0..count).map(|n| format!("y += x; if (y % 37u == {n}u) {jump}\n")).collect();
        let listing = check(&format!("{open} {jumps} {close}"), "ssa-rewrite,eliminate-dead-branches,merge-return");
        listing.unwrap().matches("OpLoopMerge").count() - 1
    };
    let switch = ("switch (0) { default:", "}");
    assert_eq!([16, 17].map(|count| loops("return y;", count, ("", ""))), [0, 1]);
    assert_eq!([16, 17].map(|count| loops("break;", count, switch)), [0, 1]);
    // A new loop would catch the continue.
    let around = ("for (int n = 0; n < 2; n++) { switch (0) { default: if (x == 1u) continue;", "} y *= 3u; }");
    assert_eq!(loops("break;", 17, around), 1);
}
