//! What a DXIL module's metadata says about its arithmetic, its resources and its threads.

use rustc_hash::FxHashMap;

use super::ir::{Function, Metadata, MetadataKind, Module};
use super::target::Target;

const FLAGS_TAG: u64 = 0;
const THREADS_TAG: u64 = 4;
/// The states of mesh and amplification shaders start with the thread counts.
const MESH_TAGS: [u64; 2] = [9, 10];
const NO_REFACTORING_FLAG: u64 = 1 << 1;
const NATIVE_16_BIT_FLAG: u64 = 1 << 23;
/// Set from DXIL 1.7 on, unless the shader was compiled with `-res-may-alias`. Older modules do not record that option.
const NO_ALIASING_FLAG: u64 = 1 << 33;

pub(super) struct Shader {
    /// 16-bit types may run at 32 bits.
    pub(super) has_min_precision: bool,
    pub(super) is_all_precise: bool,
    /// DXC puts `nsw` on all signed arithmetic, the hardware wraps, and shaders count on that.
    pub(super) wraps_despite_nsw: bool,
    /// Whether a write to a UAV may change what an SRV holds.
    pub(super) resources_may_alias: bool,
    /// Whether `dx.op` calls mean anything to whoever reads the module. A bare function with a DXIL triple gets none.
    pub(super) has_dx_ops: bool,
    pub(super) precise: MetadataKind,
    group_sizes: FxHashMap<Function, [u64; 3]>,
}

impl Shader {
    pub(super) fn of(module: Module, target: Target) -> Self {
        let entries = module.named_metadata("dx.entryPoints");
        let flags = entries.iter().filter_map(|&entry| property(entry, FLAGS_TAG)?.as_int()).fold(0, |a, b| a | b);
        let sized = |&entry: &Metadata| Some((entry.operand(0)?.as_value()?.as_function()?, group_size(entry)?));
        let declares_dx_ops = || module.functions().any(|function| function.name().starts_with(b"dx.op."));
        Self {
            has_min_precision: !entries.is_empty() && flags & NATIVE_16_BIT_FLAG == 0,
            is_all_precise: flags & NO_REFACTORING_FLAG != 0,
            wraps_despite_nsw: !entries.is_empty(),
            resources_may_alias: flags & NO_ALIASING_FLAG == 0,
            has_dx_ops: !entries.is_empty() || target == Target::Dxil && declares_dx_ops(),
            precise: module.metadata_kind("dx.precise"),
            group_sizes: entries.iter().filter_map(sized).filter(|(function, _)| !function.is_used()).collect(),
        }
    }

    /// For an entry point that nothing else calls.
    pub(super) fn group_size(&self, function: Function) -> Option<[u64; 3]> {
        self.group_sizes.get(&function).copied()
    }
}

/// An entry point's last operand lists tags and their values in turn.
fn property(entry: Metadata, tag: u64) -> Option<Metadata> {
    let list: Vec<_> = entry.operand(4)?.operands().collect();
    list.chunks_exact(2).find(|pair| pair[0].and_then(Metadata::as_int) == Some(tag))?[1]
}

fn group_size(entry: Metadata) -> Option<[u64; 3]> {
    let of_mesh = || MESH_TAGS.into_iter().find_map(|tag| property(entry, tag)?.operand(0));
    let counts = property(entry, THREADS_TAG).or_else(of_mesh)?;
    let count = |axis| counts.operand(axis)?.as_int().filter(|count| (1..=1 << 16).contains(count));
    Some([count(0)?, count(1)?, count(2)?])
}
