//! Which memory a load or store touches, and what else may touch it.

use super::module::Use;
use super::path::{Path, Step, follow};
use super::prelude::*;
use crate::analysis::Effect;

/// Places in different regions never overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Region {
    /// Nothing writes it.
    Constant,
    /// A local variable that only its own loads and stores reach.
    Confined(Id),
    /// A variable that calls, barriers and the like may reach too.
    Exposed(Id),
    /// All buffers, since two bindings may hold the same one, and texel buffers too.
    Buffers,
    /// All explicitly laid out workgroup variables, which share their memory.
    WorkgroupBlocks,
}

impl Region {
    pub(crate) fn is_exposed(self) -> bool {
        !matches!(self, Self::Constant | Self::Confined(_))
    }
}

/// What an instruction does to memory.
pub(crate) enum Touch {
    Nothing,
    Load(Region, Path),
    Store(Region, Path),
    /// May read any exposed region.
    ReadsAnything,
    WritesBuffers,
    /// May read and write any exposed region.
    Anything,
}

/// Remembers the region of each variable, for as long as no pointer to one gets a new kind of user.
#[derive(Default)]
pub(crate) struct Regions(IdMap<Option<Region>>);

impl Regions {
    pub(crate) fn touch(&mut self, module: &Module, inst: Id) -> Touch {
        let op = module.op(inst);
        if module.is_plain_access(inst) {
            let place = Path::of(module, module.arg(inst, 0));
            match (op, *self.0.entry(place.root).or_insert_with(|| region_of(module, place.root))) {
                (Op::Load, Some(region)) => return Touch::Load(region, place),
                (_, Some(region)) => return Touch::Store(region, place),
                _ => {}
            }
        }
        match module.effect(inst) {
            _ if op.is_terminator() || op.is_merge() || op.is_variable() || module.is_debug(inst) => Touch::Nothing,
            Effect::Writes if op == Op::ImageWrite => Touch::WritesBuffers,
            Effect::Writes => Touch::Anything,
            // Under the Vulkan memory model, a load that is not private is ordered with the accesses around it.
            Effect::Reads if op == Op::Load && !module.is_plain_access(inst) => Touch::Anything,
            Effect::Reads => Touch::ReadsAnything,
            Effect::Convergent if module.is_subgroup_operation(inst) => Touch::Anything,
            Effect::Pure | Effect::Trapping | Effect::Convergent => Touch::Nothing,
        }
    }
}

/// There is none for memory that may change at any time, nor behind a pointer of unknown origin.
fn region_of(module: &Module, variable: Id) -> Option<Region> {
    if module.op(variable) != Op::Variable || module.is_volatile_pointer(variable) {
        return None;
    }
    match module.storage_class(variable)? {
        _ if module.is_read_only(variable) => Some(Region::Constant),
        StorageClass::Function if module.accesses(variable).is_some() => Some(Region::Confined(variable)),
        _ if module.is_coherent(variable) => None,
        StorageClass::Uniform | StorageClass::StorageBuffer => Some(Region::Buffers),
        StorageClass::Workgroup if module.holds_block(variable) => Some(Region::WorkgroupBlocks),
        StorageClass::Function | StorageClass::Private | StorageClass::Output | StorageClass::Workgroup => {
            Some(Region::Exposed(variable))
        }
        _ => None,
    }
}

impl Path {
    /// Whether two places of one region may share a byte.
    pub(crate) fn may_overlap(&self, other: &Path, module: &Module) -> bool {
        let differ = |pair| matches!(pair, (&Step::Constant(a), &Step::Constant(b)) if a != b);
        self.root != other.root
            || self.descriptor(module) != other.descriptor(module)
            || !self.steps.iter().zip(&other.steps).any(differ)
            || self.may_pass_end(module)
            || other.may_pass_end(module)
    }

    /// Whether an index may lead out of its array and on to another part of an explicitly laid out block.
    fn may_pass_end(&self, module: &Module) -> bool {
        let has_layout =
            matches!(module.storage_class(self.root), Some(StorageClass::Uniform | StorageClass::StorageBuffer))
                || module.holds_block(self.root);
        let mut ty = module.pointee(self.root);
        let descriptors = self.descriptor(module).len();
        let passes = |(depth, &step): (usize, &Step)| {
            let outer = ty;
            ty = follow(module, outer, &[step]);
            let is_inside = matches!(step, Step::Constant(index) if Some(index) < module.member_count(outer));
            depth >= descriptors && module.op(outer) == Op::TypeArray && !is_inside
        };
        has_layout && self.steps.iter().enumerate().any(passes)
    }

    /// The indices that choose from an array of buffers or images. Different ones may choose the same resource.
    pub(crate) fn descriptor(&self, module: &Module) -> &[Step] {
        let mut ty = module.pointee(self.root);
        let mut depth = 0;
        if matches!(
            module.storage_class(self.root),
            Some(StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant)
        ) {
            while depth < self.steps.len() && matches!(module.op(ty), Op::TypeArray | Op::TypeRuntimeArray) {
                (ty, depth) = (module.arg(ty, 0), depth + 1);
            }
        }
        &self.steps[..depth]
    }

    pub(crate) fn contains(&self, part: &Path) -> bool {
        self.root == part.root && part.steps.starts_with(&self.steps)
    }
}

/// All that is done with a pointer and with the pointers to its parts.
#[derive(Default)]
pub(crate) struct Accesses {
    /// Each comes after the chain that it starts from.
    pub(crate) chains: Vec<Id>,
    pub(crate) loads_and_stores: Vec<Id>,
}

impl Module {
    /// Whether it is a load or store whose memory operands ask for nothing that other invocations could notice.
    pub(crate) fn is_plain_access(&self, inst: Id) -> bool {
        matches!(self.op(inst), Op::Load | Op::Store)
            && self.memory_operands(inst) & !(MemoryAccess::Aligned | MemoryAccess::Nontemporal) == 0
            && !self.is_opaque(inst)
    }

    /// The mask of a load or store.
    pub(crate) fn memory_operands(&self, access: Id) -> u32 {
        self.literal(access, self.mask_position(access)).unwrap_or(0)
    }

    fn mask_position(&self, access: Id) -> usize {
        if self.op(access) == Op::Load { 1 } else { 2 }
    }

    /// Says whether the load or store lacked the `Volatile` operand.
    pub(crate) fn make_volatile(&mut self, access: Id) -> bool {
        let (mask, position) = (self.memory_operands(access), self.mask_position(access));
        if self.operands(access).len() == position {
            self.push_operands(access, &[Literal(0)]);
        }
        self.set_operand(access, position, Literal(mask | MemoryAccess::Volatile));
        mask & MemoryAccess::Volatile == 0
    }

    /// The accesses to a variable, unless its address escapes to anything but plain loads and stores.
    pub(crate) fn accesses(&self, variable: Id) -> Option<Accesses> {
        self.accesses_if(variable, |Use { user, index }| index == 0 && self.is_plain_access(user))
    }

    /// The accesses to a variable, if each use of it and of its parts is an access chain or `is_admitted`.
    pub(crate) fn accesses_if(&self, variable: Id, is_admitted: impl Fn(Use) -> bool) -> Option<Accesses> {
        let mut accesses = Accesses::default();
        let (mut pointer, mut visited) = (variable, 0);
        loop {
            for found in self.uses(pointer) {
                if found.index == 0 && self.op(found.user).is_access_chain() {
                    accesses.chains.push(found.user);
                } else {
                    accesses.loads_and_stores.push(is_admitted(found).then_some(found.user)?);
                }
            }
            let Some(&chain) = accesses.chains.get(visited) else { return Some(accesses) };
            (pointer, visited) = (chain, visited + 1);
        }
    }

    /// Turns each `OpCopyMemory` to or from a local variable into a load and a store, which the passes understand.
    pub(crate) fn split_local_copies(&mut self, function: Id) -> bool {
        let is_local = |pointer| self.storage_class(pointer) == Some(StorageClass::Function);
        let is_splittable = |&inst: &Id| {
            self.op(inst) == Op::CopyMemory
                && self.operands(inst).len() == 2
                && self.args(inst).any(is_local)
                && self.pointee(self.arg(inst, 0)) == self.pointee(self.arg(inst, 1))
        };
        let copies: Vec<Id> = self.body(function).filter(is_splittable).collect();
        for &copy in &copies {
            let (target, source) = (self.arg(copy, 0), self.arg(copy, 1));
            let value = self.insert(At::Before(copy), Op::Load, self.pointee(source), &[Ref(source)]);
            self.define(copy, Op::Store, Id::NONE, &[Ref(target), Ref(value)]);
        }
        !copies.is_empty()
    }
}
