//! Finds where each lane of a vector comes from, and builds the vector straight from there.

use smallvec::SmallVec;

use super::TwoSteps;
use super::trace::{Path, Tracer};
use crate::graph::{Flags, Op, Shape, Type, Value};
use crate::opt::fold::{self, Constant};
use crate::opt::host::HostFold;

#[derive(Clone, Copy)]
struct Lane {
    /// A scalar that holds it.
    scalar: Option<Value>,
    /// A vector that holds it, and the index there.
    source: Option<(Value, u32)>,
}

impl Tracer<'_> {
    /// The choice of form depends only on the lanes, so the new instruction is left alone in its turn.
    pub(super) fn rebuild_vector(&mut self, vector: Value) -> Option<HostFold> {
        let ty = self.graph.ty(vector);
        let lanes: SmallVec<[Lane; 4]> =
            (0..ty.lanes().into()).map(|index| self.lane(vector, index)).collect::<Option<_>>()?;
        if lanes.iter().any(|lane| lane.source.is_some_and(|(source, _)| source == vector)) {
            return None;
        }
        let scalars: Option<SmallVec<[Value; 4]>> = lanes.iter().map(|lane| lane.scalar).collect();
        if let Some(scalars) = scalars {
            if scalars.iter().all(|&scalar| self.graph.is_literal(scalar)) {
                return Some(HostFold::Existing(self.graph.composite(ty, &scalars)));
            }
            if let Some(whole) = self.reunite(ty, &scalars) {
                return Some(whole);
            }
        }
        self.unchanged_source(ty, &lanes)
            .or_else(|| self.concatenation(ty, &lanes, false))
            .or_else(|| self.shuffle(vector, &lanes))
            .or_else(|| self.concatenation(ty, &lanes, true))
    }

    fn lane(&mut self, vector: Value, index: u32) -> Option<Lane> {
        let (holder, path) = self.trace(vector, Path::from_slice(&[index]), false)?;
        if let Some(&index) = path.first() {
            return Some(Lane { scalar: None, source: Some((holder, index)) });
        }
        let source = (self.graph.op(holder) == Op::Extract).then(|| self.graph.operand(holder, 0));
        let source = source.filter(|&source| self.graph.ty(source).lanes() > 1 && !self.graph.is_literal(source));
        Some(Lane { scalar: Some(holder), source: source.and_then(|it| Some((it, *self.path(holder)?.first()?))) })
    }

    fn is_undefined(&self, lane: &Lane) -> bool {
        lane.scalar.is_some_and(|scalar| self.graph.op(scalar) == Op::Undef)
    }

    fn unchanged_source(&self, ty: Type, lanes: &[Lane]) -> Option<HostFold> {
        let (source, _) = lanes.iter().find_map(|lane| lane.source)?;
        let is_in_place = |(lane, index): (&Lane, u32)| {
            lane.source == Some((source, index)) || self.is_undefined(lane) && (self.fills_gaps)(source)
        };
        (self.graph.ty(source) == ty && lanes.iter().zip(0..).all(is_in_place)).then_some(HostFold::Existing(source))
    }

    /// A construct from scalars and whole vectors.
    fn concatenation(&self, ty: Type, mut lanes: &[Lane], keeps_extracts: bool) -> Option<HostFold> {
        let mut parts = Vec::new();
        while let Some(first) = lanes.first() {
            let starts_here = |&vector: &Value| {
                let count = self.graph.ty(vector).lanes().into();
                (0..count).all(|at| lanes.get(at as usize).is_some_and(|lane| lane.source == Some((vector, at))))
            };
            let whole = first.source.map(|(vector, _)| vector).filter(starts_here);
            let part = whole.or(first.scalar.filter(|_| keeps_extracts || first.source.is_none()))?;
            lanes = &lanes[self.graph.ty(part).lanes().into()..];
            parts.push(part);
        }
        self.host.holds(Op::Construct, ty).then(|| HostFold::New(Shape::new(Op::Construct, ty), parts))
    }

    /// A shuffle of two vectors, or of one and a constant.
    fn shuffle(&mut self, vector: Value, lanes: &[Lane]) -> Option<HostFold> {
        let (mut sources, mut constants) = (SmallVec::<[Value; 4]>::new(), SmallVec::<[Value; 4]>::new());
        // Newer LLVM makes a lane without an index poison, so there an undefined lane is taken from a constant.
        for lane in lanes.iter().filter(|lane| self.host.has_poison() || !self.is_undefined(lane)) {
            let (list, value) = match lane.source {
                Some((source, _)) => (&mut sources, source),
                None => (&mut constants, lane.scalar.filter(|&scalar| self.graph.is_literal(scalar))?),
            };
            list.extend((!list.contains(&value)).then_some(value));
        }
        if self.is_direct(vector, &sources) {
            return None;
        }
        let (ty, first) = (self.graph.ty(vector), *sources.first()?);
        let second = match (&sources[1..], constants.is_empty()) {
            ([], true) => self.graph.undef(self.graph.ty(first)),
            (&[second], true) => second,
            ([], false) => {
                let count = self.graph.ty(first).lanes().max(constants.len() as u16);
                constants.resize(count.into(), constants[0]);
                self.graph.composite(ty.with_lanes(count), &constants)
            }
            _ => return None,
        };
        if self.graph.ty(first) != self.graph.ty(second) && !self.host.mixes_shapes() {
            return None;
        }
        let offset = u32::from(self.graph.ty(first).lanes());
        let pick = |lane: &Lane| match (lane.source, constants.iter().position(|&it| Some(it) == lane.scalar)) {
            (Some((source, index)), _) => self.index(if source == first { index } else { offset + index }),
            (_, Some(position)) => self.index(offset + position as u32),
            _ => self.graph.undef(Type::int(32)),
        };
        let operands = [first, second].into_iter().chain(lanes.iter().map(pick)).collect();
        Some(HostFold::New(Shape::new(Op::Shuffle, ty), operands))
    }

    /// Whether an insert or a shuffle already reads these vectors, and no other instruction.
    fn is_direct(&self, vector: Value, sources: &[Value]) -> bool {
        let read = self.graph.operands(vector).take(2);
        matches!(self.graph.op(vector), Op::Insert | Op::Shuffle)
            && read.clone().all(|operand| sources.contains(&operand) || self.graph.is_literal(operand))
    }

    /// For a construct from lanes of one vector inside an aggregate, as when a matrix is cut down: a shuffle of it.
    pub(super) fn shuffle_of_member(&mut self, construct: Value) -> Option<TwoSteps> {
        let (graph, ty) = (&*self.graph, self.graph.ty(construct));
        let place = |part| {
            let is_spent = graph.op(part) == Op::Extract && graph.use_count(part) == 1 && graph.ty(part).lanes() == 1;
            let mut path = is_spent.then(|| self.path(part))??;
            Some((path.pop()?, (graph.operand(part, 0), path)))
        };
        let places: Vec<_> = graph.operands(construct).map(place).collect::<Option<_>>()?;
        let source @ (whole, outer) = &places.first()?.1;
        let member = self.type_at(self.graph.ty(*whole), outer).filter(|member| member.lanes() > 1)?;
        if outer.is_empty() || places.iter().any(|(_, other)| other != source) {
            return None;
        }
        let operands = [self.graph.undef(member)].into_iter().chain(places.iter().map(|&(lane, _)| self.index(lane)));
        let (shape, operands) = (Shape::new(Op::Shuffle, ty), operands.collect());
        Some(TwoSteps { first: self.member_at(*whole, outer, member), shape, operands, position: 0 })
    }

    /// Evaluates arithmetic on constant vectors whose lanes differ.
    pub(super) fn fold_lanes(&mut self, value: Value) -> Option<HostFold> {
        let graph = &*self.graph;
        let Shape { op, ty, flags, .. } = *graph.shape(value);
        let op = if op == Op::PairValue { graph.op(graph.operand(value, 0)).wrapping()? } else { op };
        if !op.is_arithmetic() || op.is_approximate() && !flags.contains(Flags::AFN) {
            return None;
        }
        let result = |lane| {
            let constant =
                |input| Some(Constant { ty: graph.ty(input).with_lanes(1), bits: graph.constant_lane(input, lane)? });
            let operands: SmallVec<[Constant; 4]> = graph.inputs(value).map(constant).collect::<Option<_>>()?;
            fold::fold(op, ty.with_lanes(1), &operands, &self.host.semantics())
        };
        let results: SmallVec<[u64; 4]> = (0..ty.lanes().into()).map(result).collect::<Option<_>>()?;
        Some(HostFold::Existing(self.graph.vector(ty, &results)))
    }
}
