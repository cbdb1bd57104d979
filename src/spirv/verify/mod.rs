//! The rules that passes rely on and must keep: definitions, dominance, phis, block layout and structured control flow.
//!
//! An input can also be held against a target environment. Most rules about types and capabilities are left to
//! `spirv-val`. A function that holds an unknown instruction is not checked beyond its layout, as that instruction may
//! be a branch.

mod blocks;
mod constructs;
mod environment;
mod functions;
mod globals;
mod values;

pub(crate) use blocks::LayoutFeatures;
pub(crate) use values::ValueRules;

use super::prelude::*;

impl Module {
    pub(crate) fn verify(&self) -> Result<(), Error> {
        // The reader has done the first part.
        if self.edited {
            self.verify_definitions()?;
        }
        if self.is_structured() {
            self.editable_functions().into_iter().try_for_each(|function| constructs::check(self, function))?;
        }
        Ok(())
    }

    pub(super) fn verify_definitions(&self) -> Result<(), Error> {
        globals::check(self)?;
        self.functions().try_for_each(|function| functions::check(self, function))
    }

    /// The error for a rule that `inst` breaks.
    pub(super) fn fault(&self, inst: Id, cause: impl std::fmt::Display) -> Error {
        let op = self.op(inst);
        match (self.origin(inst), self.function_of(inst)) {
            (Some(origin), _) => Error::malformed(origin.offset as usize, format!("{op}: {cause}")),
            (None, function) => {
                let within = function.map(|function| format!(" in function {}", self.describe(function)));
                Error::Broken { place: format!("a new {op}{}", within.unwrap_or_default()), cause: cause.to_string() }
            }
        }
    }

    fn require(&self, holds: bool, inst: Id, cause: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.fault(inst, cause)) }
    }

    /// The error for an operand that `user` may not have.
    fn operand_fault(&self, user: Id, operand: Id, problem: &str) -> Error {
        self.fault(user, format_args!("{} {problem}", self.describe(operand)))
    }

    fn check_result_type(&self, inst: Id) -> Result<(), Error> {
        let ty = self.ty(inst);
        let is_type = self.op(ty).is_type() || self.is_opaque(ty);
        self.require(is_type == (self.op(inst).yields() == Yields::Typed), inst, "its result type is not a type")
    }
}
