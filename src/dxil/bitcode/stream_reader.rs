//! Reads a bitstream: nested blocks of records. No length is trusted before the bits for it are seen to exist.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::codes::block;
use super::{
    CHAR6, DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, Encoding, FIRST_ABBREVIATION, MAGIC, OUTER_WIDTH, UNABBREVIATED,
};

/// The cause of a fault. Its place is the stream's position.
pub(super) type Decoded<T> = Result<T, String>;

/// A literal takes no bits, so without a bound a few bytes could stand for any number of fields.
const MAX_ABBREVIATION_FIELDS: u64 = 32;
const SELECT_BLOCK: u64 = 1;

pub(super) struct Record {
    pub(super) code: u64,
    pub(super) fields: Vec<u64>,
}

pub(super) enum Entry {
    Record(Record),
    /// The stream is now inside a block with this id.
    Block(u64),
}

type Abbreviations = Vec<Rc<[Encoding]>>;

struct Block {
    id_width: u32,
    /// The bit at which its length says that it ends.
    end: usize,
    /// Those that every block of its id starts with, then its own.
    inherited: Rc<Abbreviations>,
    own: Abbreviations,
}

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    blocks: Vec<Block>,
    inherited: FxHashMap<u64, Rc<Abbreviations>>,
}

impl<'a> Stream<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, blocks: Vec::new(), inherited: FxHashMap::default() }
    }

    pub(super) fn byte_offset(&self) -> usize {
        self.position / 8
    }

    pub(super) fn magic(&mut self) -> Decoded<()> {
        if !self.bytes.starts_with(MAGIC) {
            return Err("it does not start with the mark of bitcode".into());
        }
        self.position = 8 * MAGIC.len();
        Ok(())
    }

    /// Whether only padding is left.
    pub(super) fn is_at_end(&self) -> bool {
        self.bytes[self.byte_offset()..].iter().all(|&byte| byte == 0)
    }

    /// How many bits the innermost block has left.
    fn room(&self) -> usize {
        self.blocks.last().map_or(8 * self.bytes.len(), |block| block.end).saturating_sub(self.position)
    }

    /// `None` at the end of the innermost block, which the stream then leaves.
    pub(super) fn next(&mut self) -> Decoded<Option<Entry>> {
        loop {
            match self.entry()? {
                Some(Entry::Block(block::INFO)) if self.blocks.len() <= 2 => self.block_info()?,
                entry => return Ok(entry),
            }
        }
    }

    /// For a block that holds nothing but records.
    pub(super) fn next_record(&mut self) -> Decoded<Option<Record>> {
        match self.entry()? {
            Some(Entry::Block(id)) => Err(format!("a block with id {id} does not belong here")),
            Some(Entry::Record(record)) => Ok(Some(record)),
            None => Ok(None),
        }
    }

    pub(super) fn skip_block(&mut self) {
        self.position = self.blocks.pop().expect("a block is open").end;
    }

    /// Reads a whole file, whatever its blocks mean.
    pub(super) fn skip_all(&mut self) -> Decoded<()> {
        /// LLVM ignores what is too short to be a block.
        const BLOCK_HEADER_BITS: usize = 64;
        self.magic()?;
        loop {
            self.next()?;
            if self.blocks.is_empty() && (self.room() <= BLOCK_HEADER_BITS || self.is_at_end()) {
                return Ok(());
            }
        }
    }

    fn entry(&mut self) -> Decoded<Option<Entry>> {
        loop {
            match self.fixed(self.blocks.last().map_or(OUTER_WIDTH, |block| block.id_width))? {
                ENTER_BLOCK => return self.enter().map(|id| Some(Entry::Block(id))),
                _ if self.blocks.is_empty() => return Err("a block should start here".into()),
                END_BLOCK => return self.leave().map(|()| None),
                DEFINE_ABBREVIATION => {
                    let abbreviation = self.abbreviation()?;
                    self.blocks.last_mut().expect("a block is open").own.push(abbreviation);
                }
                id => return self.record(id).map(|record| Some(Entry::Record(record))),
            }
        }
    }

    fn enter(&mut self) -> Decoded<u64> {
        let (id, id_width) = (self.variable(8)?, self.variable(4)?);
        self.align()?;
        let words = self.fixed(32)?;
        if !(2..=32).contains(&id_width) {
            return Err(format!("a block's ids are {id_width} bits wide"));
        }
        if words > self.room() as u64 / 32 {
            let outer = if self.blocks.is_empty() { "the file, which may be cut" } else { "the block around it" };
            return Err(format!("a block of {} bytes runs past the end of {outer}", 4 * words));
        }
        let inherited = self.inherited.get(&id).cloned().unwrap_or_default();
        let end = self.position + 32 * words as usize;
        self.blocks.push(Block { id_width: id_width as u32, end, inherited, own: Vec::new() });
        Ok(id)
    }

    fn leave(&mut self) -> Decoded<()> {
        self.align()?;
        let is_complete = self.blocks.pop().is_some_and(|block| block.end == self.position);
        if is_complete { Ok(()) } else { Err("a block ends before its stated length".into()) }
    }

    /// Reads the abbreviations that later blocks start with.
    fn block_info(&mut self) -> Decoded<()> {
        let mut selected = None;
        loop {
            match self.fixed(self.blocks.last().expect("a block is open").id_width)? {
                END_BLOCK => return self.leave(),
                DEFINE_ABBREVIATION => {
                    let id = selected.ok_or("an abbreviation is for no block")?;
                    let abbreviation = self.abbreviation()?;
                    Rc::make_mut(self.inherited.entry(id).or_default()).push(abbreviation);
                }
                id => {
                    let record = self.record(id)?;
                    selected = if record.code == SELECT_BLOCK { record.fields.first().copied() } else { selected };
                }
            }
        }
    }

    fn abbreviation(&mut self) -> Decoded<Rc<[Encoding]>> {
        let count = self.variable(5)?;
        if !(1..=MAX_ABBREVIATION_FIELDS).contains(&count) {
            return Err(format!("an abbreviation has {count} fields"));
        }
        let encodings: Rc<[_]> = (0..count).map(|_| self.encoding()).collect::<Decoded<_>>()?;
        match encodings.iter().position(|&encoding| encoding == Encoding::Array).map(|at| encodings.split_at(at + 1)) {
            None | Some(([_, _, ..], [Encoding::Fixed(_) | Encoding::Variable(_) | Encoding::Char6])) => Ok(encodings),
            Some(_) => Err("an abbreviation has an array in the wrong place".into()),
        }
    }

    fn encoding(&mut self) -> Decoded<Encoding> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(Encoding::Literal);
        }
        Ok(match self.fixed(3)? {
            kind @ (1 | 2) => match (kind, self.variable(5)?) {
                (_, 0) => Encoding::Literal(0),
                (1, width @ 1..=32) => Encoding::Fixed(width as u32),
                (2, width @ 2..=32) => Encoding::Variable(width as u32),
                (_, width) => return Err(format!("an abbreviation has a field of {width} bits")),
            },
            3 => Encoding::Array,
            4 => Encoding::Char6,
            5 => Encoding::Blob,
            kind => return Err(format!("an abbreviation has a field of kind {kind}")),
        })
    }

    fn record(&mut self, id: u64) -> Decoded<Record> {
        let mut fields = Vec::new();
        if id == UNABBREVIATED {
            let code = self.variable(6)?;
            self.array(Encoding::Variable(6), &mut fields)?;
            return Ok(Record { code, fields });
        }
        let block = self.blocks.last().expect("a block is open");
        let index = id.wrapping_sub(FIRST_ABBREVIATION) as usize;
        let known = block.inherited.get(index).or_else(|| block.own.get(index - block.inherited.len()));
        let encodings = known.ok_or_else(|| format!("abbreviation {id} is not defined"))?.clone();
        let code = self.field(encodings[0])?;
        for (index, &encoding) in encodings.iter().enumerate().skip(1) {
            if encoding == Encoding::Array {
                self.array(encodings[index + 1], &mut fields)?;
                break;
            }
            fields.push(self.field(encoding)?);
        }
        Ok(Record { code, fields })
    }

    fn array(&mut self, element: Encoding, fields: &mut Vec<u64>) -> Decoded<()> {
        let length = self.variable(6)?;
        if length > self.room() as u64 {
            return Err(format!("a record of {length} fields runs past the end of its block"));
        }
        (0..length).try_for_each(|_| self.field(element).map(|field| fields.push(field)))
    }

    fn field(&mut self, encoding: Encoding) -> Decoded<u64> {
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
    fn fixed(&mut self, width: u32) -> Decoded<u64> {
        if width as usize > self.room() {
            return Err(if self.blocks.is_empty() {
                "the file ends early"
            } else {
                "a record runs past the end of its block"
            }
            .into());
        }
        let rest = &self.bytes[self.byte_offset()..];
        let window = match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => rest.iter().rev().fold(0, |window, &byte| window << 8 | u64::from(byte)),
        };
        let bits = (window >> (self.position % 8)) & ((1 << width) - 1);
        self.position += width as usize;
        Ok(bits)
    }

    fn variable(&mut self, width: u32) -> Decoded<u64> {
        let (more, mut number) = (1 << (width - 1), 0);
        for shift in (0..u64::BITS).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            number |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(number);
            }
        }
        Err("a number has more than 64 bits".into())
    }

    fn align(&mut self) -> Decoded<()> {
        self.fixed((self.position.next_multiple_of(32) - self.position) as u32).map(drop)
    }
}
