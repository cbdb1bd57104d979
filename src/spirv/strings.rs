//! String literals, which SPIR-V packs four bytes to a word.

/// The bytes of a string literal, up to its terminator.
pub(super) fn string_bytes(words: impl Iterator<Item = u32>) -> Vec<u8> {
    words.flat_map(u32::to_le_bytes).take_while(|&byte| byte != 0).collect()
}

pub(super) fn decode_string(words: impl Iterator<Item = u32>) -> String {
    String::from_utf8_lossy(&string_bytes(words)).into_owned()
}
