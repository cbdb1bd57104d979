//! Between a [`Module`](super::Module) and its binary and text forms.

mod binary;
mod fields;
mod names;
mod read;
mod text;
mod write;

const MAGIC: u32 = 0x0723_0203;

/// Magic number, version, generator, id bound and schema.
const HEADER_WORDS: usize = 5;

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// The bytes of a string literal, up to its terminator.
fn string_bytes(words: impl Iterator<Item = u32>) -> Vec<u8> {
    words.flat_map(u32::to_le_bytes).take_while(|&byte| byte != 0).collect()
}

pub(super) fn decode_string(words: impl Iterator<Item = u32>) -> String {
    String::from_utf8_lossy(&string_bytes(words)).into_owned()
}
