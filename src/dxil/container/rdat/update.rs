//! Brings RDAT up to date with new code. One shorter list moves everything after it, so the old tables are copied in
//! the order of their first use.

use rustc_hash::FxHashMap;

use super::piece::*;
use super::{NULL, Tables, Writer, details, function};
use crate::dxil::container::string_at;
use crate::dxil::shader::{FunctionNeeds, Needs, flags};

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

pub(in crate::dxil::container) fn updated(part: &[u8], before: &Needs, after: &Needs) -> Result<Vec<u8>, String> {
    let old = Tables::read(part)?;
    if let Some(kind) = old.order.iter().find(|kind| !ORDER.contains(kind)) {
        return Err(format!("it has a table of the unknown type {kind}, which cannot be kept true to new code"));
    }
    let mut copy = Copy { old: &old, new: Writer::new(), copied: FxHashMap::default() };
    copy.new.raw_bytes(old.raw_bytes);
    copy.whole_table(RESOURCES)?;
    let imports: Vec<_> = after.imports.iter().map(|name| copy.new.string(name)).collect();
    let (rows, needed): (_, FxHashMap<_, _>) =
        (old.functions()?, before.functions.iter().map(|it| (&it.name, it)).collect());
    for function in &after.functions {
        let known = rows.get(&function.name[..]).zip(needed.get(&function.name));
        let (row, before) = known.ok_or_else(|| format!("it has no row for @{}", function.name.escape_ascii()))?;
        copy.function(row.to_vec(), before, function, &imports)?;
    }
    copy.whole_table(SUBOBJECTS)?;
    let mut order = old.order.clone();
    if !order.contains(&ARRAYS) {
        order.insert(order.iter().position(|&kind| kind > FUNCTIONS).unwrap_or(order.len()), ARRAYS);
    }
    Ok(copy.new.finish(&order))
}

struct Copy<'a> {
    old: &'a Tables<'a>,
    new: Writer,
    /// The new index of each row, by its table and its old index.
    copied: FxHashMap<(u32, u32), u32>,
}

impl Copy<'_> {
    fn link(&mut self, link: Link, word: u32) -> Result<u32, String> {
        let old = self.old;
        let each = match link {
            _ if word == NULL => return Ok(NULL),
            Link::String => return Ok(self.new.string(string_at(old.strings, word)?)),
            Link::Numbers => return Ok(self.new.array(old.array(word)?)),
            Link::Row(table) => return self.old_row(table, word),
            Link::Strings => Link::String,
            Link::Rows(table) => Link::Row(table),
        };
        let words: Vec<_> = old.array(word)?.iter().map(|&word| self.link(each, word)).collect::<Result<_, _>>()?;
        Ok(self.new.array(&words))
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
        Ok(self.new.row(table, row))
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
        [row[function::RESOURCES], row[function::IMPORTS]] = self.new.uses(after, imports);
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
        self.new.row(FUNCTIONS, row);
        Ok(())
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
