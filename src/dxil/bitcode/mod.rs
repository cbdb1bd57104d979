//! LLVM 3.7 bitcode. The bit layer (`bits`, `stream_reader`, `stream_writer`) knows nothing of modules.

mod bits;
mod codes;
mod read;
mod stream_reader;
mod stream_writer;
mod write;

pub(super) use read::read;
pub(super) use write::write;

use super::Error;

pub(crate) const MAGIC: &[u8; 4] = b"BC\xc0\xde";
/// A header that some platforms put before bitcode.
const WRAPPER_MAGIC: &[u8; 4] = b"\xde\xc0\x17\x0b";

/// Bitcode since LLVM 3.8 starts with a block that names its producer.
pub(crate) fn is_newer(bytes: &[u8]) -> bool {
    const ENTER_IDENTIFICATION: u8 = (13 << 2) | ENTER_BLOCK as u8;
    bytes.starts_with(WRAPPER_MAGIC)
        || bytes.starts_with(MAGIC) && bytes.get(MAGIC.len()) == Some(&ENTER_IDENTIFICATION)
}

/// Checks that the blocks and records of newer bitcode are whole. LLVM's reader would not say where they are not.
pub(crate) fn check_layout(bytes: &[u8]) -> Result<(), Error> {
    if bytes.starts_with(WRAPPER_MAGIC) {
        return Ok(());
    }
    let mut stream = stream_reader::Stream::new(bytes);
    stream.skip_all().map_err(|cause| Error::Bitcode { offset: stream.byte_offset(), cause })
}

// The abbreviation ids that every block has, and their width outside all blocks.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const OUTER_WIDTH: u32 = 2;

/// How an abbreviation holds one field. The first field is the record's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    /// In chunks of this width, whose top bit says that another follows.
    Variable(u32),
    /// All remaining fields, each in the encoding that comes next and last.
    Array,
    Char6,
    /// A run of bytes that ends the record. Only later versions write one.
    Blob,
}

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
