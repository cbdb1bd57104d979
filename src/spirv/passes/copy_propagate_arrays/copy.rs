//! Decides whether a local is a copy that can be read from its source.

use smallvec::SmallVec;

use super::loops::CountedLoop;
use super::origin::{Origin, Origins};
use super::timeline::Timeline;
use super::{Accesses, Read};
use crate::spirv::memory::path::{Path, Step, dynamic_indices, follow};
use crate::spirv::memory::retype;
use crate::spirv::prelude::*;

pub(super) struct LocalCopy {
    pub(super) source: Path,
    /// Where a pointer to the source can be made for every read.
    pub(super) at: At,
    pub(super) non_uniform: bool,
}

/// The constant that a local array always holds, if it is indexed at run time. A driver would otherwise write the
/// whole table to scratch memory each time.
pub(super) fn constant_table(module: &Module, accesses: &Accesses) -> Option<Id> {
    let variable = accesses.variable;
    // A read before the store is of an undefined value, so it may as well see the constant.
    let constant = match (module.arg(variable, 1).some(), &accesses.writes[..]) {
        (Some(initial), []) => initial,
        (None, &[store]) if module.op(store) == Op::Store && module.arg(store, 0) == variable => module.arg(store, 1),
        _ => return None,
    };
    let is_indexed = |read: &Read| read.steps.iter().any(|step| matches!(step, Step::Dynamic(_)));
    let qualifies = matches!(module.op(constant), Op::ConstantComposite | Op::SpecConstantComposite)
        && module.ty(constant) == module.pointee(variable)
        && module.is_structured()
        && accesses.reads.iter().any(is_indexed)
        && accesses.reads.iter().all(|read| matches!(module.op(read.inst), Op::Load | Op::CopyMemory));
    qualifies.then_some(constant)
}

pub(super) fn recognise(module: &Module, timeline: &Timeline, accesses: &Accesses) -> Option<LocalCopy> {
    let mut origins = Origins::new(module, timeline);
    let mut parts = accesses
        .writes
        .iter()
        .map(|&write| Part::of(module, timeline, &mut origins, write))
        .collect::<Option<Vec<_>>>()?;
    let origin = parts.iter().map(|part| Some(part.origin.clone())).reduce(|a, b| a?.join(b?))??;
    let source = &origin.path;
    let (local_type, source_type) = (module.pointee(accesses.variable), source.target(module));
    parts.sort_by(|a, b| a.members.cmp(&b.members));
    let is_whole_copy = module.op(source.root) == Op::Variable
        && source.root != accesses.variable
        && retype::same_shape(module, local_type, source_type)
        && covers(module, local_type, &parts, 0);
    if !is_whole_copy || !accesses.reads.iter().all(|read| can_redirect(module, read, local_type, source)) {
        return None;
    }

    // A local that holds resources is illegal, and using one asks the same of its index as the descriptor does.
    let is_safe = |read| keeps_indices_uniform(module, timeline, &origin, read);
    if !module.is_handle_type(local_type) && !accesses.reads.iter().all(is_safe) {
        return None;
    }

    // Every part is done before every read exactly if each is done before the position that dominates the reads.
    let flow = &timeline.flow;
    let reads: Vec<Id> = accesses.reads.iter().map(|read| read.inst).collect();
    if !reads.is_empty() {
        let At::Before(first_read) = flow.place(module, &reads, &[])? else { return None };
        let is_done = |part: &Part| part.done == first_read || flow.is_available(module, part.done, first_read);
        parts.iter().all(is_done).then_some(())?;
    }
    let starts: Vec<Id> = parts.iter().map(|part| part.start).collect();
    let at = flow.place(module, &starts, &source.dynamic_indices().collect::<Vec<_>>())?;
    let is_stable = timeline.is_stable(module, source.root, origin.since, reads.into_iter());
    is_stable.then_some(LocalCopy { source: source.clone(), at, non_uniform: origin.non_uniform })
}

/// A local takes any index, but an array of push constants or of buffers needs one that is the same in all lanes.
fn keeps_indices_uniform(module: &Module, timeline: &Timeline, origin: &Origin, read: &Read) -> bool {
    let source = &origin.path;
    let is_uniform = |index| module.is_uniform_in(&timeline.structure, index, module.parent(read.inst));
    let source_stays_uniform =
        || !timeline.may_reconverge(origin.since, read.inst) || source.dynamic_indices().all(is_uniform);
    let whole = Path { root: source.root, steps: source.steps.iter().chain(&read.steps).copied().collect() };
    if module.storage_class(source.root) == Some(StorageClass::PushConstant) {
        return source_stays_uniform() && dynamic_indices(&read.steps).all(is_uniform);
    }
    // Even a uniform index into buffers needs a feature that the shader may not have asked for.
    dynamic_indices(whole.descriptor(module).get(source.steps.len()..).unwrap_or_default()).next().is_none()
        && (origin.non_uniform || !source.chooses_descriptor(module) || source_stays_uniform())
}

/// Which members of a composite a write fills.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Members {
    /// This many from the first, over the trips of a loop.
    Leading(u32),
    One(u32),
}

/// What one write does for the copy.
struct Part {
    /// The source of the whole local, by this write's account.
    origin: Origin,
    members: SmallVec<[Members; 4]>,
    /// The write itself, or else the branch into the loops that repeat it, and the first instruction after them.
    start: Id,
    done: Id,
}

impl Part {
    fn of(module: &Module, timeline: &Timeline, origins: &mut Origins, write: Id) -> Option<Self> {
        let written = Path::of(module, module.arg(write, 0)).steps;
        let mut origin = origins.of_write(write).filter(|_| timeline.flow.is_reachable(module.parent(write)))?;
        let prefix = origin.path.steps.len().checked_sub(written.len())?;
        let read: SmallVec<[Step; 4]> = origin.path.steps.drain(prefix..).collect();
        let same_constant = |(&to, &from)| {
            if let (Step::Constant(index), true) = (to, to == from) { Some(Members::One(index)) } else { None }
        };
        let mut members: SmallVec<[Option<Members>; 4]> = written.iter().zip(&read).map(same_constant).collect();
        let (mut start, mut done) = (write, write);
        while members.contains(&None) {
            let counted = CountedLoop::running(module, timeline, module.parent(done))?;
            let is_counter = |step| matches!(step, Step::Dynamic(index) if counted.is_counter(module, timeline, index));
            let swept = (0..members.len())
                .find(|&at| members[at].is_none() && is_counter(written[at]) && is_counter(read[at]))?;
            members[swept] = Some(Members::Leading(counted.trips));
            (start, done) = (module.last_open(counted.preheader), module.first_open(counted.merge));
            // The reads come after the loop, so the source must be stable from before its first trip.
            origin.since = origin.since.min(timeline.time(counted.header).saturating_sub(1));
        }
        Some(Self { origin, members: members.into_iter().flatten().collect(), start, done })
    }
}

/// Whether the parts, which are sorted and agree on their first `depth` members, fill all of a value of type `ty`.
fn covers(module: &Module, ty: Id, parts: &[Part], depth: usize) -> bool {
    if parts.iter().any(|part| part.members.len() == depth) {
        return true;
    }
    let Some(count) = module.member_count(ty) else { return false };
    let mut filled = 0;
    for group in parts.chunk_by(|a, b| a.members[depth] == b.members[depth]) {
        let (first, end) = match group[0].members[depth] {
            Members::Leading(trips) => (0, trips),
            Members::One(index) => (index, index.saturating_add(1)),
        };
        if first <= filled && covers(module, module.member_type(ty, first), group, depth + 1) {
            filled = filled.max(end);
        }
    }
    filled == count
}

fn can_redirect(module: &Module, read: &Read, local_type: Id, source: &Path) -> bool {
    let (old, new) = (follow(module, local_type, &read.steps), follow(module, source.target(module), &read.steps));
    match module.op(read.inst) {
        _ if new == Id::NONE => false,
        Op::Load => old == new || retype::can_retype(module, read.inst, new),
        _ if module.is_interpolation(read.inst) => {
            old == new && module.storage_class(source.root) == Some(StorageClass::Input)
        }
        _ => old == new,
    }
}
