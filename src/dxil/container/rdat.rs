//! RDAT: the tables in which a library lists its resources, functions and subobjects.
//!
//! The validator builds the part anew and compares bytes. Strings, arrays and rows are shared and lie in the order of
//! their first use, so one shorter list moves everything after it. The old tables are therefore copied in that order.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{Cursor, bytes_of, string_at, words};
use crate::dxil::model::{Interner, Module};
use crate::dxil::shader::{FunctionNeeds, Needs, Shader, flags, stage};

const VERSION: usize = 0x10;
const NULL: u32 = u32::MAX;

// The types of the pieces.
const STRINGS: u32 = 1;
const ARRAYS: u32 = 2;
const RESOURCES: u32 = 3;
const FUNCTIONS: u32 = 4;
const RAW_BYTES: u32 = 5;
const SUBOBJECTS: u32 = 6;
const NODE_IDS: u32 = 7;
const PORT_ATTRIBUTES: u32 = 8;
const NODE_ATTRIBUTES: u32 = 9;
const PORTS: u32 = 10;
const NODES: u32 = 11;
const ELEMENTS: u32 = 13;
const VERTEX_SHADERS: u32 = 14;
const PIXEL_SHADERS: u32 = 15;
const HULL_SHADERS: u32 = 16;
const DOMAIN_SHADERS: u32 = 17;
const GEOMETRY_SHADERS: u32 = 18;
const COMPUTE_SHADERS: u32 = 19;
const MESH_SHADERS: u32 = 20;
const AMPLIFICATION_SHADERS: u32 = 21;

/// The words of a function's row. The last two came with validator 1.8.
mod function {
    pub(super) const NAME: usize = 0;
    pub(super) const RESOURCES: usize = 2;
    pub(super) const IMPORTS: usize = 3;
    pub(super) const STAGE: usize = 4;
    pub(super) const FEATURES: usize = 7;
    pub(super) const STAGES: usize = 9;
    pub(super) const TARGET: usize = 10;
    pub(super) const FLAGS: usize = 11;
    pub(super) const DETAILS: usize = 12;
    pub(super) const USES_VIEW_ID: u32 = 1 << 20;
}

/// What a word of a row refers to.
#[derive(Clone, Copy)]
enum Link {
    String,
    Numbers,
    Strings,
    Row(u32),
    Rows(u32),
}

/// The words of a row that refer to something, in the order in which DXC adds those things.
fn links(table: u32, row: &[u32]) -> &'static [(usize, Link)] {
    use Link::*;
    const SIGNATURE: Link = Rows(ELEMENTS);
    match (table, row[0]) {
        (RESOURCES, _) => &[(6, String)],
        (FUNCTIONS, _) => &[(0, String), (1, String)],
        (SUBOBJECTS, 8) => &[(1, String), (2, String), (3, Strings)],
        (SUBOBJECTS, 11) => &[(1, String), (3, String), (4, String), (5, String)],
        (SUBOBJECTS, _) => &[(1, String)],
        (NODE_IDS, _) => &[(0, String)],
        (PORT_ATTRIBUTES, 1) | (NODE_ATTRIBUTES, 1 | 3) => &[(1, Row(NODE_IDS))],
        (NODE_ATTRIBUTES, 2 | 4 | 7) => &[(1, Numbers)],
        (PORTS, _) => &[(1, Rows(PORT_ATTRIBUTES))],
        (NODES, _) => &[(2, Rows(NODE_ATTRIBUTES)), (4, Rows(PORTS)), (3, Rows(PORTS))],
        (ELEMENTS, _) => &[(0, String), (1, Numbers)],
        (VERTEX_SHADERS | PIXEL_SHADERS | GEOMETRY_SHADERS, _) => &[(0, SIGNATURE), (1, SIGNATURE)],
        (HULL_SHADERS | DOMAIN_SHADERS, _) => &[(0, SIGNATURE), (1, SIGNATURE), (2, SIGNATURE)],
        (MESH_SHADERS, _) => &[(0, SIGNATURE), (1, SIGNATURE), (6, Numbers)],
        (COMPUTE_SHADERS | AMPLIFICATION_SHADERS, _) => &[(0, Numbers)],
        _ => &[],
    }
}

/// The table with the details of a stage's shaders, and the word of its rows that counts group-shared bytes.
fn details(stage: u32) -> Option<(u32, Option<usize>)> {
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

/// A state object that can be added to, or a pipeline configuration with flags.
pub(super) fn has_tier_1_1_subobjects(part: &[u8]) -> bool {
    let needs_it =
        |row: &Vec<u32>| matches!(row[..], [12, ..]) || matches!(row[..], [0, _, flags, ..] if flags & 4 != 0);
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

pub(super) fn updated(part: &[u8], before: &Needs, after: &Needs) -> Result<Vec<u8>, String> {
    let old = Tables::read(part)?;
    if let Some(kind) =
        old.order.iter().find(|&&kind| !matches!(kind, STRINGS..=NODES | ELEMENTS..=AMPLIFICATION_SHADERS))
    {
        return Err(format!("it has a table of the unknown type {kind}, which cannot be kept true to new code"));
    }
    let mut copy = Copy {
        old: &old,
        strings: Pool::default(),
        arrays: Pool::default(),
        rows: BTreeMap::new(),
        copied: FxHashMap::default(),
    };
    copy.string(b"");
    copy.whole_table(RESOURCES)?;
    let imports: Vec<_> = after.imports.iter().map(|name| copy.string(name)).collect();
    let (rows, needed): (_, FxHashMap<_, _>) =
        (old.functions()?, before.functions.iter().map(|it| (&it.name, it)).collect());
    for function in &after.functions {
        let known = rows.get(&function.name[..]).zip(needed.get(&function.name));
        let (row, before) = known.ok_or_else(|| format!("it has no row for @{}", function.name.escape_ascii()))?;
        copy.function(row.to_vec(), before, function, &imports)?;
    }
    copy.whole_table(SUBOBJECTS)?;
    Ok(copy.finish())
}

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

struct Copy<'a> {
    old: &'a Tables<'a>,
    strings: Pool<u8>,
    arrays: Pool<u32>,
    rows: BTreeMap<u32, Interner<Vec<u32>>>,
    /// The new index of each row, by its table and its old index.
    copied: FxHashMap<(u32, u32), u32>,
}

impl Copy<'_> {
    fn string(&mut self, string: &[u8]) -> u32 {
        self.strings.add([string, b"\0"].concat())
    }

    fn array(&mut self, words: &[u32]) -> u32 {
        self.arrays.add([&[words.len() as u32], words].concat())
    }

    fn link(&mut self, link: Link, word: u32) -> Result<u32, String> {
        let old = self.old;
        let each = match link {
            _ if word == NULL => return Ok(NULL),
            Link::String => return Ok(self.string(string_at(old.strings, word)?)),
            Link::Numbers => return Ok(self.array(old.array(word)?)),
            Link::Row(table) => return self.old_row(table, word),
            Link::Strings => Link::String,
            Link::Rows(table) => Link::Row(table),
        };
        let words: Vec<_> = old.array(word)?.iter().map(|&word| self.link(each, word)).collect::<Result<_, _>>()?;
        Ok(self.array(&words))
    }

    fn follow_links(&mut self, table: u32, row: &mut [u32]) -> Result<(), String> {
        for &(index, link) in links(table, row) {
            let word =
                row.get_mut(index).ok_or_else(|| format!("the rows of its table of type {table} are too short"))?;
            *word = self.link(link, *word)?;
        }
        Ok(())
    }

    fn row(&mut self, table: u32, mut row: Vec<u32>) -> Result<u32, String> {
        self.follow_links(table, &mut row)?;
        Ok(self.rows.entry(table).or_default().intern(row))
    }

    fn old_row(&mut self, table: u32, index: u32) -> Result<u32, String> {
        if let Some(&new) = self.copied.get(&(table, index)) {
            return Ok(new);
        }
        let new = self.row(table, self.old.row(table, index)?)?;
        self.copied.insert((table, index), new);
        Ok(new)
    }

    fn whole_table(&mut self, table: u32) -> Result<(), String> {
        (0..self.old.table(table).len() as u32).try_for_each(|index| self.old_row(table, index).map(drop))
    }

    fn function(
        &mut self,
        mut row: Vec<u32>,
        before: &FunctionNeeds,
        after: &FunctionNeeds,
        imports: &[u32],
    ) -> Result<(), String> {
        self.follow_links(FUNCTIONS, &mut row)?;
        let imports: Vec<_> = after.imports.iter().map(|&index| imports[index]).collect();
        for (index, list) in [(function::RESOURCES, &after.resources), (function::IMPORTS, &imports)] {
            row[index] = if list.is_empty() { NULL } else { self.array(list) };
        }
        follow_demands(&mut row, before, after);
        if let (Some(&index), Some((table, shared))) =
            (row.get(function::DETAILS).filter(|&&it| it != NULL), details(row[function::STAGE]))
        {
            let mut details = self.old.row(table, index)?;
            if let Some(bytes) = shared.and_then(|shared| details.get_mut(shared)) {
                *bytes = after.shared_bytes;
            }
            row[function::DETAILS] = self.row(table, details)?;
        }
        self.rows.entry(FUNCTIONS).or_default().intern(row);
        Ok(())
    }

    /// An empty piece is left out.
    fn finish(self) -> Vec<u8> {
        let mut order = self.old.order.clone();
        if !order.contains(&ARRAYS) {
            order.insert(order.iter().position(|&kind| kind > FUNCTIONS).unwrap_or(order.len()), ARRAYS);
        }
        let content = |kind| match kind {
            STRINGS => self.strings.items.clone(),
            ARRAYS => bytes_of(&self.arrays.items),
            RAW_BYTES => self.old.raw_bytes.to_vec(),
            _ => self.rows.get(&kind).map_or_else(Vec::new, |rows| {
                let words: Vec<_> = rows.iter().flatten().copied().collect();
                [bytes_of(&[rows.len() as u32, (4 * words.len() / rows.len()) as u32]), bytes_of(&words)].concat()
            }),
        };
        let pieces: Vec<_> =
            order.into_iter().map(|kind| (kind, content(kind))).filter(|(_, it)| !it.is_empty()).collect();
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

/// A field changes only if the code's demands did, so that one which a later validator fills in differently survives.
fn follow_demands(row: &mut [u32], before: &FunctionNeeds, after: &FunctionNeeds) {
    let (before, after) = (before.demands, after.demands);
    let stated = u64::from(row[function::FEATURES]) | u64::from(row[function::FEATURES + 1]) << 32;
    let features = flags::follow(stated, flags::features(before.flags), flags::features(after.flags));
    row[function::FEATURES..][..2].copy_from_slice(&[features as u32, (features >> 32) as u32]);
    row[function::STAGES] =
        flags::follow(row[function::STAGES].into(), before.stages.into(), after.stages.into()) as u32;
    if before.minor != after.minor {
        row[function::TARGET] = row[function::TARGET] & !0xf | after.minor;
    }
    if let (Some(word), 0) = (row.get_mut(function::FLAGS), after.flags & flags::VIEW_ID) {
        *word &= !function::USES_VIEW_ID;
    }
}
