//! The sizes of types as DXC lays them out. Unlike LLVM, it treats a vector as an array of its lanes.

use crate::dxil::model::{Module, Type, TypeId};

#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    alignment: u64,
}

const EMPTY: Layout = Layout { size: 0, alignment: 1 };

pub(super) struct Sizes<'a> {
    module: &'a Module,
    known: Vec<Option<Layout>>,
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

impl<'a> Sizes<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        Self { module, known: vec![None; module.types.len()] }
    }

    /// In bytes, with the padding that an array of them would have.
    pub(super) fn of(&mut self, ty: TypeId) -> u64 {
        self.layout(ty).size
    }

    fn layout(&mut self, ty: TypeId) -> Layout {
        if let Some(layout) = self.known[ty.index()] {
            return layout;
        }
        // For a struct that holds itself, which has no size.
        self.known[ty.index()] = Some(EMPTY);
        let module = self.module;
        let Layout { size, alignment } = match (&module[ty], module.width(ty), module.fields(ty)) {
            (Type::Int(_), Some(width), _) => self.scalar('i', width),
            (_, Some(width), _) => self.scalar('f', width),
            (&(Type::Array(length, element) | Type::Vector(length, element)), ..) => {
                let element = self.layout(element);
                Layout { size: element.size.saturating_mul(length), ..element }
            }
            (_, _, Some(fields)) => fields.types.iter().fold(EMPTY, |whole, &field| {
                let field = self.layout(field);
                let alignment = if fields.packed { 1 } else { field.alignment };
                Layout {
                    size: round_up(whole.size, alignment).saturating_add(field.size),
                    alignment: whole.alignment.max(alignment),
                }
            }),
            _ => Layout { size: 4, alignment: 4 },
        };
        *self.known[ty.index()].insert(Layout { size: round_up(size, alignment), alignment })
    }

    /// The data layout has an entry such as `f16:32` for each scalar type of DXIL.
    fn scalar(&self, letter: char, width: u32) -> Layout {
        let (layout, prefix) = (String::from_utf8_lossy(&self.module.layout), format!("{letter}{width}:"));
        let stated = layout.split('-').find_map(|entry| entry.strip_prefix(&prefix)?.split(':').next()?.parse().ok());
        Layout { size: width.div_ceil(8).into(), alignment: stated.unwrap_or(width).div_ceil(8).max(1).into() }
    }
}
