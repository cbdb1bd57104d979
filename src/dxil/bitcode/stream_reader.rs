//! Reads a bitstream: nested blocks of records. No length is trusted before the bits for it are seen to exist.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::bits::Bits;
use super::codes::block;
use super::{
    DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, Encoding, FIRST_ABBREVIATION, MAGIC, OUTER_WIDTH, UNABBREVIATED,
};

/// The cause of a fault. Its place is the stream's position.
pub(super) type Decoded<T> = Result<T, String>;

/// A literal takes no bits, so without a bound a few bytes could stand for any number of fields.
const MAX_ABBREVIATION_FIELDS: u64 = 32;
const SELECT_BLOCK: u64 = 1;

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub(super) code: u64,
    pub(super) fields: &'a [u64],
}

pub(super) enum Entry<'a> {
    Record(Record<'a>),
    /// The stream is now inside a block with this id.
    Block(u64),
}

/// Records that are kept for later, each with a note.
pub(super) struct Records<T> {
    /// With the code, and where the fields lie.
    entries: Vec<(T, u64, Range<usize>)>,
    fields: Vec<u64>,
}

impl<T: Copy> Records<T> {
    pub(super) fn new() -> Self {
        Self { entries: Vec::new(), fields: Vec::new() }
    }

    pub(super) fn push(&mut self, note: T, record: Record) {
        self.entries.push((note, record.code, self.fields.len()..self.fields.len() + record.fields.len()));
        self.fields.extend_from_slice(record.fields);
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn get(&self, index: usize) -> Option<(T, Record<'_>)> {
        let (note, code, place) = self.entries.get(index)?.clone();
        Some((note, Record { code, fields: &self.fields[place] }))
    }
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
    bits: Bits<'a>,
    blocks: Vec<Block>,
    inherited: FxHashMap<u64, Rc<Abbreviations>>,
}

impl<'a> Stream<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bits: Bits::new(bytes), blocks: Vec::new(), inherited: FxHashMap::default() }
    }

    pub(super) fn byte_offset(&self) -> usize {
        self.bits.position / 8
    }

    pub(super) fn bytes_left_in_block(&self) -> usize {
        self.bits.room() / 8
    }

    pub(super) fn magic(&mut self) -> Decoded<()> {
        if !self.bits.rest().starts_with(MAGIC) {
            return Err("it does not start with the mark of bitcode".into());
        }
        self.bits.position = 8 * MAGIC.len();
        Ok(())
    }

    /// Whether only padding is left.
    pub(super) fn is_at_end(&self) -> bool {
        self.bits.rest().iter().all(|&byte| byte == 0)
    }

    /// `None` at the end of the innermost block, which the stream then leaves. `room` takes a record's fields.
    pub(super) fn next<'r>(&mut self, room: &'r mut Vec<u64>) -> Decoded<Option<Entry<'r>>> {
        loop {
            match self.bits.fixed(self.blocks.last().map_or(OUTER_WIDTH, |block| block.id_width))? {
                ENTER_BLOCK => match self.enter()? {
                    block::INFO if self.blocks.len() <= 2 => self.block_info()?,
                    id => return Ok(Some(Entry::Block(id))),
                },
                _ if self.blocks.is_empty() => return Err("a block should start here".into()),
                END_BLOCK => return self.leave().map(|()| None),
                DEFINE_ABBREVIATION => {
                    let abbreviation = self.abbreviation()?;
                    self.blocks.last_mut().expect("a block is open").own.push(abbreviation);
                }
                id => return self.record(id, room).map(|record| Some(Entry::Record(record))),
            }
        }
    }

    /// For a block that holds nothing but records.
    pub(super) fn next_record<'r>(&mut self, room: &'r mut Vec<u64>) -> Decoded<Option<Record<'r>>> {
        match self.next(room)? {
            Some(Entry::Block(id)) => Err(format!("a block with id {id} does not belong here")),
            Some(Entry::Record(record)) => Ok(Some(record)),
            None => Ok(None),
        }
    }

    pub(super) fn skip_block(&mut self) {
        self.bits.position = self.close();
    }

    /// Gives the bit at which the innermost block was to end.
    fn close(&mut self) -> usize {
        let end = self.blocks.pop().expect("a block is open").end;
        self.bits.limit(self.blocks.last().map(|block| block.end));
        end
    }

    /// Reads a whole file, whatever its blocks mean.
    pub(super) fn skip_all(&mut self) -> Decoded<()> {
        /// LLVM ignores what is too short to be a block.
        const BLOCK_HEADER_BITS: usize = 64;
        self.magic()?;
        let mut room = Vec::new();
        loop {
            self.next(&mut room)?;
            if self.blocks.is_empty() && (self.bits.room() <= BLOCK_HEADER_BITS || self.is_at_end()) {
                return Ok(());
            }
        }
    }

    fn enter(&mut self) -> Decoded<u64> {
        let (id, id_width) = (self.bits.variable(8)?, self.bits.variable(4)?);
        self.bits.align()?;
        let words = self.bits.fixed(32)?;
        if !(2..=32).contains(&id_width) {
            return Err(format!("a block's ids are {id_width} bits wide"));
        }
        if words > self.bits.room() as u64 / 32 {
            let outer = if self.blocks.is_empty() { "the file, which may be cut" } else { "the block around it" };
            return Err(format!("a block of {} bytes runs past the end of {outer}", 4 * words));
        }
        let inherited = self.inherited.get(&id).cloned().unwrap_or_default();
        let end = self.bits.position + 32 * words as usize;
        self.blocks.push(Block { id_width: id_width as u32, end, inherited, own: Vec::new() });
        self.bits.limit(Some(end));
        Ok(id)
    }

    fn leave(&mut self) -> Decoded<()> {
        self.bits.align()?;
        let is_complete = self.close() == self.bits.position;
        if is_complete { Ok(()) } else { Err("a block ends before its stated length".into()) }
    }

    /// Reads the abbreviations that later blocks start with.
    fn block_info(&mut self) -> Decoded<()> {
        let (mut selected, mut room) = (None, Vec::new());
        loop {
            match self.bits.fixed(self.blocks.last().expect("a block is open").id_width)? {
                END_BLOCK => return self.leave(),
                DEFINE_ABBREVIATION => {
                    let id = selected.ok_or("an abbreviation is for no block")?;
                    let abbreviation = self.abbreviation()?;
                    Rc::make_mut(self.inherited.entry(id).or_default()).push(abbreviation);
                }
                id => {
                    let record = self.record(id, &mut room)?;
                    selected = if record.code == SELECT_BLOCK { record.fields.first().copied() } else { selected };
                }
            }
        }
    }

    fn abbreviation(&mut self) -> Decoded<Rc<[Encoding]>> {
        let count = self.bits.variable(5)?;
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
        if self.bits.fixed(1)? == 1 {
            return self.bits.variable(8).map(Encoding::Literal);
        }
        Ok(match self.bits.fixed(3)? {
            kind @ (1 | 2) => match (kind, self.bits.variable(5)?) {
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

    fn record<'r>(&mut self, id: u64, fields: &'r mut Vec<u64>) -> Decoded<Record<'r>> {
        fields.clear();
        if id == UNABBREVIATED {
            let code = self.bits.variable(6)?;
            self.bits.array(Encoding::Variable(6), fields)?;
            return Ok(Record { code, fields });
        }
        let block = self.blocks.last().expect("a block is open");
        let index = id.wrapping_sub(FIRST_ABBREVIATION) as usize;
        let known = block.inherited.get(index).or_else(|| block.own.get(index - block.inherited.len()));
        let encodings = known.ok_or_else(|| format!("abbreviation {id} is not defined"))?;
        let code = self.bits.field(encodings[0])?;
        for (index, &encoding) in encodings.iter().enumerate().skip(1) {
            if encoding == Encoding::Array {
                self.bits.array(encodings[index + 1], fields)?;
                break;
            }
            fields.push(self.bits.field(encoding)?);
        }
        Ok(Record { code, fields })
    }
}
