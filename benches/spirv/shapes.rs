//! GLSL compute shaders whose length is proportional to a number, each straining one part of an optimiser.

use std::fmt::Write;

/// Writes the functions of a shader, the last of which is `uint work(uint h)`.
type Shape = fn(&mut String, u32) -> std::fmt::Result;

pub const SHAPES: [(&str, Shape); 7] = [
    ("calls", calls),
    ("returns", returns),
    ("loops", loops),
    ("arrays", arrays),
    ("arith", arith),
    ("ifs", ifs),
    ("chain", chain),
];

pub fn source(shape: Shape, size: u32) -> String {
    let mut text = String::from(
        "#version 450
layout(local_size_x = 32) in;
layout(std430, binding = 0) buffer Hashes { uint hashes[]; };
layout(std140, binding = 1) uniform Settings { uvec4 knobs[64]; uvec4 palette[8]; };
",
    );
    shape(&mut text, size).expect("a String takes any text");
    text + "void main() { hashes[gl_GlobalInvocationID.x] = work(hashes[gl_GlobalInvocationID.x]); }\n"
}

/// An odd literal that looks unrelated to its neighbours.
fn salt(index: u32) -> String {
    format!("{}u", fastrand::Rng::with_seed(index.into()).u32(..) | 1)
}

fn knob(index: u32) -> String {
    format!("knobs[{}][{}]", index * 11 % 64, index / 64 % 4)
}

const LOOP_NEST: &str = "for (uint row = 0u; row <= 1u + knobs[1].x % 2u; row++) \
                         for (uint column = 0u; column <= 1u + knobs[1].y % 2u; column++)";

fn step_and_return(index: u32, size: u32) -> String {
    let (salt, odds) = (salt(index), 3 * size + 2);
    format!("h = row + column + h * {salt}; if ((h >> 7) % {odds}u == {index}u) return h ^ {index}u;")
}

/// Many calls of a few helpers, each with three returns.
fn calls(text: &mut String, size: u32) -> std::fmt::Result {
    for helper in 0..8 {
        let (first, second) = (salt(size + helper), salt(size + 8 + helper));
        writeln!(text, "uint mix{helper}(uint h, uint key) {{")?;
        writeln!(text, "  if (h % 8u == {helper}u) return h - key;")?;
        writeln!(text, "  if (key < h) return {first} * (h | key);")?;
        writeln!(text, "  return h * {second} ^ (h >> 5);\n}}")?;
    }
    work(text, size, |index| format!("h = mix{}(h, {});", index % 8, salt(index)))
}

/// Many returns from one pair of nested loops.
fn returns(text: &mut String, size: u32) -> std::fmt::Result {
    let body: Vec<_> = (0..size).map(|index| step_and_return(index, size)).collect();
    work(text, 1, |_| format!("{LOOP_NEST} {{\n{}\n}}", body.join("\n")))
}

/// Many pairs of nested loops, each with a return.
fn loops(text: &mut String, size: u32) -> std::fmt::Result {
    work(text, size, |index| format!("{LOOP_NEST} {{ {} }}", step_and_return(index, size)))
}

/// Many local copies of a uniform array, each read at an unknown index.
fn arrays(text: &mut String, size: u32) -> std::fmt::Result {
    work(text, size, |index| {
        format!("uvec4 copy{index}[8] = palette; h = copy{index}[h >> 29][{}] + h * {};", index % 4, salt(index))
    })
}

/// One long block of arithmetic on four variables.
fn arith(text: &mut String, size: u32) -> std::fmt::Result {
    const NAMES: [&str; 4] = ["h", "p", "q", "r"];
    writeln!(text, "uint work(uint h) {{\n  uint p = ~h, q = h * 5u, r = h + 77u;")?;
    for index in 0..size {
        let [target, left, right] = [0, 2, 3].map(|ahead| NAMES[(index as usize + ahead) % 4]);
        let operator = ["^", "-", "+"][index as usize % 3];
        let shift = 1 + index % 11;
        writeln!(text, "  {target} = ({right} >> {shift}) + {} * ({target} {operator} {left});", salt(index))?;
    }
    writeln!(text, "  return h + p + q + r;\n}}")
}

/// Many selections that read the same uniforms again and again.
fn ifs(text: &mut String, size: u32) -> std::fmt::Result {
    work(text, size, |index| {
        let (this, next) = (knob(index), knob(index + 1));
        format!("if (({this} + (h >> 4)) % 5u < 2u) h = {next} + h * {}; else h ^= {this};", salt(index))
    })
}

/// A deep chain of calls, each with an early return.
fn chain(text: &mut String, size: u32) -> std::fmt::Result {
    writeln!(text, "uint link0(uint h) {{ return ~h; }}")?;
    for index in 0..size {
        let salt = salt(index);
        writeln!(text, "uint link{}(uint h) {{", index + 1)?;
        writeln!(text, "  uint inner = link{index}(h + {salt});")?;
        writeln!(text, "  if ((inner & 12u) == 4u) return inner ^ h;\n  return {salt} * inner;\n}}")?;
    }
    work(text, 1, |_| format!("h = link{size}(h);"))
}

fn work(text: &mut String, statements: u32, statement: impl Fn(u32) -> String) -> std::fmt::Result {
    writeln!(text, "uint work(uint h) {{")?;
    (0..statements).try_for_each(|index| writeln!(text, "  {}", statement(index)))?;
    writeln!(text, "  return h;\n}}")
}
