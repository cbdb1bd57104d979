//! RDAT: the tables in which a library lists its resources, functions and subobjects.
//!
//! The validator builds the part anew and compares bytes. Strings, arrays and rows are shared, and lie in the order of
//! their first use.

mod update;
mod writer;

use std::collections::{BTreeMap, BTreeSet};

use piece::*;
pub(super) use update::updated;
pub(super) use writer::Writer;

use super::{Cursor, string_at, words};
use crate::dxil::model::Module;
use crate::dxil::shader::{Shader, stage};

const VERSION: usize = 0x10;
pub(super) const NULL: u32 = u32::MAX;

/// The types of the pieces.
pub(super) mod piece {
    pub(crate) const STRINGS: u32 = 1;
    pub(crate) const ARRAYS: u32 = 2;
    pub(crate) const RESOURCES: u32 = 3;
    pub(crate) const FUNCTIONS: u32 = 4;
    pub(crate) const RAW_BYTES: u32 = 5;
    pub(crate) const SUBOBJECTS: u32 = 6;
    pub(crate) const NODE_IDS: u32 = 7;
    pub(crate) const PORT_ATTRIBUTES: u32 = 8;
    pub(crate) const NODE_ATTRIBUTES: u32 = 9;
    pub(crate) const PORTS: u32 = 10;
    pub(crate) const NODES: u32 = 11;
    pub(crate) const ELEMENTS: u32 = 13;
    pub(crate) const VERTEX_SHADERS: u32 = 14;
    pub(crate) const PIXEL_SHADERS: u32 = 15;
    pub(crate) const HULL_SHADERS: u32 = 16;
    pub(crate) const DOMAIN_SHADERS: u32 = 17;
    pub(crate) const GEOMETRY_SHADERS: u32 = 18;
    pub(crate) const COMPUTE_SHADERS: u32 = 19;
    pub(crate) const MESH_SHADERS: u32 = 20;
    pub(crate) const AMPLIFICATION_SHADERS: u32 = 21;

    /// In which DXC writes them.
    #[rustfmt::skip]
    pub(crate) const ORDER: [u32; 20] = [
        STRINGS, RESOURCES, FUNCTIONS, ARRAYS, RAW_BYTES, SUBOBJECTS, NODE_IDS, NODE_ATTRIBUTES, PORT_ATTRIBUTES, PORTS,
        NODES, ELEMENTS, VERTEX_SHADERS, PIXEL_SHADERS, HULL_SHADERS, DOMAIN_SHADERS, GEOMETRY_SHADERS, COMPUTE_SHADERS,
        MESH_SHADERS, AMPLIFICATION_SHADERS,
    ];
}

/// The words of a function's row. The last two came with validator 1.8.
pub(super) mod function {
    pub(super) const NAME: usize = 0;
    pub(super) const RESOURCES: usize = 2;
    pub(super) const IMPORTS: usize = 3;
    pub(super) const STAGE: usize = 4;
    pub(super) const FEATURES: usize = 7;
    pub(super) const STAGES: usize = 9;
    pub(super) const TARGET: usize = 10;
    pub(super) const FLAGS: usize = 11;
    pub(super) const DETAILS: usize = 12;

    // The bits of word `FLAGS`.
    pub(crate) const IS_PROGRAM_ENTRY: u32 = 1 << 16;
    pub(crate) const HAS_POSITION: u32 = 1 << 17;
    pub(crate) const HAS_DEPTH: u32 = 1 << 18;
    pub(crate) const IS_PER_SAMPLE: u32 = 1 << 19;
    pub(crate) const USES_VIEW_ID: u32 = 1 << 20;
}

/// The table with the details of a stage's shaders, and the word of its rows that counts group-shared bytes.
pub(super) fn details(stage: u32) -> Option<(u32, Option<usize>)> {
    Some(match stage {
        stage::PIXEL => (PIXEL_SHADERS, None),
        stage::VERTEX => (VERTEX_SHADERS, None),
        stage::GEOMETRY => (GEOMETRY_SHADERS, None),
        stage::HULL => (HULL_SHADERS, None),
        stage::DOMAIN => (DOMAIN_SHADERS, None),
        stage::COMPUTE => (COMPUTE_SHADERS, Some(1)),
        stage::MESH => (MESH_SHADERS, Some(7)),
        stage::AMPLIFICATION => (AMPLIFICATION_SHADERS, Some(1)),
        stage::NODE => (NODES, Some(1)),
        _ => return None,
    })
}

#[derive(Default)]
struct Tables<'a> {
    /// The types of the pieces, in their order.
    order: Vec<u32>,
    strings: &'a [u8],
    /// Each is its length, then its words.
    arrays: Vec<u32>,
    raw_bytes: &'a [u8],
    rows: BTreeMap<u32, Vec<Vec<u32>>>,
}

impl<'a> Tables<'a> {
    fn read(part: &'a [u8]) -> Result<Self, String> {
        let (mut header, mut tables) = (Cursor(part), Self::default());
        if header.word("its header")? != VERSION {
            return Err("its version is not 1.0".into());
        }
        let count = header.word("its header")?;
        let mut end = 0;
        for offset in words(header.take(count, 4, "its header")?).map(|offset| offset as usize) {
            let mut piece = Cursor(part.get(offset..).unwrap_or_default());
            let (kind, size) = (piece.word("a table")? as u32, piece.word("a table")?);
            if offset < end {
                return Err(format!("its table at offset {offset} overlaps the one before"));
            }
            tables.add(kind, piece.take(1, size, "a table")?)?;
            end = part.len() - piece.0.len();
        }
        Ok(tables)
    }

    fn add(&mut self, kind: u32, content: &'a [u8]) -> Result<(), String> {
        self.order.push(kind);
        match kind {
            STRINGS => self.strings = content,
            ARRAYS => self.arrays = words(content).collect(),
            RAW_BYTES => self.raw_bytes = content,
            _ => {
                let mut table = Cursor(content);
                let (count, stride) = (table.word("a table")?, table.word("a table")?);
                let words_needed = if kind == FUNCTIONS { function::FLAGS } else { 2 };
                if stride < 4 * words_needed || stride % 4 != 0 {
                    return Err(format!("its table of type {kind} has rows of {stride} bytes"));
                }
                self.rows.insert(
                    kind,
                    table.take(count, stride, "a table")?.chunks(stride).map(|row| words(row).collect()).collect(),
                );
            }
        }
        Ok(())
    }

    fn table(&self, kind: u32) -> &[Vec<u32>] {
        self.rows.get(&kind).map_or(&[], Vec::as_slice)
    }

    fn row(&self, kind: u32, index: u32) -> Result<Vec<u32>, String> {
        self.table(kind)
            .get(index as usize)
            .cloned()
            .ok_or_else(|| format!("its table of type {kind} has no row {index}"))
    }

    fn array(&self, offset: u32) -> Result<&[u32], String> {
        let array = self.arrays.get(offset as usize..).and_then(|rest| rest.get(1..)?.get(..rest[0] as usize));
        array.ok_or_else(|| format!("an array at index {offset} runs past its end"))
    }

    fn functions(&self) -> Result<BTreeMap<&'a [u8], &[u32]>, String> {
        self.table(FUNCTIONS).iter().map(|row| Ok((string_at(self.strings, row[function::NAME])?, &row[..]))).collect()
    }
}

/// Whether a subobject of this kind, with this first word, is a state object that can be added to, or a pipeline
/// configuration with flags.
pub(super) fn needs_tier_1_1(kind: u32, first: u32) -> bool {
    kind == 12 || kind == 0 && first & 4 != 0
}

pub(super) fn has_tier_1_1_subobjects(part: &[u8]) -> bool {
    let needs_it = |row: &Vec<u32>| needs_tier_1_1(row[0], row.get(2).copied().unwrap_or(0));
    Tables::read(part).is_ok_and(|tables| tables.table(SUBOBJECTS).iter().any(needs_it))
}

pub(super) fn check(part: &[u8], shader: Shader, module: &Module) -> Result<(), String> {
    let tables = Tables::read(part)?;
    if !tables
        .table(RESOURCES)
        .iter()
        .map(|row| row.get(3..5).and_then(|it| it.try_into().ok()))
        .eq(shader.bindings().map(Some))
    {
        return Err("it disagrees with part DXIL on the resource bindings".into());
    }
    let bodies = module.functions.iter().filter(|function| !function.blocks.is_empty());
    let defined: BTreeSet<_> = bodies.map(|function| &function.symbol.name[..]).collect();
    match defined.symmetric_difference(&tables.functions()?.into_keys().collect()).next() {
        Some(name) => Err(format!("it disagrees with part DXIL on whether @{} is defined", name.escape_ascii())),
        None => Ok(()),
    }
}
