//! Memory: objects of scalar cells, which an access of another size splits into bytes.

use std::collections::BTreeMap;

use super::inputs::Inputs;
use super::value::{Kind, Lane};
use crate::syntax::Type;

/// Who else can see an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// An alloca whose address has not left the function.
    Local,
    Constant,
    /// The other threads, at each barrier.
    Group,
    /// The caller, and any function that is only declared.
    Outside,
}

#[derive(Clone, Debug)]
pub struct Object {
    /// Identifies a visible object in the runs of both modules.
    pub name: String,
    pub ty: Type,
    pub scope: Scope,
    cells: BTreeMap<i64, Lane>,
    /// Decides what unwritten cells hold. Without it they are `undef`.
    background: Option<Inputs>,
}

impl Object {
    pub fn new(name: String, ty: Type, scope: Scope) -> Self {
        Self { name, ty, scope, cells: BTreeMap::new(), background: None }
    }

    /// Replaces all content: with seeded values, as someone else might, or with `undef`.
    pub fn overwrite(&mut self, inputs: Option<Inputs>) {
        self.cells.clear();
        self.background = inputs.map(|inputs| inputs.with_text(&self.name));
    }

    pub fn holds(&self, offset: i64, size: i64) -> bool {
        offset >= 0 && offset.saturating_add(size) <= self.ty.size()
    }

    /// The offset and kind of each cell that has been written.
    pub fn written(&self) -> impl Iterator<Item = (i64, Kind)> {
        self.cells.iter().map(|(&offset, cell)| (offset, cell.kind))
    }

    /// The written cell that covers the byte at `offset`, with its start.
    fn cell_at(&self, offset: i64) -> Option<(i64, Lane)> {
        let (&start, &cell) = self.cells.range(..=offset).next_back()?;
        (offset < start + cell.kind.size()).then_some((start, cell))
    }

    fn content_at(&self, offset: i64) -> (i64, Lane) {
        self.cell_at(offset).unwrap_or_else(|| {
            let (start, kind) = self.ty.scalar_at(offset);
            (start, self.background.map_or(Lane::undef(kind), |inputs| inputs.with(start as u64).lane(kind)))
        })
    }

    pub fn read(&self, offset: i64, kind: Kind) -> Lane {
        let (start, cell) = self.content_at(offset);
        let overlaid = self.cells.range(offset + 1..offset + kind.size()).next().is_some();
        if start == offset && cell.kind.width() == kind.width() && !overlaid {
            return cell.reinterpreted(kind);
        }
        let byte = |at| {
            let (start, cell) = self.content_at(at);
            cell.field(8 * (at - start) as u32, 8)
        };
        Lane::joined(kind, &(offset..offset + kind.size()).map(byte).collect::<Vec<_>>())
    }

    pub fn write(&mut self, offset: i64, lanes: &[Lane]) {
        let mut at = offset;
        for &lane in lanes {
            let range = at..at + lane.kind.size();
            for byte in range.clone() {
                let Some((start, cell)) = self.cell_at(byte) else { continue };
                self.cells.remove(&start);
                let kept = (start..start + cell.kind.size()).filter(|byte| !range.contains(byte));
                self.cells.extend(kept.map(|byte| (byte, cell.field(8 * (byte - start) as u32, 8))));
            }
            self.cells.insert(at, lane);
            at = range.end;
        }
    }
}

/// The byte offset that a GEP over `indexed` adds.
pub fn element_offset(indexed: &Type, indices: &[Lane]) -> i64 {
    let Some((first, rest)) = indices.split_first() else { return 0 };
    let start = (first.signed().wrapping_mul(indexed.size()), indexed);
    let (offset, _) = rest.iter().fold(start, |(offset, ty), index| {
        let (inner, member) = ty.member(index.signed());
        (offset.wrapping_add(inner), member)
    });
    offset
}
