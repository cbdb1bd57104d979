//! Finds what a module uses, in the order in which LLVM numbers it. Nothing else is written.

use super::debug::Node;
use super::{Attachments, ConstantKind, Function, Instruction, Metadata, MetadataId, Module, Operation, TypeId, Value};

impl Metadata {
    /// The operands that are not null, in the order in which they are numbered.
    pub(crate) fn references(&self) -> impl Iterator<Item = MetadataId> {
        let (operands, node) = match self {
            Self::Tuple { operands, .. } => (&operands[..], None),
            Self::Debug(node) => (&[][..], Some(node)),
            _ => (&[][..], None),
        };
        operands.iter().flatten().copied().chain(node.into_iter().flat_map(Node::references))
    }
}

pub(crate) struct Reachable {
    /// Each type comes before those that it is made of.
    pub(crate) types: Vec<TypeId>,
    /// Each node comes before its operands.
    pub(crate) preorder: Vec<MetadataId>,
    /// Each node comes after its operands, as far as cycles allow.
    pub(crate) postorder: Vec<MetadataId>,
}

impl Reachable {
    /// Without `with_locations`, the locations of instructions are taken to be written in line, as in bitcode.
    pub(crate) fn new(module: &Module, with_locations: bool) -> Self {
        let mut walk = Walk {
            module,
            found: Self { types: Vec::new(), preorder: Vec::new(), postorder: Vec::new() },
            seen_types: vec![false; module.types.len()],
            seen_constants: vec![false; module.constants.len()],
            seen_metadata: vec![false; module.metadata.len()],
            seen_locations: vec![false; module.metadata.len()],
            with_locations,
        };
        module.named_metadata.iter().flat_map(|(_, nodes)| nodes).for_each(|&node| walk.metadata(node));
        for global in &module.globals {
            walk.ty(global.ty);
            global.initializer.into_iter().for_each(|value| walk.value(value));
        }
        module.functions.iter().for_each(|function| walk.function(function));
        for index in 0..walk.found.preorder.len() {
            if let Metadata::Value(value) = module[walk.found.preorder[index]] {
                walk.value(value);
            }
        }
        walk.found
    }
}

struct Walk<'a> {
    module: &'a Module,
    found: Reachable,
    seen_types: Vec<bool>,
    seen_constants: Vec<bool>,
    seen_metadata: Vec<bool>,
    seen_locations: Vec<bool>,
    with_locations: bool,
}

fn first_visit(seen: &mut [bool], index: usize) -> bool {
    !std::mem::replace(&mut seen[index], true)
}

impl Walk<'_> {
    fn function(&mut self, function: &Function) {
        self.ty(function.ty);
        self.attachments(&function.attachments);
        for instruction in function.instructions() {
            instruction.result.into_iter().for_each(|local| self.ty(function.locals[local as usize].ty));
            self.instruction(instruction);
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        instruction.operands.iter().for_each(|&operand| self.value(operand));
        self.operation(&instruction.operation);
        match instruction.location {
            Some(location) if self.with_locations => self.metadata(location),
            Some(location) if first_visit(&mut self.seen_locations, location.index()) => {
                let module = self.module;
                module[location].references().for_each(|child| self.metadata(child));
            }
            _ => {}
        }
        self.attachments(&instruction.attachments);
    }

    fn operation(&mut self, operation: &Operation) {
        if let Operation::Gep { source: ty, .. } | Operation::Call { signature: ty, .. } = *operation {
            self.ty(ty);
        }
    }

    fn attachments(&mut self, attachments: &Attachments) {
        attachments.iter().for_each(|&(_, node)| self.metadata(node));
    }

    fn value(&mut self, value: Value) {
        match value {
            Value::Metadata(id) => self.metadata(id),
            Value::Constant(id) if first_visit(&mut self.seen_constants, id.index()) => {
                self.ty(self.module[id].ty);
                self.module.constant_parts(value).iter().for_each(|&part| self.value(part));
                if let ConstantKind::Expression(operation, _) = &self.module[id].kind {
                    self.operation(operation);
                }
            }
            _ => {}
        }
    }

    fn ty(&mut self, root: TypeId) {
        if !first_visit(&mut self.seen_types, root.index()) {
            return;
        }
        let mut pending = vec![root];
        while let Some(ty) = pending.pop() {
            self.found.types.push(ty);
            pending.extend(self.module.parts(ty).rev().filter(|part| first_visit(&mut self.seen_types, part.index())));
        }
    }

    fn metadata(&mut self, root: MetadataId) {
        if self.seen_metadata[root.index()] {
            return;
        }
        // Under the operands of a node that was entered lies that node again, with `true`.
        let mut stack = vec![(root, false)];
        while let Some((id, is_entered)) = stack.pop() {
            if is_entered {
                self.found.postorder.push(id);
            } else if first_visit(&mut self.seen_metadata, id.index()) {
                self.found.preorder.push(id);
                stack.push((id, true));
                let first = stack.len();
                self.module[id].references().for_each(|operand| stack.push((operand, false)));
                stack[first..].reverse();
            }
        }
    }
}
