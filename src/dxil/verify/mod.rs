//! Checks that a model is a valid module of LLVM 3.7, so that passes and writers can index it freely. The time is
//! linear in its size. What only DXIL asks beyond that is for DXC's validator to judge.
//!
//! Of debug information, only what a reader must follow is checked: DXC writes nodes that LLVM's verifier refuses.

mod attributes;
mod code;
mod constants;
#[cfg(any(test, feature = "fuzzing"))]
pub(super) mod damage;
mod flow;
mod form;
mod intrinsics;
mod layout;
mod metadata;
mod operations;
mod symbols;
#[cfg(test)]
mod tests;
mod types;

pub(crate) use layout::check as check_data_layout;

use super::model::{Function, Module, Value};
use super::text::Quotes;

#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub(crate) struct Invalid {
    pub(crate) place: String,
    pub(crate) cause: &'static str,
    /// For a caller that knows where that stands in a text.
    pub(super) site: Option<Site>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Site {
    Global(u32),
    /// With the indices of a block and of an instruction in it.
    Function(u32, Option<(u32, u32)>),
}

impl Invalid {
    fn new(place: String, cause: &'static str) -> Self {
        Self { place, cause, site: None }
    }
}

/// An error is a cause. The caller that knows the place makes it an `Invalid`.
type Checked<T = ()> = Result<T, &'static str>;

fn require(condition: bool, cause: &'static str) -> Checked {
    if condition { Ok(()) } else { Err(cause) }
}

/// The index of a block, and that of an instruction in it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Position {
    block: u32,
    index: u32,
}

/// A cause inside a function.
type Placed = Result<(), (Position, &'static str)>;

pub(crate) fn verify(module: &Module) -> Result<(), Invalid> {
    // Nothing can be quoted before this has passed.
    module.functions.iter().try_for_each(|function| form::check(module, function))?;
    let verifier = Verifier::new(module)?;
    layout::check(&module.layout).map_err(|cause| Invalid::new("the data layout".into(), cause))?;
    verifier.constants()?;
    verifier.attribute_lists()?;
    verifier.symbols()?;
    verifier.metadata()?;

    let mut chains = metadata::Chains::new(module);
    for (function, index) in module.functions.iter().zip(0..).filter(|(it, _)| !it.blocks.is_empty()) {
        let checked = verifier.code(function, &mut chains).and_then(|()| flow::check(function));
        checked.map_err(|(position, cause)| verifier.at_instruction(function, index, position, cause))?;
    }
    Ok(())
}

struct Verifier<'a> {
    module: &'a Module,
    /// For each type, whether memory can hold it.
    sized: Vec<bool>,
}

impl Verifier<'_> {
    fn at_value(&self, value: Value) -> impl Fn(&'static str) -> Invalid {
        let site = match value {
            Value::Global(index) => Some(Site::Global(index)),
            Value::Function(index) => Some(Site::Function(index, None)),
            _ => None,
        };
        move |cause| Invalid { cause, site, place: Quotes::new(self.module).value(value) }
    }

    fn at_instruction(&self, function: &Function, index: u32, position: Position, cause: &'static str) -> Invalid {
        let mut quotes = Quotes::inside(self.module, function);
        let instruction =
            quotes.instruction(&function.blocks[position.block as usize].instructions[position.index as usize]);
        let (block, function) = (quotes.value(Value::Block(position.block)), quotes.value(Value::Function(index)));
        let site = Some(Site::Function(index, Some((position.block, position.index))));
        Invalid { cause, site, place: format!("`{instruction}` in block {block} in {function}") }
    }
}
