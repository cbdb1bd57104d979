//! `gvn`: an instruction that repeats a dominating one gives way to it, and so does a load whose value is known.
//!
//! Nothing moves, and nothing runs that did not before. Wave operations, derivatives and loads from UAVs are never
//! merged: equal arguments do not make their results equal.

mod expression;
mod loads;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::can_replace;
use crate::llvm::flow::Flow;
use crate::llvm::ir::{Block, Function, Instruction, MetadataKind, Opcode, Type, Value};
use crate::llvm::shader::Shader;
use crate::llvm::target::Target;
use expression::Expression;
use loads::Memory;

pub(super) fn run(function: Function, target: Target, shader: &Shader) -> bool {
    let flow = Flow::of(function);
    let kind = |name| function.module().metadata_kind(name);
    let promises = PROMISES.map(kind);
    // A phi sees the values on its back edges before they are numbered, so merging those can make more phis equal.
    super::repeat(|| {
        let (expressions, memory) = (FxHashMap::default(), Memory::new(&flow));
        let mut numbering = Numbering { flow: &flow, target, shader, expressions, memory, promises };
        flow.dominators.preorder().iter().fold(false, |changed, &block| numbering.visit(flow.block(block)) | changed)
    })
}

/// Attachments that hold for one instruction, and may be false for an equal one.
const PROMISES: [&str; 11] = [
    "range",
    "nonnull",
    "noundef",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
    "invariant.load",
    "tbaa",
    "noalias",
    "alias.scope",
    "fpmath",
];

struct Numbering<'f> {
    flow: &'f Flow,
    target: Target,
    shader: &'f Shader,
    /// The latest instruction that computes each expression. Blocks come in the dominator tree's preorder, so one
    /// that does not dominate the current block dominates no later block either.
    expressions: FxHashMap<Expression, Instruction>,
    memory: Memory<'f>,
    promises: [MetadataKind; PROMISES.len()],
}

impl Numbering<'_> {
    fn visit(&mut self, block: Block) -> bool {
        self.memory.enter(block);
        let mut changed = false;
        for instruction in block.instructions() {
            changed |= match instruction.simple_access() {
                Some((pointer, ty)) => self.visit_access(instruction, pointer, ty),
                None => {
                    self.memory.note_effects(instruction);
                    self.equal_value(instruction).map(|equal| self.replace(instruction, equal)).is_some()
                }
            };
        }
        self.memory.leave(block);
        changed
    }

    /// Returns whether the load or store was redundant.
    fn visit_access(&mut self, access: Instruction, pointer: Value, ty: Type) -> bool {
        let cell = self.memory.cell(pointer, ty);
        let has_same_lanes = |known: &Value| {
            known.as_instruction().is_some_and(|source| source.block() == access.block())
                || !access.relies_on_uniform_index()
        };
        match (access.opcode(), self.memory.content(&cell, access.block()).filter(has_same_lanes)) {
            (Opcode::Load, Some(known)) if self.can_replace(access, known) => self.replace(access, known),
            (Opcode::Store, Some(known)) if known == access.operand(0) => access.erase(),
            (Opcode::Load, _) => {
                self.memory.note_load(cell, access);
                return false;
            }
            _ => {
                self.memory.note_store(cell, access);
                return false;
            }
        }
        true
    }

    fn can_replace(&self, old: Instruction, new: Value) -> bool {
        can_replace(self.target, old.value(), new)
    }

    /// A value that can stand for `instruction`. If there is none, the instruction will stand for later ones.
    fn equal_value(&mut self, instruction: Instruction) -> Option<Value> {
        if let Some(input) = instruction.sole_input().filter(|&input| self.can_replace(instruction, input)) {
            return Some(input);
        }
        let resources = self.shader.resources_may_alias.then(|| self.memory.resources());
        match self.expressions.entry(Expression::of(instruction, resources)?) {
            Entry::Occupied(earlier) if self.flow.dominates(earlier.get().block(), instruction.block()) => {
                Some(earlier.get().value())
            }
            entry => {
                entry.insert_entry(instruction);
                None
            }
        }
    }

    /// The survivor promises only what both did, and is precise if either was.
    fn replace(&self, old: Instruction, new: Value) {
        let repeats = |survivor: &Instruction| survivor.opcode() == old.opcode();
        if let Some(survivor) = new.as_instruction().filter(repeats) {
            if !old.flags().contains(survivor.flags()) {
                survivor.set_flags(survivor.flags() & old.flags());
            }
            for (kind, node) in survivor.attachments() {
                if self.promises.contains(&kind) && old.attachment(kind) != Some(node) {
                    survivor.attach(kind, None);
                }
            }
            if let Some(mark) = old.attachment(self.shader.precise) {
                survivor.attach(self.shader.precise, Some(mark));
            }
        }
        old.replace_all_uses_with(new);
        old.erase();
    }
}
