//! Writes the code of callees, and of their callees, in place of the calls of one function.

use std::rc::Rc;

use super::Inliner;
use super::scopes::Scopes;
use super::template::{self, Surroundings, Template};
use crate::spirv::limits;
use crate::spirv::prelude::*;

/// A callee that is being copied.
struct Frame {
    template: Rc<Template>,
    surroundings: Surroundings,
    scopes: Scopes,
    /// The call that the copy replaces, as it stands in the function that is expanded or in the frame below.
    call: Id,
    /// The callee's next instruction.
    next: Id,
    /// The copies of its phis. They look ahead, so their operands are renamed last.
    phis: Vec<Id>,
    /// For each of its blocks in which a call was inlined, the block in which its copy ends.
    block_ends: IdMap<Id>,
    result: Option<Id>,
}

/// Where the code goes.
struct Cursor {
    function: Id,
    block: Id,
    /// Whether the new code may have left blocks unreachable, or a dead end in a continue construct.
    needs_pruning: bool,
}

impl Inliner<'_, '_> {
    pub(super) fn expand_calls_in(&mut self, function: Id) {
        let graph = &self.graph;
        let is_inlined = |module: &Module, call| graph.inlined_size(module.arg(call, 0)).is_some();
        if !self.module.calls(function).any(|call| is_inlined(self.module, call)) {
            return;
        }
        self.changed |= template::clear_loop_headers(self.module, function, is_inlined);
        let structure = Structure::new(self.module, function);
        let mut cursor = Cursor { function, block: Id::NONE, needs_pruning: false };
        for &block in structure.flow.blocks() {
            cursor.block = block;
            self.expand_block(&mut cursor, Surroundings::of(&structure, block));
        }
        if cursor.needs_pruning {
            self.module.prune_unreachable_blocks(function);
        }
        self.templates.forget(function);
    }

    /// From the first call that is inlined, the rest of the block waits in one of its own, and comes back piece by piece.
    fn expand_block(&mut self, cursor: &mut Cursor, surroundings: Surroundings) {
        let mut waiting = None;
        let mut next = self.module.first_open(cursor.block).some();
        while let Some(inst) = next {
            next = self.module.next(inst);
            if let Some(template) = self.template_for(inst, surroundings) {
                waiting = waiting.or_else(|| Some(self.module.split_block(inst)));
                let arguments = self.module.args(inst).skip(1).collect();
                let frame = self.enter(cursor, inst, template, arguments, surroundings, self.module.location(inst));
                let result = self.copy_callees(cursor, frame);
                self.module.replace_uses(inst, result);
                self.module.remove(inst);
            } else if waiting.is_some() {
                self.module.move_to(inst, At::End(cursor.block));
            }
        }
        if let Some(waiting) = waiting {
            self.module.rename_predecessor(waiting, cursor.block);
            self.module.remove(waiting);
        }
    }

    /// What to copy for `inst`, if it is a call that can be inlined there.
    fn template_for(&mut self, inst: Id, surroundings: Surroundings) -> Option<Rc<Template>> {
        let callee = Some(self.module.arg(inst, 0)).filter(|_| self.module.op(inst) == Op::FunctionCall)?;
        self.graph.inlined_size(callee)?;
        if surroundings.in_continue && template::only_aborts(self.module, callee) {
            return None;
        }

        let template = self.templates.get(self.module, callee, surroundings.in_continue, self.context.options);
        self.changed |= template.changed_callee;
        let obstacle = if surroundings.depth + template.depth > limits::CONTROL_FLOW_DEPTH {
            format!("control flow would nest deeper than {} levels", limits::CONTROL_FLOW_DEPTH)
        } else if surroundings.in_continue && !template.returns {
            "it never returns, and is called in a continue construct".to_owned()
        } else {
            return Some(template);
        };
        self.context.warn(format!("a call of function {} is not inlined: {obstacle}", self.module.describe(callee)));
        None
    }

    fn copy_of(&self, id: Id) -> Id {
        self.copies.get(id.index()).copied().and_then(Id::some).unwrap_or(id)
    }

    fn enter(
        &mut self,
        cursor: &mut Cursor,
        call: Id,
        template: Rc<Template>,
        arguments: Vec<Id>,
        surroundings: Surroundings,
        location: Location,
    ) -> Frame {
        self.changed = true;
        cursor.needs_pruning |= !template.returns || (surroundings.in_continue && template.has_dead_end);
        let entry = self.module.entry_block(template.function);
        let mut arguments = arguments.into_iter();
        let mut next = self.module.children(template.function).next();
        while let Some(child) = next {
            let copy = match arguments.next() {
                Some(argument) => self.keep_non_uniform(cursor, child, argument),
                None if child == entry => cursor.block,
                None => self.module.reserve(),
            };
            self.record_copy(child, copy);
            next = self.module.next(child);
        }
        let next = self.module.children(entry).next().unwrap_or(Id::NONE);
        let (phis, block_ends) = Default::default();
        Frame { template, surroundings, scopes: Scopes::new(location), call, next, phis, block_ends, result: None }
    }

    fn record_copy(&mut self, original: Id, copy: Id) {
        if self.copies.len() <= original.index() {
            self.copies.resize(original.index() + 1, Id::NONE);
        }
        self.copies[original.index()] = copy;
    }

    /// `value` takes the place of a parameter or a call, whose other decorations must not spread to it.
    fn keep_non_uniform(&mut self, cursor: &Cursor, replaced: Id, value: Id) -> Id {
        let module = &mut *self.module;
        let is_marked = |id| module.has_decoration(id, Decoration::NonUniform);
        if !is_marked(replaced) || is_marked(value) || value == Id::NONE {
            return value;
        }
        // A copy would hide a pointer from later passes, and one that is a variable is the same for all.
        if module.is_pointer(value) {
            if module.op(value).is_access_chain() {
                module.decorate(value, Decoration::NonUniform);
            }
            return value;
        }
        let copy = module.insert(At::End(cursor.block), Op::CopyObject, module.ty(value), &[Ref(value)]);
        module.decorate(copy, Decoration::NonUniform);
        copy
    }

    /// Gives the result of the call that `first` replaces. The stack is explicit, as calls may be chained very deep.
    fn copy_callees(&mut self, cursor: &mut Cursor, first: Frame) -> Id {
        let (mut frame, mut below) = (first, Vec::new());
        loop {
            let Some(inst) = frame.next.some() else {
                let result = self.leave(cursor, &frame);
                let call = frame.call;
                let Some(caller) = below.pop() else { return result };
                frame = caller;
                frame.block_ends.insert(self.module.parent(call), cursor.block);
                self.record_copy(call, result);
                continue;
            };
            frame.next = self.module.next(inst).or(self.module.next(self.module.parent(inst))).unwrap_or(Id::NONE);
            self.added += 1;
            match self.module.op(inst) {
                Op::Label => self.start_block(cursor, &mut frame, inst),
                Op::Return | Op::ReturnValue => frame.result = Some(self.copy_of(self.module.arg(inst, 0))),
                Op::FunctionCall => match self.enter_nested(cursor, &mut frame, inst) {
                    Some(callee) => below.push(std::mem::replace(&mut frame, callee)),
                    None => self.copy_instruction(cursor, &mut frame, inst),
                },
                _ if self.module.debug_op(inst) == Some(DebugOp::DebugFunctionDefinition) => {}
                _ => self.copy_instruction(cursor, &mut frame, inst),
            }
        }
    }

    fn enter_nested(&mut self, cursor: &mut Cursor, frame: &mut Frame, call: Id) -> Option<Frame> {
        let own = frame.template.surroundings.get(&self.module.parent(call)).copied().unwrap_or_default();
        let surroundings = own.within(frame.surroundings);
        let template = self.template_for(call, surroundings)?;
        let arguments = self.module.args(call).skip(1).map(|argument| self.copy_of(argument)).collect();
        let location = self.module.location(call);
        let location = frame.scopes.locate(self.module, location);
        Some(self.enter(cursor, call, template, arguments, surroundings, location))
    }

    fn start_block(&mut self, cursor: &mut Cursor, frame: &mut Frame, label: Id) {
        let copy = self.copy_of(label);
        self.module.define(copy, Op::Label, Id::NONE, &[]);
        self.module.move_to(copy, At::After(cursor.block));
        cursor.block = copy;
        frame.next = self.module.children(label).next().unwrap_or(Id::NONE);
    }

    fn copy_instruction(&mut self, cursor: &Cursor, frame: &mut Frame, inst: Id) {
        let (module, copies) = (&mut *self.module, &self.copies);
        let (op, copy, location) = (module.op(inst), module.reserve(), module.location(inst));
        let renamed =
            |id: Id| copies.get(id.index()).copied().and_then(Id::some).filter(|_| op != Op::Phi).unwrap_or(id);
        module.define_as_copy(copy, inst, renamed);
        let location = frame.scopes.locate(module, location);
        module.set_location(copy, location);
        module
            .move_to(copy, At::End(if op.is_variable() { module.entry_block(cursor.function) } else { cursor.block }));
        match op {
            Op::Phi => frame.phis.push(copy),
            Op::ExtInst => module.legalise_debug_declaration(copy),
            Op::Variable | Op::UntypedVariableKHR => {
                // The initialiser must run on each call, not once in the caller.
                let index = if op == Op::Variable { 1 } else { 2 };
                // Without one, the last round's value would seem to be needed, and take registers all through the loop.
                let is_stale = frame.surroundings.in_loop && self.context.is_in_pipeline;
                let initial = module.arg(copy, index).some();
                if let Some(initial) = initial.or_else(|| is_stale.then(|| undefined_content(module, copy))?) {
                    module.truncate_operands(copy, index);
                    let store = module.insert(At::End(cursor.block), Op::Store, Id::NONE, &[Ref(copy), Ref(initial)]);
                    module.set_location(store, location);
                }
            }
            _ => {}
        }
        self.record_copy(inst, copy);
    }

    /// Gives the result of the call, which is `Id::NONE` if it has none.
    fn leave(&mut self, cursor: &mut Cursor, frame: &Frame) -> Id {
        for &phi in &frame.phis {
            for index in 0..self.module.operands(phi).len() {
                let original = self.module.arg(phi, index);
                let copy = frame.block_ends.get(&original).copied().unwrap_or_else(|| self.copy_of(original));
                self.module.set_arg(phi, index, copy);
            }
        }
        if frame.result.is_none() {
            cursor.block = self.module.insert_block(At::After(cursor.block));
        }
        match frame.result.and_then(Id::some) {
            Some(value) => self.keep_non_uniform(cursor, frame.call, value),
            None if self.module.op(self.module.ty(frame.call)) == Op::TypeVoid => Id::NONE,
            None => self.module.undef(self.module.ty(frame.call)),
        }
    }
}

/// Later passes of a pipeline remove every store of it.
fn undefined_content(module: &mut Module, variable: Id) -> Option<Id> {
    let ty = module.pointee(variable).some()?;
    let is_special =
        |part| module.is_resource_type(part) || module.is_storage_only(part) || module.op(part) == Op::TypePointer;
    let has_undef = !module.is_unmodelled_type(ty) && !module.any_part(ty, is_special);
    (has_undef && !module.is_volatile_pointer(variable)).then(|| module.undef(ty))
}
