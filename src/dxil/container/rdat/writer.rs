//! Collects the strings, arrays and rows of RDAT, each once. Adding one gives the word that refers to it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::piece::{ARRAYS, RAW_BYTES, STRINGS};
use super::{NULL, VERSION};
use crate::dxil::container::bytes_of;
use crate::dxil::model::Interner;
use crate::dxil::shader::FunctionNeeds;

/// Runs of items, each held once, and known by where it starts.
#[derive(Default)]
struct Pool<T> {
    items: Vec<T>,
    starts: FxHashMap<Vec<T>, u32>,
}

impl<T: Clone + Eq + std::hash::Hash> Pool<T> {
    fn add(&mut self, run: Vec<T>) -> u32 {
        *self.starts.entry(run).or_insert_with_key(|run| {
            self.items.extend_from_slice(run);
            (self.items.len() - run.len()) as u32
        })
    }
}

#[derive(Default)]
pub(crate) struct Writer {
    strings: Pool<u8>,
    arrays: Pool<u32>,
    raw_bytes: Pool<u8>,
    rows: BTreeMap<u32, Interner<Vec<u32>>>,
}

impl Writer {
    pub(crate) fn new() -> Self {
        let mut writer = Self::default();
        writer.string(b"");
        writer
    }

    pub(crate) fn string(&mut self, string: &[u8]) -> u32 {
        self.strings.add([string, b"\0"].concat())
    }

    pub(crate) fn array(&mut self, words: &[u32]) -> u32 {
        self.arrays.add([&[words.len() as u32], words].concat())
    }

    pub(crate) fn raw_bytes(&mut self, bytes: &[u8]) -> u32 {
        self.raw_bytes.add(bytes.to_vec())
    }

    pub(crate) fn row(&mut self, table: u32, row: Vec<u32>) -> u32 {
        self.rows.entry(table).or_default().intern(row)
    }

    /// The lists of a function's resources and imports. `imports` are the names of all the module's.
    pub(in crate::dxil) fn uses(&mut self, needs: &FunctionNeeds, imports: &[u32]) -> [u32; 2] {
        let imports: Vec<_> = needs.imports.iter().map(|&index| imports[index]).collect();
        [&needs.resources, &imports].map(|list| if list.is_empty() { NULL } else { self.array(list) })
    }

    /// With the pieces in this order. An empty one is left out.
    pub(crate) fn finish(self, order: &[u32]) -> Vec<u8> {
        let content = |kind| match kind {
            STRINGS => self.strings.items.clone(),
            ARRAYS => bytes_of(&self.arrays.items),
            RAW_BYTES => self.raw_bytes.items.clone(),
            _ => self.rows.get(&kind).map_or_else(Vec::new, |rows| {
                let words: Vec<_> = rows.iter().flatten().copied().collect();
                [bytes_of(&[rows.len() as u32, (4 * words.len() / rows.len()) as u32]), bytes_of(&words)].concat()
            }),
        };
        let pieces: Vec<_> = order.iter().map(|&kind| (kind, content(kind))).filter(|(_, it)| !it.is_empty()).collect();
        let (mut header, mut body) = (vec![VERSION as u32, pieces.len() as u32], Vec::new());
        let start = 4 * (header.len() + pieces.len());
        for (kind, mut content) in pieces {
            content.resize(content.len().next_multiple_of(4), 0);
            header.push((start + body.len()) as u32);
            body.extend([bytes_of(&[kind, content.len() as u32]), content].concat());
        }
        [bytes_of(&header), body].concat()
    }
}
