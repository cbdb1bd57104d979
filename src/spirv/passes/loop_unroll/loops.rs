//! The loops of a function, and the size of each.

use std::ops::Range;

use crate::spirv::passes::dead_branches;
use crate::spirv::prelude::*;

pub(super) struct Loops {
    pub(super) structure: Structure,
    pub(super) flow: Flow,
    /// The blocks in structured order, in which each loop is one piece.
    pub(super) order: Vec<Id>,
    spans: IdMap<Range<usize>>,
    /// For each position in `order`, the size of all blocks before it.
    before: Vec<Size>,
}

/// Debug instructions do not count, so that they change no decision.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) words: usize,
    /// The stores to an element of a local array, each copy of which may turn into a variable of its own.
    pub(super) element_stores: usize,
}

impl Size {
    pub(super) fn add(&mut self, other: Size, times: usize) {
        self.words += other.words * times;
        self.element_stores += other.element_stores * times;
    }

    fn of(module: &Module, inst: Id) -> Self {
        let words = |inst| {
            let result = usize::from(module.op(inst).has_result()) + usize::from(module.ty(inst) != Id::NONE);
            1 + result + module.operands(inst).len()
        };
        let pointer = module.arg(inst, 0);
        let is_element_store = module.op(inst) == Op::Store
            && module.storage_class(pointer) == Some(StorageClass::Function)
            && module.op(pointer).is_access_chain();
        Self { words: module.decorations(inst).chain([inst]).map(words).sum(), element_stores: is_element_store.into() }
    }
}

impl Loops {
    pub(super) fn new(module: &Module, function: Id) -> Self {
        let structure = Structure::new(module, function);
        let order: Vec<Id> = structure.flow.reverse_postorder().collect();
        let positions: IdMap<usize> = order.iter().copied().zip(0..).collect();
        let span = |(start, &header): (usize, &Id)| {
            module.continue_target(header)?;
            Some((header, start..*positions.get(&module.merge_block(header)?).filter(|&&end| end > start)?))
        };
        let spans = order.iter().enumerate().filter_map(span).collect();
        let (mut before, mut size) = (vec![Size::default()], Size::default());
        for &block in &order {
            let code = module.children(block).filter(|&inst| !module.is_debug(inst));
            code.chain([block]).for_each(|inst| size.add(Size::of(module, inst), 1));
            before.push(size);
        }
        Self { structure, flow: Flow::new(module, function), order, spans, before }
    }

    fn span(&self, header: Id) -> Range<usize> {
        self.spans.get(&header).cloned().unwrap_or_default()
    }

    /// The header comes first. There are none for a block that heads no loop.
    pub(super) fn blocks(&self, header: Id) -> &[Id] {
        &self.order[self.span(header)]
    }

    /// With the loops inside it.
    pub(super) fn size(&self, header: Id) -> Size {
        let Range { start, end } = self.span(header);
        let (start, end) = (self.before[start], self.before[end]);
        Size { words: end.words - start.words, element_stores: end.element_stores - start.element_stores }
    }

    /// The outermost of the loops inside that repeat and that `counts`.
    pub(super) fn inner(&self, module: &Module, header: Id, counts: impl Fn(Id) -> bool) -> Vec<Id> {
        let (blocks, mut found, mut next) = (self.blocks(header), Vec::new(), 1);
        while let Some(&block) = blocks.get(next) {
            let is_found = self.spans.contains_key(&block) && counts(block) && dead_branches::repeats(module, block);
            found.extend(is_found.then_some(block));
            next += if is_found { self.blocks(block).len() } else { 1 };
        }
        found
    }
}
