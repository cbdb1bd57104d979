//! Where the parts of a module stand in its text, so that later errors can name a line.

use crate::dxil::text::Fault;

/// Byte offsets, in the order of the model as it was read.
#[derive(Default)]
pub(in crate::dxil) struct Places {
    pub(super) globals: Vec<u32>,
    pub(super) functions: Vec<FunctionPlaces>,
}

#[derive(Default)]
pub(super) struct FunctionPlaces {
    pub(super) name: u32,
    /// The index of each block's first instruction.
    pub(super) blocks: Vec<u32>,
    pub(super) instructions: Vec<u32>,
}

impl Places {
    /// At the instruction with these indices of a block and within it, or else at the function's name.
    pub(in crate::dxil) fn fault(&self, function: usize, at: Option<(usize, usize)>, cause: String) -> Fault {
        let places = &self.functions[function];
        let instruction = at.and_then(|(block, at)| places.instructions.get(*places.blocks.get(block)? as usize + at));
        Fault::new(*instruction.unwrap_or(&places.name) as usize, cause)
    }

    pub(in crate::dxil) fn global_fault(&self, global: usize, cause: String) -> Fault {
        Fault::new(self.globals[global] as usize, cause)
    }
}
