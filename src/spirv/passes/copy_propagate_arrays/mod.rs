//! Reads a local copy of an array, struct or image from its source, so that the copy need not exist.
//!
//! The stores to the local must fill all of it from the matching parts of one source, before any read, and nothing
//! that could change the source may come between the copy and a read. One store may do the filling, or one for each
//! member, or counted loops. A constant table that is indexed at run time moves to a `Private` variable. A candidate is
//! checked in full before anything changes. No descriptor or push constant gets an index that may differ between lanes.

mod copy;
mod loops;
mod origin;
mod rewrite;
mod timeline;

use smallvec::SmallVec;
use timeline::Timeline;

use crate::spirv::memory::path::{Path, Step};
use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module) -> bool {
    let mut tables = Tables::default();
    let mut changed = false;
    for function in module.editable_functions() {
        // A round follows a whole chain of copies. It can also take away a write that stood in another's way.
        while propagate(module, function, &mut tables) {
            changed = true;
        }
    }
    module.list_in_interfaces(&tables.variables);
    changed
}

/// The `Private` variables made for constant tables.
#[derive(Default)]
struct Tables {
    variables: Vec<Id>,
    by_constant: IdMap<Id>,
}

impl Tables {
    fn variable_for(&mut self, module: &mut Module, constant: Id) -> Id {
        *self.by_constant.entry(constant).or_insert_with(|| {
            let ty = module.pointer_type(StorageClass::Private, module.ty(constant));
            let variable =
                module.declare(Section::Globals, Op::Variable, ty, &[Literal(StorageClass::Private), Ref(constant)]);
            self.variables.push(variable);
            variable
        })
    }
}

fn propagate(module: &mut Module, function: Id, tables: &mut Tables) -> bool {
    let mut variables: Vec<Id> =
        module.variables(function).filter(|&variable| is_candidate(module, variable)).collect();
    if variables.is_empty() {
        return false;
    }
    let timeline = Timeline::new(module, function);
    // Sources come before their copies.
    variables.sort_by_cached_key(|&variable| {
        Accesses::of(module, variable)
            .and_then(|accesses| accesses.writes.iter().map(|&write| timeline.time(write)).max())
    });
    let mut changed = false;
    for variable in variables {
        let Some(accesses) = Accesses::of(module, variable) else { continue };
        if let Some(constant) = copy::constant_table(module, &accesses) {
            let root = tables.variable_for(module, constant);
            rewrite::redirect(module, &accesses, root);
        } else if let Some(copy) = copy::recognise(module, &timeline, &accesses) {
            let source = copy.source.build(module, copy.at);
            if copy.non_uniform && source != copy.source.root {
                module.decorate(source, Decoration::NonUniform);
            }
            rewrite::redirect(module, &accesses, source);
        } else {
            continue;
        }
        changed = true;
    }
    changed
}

fn is_candidate(module: &Module, variable: Id) -> bool {
    let ty = module.pointee(variable);
    let is_interpolated = |user| {
        module.is_interpolation(user)
            || (module.op(user).is_access_chain() && module.users(user).any(|user| module.is_interpolation(user)))
    };
    !module.has_decoration(variable, Decoration::Volatile)
        && !module.is_unmodelled_type(ty)
        && (module.is_aggregate(ty) || module.is_handle_type(ty) || module.users(variable).any(is_interpolated))
}

/// Everything that is done with a local.
struct Accesses {
    variable: Id,
    /// Stores, and copies of memory into it.
    writes: SmallVec<[Id; 2]>,
    reads: SmallVec<[Read; 2]>,
    /// The pointers derived from it, each after its base.
    chains: SmallVec<[Id; 4]>,
}

/// An instruction that reads through its operand `index`.
struct Read {
    inst: Id,
    index: usize,
    steps: SmallVec<[Step; 4]>,
}

impl Accesses {
    /// Nothing if the local escapes to a call, an atomic or any other instruction.
    fn of(module: &Module, variable: Id) -> Option<Self> {
        let (writes, reads, chains) = Default::default();
        let mut accesses = Self { variable, writes, reads, chains };
        let (mut pointer, mut next) = (variable, 0);
        loop {
            for found in module.uses(pointer) {
                let (inst, index) = (found.user, found.index);
                match (module.op(inst), index) {
                    (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, 0) => accesses.chains.push(inst),
                    (Op::Store, 0) if module.is_plain_access(inst) => accesses.writes.push(inst),
                    (Op::CopyMemory, 0) if module.operands(inst).len() == 2 => accesses.writes.push(inst),
                    (Op::Load, 0) if module.is_plain_access(inst) => accesses.add_read(module, inst, index)?,
                    (Op::CopyMemory, 1) if module.operands(inst).len() == 2 => {
                        accesses.add_read(module, inst, index)?
                    }
                    (Op::ImageTexelPointer, 0) => accesses.add_read(module, inst, index)?,
                    (_, 2) if module.is_interpolation(inst) => accesses.add_read(module, inst, index)?,
                    _ => return None,
                }
            }
            let Some(&chain) = accesses.chains.get(next) else { return Some(accesses) };
            (pointer, next) = (chain, next + 1);
        }
    }

    fn add_read(&mut self, module: &Module, inst: Id, index: usize) -> Option<()> {
        let Path { root, steps } = Path::of(module, module.arg(inst, index));
        (root == self.variable).then(|| self.reads.push(Read { inst, index, steps }))
    }
}
