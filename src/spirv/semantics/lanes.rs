//! What depends on which lanes run it together.
//!
//! A value is uniform at a place, not as such: an index that differs between lanes is the same for all those in one
//! round of a waterfall loop, and differs again once they have left the loop.

use crate::analysis::Effect;
use crate::spirv::memory::path::{Path, dynamic_indices};
use crate::spirv::prelude::*;

/// The most values that one question about uniformity looks at.
const MOST_VALUES_TRACED: usize = 64;

impl Module {
    /// Shaders take these for a barrier between the lanes of a subgroup.
    pub(crate) fn is_subgroup_operation(&self, inst: Id) -> bool {
        matches!(self.op(inst).class(), Class::NonUniform | Class::Group)
            || self.ext_set(inst) == ExtSet::Other && self.string(self.arg(inst, 0), 0) == "SPV_AMD_shader_ballot"
    }

    /// Whether the module may have subgroup operations, or says where lanes must meet again.
    pub(crate) fn observes_reconvergence(&self) -> bool {
        let gives_subgroups = |inst| {
            matches!(
                self.literal(inst, 0),
                Some(
                    Capability::GroupNonUniform
                        ..=Capability::GroupNonUniformQuad
                            | Capability::Groups
                            | Capability::SubgroupBallotKHR
                            | Capability::SubgroupVoteKHR
                )
            )
        };
        let is_about_lanes = |name: String| ["subgroup", "reconvergence", "ballot"].iter().any(|it| name.contains(it));
        self.section(Section::Capabilities).any(gives_subgroups)
            || self.section(Section::Extensions).map(|inst| self.string(inst, 0)).any(is_about_lanes)
    }

    /// Whether a lane may as well run it later, with other lanes beside it. An access to a resource may not: its index
    /// may be uniform only where it is, and other lanes may wait for a store, or overwrite what a load is to read.
    pub(crate) fn ignores_other_lanes(&self, inst: Id) -> bool {
        let is_own = |operand| match self.storage_class(operand) {
            Some(StorageClass::Function | StorageClass::Private) => true,
            Some(_) => self.is_read_only(operand) && Path::of(self, operand).fixed_indices(self).is_some(),
            None => !self.is_handle_type(self.ty(operand)),
        };
        let is_alone = match self.effect(inst) {
            Effect::Pure | Effect::Trapping | Effect::Reads => true,
            Effect::Writes => self.is_plain_access(inst) && !self.is_volatile_access(inst),
            Effect::Convergent => false,
        };
        let uses_only_own = match self.op(inst).is_access_chain() {
            true => is_own(inst),
            false => self.args(inst).all(is_own),
        };
        is_alone && uses_only_own && !UNIFORMITY.iter().any(|&promise| self.has_decoration(inst, promise))
    }

    /// For an instruction that more lanes will run together than before.
    pub(crate) fn forget_uniformity(&mut self, inst: Id) {
        UNIFORMITY.into_iter().for_each(|promise| self.remove_decoration(inst, promise));
    }

    /// Whether all lanes that run `block` together are sure to have the same `value`. That holds for what is computed
    /// from constants and uniforms, and for the counters of the loops around `block`.
    pub(crate) fn is_uniform_in(&self, structure: &Structure, value: Id, block: Id) -> bool {
        let mut pending = vec![(value, block)];
        let mut seen = IdSet::default();
        while let Some((value, user)) = pending.pop() {
            let Some(home) = self.block_of(value) else {
                if self.is_global(value) && self.op(value) != Op::Undef || self.op(value) == Op::ExtInstImport {
                    continue;
                }
                return false;
            };
            // Lanes may leave a loop in different rounds.
            let exit = self.merge_block(structure.of_code_in(home).loop_header);
            if exit.is_some_and(|exit| structure.flow.dominates(exit, user)) || seen.len() == MOST_VALUES_TRACED {
                return false;
            }
            if !seen.insert(value) {
                continue;
            }
            match self.op(value) {
                Op::Phi if self.continue_target(home).is_some() && self.incoming(value).count() == 2 => {
                    pending.extend(self.incoming(value));
                }
                Op::Phi => return false,
                Op::Load if self.is_same_for_all(self.arg(value, 0)) => pending.push((self.arg(value, 0), home)),
                _ if matches!(self.effect(value), Effect::Pure | Effect::Trapping) => {
                    pending.extend(self.args(value).map(|operand| (operand, home)));
                }
                _ => return false,
            }
        }
        true
    }

    fn is_same_for_all(&self, pointer: Id) -> bool {
        matches!(self.storage_class(pointer), Some(StorageClass::Uniform | StorageClass::PushConstant))
            && self.is_read_only(pointer)
    }
}

const UNIFORMITY: [u32; 2] = [Decoration::Uniform, Decoration::UniformId];

impl Path {
    /// Whether an index that is not a constant chooses from an array of buffers or images.
    pub(crate) fn chooses_descriptor(&self, module: &Module) -> bool {
        dynamic_indices(self.descriptor(module)).next().is_some()
    }
}
