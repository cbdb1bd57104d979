//! A pointer as a root and the indices that lead from it.

use smallvec::SmallVec;

use crate::spirv::limits;
use crate::spirv::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    /// The value of an index that is known at run time, or after specialisation.
    Dynamic(Id),
    Constant(u32),
}

impl Step {
    /// The step as an index of `OpCompositeExtract` or `OpCompositeInsert`.
    pub(crate) fn literal(self) -> Option<Operand> {
        if let Self::Constant(index) = self { Some(Literal(index)) } else { None }
    }
}

/// Equal paths lead to the same place, whichever access chains and integer types spell them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Path {
    pub(crate) root: Id,
    pub(crate) steps: SmallVec<[Step; 4]>,
}

impl Path {
    pub(crate) fn of(module: &Module, mut pointer: Id) -> Self {
        let mut steps = SmallVec::new();
        // No type is deep enough for more chains than this, unless they are copies. The root then stays hidden.
        for _ in 0..limits::TYPE_DEPTH {
            if !module.op(pointer).is_access_chain() && module.op(pointer) != Op::CopyObject {
                break;
            }
            let indices = module.operands(pointer)[1..].iter().rev().filter_map(|operand| operand.id());
            steps.extend(indices.map(|index| module.index_value(index).map_or(Step::Dynamic(index), Step::Constant)));
            pointer = module.arg(pointer, 0);
        }
        steps.reverse();
        Self { root: pointer, steps }
    }

    pub(crate) fn dynamic_indices(&self) -> impl Iterator<Item = Id> {
        dynamic_indices(&self.steps)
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

    /// The type that it leads to.
    pub(crate) fn target(&self, module: &Module) -> Id {
        follow(module, module.pointee(self.root), &self.steps)
    }

    /// The indices, if all are constant and in range.
    pub(crate) fn fixed_indices(&self, module: &Module) -> Option<SmallVec<[u32; 4]>> {
        let mut ty = module.pointee(self.root);
        let check = |&step: &Step| {
            let Step::Constant(index) = step else { return None };
            let count = module.member_count(ty)?;
            ty = module.member_type(ty, index);
            (index < count).then_some(index)
        };
        self.steps.iter().map(check).collect()
    }

    /// Adds the access chain for it, unless the root will do.
    pub(crate) fn build(&self, module: &mut Module, at: At) -> Id {
        if self.steps.is_empty() {
            return self.root;
        }
        let class = module.storage_class(self.root).unwrap_or(StorageClass::Function);
        let ty = module.pointer_type(class, self.target(module));
        let indices = self.steps.iter().map(|&step| match step {
            Step::Dynamic(index) => index,
            Step::Constant(index) => module.index_constant(index),
        });
        let operands: Operands = std::iter::once(self.root).chain(indices).map(Ref).collect();
        module.insert(at, Op::AccessChain, ty, &operands)
    }
}

pub(crate) fn dynamic_indices(steps: &[Step]) -> impl Iterator<Item = Id> {
    steps.iter().filter_map(|step| if let Step::Dynamic(index) = step { Some(*index) } else { None })
}

/// The type that `steps` lead to from `ty`, or `Id::NONE` if they cannot be taken, as a dynamic one into a struct.
pub(crate) fn follow(module: &Module, ty: Id, steps: &[Step]) -> Id {
    steps
        .iter()
        .fold(ty, |ty, &step| module.member_type(ty, if let Step::Constant(index) = step { index } else { u32::MAX }))
}

impl Module {
    /// A constant for use as an index: a signed one if the module has it, as front ends prefer those.
    fn index_constant(&mut self, index: u32) -> Id {
        let int = self.find_interned(Op::TypeInt, Id::NONE, &[Literal(32), Literal(1)]);
        let signed = int.and_then(|int| self.find_interned(Op::Constant, int, &[Literal(index)]));
        signed.unwrap_or_else(|| self.uint_constant(index))
    }
}
