//! Simplifies what builds a struct, an array or a matrix.

use rustc_hash::FxHashMap;

use super::TwoSteps;
use super::trace::Tracer;
use crate::graph::{Op, Shape, Type, Use, Value};
use crate::opt::host::HostFold;

/// How many members a new construct may list beyond those that the replaced instructions named.
const SPARE_MEMBERS: usize = 16;

/// Hosts write a constant by recursion, so none is nested deeper than this.
const DEEPEST_CONSTANT: u32 = 16;

impl Tracer<'_> {
    /// Drops an insert of what is there already, or one that this insert overwrites.
    pub(super) fn shorten_insert(&mut self, insert: Value) -> Option<HostFold> {
        let (graph, path) = (&*self.graph, self.path(insert)?);
        let (whole, member) = (graph.operand(insert, 0), graph.operand(insert, 1));
        let is_read_there = graph.op(member) == Op::Extract
            && graph.operand(member, 0) == whole
            && self.path(member).as_ref() == Some(&path);
        if is_read_there {
            return Some(HostFold::Existing(whole));
        }
        (graph.op(whole) == Op::Insert && self.path(whole)?.starts_with(&path)).then(|| {
            let operands = graph.operands(whole).take(1).chain(graph.operands(insert).skip(1));
            HostFold::New(*graph.shape(insert), operands.collect())
        })
    }

    /// Turns a chain of inserts into a construct, if every member is known at its end.
    pub(super) fn gather_inserts(&mut self, last: Value) -> Option<HostFold> {
        let ty = self.graph.ty(last);
        let (members, _) = self.inserted_members(last, &[], ty)?;
        self.assemble(ty, &members)
    }

    /// The same for a chain that fills one member, which is then inserted whole.
    pub(super) fn gather_inner_inserts(&mut self, last: Value) -> Option<TwoSteps> {
        let (path, shape) = (self.path(last)?, *self.graph.shape(last));
        let outer = Some(path.split_last()?.1).filter(|outer| !outer.is_empty())?;
        let ty = self.type_at(shape.ty, outer)?;
        let (members, base) = self.inserted_members(last, outer, ty)?;
        let first = self.assemble(ty, &members)?;
        let pays = base != self.graph.operand(last, 0) || matches!(first, HostFold::Existing(_));
        let operands = [base].into_iter().chain(outer.iter().map(|&index| self.index(index))).collect();
        pays.then_some(TwoSteps { first, shape, operands, position: 1 })
    }

    /// The members of the part at `outer` after the chain of inserts that ends with `last`, and where that starts.
    fn inserted_members(&mut self, last: Value, outer: &[u32], ty: Type) -> Option<(Vec<Value>, Value)> {
        let graph = &*self.graph;
        let link = |value| {
            let path = (graph.op(value) == Op::Insert).then(|| self.path(value))??;
            path.split_last().filter(|(_, before)| *before == outer).map(|(&index, _)| index)
        };
        let continues = |next: Use| next.index == 0 && link(next.user).is_some();
        if graph.use_count(last) == 1 && graph.uses(last).all(continues) {
            return None;
        }
        let (mut written, mut base) = (FxHashMap::default(), last);
        while let Some(index) = link(base).filter(|_| base == last || graph.use_count(base) == 1) {
            written.entry(index).or_insert(graph.operand(base, 1));
            base = graph.operand(base, 0);
        }
        let count = if ty.lanes() > 1 { ty.lanes().into() } else { self.host.member_count(ty)? };
        if base == last || count as usize > written.len() + SPARE_MEMBERS {
            return None;
        }
        let member = |index| {
            written.get(&index).copied().or_else(|| {
                let (holder, rest) = self.trace(base, outer.iter().copied().chain([index]).collect(), false)?;
                rest.is_empty().then_some(holder)
            })
        };
        Some(((0..count).map(member).collect::<Option<_>>()?, base))
    }

    pub(super) fn retype(&mut self, copy: Value) -> Option<HostFold> {
        let (ty, source) = (self.graph.ty(copy), self.graph.operand(copy, 0));
        if self.graph.ty(source) == ty {
            return Some(HostFold::Existing(source));
        }
        if self.graph.op(source) == Op::Retype {
            return Some(HostFold::New(*self.graph.shape(copy), self.graph.operands(source).collect()));
        }
        let is_shared = self.graph.use_count(source) > 1;
        let count = self.host.member_count(ty).filter(|&count| {
            count as usize <= SPARE_MEMBERS + if is_shared { 0 } else { self.graph.operand_count(source) }
        })?;
        let member = |index| {
            let (member, wanted) = (self.listed_member(source, index)?, self.type_at(ty, &[index])?);
            (self.graph.ty(member) == wanted).then_some(member)
        };
        let members = (0..count).map(member).collect::<Option<Vec<_>>>()?;
        self.assemble(ty, &members)
    }

    /// The cheapest way to get the aggregate with these members.
    pub(super) fn assemble(&mut self, ty: Type, members: &[Value]) -> Option<HostFold> {
        let is_literal =
            |&member: &Value| self.graph.is_literal(member) && self.graph.nesting(member) < DEEPEST_CONSTANT;
        if members.is_empty() {
            None
        } else if members.iter().all(is_literal) && self.host.holds(Op::Undef, ty) {
            Some(HostFold::Existing(self.graph.composite(ty, members)))
        } else {
            self.reunite(ty, members).or_else(|| Some(HostFold::New(Shape::new(Op::Construct, ty), members.to_vec())))
        }
    }

    /// The value whose members these are, each in its own place.
    pub(super) fn reunite(&mut self, ty: Type, members: &[Value]) -> Option<HostFold> {
        let graph = &*self.graph;
        let first = *members.iter().find(|&&member| graph.op(member) == Op::Extract)?;
        let (whole, path) = (graph.operand(first, 0), self.path(first)?);
        let outer = path.split_last()?.1;
        let is_in_place = |(&member, index): (&Value, u32)| match graph.op(member) {
            Op::Undef => (self.fills_gaps)(whole),
            Op::Extract if graph.operand(member, 0) == whole => {
                self.path(member).is_some_and(|path| path.split_last() == Some((&index, outer)))
            }
            _ => false,
        };
        let is_whole = members.iter().zip(0..).all(is_in_place) && self.type_at(graph.ty(whole), outer)? == ty;
        is_whole.then(|| self.member_at(whole, outer, ty))
    }
}
