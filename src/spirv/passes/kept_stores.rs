//! As in spirv-opt, a module that uses one of the machine-learning extensions keeps the stores to its variables, even
//! if nothing reads them. Loads are still forwarded, and the driver removes the rest.

use super::Context;
use crate::spirv::prelude::*;

const EXTENSIONS: [&str; 10] = [
    "SPV_ARM_cooperative_matrix_layouts",
    "SPV_ARM_tensors",
    "SPV_EXT_float8",
    "SPV_EXT_long_vector",
    "SPV_EXT_ocp_microscaling_types",
    "SPV_KHR_bfloat16",
    "SPV_NV_cooperative_matrix2",
    "SPV_NV_cooperative_vector",
    "SPV_NV_tensor_addressing",
    "SPV_QCOM_cooperative_matrix_conversion",
];

/// Whether unread stores must stay. Warns if so.
pub(super) fn applies(module: &Module, context: &mut Context) -> bool {
    let mut declared = module.section(Section::Extensions).map(|extension| module.string(extension, 0));
    let Some(name) = declared.find(|name| EXTENSIONS.contains(&name.as_str())) else { return false };
    context.warn(format!("stores to variables that nothing reads are kept, because the module uses {name}"));
    true
}
