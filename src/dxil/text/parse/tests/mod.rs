mod damage;
mod errors;
mod forms;
mod intrinsics;

use super::parse;
use crate::dxil::text::print;

const EVERYTHING: &str = include_str!("../../../../../tests/dxil/inputs/everything.ll");
const DEBUG: &str = include_str!("../../../../../tests/dxil/inputs/debug.ll");
const MODERN: &str = include_str!("../../../../../tests/dxil/inputs/modern.ll");

/// The text as it is printed once it has been read, or else the error.
fn reprint(text: &str) -> Result<String, String> {
    let text = text.as_bytes();
    parse(text)
        .map(|parsed| print(&parsed.module, usize::MAX).unwrap())
        .map_err(|refusal| refusal.fault.at_line(text).to_string())
}

fn in_function(body: &str) -> String {
    format!("define void @f(i32 %a, float %x, i32* %p) {{\n{body}\n  ret void\n}}\n")
}
