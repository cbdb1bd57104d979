//! What types may be made of, and the questions that the other checks ask of them.

use rustc_hash::FxHashSet;

use super::symbols::check_name;
use super::{Checked, Invalid, Verifier, require};
use crate::dxil::limits::MAX_TYPE_HEIGHT;
use crate::dxil::model::{Module, Type, TypeId};
use crate::dxil::text::Quotes;

const ADDRESS_SPACES: u32 = 1 << 24;

impl<'a> Verifier<'a> {
    /// Checks the types.
    pub(super) fn new(module: &'a Module) -> Result<Self, Invalid> {
        let mut verifier = Self { module, sized: Vec::with_capacity(module.types.len()) };
        let (mut known, mut names) = (vec![None; module.types.len()], FxHashSet::default());
        for ty in (0..module.types.len() as u32).map(TypeId) {
            let checked = verifier.parts(ty, &mut names).and_then(|()| is_sized(module, ty, 0, &mut known));
            let place = || format!("the type {}", Quotes::new(module).ty(ty));
            verifier.sized.push(checked.map_err(|cause| Invalid::new(place(), cause))?);
        }
        Ok(verifier)
    }

    /// `names` are those of the structs so far.
    fn parts(&self, ty: TypeId, names: &mut FxHashSet<&'a [u8]>) -> Checked {
        let module = self.module;
        match module[ty] {
            Type::Pointer { to, space } => {
                require(space < ADDRESS_SPACES, "its address space is too large")?;
                require(self.is_value(to) || matches!(module[to], Type::Function { .. }), "nothing can point to that")
            }
            Type::Vector(lanes, lane) => {
                require((1..=u32::MAX.into()).contains(&lanes), "it has no lanes, or too many")?;
                require(module.width(lane).is_some() || self.is_pointer(lane), "a lane must be a number or a pointer")
            }
            Type::Function { result, ref parameters, .. } => {
                require(self.is_value(result) || module[result] == Type::Void, "no function can return that")?;
                let is_allowed = |&ty: &TypeId| self.is_value(ty) || module[ty] == Type::Metadata;
                require(parameters.iter().all(is_allowed), "no function can take such a parameter")
            }
            _ => {
                if let Type::Struct(index) = module[ty] {
                    check_name(&module.structs[index as usize].name, names)?;
                }
                require(module.parts(ty).all(|part| self.is_value(part)), "a member is not the type of a value")
            }
        }
    }

    /// Whether a local or a constant can have the type.
    pub(super) fn is_value(&self, ty: TypeId) -> bool {
        !matches!(self.module[ty], Type::Void | Type::Label | Type::Metadata | Type::Function { .. })
    }

    pub(super) fn is_int(&self, ty: TypeId) -> bool {
        matches!(self.module[ty], Type::Int(_))
    }

    pub(super) fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.module[ty], Type::Half | Type::Float | Type::Double)
    }

    pub(super) fn is_pointer(&self, ty: TypeId) -> bool {
        matches!(self.module[ty], Type::Pointer { .. })
    }
}

fn is_sized(module: &Module, ty: TypeId, depth: usize, known: &mut [Option<bool>]) -> Checked<bool> {
    if let Some(is_sized) = known[ty.index()] {
        return Ok(is_sized);
    }
    require(depth <= MAX_TYPE_HEIGHT, "it holds a struct that lies inside itself")?;
    let is_sized = match module[ty] {
        Type::Void | Type::Label | Type::Metadata | Type::Function { .. } => false,
        Type::Struct(_) if module.fields(ty).is_none() => false,
        Type::Pointer { .. } => true,
        _ => {
            module.parts(ty).try_fold(true, |all, part| is_sized(module, part, depth + 1, known).map(|it| it && all))?
        }
    };
    Ok(*known[ty.index()].insert(is_sized))
}
