//! Merges equal metadata nodes that are not distinct, as LLVM does.
//!
//! A merge can make the users of both nodes equal in turn, so this is a congruence closure (Downey, Sethi and Tarjan).
//! Like LLVM, it leaves two cycles apart that only have the same shape.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::dxil::model::debug::{encode_reference, reference};
use crate::dxil::model::{Metadata, MetadataId, Module, Value};

pub(super) fn merge_equal_nodes(module: &mut Module) {
    let merges = Closure::new(&mut module.metadata).run();
    if merges.is_empty() {
        return;
    }
    let mut survivors: Vec<_> = (0..module.metadata.len() as u32).map(MetadataId).collect();
    merges.into_iter().rev().for_each(|(gone, kept)| survivors[gone.index()] = survivors[kept.index()]);
    let redirect = |id: &mut MetadataId| *id = survivors[id.index()];
    module.named_metadata.iter_mut().flat_map(|(_, nodes)| nodes).for_each(redirect);
    for function in &mut module.functions {
        function.attachments.iter_mut().for_each(|(_, id)| redirect(id));
        for instruction in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            instruction.location.iter_mut().for_each(redirect);
            instruction.attachments.iter_mut().for_each(|(_, id)| redirect(id));
            for operand in &mut instruction.operands {
                if let Value::Metadata(id) = operand {
                    redirect(id);
                }
            }
        }
    }
}

/// What tells the class of a node that can merge.
fn class(node: &Metadata) -> Option<u64> {
    match node {
        Metadata::Tuple { distinct: false, .. } => Some(0),
        Metadata::Expression(_) => Some(1),
        Metadata::Debug(node) if !node.distinct => Some(node.class.code),
        _ => None,
    }
}

/// The content of a node: each number, and whether it encodes a reference.
fn words(node: &Metadata) -> impl Iterator<Item = (u64, bool)> {
    (0..).map_while(move |slot| match node {
        Metadata::Tuple { operands, .. } => Some((encode_reference(*operands.get(slot)?), true)),
        Metadata::Debug(node) => Some((*node.values.get(slot)?, node.class.fields[slot].kind.is_reference())),
        Metadata::Expression(elements) => Some((*elements.get(slot)?, false)),
        Metadata::String(_) | Metadata::Value(_) => None,
    })
}

/// A node's hash is the sum of these, so that one word can change in constant time. Squaring keeps sums apart.
fn term(slot: usize, word: u64) -> u64 {
    let hash = FxBuildHasher.hash_one((slot, word));
    let (low, high) = hash.carrying_mul(!hash, 0);
    low ^ high
}

struct Closure<'a> {
    nodes: &'a mut [Metadata],
    /// `None` for a node that cannot merge, or is gone.
    hashes: Vec<Option<u64>>,
    /// The nodes that hold each one, and at which slot.
    users: Vec<SmallVec<[(MetadataId, u32); 2]>>,
    pending: Vec<MetadataId>,
}

impl<'a> Closure<'a> {
    fn new(nodes: &'a mut [Metadata]) -> Self {
        let (mut hashes, mut users) = (Vec::with_capacity(nodes.len()), vec![SmallVec::new(); nodes.len()]);
        for (node, id) in nodes.iter_mut().zip((0..).map(MetadataId)) {
            let (mut sum, mut holds_itself) = (0_u64, false);
            for (slot, (word, is_reference)) in words(node).enumerate() {
                sum = sum.wrapping_add(term(slot, word));
                if let Some(target) = reference(word).filter(|_| is_reference) {
                    users[target.index()].push((id, slot as u32));
                    holds_itself |= target == id;
                }
            }
            match node {
                Metadata::Tuple { distinct, .. } => *distinct |= holds_itself,
                Metadata::Debug(node) => node.distinct |= holds_itself,
                _ => {}
            }
            hashes.push(class(node).map(|class| sum.wrapping_add(class)));
        }
        Self { pending: (0..nodes.len() as u32).rev().map(MetadataId).collect(), nodes, hashes, users }
    }

    /// Gives each node that is gone with the one that took its place, in order.
    fn run(mut self) -> Vec<(MetadataId, MetadataId)> {
        let mut table = FxHashMap::<u64, SmallVec<[MetadataId; 2]>>::default();
        table.reserve(self.nodes.len());
        let mut merges = Vec::new();
        while let Some(id) = self.pending.pop() {
            let Some(hash) = self.hashes[id.index()] else { continue };
            let bucket = table.entry(hash).or_default();
            bucket.retain(|other| *other != id && self.hashes[other.index()] == Some(hash));
            let twin = bucket.iter().copied().find(|&other| self.are_equal(id, other));
            bucket.push(id);
            if let Some(twin) = twin {
                // Moving the shorter list of users keeps the work to n log n.
                let has_more_users = self.users[id.index()].len() > self.users[twin.index()].len();
                let (gone, kept) = if has_more_users { (twin, id) } else { (id, twin) };
                self.replace(gone, kept);
                merges.push((gone, kept));
            }
        }
        merges
    }

    fn are_equal(&self, a: MetadataId, b: MetadataId) -> bool {
        let (a, b) = (&self.nodes[a.index()], &self.nodes[b.index()]);
        class(a) == class(b) && words(a).eq(words(b))
    }

    fn replace(&mut self, gone: MetadataId, kept: MetadataId) {
        self.hashes[gone.index()] = None;
        let (old, new) = (encode_reference(Some(gone)), encode_reference(Some(kept)));
        let users = std::mem::take(&mut self.users[gone.index()]);
        for &(user, slot) in &users {
            let slot = slot as usize;
            match &mut self.nodes[user.index()] {
                Metadata::Tuple { operands, .. } => operands[slot] = Some(kept),
                Metadata::Debug(node) => node.values[slot] = new,
                _ => unreachable!("no other metadata holds a node"),
            }
            if let Some(hash) = &mut self.hashes[user.index()] {
                *hash = hash.wrapping_sub(term(slot, old)).wrapping_add(term(slot, new));
                self.pending.push(user);
            }
        }
        self.users[kept.index()].extend(users);
    }
}
