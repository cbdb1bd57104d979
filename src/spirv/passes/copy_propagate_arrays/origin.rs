//! The place in memory that a value was loaded from, through any taking apart and putting together.

use super::timeline::{Time, Timeline};
use crate::spirv::limits;
use crate::spirv::memory::path::{Path, Step};
use crate::spirv::prelude::*;

#[derive(Clone)]
pub(super) struct Origin {
    pub(super) path: Path,
    /// When the first of its parts was loaded.
    pub(super) since: Time,
    pub(super) non_uniform: bool,
}

pub(super) struct Origins<'a> {
    module: &'a Module,
    timeline: &'a Timeline,
    known: IdMap<Option<Origin>>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(module: &'a Module, timeline: &'a Timeline) -> Self {
        Self { module, timeline, known: IdMap::default() }
    }

    /// Where the data of an `OpStore` or `OpCopyMemory` comes from.
    pub(super) fn of_write(&mut self, write: Id) -> Option<Origin> {
        let data = self.module.arg(write, 1);
        if self.module.op(write) == Op::Store { self.of_value(data, 0) } else { Some(self.of_access(write, data)) }
    }

    fn of_access(&self, access: Id, pointer: Id) -> Origin {
        let path = Path::of(self.module, pointer);
        let is_marked = |id| self.module.has_decoration(id, Decoration::NonUniform);
        let chains = std::iter::successors(Some(pointer), |&it| (it != path.root).then(|| self.module.arg(it, 0)));
        let non_uniform = chains.chain([access]).chain(path.dynamic_indices()).any(is_marked);
        Origin { path, since: self.timeline.time(access), non_uniform }
    }

    fn of_value(&mut self, value: Id, depth: u32) -> Option<Origin> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let origin = if depth < limits::TYPE_DEPTH { self.trace(value, depth + 1) } else { None };
        self.known.insert(value, origin.clone());
        origin
    }

    fn trace(&mut self, value: Id, depth: u32) -> Option<Origin> {
        let module = self.module;
        let first = module.arg(value, 0);
        match module.op(value) {
            Op::Load if module.is_plain_access(value) => Some(self.of_access(value, first)),
            Op::CopyObject | Op::CopyLogical | Op::CompositeExtract => {
                let mut origin = self.of_value(first, depth)?;
                origin
                    .path
                    .steps
                    .extend(module.operands(value).iter().filter_map(|index| index.literal()).map(Step::Constant));
                origin.non_uniform |= module.has_decoration(value, Decoration::NonUniform);
                Some(origin)
            }
            Op::CompositeConstruct => self.of_members(value, &module.args(value).collect::<Vec<_>>(), depth),
            Op::CompositeInsert => self.of_members(value, &inserted_members(module, value)?, depth),
            _ => None,
        }
    }

    /// Each member must come from the same position of one composite, which has no more members.
    fn of_members(&mut self, composite: Id, members: &[Id], depth: u32) -> Option<Origin> {
        let mut whole: Option<Origin> = None;
        for (&member, position) in members.iter().zip(0..) {
            let mut part = self.of_value(member, depth)?;
            if part.path.steps.pop() != Some(Step::Constant(position)) {
                return None;
            }
            whole = Some(match whole {
                Some(whole) => whole.join(part)?,
                None => part,
            });
        }
        let is_complete = |ty| self.module.member_count(ty) == Some(members.len() as u32);
        whole.filter(|whole| is_complete(self.module.ty(composite)) && is_complete(whole.path.target(self.module)))
    }
}

impl Origin {
    /// What is true of both, if they are the same place.
    pub(super) fn join(self, other: Self) -> Option<Self> {
        let (since, non_uniform) = (self.since.min(other.since), self.non_uniform || other.non_uniform);
        (self.path == other.path).then_some(Self { path: self.path, since, non_uniform })
    }
}

/// The members of a composite, if a chain of inserts that ends in `value` sets each of them.
fn inserted_members(module: &Module, mut value: Id) -> Option<Vec<Id>> {
    let count = module.member_count(module.ty(value))? as usize;
    let mut members = std::collections::BTreeMap::new();
    while members.len() < count {
        let (Op::CompositeInsert, &[Ref(member), Ref(rest), Literal(position)]) =
            (module.op(value), module.operands(value))
        else {
            return None;
        };
        members.entry(position).or_insert(member);
        value = rest;
    }
    members.keys().copied().eq(0..count as u32).then(|| members.into_values().collect())
}
