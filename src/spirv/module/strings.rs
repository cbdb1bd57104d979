//! String literals, which SPIR-V packs four bytes to a word.

/// The bytes of a string literal, up to its terminator.
pub(in crate::spirv) fn string_bytes(words: impl Iterator<Item = u32>) -> Vec<u8> {
    words.flat_map(u32::to_le_bytes).take_while(|&byte| byte != 0).collect()
}

pub(in crate::spirv) fn decode_string(words: impl Iterator<Item = u32>) -> String {
    String::from_utf8_lossy(&string_bytes(words)).into_owned()
}

/// The words of a string literal, with its terminator.
pub(in crate::spirv) fn encode_string(text: &str) -> impl Iterator<Item = u32> {
    let byte = |at| text.as_bytes().get(at).copied().unwrap_or(0);
    (0..=text.len()).step_by(4).map(move |at| u32::from_le_bytes([at, at + 1, at + 2, at + 3].map(byte)))
}
