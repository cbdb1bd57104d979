//! A module's words, cut into instructions, with the definition of each id number.

use rustc_hash::FxHashMap;

use super::{HEADER_WORDS, MAGIC, is_spirv};
use crate::spirv::grammar::{ExtendedSet, Op, Yields};
use crate::spirv::module::ExtSet;
use crate::spirv::module::strings::decode_string;
use crate::spirv::{Error, limits};

/// The words of a file in the host's byte order, and whether the file is big-endian.
pub(super) fn words_of(bytes: &[u8]) -> Result<(Vec<u32>, bool), Error> {
    if !is_spirv(bytes) {
        return Err(Error::malformed(0, "this is not SPIR-V: the magic number is missing"));
    }
    if bytes.len() > limits::INPUT_BYTES {
        let cause = format!("the module is larger than the limit of {} MiB", limits::INPUT_BYTES >> 20);
        return Err(Error::malformed(limits::INPUT_BYTES / 4, cause));
    }
    let (chunks, rest) = bytes.as_chunks();
    if !rest.is_empty() {
        // The last instruction is nearly always an `OpFunctionEnd`.
        let end = (1 << 16 | u32::from(Op::FunctionEnd.0)).to_le_bytes();
        let length = chunks.iter().rposition(|&chunk| chunk != [0; 4]).map_or(0, |last| last + 1);
        if chunks[..length].last() == Some(&end) && rest.iter().all(|&byte| byte == 0) {
            return Err(padding(length, bytes.len() - 4 * length));
        }
        return Err(Error::malformed(chunks.len(), "the file ends inside a word"));
    }
    let big_endian = bytes.starts_with(&MAGIC.to_be_bytes());
    let word = |&chunk| if big_endian { u32::from_be_bytes(chunk) } else { u32::from_le_bytes(chunk) };
    Ok((chunks.iter().map(word).collect(), big_endian))
}

fn padding(offset: usize, bytes: usize) -> Error {
    let cause = format!("the file is padded with zeros; cut off the last {bytes} of its bytes, as SPIR-V allows none");
    Error::malformed(offset, cause)
}

#[derive(Clone, Copy)]
pub(super) struct RawInstruction<'a> {
    /// From the start of the file, in words.
    pub(super) offset: usize,
    pub(super) op: Op,
    pub(super) ty: Option<u32>,
    pub(super) result: Option<u32>,
    pub(super) operands: &'a [u32],
}

impl RawInstruction<'_> {
    pub(super) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::malformed(self.offset, format!("{}: {cause}", self.op))
    }
}

pub(super) struct Binary<'a> {
    pub(super) words: &'a [u32],
    /// The offset of each instruction.
    offsets: Vec<u32>,
    /// For each id number, one more than the position of its definition. The table is never longer than the file, so
    /// larger numbers go in the map.
    definitions: Vec<u32>,
    far_definitions: FxHashMap<u32, u32>,
    imports: FxHashMap<u32, (ExtSet, Option<&'static ExtendedSet>)>,
}

impl<'a> Binary<'a> {
    pub(super) fn new(words: &'a [u32]) -> Result<Self, Error> {
        let &[_, version, _, bound, ..] = words
            .first_chunk::<HEADER_WORDS>()
            .ok_or_else(|| Error::malformed(words.len(), "the file ends inside the header"))?;
        if !matches!(version.to_be_bytes(), [0, 1, 0..=6, 0]) {
            return Err(Error::malformed(1, format!("version {version:#010x} is not one of SPIR-V 1.0 to 1.6")));
        }
        let definitions = vec![0; words.len().min(bound as usize)];
        let (offsets, far_definitions, imports) = Default::default();
        let mut binary = Self { words, offsets, definitions, far_definitions, imports };
        let mut offset = HEADER_WORDS;
        while offset < words.len() {
            offset += binary.scan(offset, bound)?;
        }
        Ok(binary)
    }

    /// Records the instruction at `offset`, and returns its length.
    fn scan(&mut self, offset: usize, bound: u32) -> Result<usize, Error> {
        let (op, length) = (Op(self.words[offset] as u16), (self.words[offset] >> 16) as usize);
        let left = self.words.len() - offset;
        if self.words[offset..].iter().all(|&word| word == 0) {
            return Err(padding(offset, 4 * left));
        }
        if length > left {
            return Err(Error::malformed(offset, format!("{op} has {length} words, but the file ends after {left}")));
        }
        if length <= op.yields() as usize {
            return Err(Error::malformed(offset, format!("{op} cannot have a word count of {length}")));
        }
        let position = self.offsets.len();
        self.offsets.push(offset as u32);
        let raw = self.instruction(position);
        let Some(number) = raw.result else { return Ok(length) };
        if number == 0 || number >= bound {
            return Err(raw.error(format_args!("the result %{number} is not between 1 and the id bound of {bound}")));
        }
        if self.position_of(number).is_some() {
            return Err(raw.error(format_args!("%{number} is defined twice")));
        }
        self.record_definition(number, position);
        if op == Op::ExtInstImport {
            let name = decode_string(raw.operands.iter().copied());
            self.imports.insert(number, (ExtSet::named(&name), ExtendedSet::named(&name)));
        }
        Ok(length)
    }

    pub(super) fn record_definition(&mut self, number: u32, position: usize) {
        match self.definitions.get_mut(number as usize) {
            Some(slot) => *slot = position as u32 + 1,
            None => _ = self.far_definitions.insert(number, position as u32 + 1),
        }
    }

    pub(super) fn instruction_count(&self) -> usize {
        self.offsets.len()
    }

    pub(super) fn instruction(&self, position: usize) -> RawInstruction<'a> {
        let offset = self.offsets[position] as usize;
        let op = Op(self.words[offset] as u16);
        let words = &self.words[offset + 1..offset + (self.words[offset] >> 16) as usize];
        let (ty, result, operands) = match op.yields() {
            Yields::Nothing => (None, None, words),
            Yields::Untyped => (None, Some(words[0]), &words[1..]),
            Yields::Typed => (Some(words[0]), Some(words[1]), &words[2..]),
        };
        RawInstruction { offset, op, ty, result, operands }
    }

    pub(super) fn instructions(&self) -> impl DoubleEndedIterator<Item = RawInstruction<'a>> + ExactSizeIterator {
        (0..self.offsets.len()).map(|position| self.instruction(position))
    }

    /// The position of the instruction that defines an id number.
    pub(super) fn position_of(&self, number: u32) -> Option<usize> {
        let stored = self.definitions.get(number as usize).or_else(|| self.far_definitions.get(&number))?;
        (*stored as usize).checked_sub(1)
    }

    pub(super) fn definition(&self, number: u32) -> Option<RawInstruction<'a>> {
        Some(self.instruction(self.position_of(number)?))
    }

    /// The family of an imported instruction set, and its grammar if that is known.
    pub(super) fn import(&self, number: u32) -> Option<(ExtSet, Option<&'static ExtendedSet>)> {
        self.imports.get(&number).copied()
    }
}
