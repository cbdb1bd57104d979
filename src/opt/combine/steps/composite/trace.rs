//! Follows a member back through the instructions that only pass it on.

use smallvec::SmallVec;

use crate::graph::{Graph, Op, Shape, Type, Value};
use crate::opt::host::{Host, HostFold};

/// How many instructions a member is followed through, which keeps long chains linear.
const LONGEST_TRACE: usize = 128;

/// Extracts are not merged beyond this many indices.
const LONGEST_PATH: usize = 8;

/// The indices that lead to a member, outermost first.
pub(super) type Path = SmallVec<[u32; 4]>;

pub(super) struct Tracer<'a> {
    pub(super) graph: &'a mut Graph,
    pub(super) host: &'a mut dyn Host,
    /// Whether a value's own members may stand where undef stood.
    pub(super) fills_gaps: &'a dyn Fn(Value) -> bool,
}

impl Tracer<'_> {
    pub(super) fn read_member(&mut self, extract: Value) -> Option<HostFold> {
        let path = self.path(extract).filter(|path| !path.is_empty())?;
        let (whole, path) = self.trace(self.graph.operand(extract, 0), path, true)?;
        Some(self.member_at(whole, &path, self.graph.ty(extract)))
    }

    pub(super) fn member_at(&mut self, whole: Value, path: &[u32], ty: Type) -> HostFold {
        if path.is_empty() {
            return HostFold::Existing(whole);
        }
        let indices = path.iter().map(|&index| self.index(index));
        HostFold::New(Shape::new(Op::Extract, ty), [whole].into_iter().chain(indices).collect())
    }

    pub(super) fn index(&mut self, index: u32) -> Value {
        self.graph.constant(Type::int(32), index.into())
    }

    /// The indices of an extract or insert, if they are constants, and within the vector that they may index.
    pub(super) fn path(&self, access: Value) -> Option<Path> {
        let lanes = self.graph.ty(self.graph.operand(access, 0)).lanes();
        let limit = if lanes > 1 { lanes.into() } else { u32::MAX };
        let indices = self.graph.operands(access).skip(if self.graph.op(access) == Op::Insert { 2 } else { 1 });
        indices.map(|index| u32::try_from(self.graph.as_constant(index)?).ok().filter(|&it| it < limit)).collect()
    }

    /// The earliest value that holds this member, and the member's place there.
    pub(super) fn trace(&mut self, mut whole: Value, mut path: Path, merges: bool) -> Option<(Value, Path)> {
        for _ in 0..LONGEST_TRACE {
            let is_stop = !merges && self.graph.op(whole) == Op::Extract;
            match self.step_back(whole, &path).filter(|_| !is_stop) {
                Some(earlier) => (whole, path) = earlier,
                None => return Some((whole, path)),
            }
        }
        None
    }

    fn step_back(&mut self, whole: Value, path: &[u32]) -> Option<(Value, Path)> {
        let (&index, rest) = path.split_first()?;
        let Shape { op, ty, .. } = *self.graph.shape(whole);
        match op {
            Op::Construct if ty.lanes() > 1 => self.lane_among(self.graph.operands(whole), index),
            Op::Construct | Op::Constant | Op::Undef => Some((self.listed_member(whole, index)?, rest.into())),
            Op::Insert => {
                let written = self.path(whole)?;
                match path.strip_prefix(written.as_slice()) {
                    Some(inner) => Some((self.graph.operand(whole, 1), inner.into())),
                    None => (!written.starts_with(path)).then(|| (self.graph.operand(whole, 0), path.into())),
                }
            }
            Op::Shuffle => match self.graph.as_constant(self.graph.operand(whole, 2 + index as usize)) {
                Some(pick) => self.lane_among(self.graph.operands(whole).take(2), pick as u32),
                None => Some((self.graph.undef(ty.with_lanes(1)), Path::new())),
            },
            Op::Select if ty.lanes() > 1 => {
                let truth = self.graph.constant_lane(self.graph.operand(whole, 0), index as usize)?;
                Some((self.graph.operand(whole, if truth == 1 { 1 } else { 2 }), path.into()))
            }
            // A vector that others read stays, since shuffles can be made of it.
            Op::Extract if ty.lanes() == 1 || self.host.mixes_shapes() && self.graph.use_count(whole) == 1 => {
                let mut joined = self.path(whole).filter(|outer| outer.len() + path.len() <= LONGEST_PATH)?;
                joined.extend_from_slice(path);
                Some((self.graph.operand(whole, 0), joined))
            }
            Op::Retype => {
                let source = self.graph.operand(whole, 0);
                (self.type_at(ty, path)? == self.type_at(self.graph.ty(source), path)?).then(|| (source, path.into()))
            }
            _ => None,
        }
    }

    /// Where a lane lies when these scalars and vectors are put end to end.
    fn lane_among(&self, parts: impl Iterator<Item = Value>, mut lane: u32) -> Option<(Value, Path)> {
        for part in parts {
            match self.graph.ty(part).lanes().into() {
                1 if lane == 0 => return Some((part, Path::new())),
                count if lane < count => return Some((part, Path::from_slice(&[lane]))),
                count => lane -= count,
            }
        }
        None
    }

    /// A member of a constant, of undef, or of a construct that has one operand for each.
    pub(super) fn listed_member(&mut self, whole: Value, index: u32) -> Option<Value> {
        let Shape { op, ty, .. } = *self.graph.shape(whole);
        match op {
            Op::Constant => Some(self.graph.constant(ty.with_lanes(1), self.graph.as_constant(whole)?)),
            Op::Undef => {
                let ty = self.type_at(ty, &[index]).filter(|&ty| self.host.holds(Op::Undef, ty))?;
                Some(self.graph.undef(ty))
            }
            Op::Construct if self.graph.operand_count(whole) == 0 => self.host.member(self.graph, whole, index),
            Op::Construct if (index as usize) < self.graph.operand_count(whole) => {
                Some(self.graph.operand(whole, index as usize))
            }
            _ => None,
        }
    }

    pub(super) fn type_at(&mut self, whole: Type, path: &[u32]) -> Option<Type> {
        path.iter().try_fold(whole, |ty, &index| match ty {
            Type::Other(_) => self.host.member_type(ty, index),
            _ => Some(ty.with_lanes(1)),
        })
    }
}
