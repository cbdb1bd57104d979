//! The DXBC container: a header, a digest, and parts with four-character codes.

mod digest;
mod program;

use super::Error;
pub(super) use program::Program;

pub(super) const MAGIC: &[u8; 4] = b"DXBC";
const DIGEST: std::ops::Range<usize> = 4..20;
const VERSION_AT: usize = 20;
const SIZE_AT: usize = 24;
const COUNT_AT: usize = 28;
const HEADER_BYTES: usize = 32;
const PART_HEADER_BYTES: usize = 8;

/// Stand in for a digest: none, and the two marks that make the runtime skip its check.
const UNSIGNED: [u8; 16] = [0; 16];
const BYPASSES: [[u8; 16]; 2] = [[1; 16], [2; 16]];

pub(super) type Code = [u8; 4];

#[derive(Clone)]
pub(super) struct Container {
    /// A mark that took the digest's place. A preview shader model must keep it.
    bypass: Option<[u8; 16]>,
    parts: Vec<(Code, Vec<u8>)>,
}

pub(super) fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

pub(super) fn part_error(code: &Code, cause: impl ToString) -> Error {
    Error::Part { part: code.escape_ascii().to_string(), cause: cause.to_string() }
}

fn header_error(offset: usize, cause: impl ToString) -> Error {
    Error::Container { offset, cause: cause.to_string() }
}

impl Container {
    /// Checks the layout, then the digest.
    pub(super) fn read(bytes: &[u8]) -> Result<Self, Error> {
        let field = |at| word_at(bytes, at).ok_or_else(|| header_error(bytes.len(), "the file ends inside the header"));
        let (version, size, count) = (field(VERSION_AT)?, field(SIZE_AT)? as usize, field(COUNT_AT)? as usize);
        if version != 1 {
            return Err(header_error(VERSION_AT, format!("version {}.{} is not 1.0", version & 0xffff, version >> 16)));
        }
        if count > (bytes.len() - HEADER_BYTES) / 4 {
            return Err(header_error(COUNT_AT, format!("a table of {count} parts runs past the end of the file")));
        }
        let parts = read_parts(bytes, count)?;
        if size != bytes.len() {
            let cause = format!("the header gives a size of {size} bytes, but the file has {}", bytes.len());
            return Err(header_error(SIZE_AT, cause));
        }
        let stated = &bytes[DIGEST];
        let bypass = BYPASSES.into_iter().find(|mark| mark == stated);
        if bypass.is_none() && stated != UNSIGNED && stated != digest::of(&bytes[DIGEST.end..]) {
            return Err(header_error(DIGEST.start, "the digest does not match the content, so the file is damaged"));
        }
        Ok(Self { bypass, parts })
    }

    pub(super) fn part(&self, code: &Code) -> Option<&[u8]> {
        self.parts.iter().find(|(known, _)| known == code).map(|(_, content)| &content[..])
    }

    pub(super) fn part_mut(&mut self, code: &Code) -> Option<&mut Vec<u8>> {
        self.parts.iter_mut().find(|(known, _)| known == code).map(|(_, content)| content)
    }

    /// The signed file, with the parts in their old order.
    pub(super) fn write(&self) -> Vec<u8> {
        let mut bytes = [&MAGIC[..], &UNSIGNED, &1_u32.to_le_bytes(), &[0; 4]].concat();
        bytes.extend((self.parts.len() as u32).to_le_bytes());
        let mut offset = HEADER_BYTES + 4 * self.parts.len();
        for (_, content) in &self.parts {
            bytes.extend((offset as u32).to_le_bytes());
            offset += PART_HEADER_BYTES + content.len();
        }
        for (code, content) in &self.parts {
            bytes.extend([code, &(content.len() as u32).to_le_bytes(), &content[..]].concat());
        }
        bytes[SIZE_AT..COUNT_AT].copy_from_slice(&(offset as u32).to_le_bytes());
        let digest = self.bypass.unwrap_or_else(|| digest::of(&bytes[DIGEST.end..]));
        bytes[DIGEST].copy_from_slice(&digest);
        bytes
    }
}

fn read_parts(bytes: &[u8], count: usize) -> Result<Vec<(Code, Vec<u8>)>, Error> {
    let mut places = Vec::new();
    let mut codes = rustc_hash::FxHashSet::default();
    for entry in (HEADER_BYTES..).step_by(4).take(count) {
        let start = word_at(bytes, entry).expect("the table fits") as usize;
        let (Some(code), Some(size)) = (word_at(bytes, start), word_at(bytes, start.saturating_add(4))) else {
            let cause =
                format!("part {} of {count} starts at byte {start}, past the end of the file", places.len() + 1);
            return Err(header_error(entry, cause));
        };
        let (code, room) = (code.to_le_bytes(), bytes.len() - start - PART_HEADER_BYTES);
        if size as usize > room {
            return Err(part_error(&code, format!("its {size} bytes at byte {start} run past the end of the file")));
        }
        if !codes.insert(code) {
            return Err(part_error(&code, "it is listed twice"));
        }
        places.push((start..start + PART_HEADER_BYTES + size as usize, code));
    }

    let mut ordered = places.clone();
    ordered.sort_by_key(|(place, _)| place.start);
    let mut previous = (HEADER_BYTES + 4 * count, "the header".to_owned());
    for (place, code) in ordered {
        if place.start < previous.0 {
            return Err(part_error(&code, format!("at byte {} it overlaps {}", place.start, previous.1)));
        }
        previous = (place.end, format!("part {}", code.escape_ascii()));
    }
    Ok(places.into_iter().map(|(place, code)| (code, bytes[place][PART_HEADER_BYTES..].to_vec())).collect())
}
