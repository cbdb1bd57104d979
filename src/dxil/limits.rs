//! What the readers refuse. Types, constants and metadata are followed by recursion, here or in DXC, so their depth is bounded.

use super::model::{Module, TypeId};

/// The widest integer and the largest alignment in 3.7.
pub(crate) const MAX_INT_WIDTH: u64 = (1 << 23) - 1;
pub(crate) const MAX_ALIGNMENT: u64 = 1 << 29;

/// The last way to merge a module flag that 3.7 knows.
pub(crate) const LAST_MERGE_BEHAVIOUR: u64 = 6;

/// How deep brackets, pointers, constants and named types may nest.
pub(crate) const MAX_NESTING: usize = 128;

/// What those add up to, in a pointer to brackets around a named type.
pub(crate) const MAX_TYPE_HEIGHT: usize = 3 * MAX_NESTING + 2;

/// How long a chain of metadata nodes may be, each holding the next.
pub(crate) const MAX_CHAIN: usize = 1000;

/// Bitcode shares what text repeats. A module may be this many times its size when spelt out, plus `EXPANSION_SLACK`.
pub(crate) const MAX_EXPANSION: usize = 200;
pub(crate) const EXPANSION_SLACK: usize = 16 << 20;

pub(crate) fn expansion_limit(file_size: usize) -> usize {
    file_size.saturating_mul(MAX_EXPANSION).saturating_add(EXPANSION_SLACK)
}

pub(crate) fn types_too_deep() -> String {
    format!("types hold one another deeper than the limit of {MAX_TYPE_HEIGHT}")
}

/// The first type that passes `MAX_TYPE_HEIGHT`.
pub(crate) fn too_tall(module: &Module) -> Option<TypeId> {
    let mut heights = vec![None; module.types.len()];
    (0..module.types.len() as u32).map(TypeId).find(|&ty| height(module, ty, 0, &mut heights).is_none())
}

/// How long a chain of parts starts at a type. One that is being measured counts as flat, which cuts cycles.
fn height(module: &Module, ty: TypeId, depth: usize, heights: &mut [Option<usize>]) -> Option<usize> {
    if heights[ty.index()].is_none() && depth <= MAX_TYPE_HEIGHT {
        heights[ty.index()] = Some(0);
        let tallest =
            module.parts(ty).try_fold(0, |it, part| Some(height(module, part, depth + 1, heights)?.max(it)))?;
        heights[ty.index()] = Some(tallest + 1);
    }
    heights[ty.index()].filter(|&height| height <= MAX_TYPE_HEIGHT)
}
