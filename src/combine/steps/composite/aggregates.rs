//! Simplifies what builds a struct, an array or a matrix.

use rustc_hash::FxHashMap;

use super::trace::Tracer;
use crate::combine::graph::{Op, Shape, Type, Value};
use crate::combine::host::HostFold;

/// How many members a new construct may list beyond those that the replaced instructions named.
const SPARE_MEMBERS: usize = 16;

/// Hosts write a constant by recursion, so none is nested deeper than this.
const DEEPEST_CONSTANT: u64 = 16;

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
        let graph = &*self.graph;
        let is_link = |value| graph.op(value) == Op::Insert && graph.operand_count(value) == 3;
        let is_inner = |value| graph.use_count(value) == 1 && is_link(value);
        let continues = graph.uses(last).next().is_some_and(|next| next.index == 0 && is_link(next.user));
        if !is_link(last) || is_inner(last) && continues {
            return None;
        }
        let (ty, mut written, mut base) = (graph.ty(last), FxHashMap::default(), last);
        while base == last || is_inner(base) {
            written.entry(self.path(base)?[0]).or_insert(graph.operand(base, 1));
            base = graph.operand(base, 0);
        }
        let count = self.host.member_count(ty).filter(|&count| count as usize <= written.len() + SPARE_MEMBERS)?;
        let member = |index| written.get(&index).copied().or_else(|| self.listed_member(base, index));
        let members = (0..count).map(member).collect::<Option<Vec<_>>>()?;
        self.assemble(ty, &members)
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
