//! The DXBC container: a header, a digest, and parts with four-character codes.

mod agreement;
mod assemble;
mod debug_name;
mod debug_output;
mod digest;
mod graft;
mod hash;
mod msf;
mod package;
mod pdb;
mod program;
mod psv;
mod rdat;

use super::Error;
pub(super) use assemble::assemble;
pub(crate) use debug_name::pdb_file_names;
pub(crate) use debug_output::Naming;
pub(super) use package::Package;
pub(crate) use package::{Form, Wishes, Written};
pub(crate) use pdb::shader_hash;

pub(super) const MAGIC: &[u8; 4] = b"DXBC";
const DIGEST: std::ops::Range<usize> = 4..20;
const VERSION_AT: usize = 20;
const SIZE_AT: usize = 24;
const COUNT_AT: usize = 28;
const HEADER_BYTES: usize = 32;
const PART_HEADER_BYTES: usize = 8;

/// Stand in for a digest: none, and the two marks that make the runtime skip its check.
const UNSIGNED: [u8; 16] = [0; 16];
const PREVIEW: [u8; 16] = [2; 16];
const BYPASSES: [[u8; 16]; 2] = [[1; 16], PREVIEW];

type Code = [u8; 4];

// The parts that depend on the code.
const PROGRAM: &Code = b"DXIL";
const DEBUG_PROGRAM: &Code = b"ILDB";
const DEBUG_NAME: &Code = b"ILDN";
const FEATURES: &Code = b"SFI0";
const HASH: &Code = b"HASH";
const PIPELINE_STATE: &Code = b"PSV0";
const PRIVATE: &Code = b"PRIV";
const REFLECTION: &Code = b"STAT";
const RUNTIME_DATA: &Code = b"RDAT";

const ROOT_SIGNATURE: &Code = b"RTS0";
/// In the order of an entry point's signatures.
const SIGNATURES: [&Code; 3] = [b"ISG1", b"OSG1", b"PSG1"];

#[derive(Clone)]
struct Container {
    /// A mark that took the digest's place. A preview shader model must keep it.
    bypass: Option<[u8; 16]>,
    parts: Vec<(Code, Vec<u8>)>,
    /// What the file holds after the container, such as padding. The digest does not cover it.
    trailer: Vec<u8>,
}

fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

/// Takes fields from the front of a part.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    /// `what` names the field for the message.
    fn take(&mut self, count: usize, size: usize, what: &str) -> Result<&'a [u8], String> {
        count
            .checked_mul(size)
            .and_then(|length| self.0.split_off(..length))
            .ok_or_else(|| format!("it ends inside {what}"))
    }

    fn word(&mut self, what: &str) -> Result<usize, String> {
        self.take(1, 4, what).map(|bytes| word_at(bytes, 0).expect("four bytes") as usize)
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The text from `offset` up to a zero byte.
fn string_at(bytes: &[u8], offset: u32) -> Result<&[u8], String> {
    let string = bytes.get(offset as usize..).and_then(|rest| std::ffi::CStr::from_bytes_until_nul(rest).ok());
    string.map(std::ffi::CStr::to_bytes).ok_or_else(|| format!("a name at offset {offset} runs past its end"))
}

fn part_error(code: &Code, cause: impl ToString) -> Error {
    Error::Part { part: code.escape_ascii().to_string(), cause: cause.to_string() }
}

fn header_error(offset: usize, cause: impl ToString) -> Error {
    Error::Container { offset, cause: cause.to_string() }
}

/// Whether the file is a whole container with a root signature and no shader, as `dxc -T rootsig_1_1` writes it.
pub(crate) fn is_root_signature(bytes: &[u8]) -> bool {
    let has_no_code = |container: Container| {
        container.part(ROOT_SIGNATURE).is_some()
            && [PROGRAM, b"SHDR", b"SHEX"].iter().all(|it| container.part(it).is_none())
    };
    bytes.starts_with(MAGIC) && Container::read_layout(bytes).is_ok_and(has_no_code) && Container::read(bytes).is_ok()
}

impl Container {
    /// Checks the layout, then the digest.
    fn read(bytes: &[u8]) -> Result<Self, Error> {
        let mut container = Self::read_layout(bytes)?;
        let (stated, covered) = (&bytes[DIGEST], &bytes[DIGEST.end..bytes.len() - container.trailer.len()]);
        if stated == UNSIGNED {
            let is_preview = container.program(PROGRAM)?.is_some_and(|program| program.is_preview());
            container.bypass = is_preview.then_some(PREVIEW);
        } else if container.bypass.is_none() && stated != digest::of(covered) {
            return Err(header_error(DIGEST.start, "the digest does not match the content, so the file is damaged"));
        }
        Ok(container)
    }

    fn read_layout(file: &[u8]) -> Result<Self, Error> {
        let field = |at| word_at(file, at).ok_or_else(|| header_error(file.len(), "the file ends inside the header"));
        let (version, size, count) = (field(VERSION_AT)?, field(SIZE_AT)? as usize, field(COUNT_AT)? as usize);
        if version != 1 {
            return Err(header_error(VERSION_AT, format!("version {}.{} is not 1.0", version & 0xffff, version >> 16)));
        }
        let (bytes, trailer) = file.split_at(size.clamp(HEADER_BYTES, file.len()));
        if count > (bytes.len() - HEADER_BYTES) / 4 {
            return Err(header_error(COUNT_AT, format!("a table of {count} parts runs past the end of the file")));
        }
        let parts = read_parts(bytes, count)?;
        if size != bytes.len() {
            let cause = format!("the header gives a size of {size} bytes, but the file has {}", file.len());
            return Err(header_error(SIZE_AT, cause));
        }
        let bypass = BYPASSES.into_iter().find(|mark| *mark == bytes[DIGEST]);
        Ok(Self { bypass, parts, trailer: trailer.to_vec() })
    }

    fn part(&self, code: &Code) -> Option<&[u8]> {
        self.parts.iter().find(|(known, _)| known == code).map(|(_, content)| &content[..])
    }

    /// Replaces a part, if it is there, by what `edit` makes of it.
    fn edit(&mut self, code: &Code, edit: impl FnOnce(&[u8]) -> Result<Vec<u8>, String>) -> Result<(), Error> {
        if let Some((_, content)) = self.parts.iter_mut().find(|(known, _)| known == code) {
            *content = edit(content).map_err(|cause| part_error(code, cause))?;
        }
        Ok(())
    }

    /// The signed file, with the parts in their old order.
    fn write(&self) -> Vec<u8> {
        let mut bytes = [&MAGIC[..], &UNSIGNED, &1_u32.to_le_bytes(), &[0; 4]].concat();
        bytes.extend((self.parts.len() as u32).to_le_bytes());
        let mut offset = HEADER_BYTES + 4 * self.parts.len();
        for (_, content) in &self.parts {
            bytes.extend((offset as u32).to_le_bytes());
            offset += PART_HEADER_BYTES + content.len();
        }
        for (code, content) in &self.parts {
            [code, &(content.len() as u32).to_le_bytes(), &content[..]]
                .iter()
                .for_each(|it| bytes.extend_from_slice(it));
        }
        bytes[SIZE_AT..COUNT_AT].copy_from_slice(&(offset as u32).to_le_bytes());
        let digest = self.bypass.unwrap_or_else(|| digest::of(&bytes[DIGEST.end..]));
        bytes[DIGEST].copy_from_slice(&digest);
        bytes.extend(&self.trailer);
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
