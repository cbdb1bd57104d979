//! Gives each resource that is chosen at run time a twin: an integer that says which one it is.
//!
//! The twin goes through the same variables, phis and selects as the resource. Its top byte numbers the bound resource,
//! and the rest is the index into its descriptor array, if that is computed.

use super::is_illegal;
use crate::spirv::memory::path::{Path, Step};
use crate::spirv::prelude::*;

const INDEX_BITS: u32 = 24;

/// The most instructions that one choice may be traced through.
const LONGEST_TRACE: usize = 4096;

/// A bound resource: a pointer to a global or to an element of it, or the handle that is loaded from there.
pub(super) struct Source {
    value: Id,
    path: Path,
    is_loaded: bool,
}

impl Source {
    fn of(module: &Module, value: Id) -> Option<Self> {
        let is_loaded = !module.is_pointer(value) || module.op(value) == Op::Load;
        let pointer = if is_loaded {
            Some(value).filter(|&load| module.op(load) == Op::Load).map(|load| module.arg(load, 0))?
        } else {
            value
        };
        let path = Path::of(module, pointer);
        let is_array = module.innermost_element(module.pointee(path.root)) != module.pointee(path.root);
        let is_simple = |(position, step): (usize, &Step)| match *step {
            Step::Constant(_) => true,
            Step::Dynamic(index) => position == 0 && is_array && module.width(module.ty(index)) == Some(32),
        };
        let is_bound = module.op(path.root) == Op::Variable
            && module.is_global(path.root)
            && (!is_loaded || module.storage_class(pointer) == Some(StorageClass::UniformConstant))
            && module.op(module.ty(value)) != Op::TypeArray;
        (is_bound && path.steps.iter().enumerate().all(is_simple)).then_some(Self { value, path, is_loaded })
    }

    pub(super) fn has_computed_index(&self) -> bool {
        self.path.dynamic_indices().next().is_some()
    }

    /// Makes the resource again at `at`, where `tag` names it.
    pub(super) fn rebuild(&self, module: &mut Module, tag: Id, at: At) -> Id {
        let mut path = self.path.clone();
        let mut made = Vec::new();
        if self.has_computed_index() {
            let mask = module.uint_constant((1 << INDEX_BITS) - 1);
            made.push(module.insert(at, Op::BitwiseAnd, module.ty(mask), &[Ref(tag), Ref(mask)]));
            path.steps[0] = Step::Dynamic(made[0]);
        }
        let mut result = path.build(module, at);
        made.extend(Some(result).filter(|&pointer| pointer != path.root));
        if self.is_loaded {
            result = module.insert(at, Op::Load, module.ty(self.value), &[Ref(result)]);
            made.push(result);
        }
        let mut marks = self.path.dynamic_indices().chain([self.value]);
        if marks.any(|id| module.has_decoration(id, Decoration::NonUniform)) {
            made.into_iter().for_each(|inst| module.decorate(inst, Decoration::NonUniform));
        }
        result
    }
}

#[derive(Default)]
pub(super) struct Tags {
    pub(super) sources: Vec<Source>,
    twins: IdMap<Id>,
}

/// Whether the resource is one of several, where SPIR-V does not allow that.
pub(super) fn is_choice(module: &Module, value: Id) -> bool {
    let is_chosen = match module.op(value) {
        Op::Load => module.storage_class(module.arg(value, 0)) == Some(StorageClass::Function),
        op => matches!(op, Op::Phi | Op::Select | Op::CompositeExtract),
    };
    is_chosen && !module.is_aggregate(module.ty(value)) && is_illegal(module, module.ty(value))
}

/// The selector that a tag holds.
pub(super) fn number_in(module: &mut Module, tag: Id, at: At) -> Id {
    let shift = module.uint_constant(INDEX_BITS);
    module.insert(at, Op::ShiftRightLogical, module.ty(shift), &[Ref(tag), Ref(shift)])
}

/// All that a choice depends on.
pub(super) struct Trace {
    /// The values that carry it, and the local variables, pointers into them and stores that do.
    carriers: Vec<Id>,
    /// Numbers in [`Tags::sources`], in order.
    pub(super) candidates: Vec<u32>,
    leaves: Vec<(Id, u32)>,
}

impl Tags {
    /// Nothing if the choice may be anything but a bound resource.
    pub(super) fn trace(&mut self, module: &Module, choice: Id) -> Option<Trace> {
        let (mut carriers, mut leaves) = (Vec::new(), Vec::new());
        let (mut seen, mut pending) = (IdSet::default(), vec![choice]);
        while let Some(inst) = pending.pop() {
            if !seen.insert(inst) {
                continue;
            }
            if let Some(source) = Source::of(module, inst).filter(|_| module.op(inst) != Op::Store) {
                leaves.push((inst, self.number(source)?));
                continue;
            }
            pending.extend(carried_operands(module, inst)?.into_iter().map(|index| module.arg(inst, index)));
            if module.op(inst) == Op::Variable {
                let accesses = module.accesses(inst)?.loads_and_stores;
                pending.extend(accesses.into_iter().filter(|&access| module.op(access) == Op::Store));
            }
            carriers.push(inst);
            (seen.len() < LONGEST_TRACE).then_some(())?;
        }
        let mut candidates: Vec<u32> = leaves.iter().map(|&(_, number)| number).collect();
        candidates.sort_unstable();
        candidates.dedup();
        (!candidates.is_empty()).then_some(Trace { carriers, candidates, leaves })
    }

    fn number(&mut self, source: Source) -> Option<u32> {
        let is_same = |known: &Source| known.path == source.path && known.is_loaded == source.is_loaded;
        let number = self.sources.iter().position(is_same).unwrap_or(self.sources.len());
        let fits = u8::try_from(number).ok()?;
        if number == self.sources.len() {
            self.sources.push(source);
        }
        Some(fits.into())
    }

    /// Makes the twins that are missing, and gives that of `choice`.
    pub(super) fn twin(&mut self, module: &mut Module, choice: Id, trace: &Trace) -> Id {
        for &(leaf, number) in &trace.leaves {
            self.twins.entry(leaf).or_insert_with(|| {
                let tag = module.uint_constant(number << INDEX_BITS);
                match self.sources[number as usize].path.dynamic_indices().next() {
                    Some(index) => {
                        module.insert(At::After(leaf), Op::BitwiseOr, module.ty(tag), &[Ref(tag), Ref(index)])
                    }
                    None => tag,
                }
            });
        }
        let fresh: Vec<Id> = trace.carriers.iter().copied().filter(|inst| !self.twins.contains_key(inst)).collect();
        for &inst in &fresh {
            let twin = module.reserve();
            self.twins.insert(inst, twin);
        }
        for inst in fresh {
            let mut operands = Operands::from(module.operands(inst));
            for index in carried_operands(module, inst).unwrap_or_default() {
                operands[index] = Ref(self.twins[&module.arg(inst, index)]);
            }
            let is_place = module.op(inst) == Op::Variable || module.op(inst).is_access_chain();
            let ty = match module.ty(inst) {
                Id::NONE => Id::NONE,
                _ if is_place => {
                    let pointee = twin_type(module, module.pointee(inst));
                    module.pointer_type(StorageClass::Function, pointee)
                }
                ty => twin_type(module, ty),
            };
            module.define(self.twins[&inst], module.op(inst), ty, &operands);
            module.move_to(self.twins[&inst], At::After(inst));
        }
        self.twins[&choice]
    }
}

/// The operands through which a resource reaches `inst`, if it only hands resources on.
fn carried_operands(module: &Module, inst: Id) -> Option<Vec<usize>> {
    let count = module.operands(inst).len();
    let is_array = |ty| module.op(ty) == Op::TypeArray && !module.is_aggregate(module.innermost_element(ty));
    let first = module.arg(inst, 0);
    Some(match module.op(inst) {
        Op::Undef => Vec::new(),
        Op::Variable if count == 1 && !module.is_global(inst) && is_illegal(module, module.pointee(inst)) => Vec::new(),
        Op::Phi => (0..count).step_by(2).collect(),
        Op::Select => vec![1, 2],
        Op::Store => vec![0, 1],
        Op::Load | Op::CopyObject => vec![0],
        Op::AccessChain | Op::InBoundsAccessChain
            if is_array(module.pointee(first)) && module.storage_class(first) == Some(StorageClass::Function) =>
        {
            vec![0]
        }
        Op::CompositeExtract if is_array(module.ty(first)) => vec![0],
        Op::CompositeConstruct if is_array(module.ty(inst)) => (0..count).collect(),
        _ => return None,
    })
}

fn twin_type(module: &mut Module, ty: Id) -> Id {
    if module.op(ty) != Op::TypeArray {
        return module.int_type(32, false);
    }
    let element = twin_type(module, module.arg(ty, 0));
    module.intern(Op::TypeArray, Id::NONE, &[Ref(element), Ref(module.arg(ty, 1))])
}
