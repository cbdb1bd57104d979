//! The rules by which a module for one API differs from a module for another.

use super::blocks::{self, LayoutFeatures};
use crate::spirv::prelude::*;

impl Module {
    /// Checks the input against an environment, which is named as in `--target-env`.
    pub(crate) fn verify_environment(&self, name: &str, features: LayoutFeatures) -> Result<(), Error> {
        let is_vulkan = name.starts_with("vulkan");
        let forbids = match name {
            _ if is_vulkan => forbidden_by_vulkan,
            _ if name.starts_with("opencl") => forbidden_by_opencl,
            _ => return Ok(()),
        };
        let sections = [Section::Capabilities, Section::MemoryModel, Section::ExecutionModes, Section::Globals];
        let mut declarations = sections.into_iter().flat_map(|section| self.section(section));
        if let Some((inst, what)) = declarations.find_map(|inst| Some((inst, forbids(self, inst)?))) {
            return Err(self.fault(inst, format_args!("{name} does not allow {what}")));
        }
        // Vulkan 1.1 took in the relaxed layout.
        let features = LayoutFeatures { relaxed: features.relaxed || name != "vulkan1.0", ..features };
        if is_vulkan && !features.unchecked { blocks::check(self, features) } else { Ok(()) }
    }
}

fn forbidden_by_vulkan(module: &Module, inst: Id) -> Option<&'static str> {
    Some(match (module.op(inst), module.literal(inst, 0), module.literal(inst, 1)) {
        (Op::Capability, Some(Capability::Kernel), _) => "the Kernel capability",
        (Op::Capability, Some(Capability::Linkage), _) => "the Linkage capability",
        (Op::MemoryModel, ..) if module.has_physical_addressing() => "physical addressing",
        (Op::ExecutionMode, _, Some(ExecutionMode::OriginLowerLeft)) => "OriginLowerLeft",
        (Op::ExecutionMode, _, Some(ExecutionMode::PixelCenterInteger)) => "PixelCenterInteger",
        (Op::Variable, Some(StorageClass::AtomicCounter), _) => "the AtomicCounter storage class",
        (Op::Variable, Some(StorageClass::CrossWorkgroup), _) => "the CrossWorkgroup storage class",
        _ => return None,
    })
}

fn forbidden_by_opencl(module: &Module, inst: Id) -> Option<&'static str> {
    (module.op(inst) == Op::MemoryModel && !module.has_physical_addressing()).then_some("logical addressing")
}
