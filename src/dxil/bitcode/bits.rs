//! Reads the numbers of a bitstream, up to a limit.

use super::stream_reader::Decoded;
use super::{CHAR6, Encoding};

pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    pub(super) position: usize,
    /// Where the innermost block ends, or else the file.
    end: usize,
    is_in_block: bool,
}

impl<'a> Bits<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, end: 8 * bytes.len(), is_in_block: false }
    }

    /// Sets where the innermost block ends, or `None` outside all blocks.
    pub(super) fn limit(&mut self, end: Option<usize>) {
        (self.end, self.is_in_block) = (end.unwrap_or(8 * self.bytes.len()), end.is_some());
    }

    /// From the byte of the position to the end of the file.
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position / 8..]
    }

    /// How many bits the innermost block has left.
    pub(super) fn room(&self) -> usize {
        self.end - self.position
    }

    pub(super) fn array(&mut self, element: Encoding, fields: &mut Vec<u64>) -> Decoded<()> {
        let length = self.variable(6)?;
        if length > self.room() as u64 {
            return Err(format!("a record of {length} fields runs past the end of its block"));
        }
        for _ in 0..length {
            fields.push(self.field(element)?);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn field(&mut self, encoding: Encoding) -> Decoded<u64> {
        match encoding {
            Encoding::Literal(literal) => Ok(literal),
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Variable(width) => self.variable(width),
            Encoding::Char6 => self.fixed(6).map(|index| CHAR6[index as usize].into()),
            Encoding::Blob => self.skip_blob(),
            Encoding::Array => unreachable!("an array is neither a code nor an element"),
        }
    }

    /// Gives its length in bytes.
    fn skip_blob(&mut self) -> Decoded<u64> {
        let length = self.variable(6)?;
        self.align()?;
        if length > self.room() as u64 / 8 {
            return Err(format!("a run of {length} bytes passes the end of its block"));
        }
        self.position += 8 * length as usize;
        self.align().map(|()| length)
    }

    /// At most 32 bits.
    #[inline(always)]
    pub(super) fn fixed(&mut self, width: u32) -> Decoded<u64> {
        if width as usize > self.room() {
            return Err(self.overrun());
        }
        let window = self.rest().first_chunk().map_or_else(|| self.last_window(), |&bytes| u64::from_le_bytes(bytes));
        let bits = (window >> (self.position % 8)) & ((1 << width) - 1);
        self.position += width as usize;
        Ok(bits)
    }

    #[cold]
    fn last_window(&self) -> u64 {
        self.rest().iter().rev().fold(0, |window, &byte| window << 8 | u64::from(byte))
    }

    #[cold]
    fn overrun(&self) -> String {
        if self.is_in_block { "a record runs past the end of its block" } else { "the file ends early" }.into()
    }

    #[inline(always)]
    pub(super) fn variable(&mut self, width: u32) -> Decoded<u64> {
        let (more, mut number, mut shift) = (1 << (width - 1), 0, 0);
        while shift < u64::BITS {
            let chunk = self.fixed(width)?;
            number |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(number);
            }
            shift += width - 1;
        }
        Err("a number has more than 64 bits".into())
    }

    pub(super) fn align(&mut self) -> Decoded<()> {
        self.fixed((self.position.next_multiple_of(32) - self.position) as u32).map(drop)
    }
}
