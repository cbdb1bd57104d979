//! Variables, addresses, loads and stores in the graph's terms.

use smallvec::smallvec;

use super::SpirvHost;
use super::meaning::{Input, Meaning};
use crate::graph::{Flags, MOST_ADDRESS_STEPS, Op as GraphOp, Payload, Shape};
use crate::opt::host::Storage;
use crate::spirv::memory::path::{Path, Step, follow};
use crate::spirv::module::Use;
use crate::spirv::prelude::*;

pub(super) const WHOLE: Payload = Payload::Members { descriptors: 0, unbounded: 0 };

#[derive(Clone, Copy)]
pub(super) struct Variable {
    /// There is none for memory that may change at any time.
    pub(super) storage: Option<Storage>,
    pub(super) readers: Readers,
    /// Whether it holds descriptors, or its members have offsets.
    has_layout: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Readers {
    None,
    Function(Id),
    Any,
}

impl Variable {
    fn of(module: &Module, variable: Id) -> Self {
        let class = module.storage_class(variable);
        let storage = match class {
            _ if module.is_volatile_pointer(variable) => None,
            Some(StorageClass::Function) => Some(Storage::Local),
            _ if module.is_read_only(variable) => Some(Storage::Fixed),
            _ if module.is_coherent(variable) => None,
            Some(StorageClass::Uniform | StorageClass::StorageBuffer) => Some(Storage::Resource),
            // Explicitly laid out workgroup variables share their memory.
            Some(StorageClass::Workgroup) if module.holds_block(variable) => Some(Storage::Unknown),
            Some(StorageClass::Workgroup) => Some(Storage::Shared),
            Some(StorageClass::Private | StorageClass::Output) => Some(Storage::Private),
            _ => None,
        };
        let is_unseen = matches!(storage, Some(Storage::Private | Storage::Shared))
            && class != Some(StorageClass::Output)
            && !module.has_decoration(variable, Decoration::LinkageAttributes);
        let has_layout = matches!(storage, Some(Storage::Resource | Storage::Unknown))
            || matches!(class, Some(StorageClass::Uniform | StorageClass::UniformConstant));
        Self { storage, readers: if is_unseen { readers(module, variable) } else { Readers::Any }, has_layout }
    }
}

fn readers(module: &Module, variable: Id) -> Readers {
    let is_listing = |user| module.op(user) == Op::EntryPoint;
    let is_plain = |Use { user, index }| index == 0 && module.is_plain_access(user) || is_listing(user);
    let Some(accesses) = module.accesses_if(variable, is_plain) else { return Readers::Any };
    let loads = accesses.loads_and_stores.into_iter().filter(|&access| module.op(access) == Op::Load);
    loads.filter_map(|load| module.function_of(load)).fold(Readers::None, |so_far, function| match so_far {
        Readers::None => Readers::Function(function),
        _ if so_far == Readers::Function(function) => so_far,
        _ => Readers::Any,
    })
}

impl SpirvHost<'_> {
    fn variable(&mut self, variable: Id) -> Variable {
        *self.common.variables.entry(variable).or_insert_with(|| Variable::of(self.module, variable))
    }

    pub(super) fn variable_shape(&mut self, variable: Id) -> Shape {
        self.variable(variable);
        Shape { payload: WHOLE, ..Shape::new(GraphOp::Variable, self.reader().type_of(variable)) }.with(Flags::SETTLED)
    }

    /// The variable behind a pointer that only access chains lead to, if its memory is one that the passes know.
    fn source(&mut self, mut pointer: Id) -> Option<Variable> {
        for _ in 0..MOST_ADDRESS_STEPS {
            match self.module.op(pointer) {
                Op::Variable => return Some(self.variable(pointer)).filter(|it| it.storage.is_some()),
                op if op.is_access_chain() && self.module.operands(pointer).len() <= u32::BITS as usize => {
                    pointer = self.module.arg(pointer, 0)
                }
                _ => return None,
            }
        }
        None
    }

    pub(super) fn address(&mut self, chain: Id) -> Option<Meaning> {
        let payload = if self.source(chain)?.has_layout { roles(self.module, chain) } else { WHOLE };
        let shape = Shape::new(GraphOp::Address, self.reader().type_of(chain));
        // A descriptor may be unbound behind a branch.
        let shape = Shape { payload, effect: self.module.effect(chain), ..shape };
        Some(Meaning { shape, inputs: (0..self.module.operands(chain).len()).map(Input::At).collect() })
    }

    pub(super) fn access(&mut self, access: Id) -> Option<Meaning> {
        let storage = self.source(self.module.arg(access, 0))?.storage?;
        let (module, ty) = (&*self.module, self.reader().type_of(access));
        match module.op(access) {
            _ if !module.is_plain_access(access) => None,
            Op::Load => {
                let flags = if matches!(storage, Storage::Local | Storage::Private) {
                    Flags::MAY_BE_UNDEF
                } else {
                    Flags::SETTLED
                };
                Some(Meaning { shape: Shape::new(GraphOp::Load, ty).with(flags), inputs: smallvec![Input::At(0)] })
            }
            // No other instruction may take the value.
            _ if module.is_rounded_for_store(module.arg(access, 1)) => None,
            _ => Some(Meaning { shape: Shape::new(GraphOp::Store, ty), inputs: smallvec![Input::At(1), Input::At(0)] }),
        }
    }
}

/// What each of the chain's own indices does.
fn roles(module: &Module, chain: Id) -> Payload {
    let path = Path::of(module, chain);
    let (inherited, depth) = (path.steps.len() + 1 - module.operands(chain).len(), path.descriptor(module).len());
    let (mut ty, mut descriptors, mut unbounded) = (module.pointee(path.root), 0, 0);
    for (position, &step) in path.steps.iter().enumerate() {
        let bit = position.checked_sub(inherited).map_or(0, |own| 1 << own);
        let is_inside = || matches!(step, Step::Constant(index) if Some(index) < module.member_count(ty));
        if position < depth {
            descriptors |= bit;
        } else if module.op(ty) == Op::TypeArray && !is_inside() {
            unbounded |= bit;
        }
        ty = follow(module, ty, &[step]);
    }
    Payload::Members { descriptors, unbounded }
}
