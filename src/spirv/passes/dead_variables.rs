//! `--eliminate-dead-variables`: removes the global variables, constants and types that nothing needs.
//!
//! Outputs and ray payloads always stay, since another stage may name them. Debug instructions keep no variable and no
//! specialisation constant.

use super::Options;
use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module, options: &Options) -> bool {
    let mut marks = Marks { module, live: vec![false; module.id_count()], pending: Vec::new() };
    marks.mark_roots(options);
    let live = marks.propagate();
    let dead: Vec<Id> = module.section(Section::Globals).filter(|global| !live[global.index()]).collect();
    // A forward pointer goes with its type, and is the one declaration that has no mark of its own.
    let dead: Vec<Id> = dead.into_iter().filter(|&global| module.op(global) != Op::TypeForwardPointer).collect();
    for &global in dead.iter().rev() {
        let naming: Vec<Id> = module.users(global).filter(|&user| is_counter_link(module, user)).collect();
        naming.into_iter().for_each(|decoration| module.remove(decoration));
        module.remove(global);
    }
    trim_interfaces(module, options) || !dead.is_empty()
}

/// Of several entry points, each stops listing the variables that only others use.
fn trim_interfaces(module: &mut Module, options: &Options) -> bool {
    if options.preserve_interface || module.entry_points().nth(1).is_none() {
        return false;
    }
    let listed: IdSet = module.entry_points().flat_map(|entry_point| module.interface(entry_point)).collect();
    let in_use = module.variables_in_use(|variable| listed.contains(&variable));
    in_use.into_iter().fold(false, |changed, (entry_point, used)| {
        let is_needed =
            |variable: &Id| used.binary_search(variable).is_ok() || !is_optional(module, *variable, options);
        let (kept, dropped): (Vec<Id>, Vec<Id>) = module.interface(entry_point).partition(is_needed);
        if !dropped.is_empty() {
            module.set_interface(entry_point, &kept);
        }
        changed || !dropped.is_empty()
    })
}

/// Whether it ties a buffer to its counter, which need not exist for that reason alone.
fn is_counter_link(module: &Module, inst: Id) -> bool {
    module.op(inst) == Op::DecorateId && module.literal(inst, 1) == Some(Decoration::CounterBuffer)
}

struct Marks<'a> {
    module: &'a Module,
    live: Vec<bool>,
    pending: Vec<Id>,
}

impl Marks<'_> {
    fn mark(&mut self, id: Id) {
        let is_local = self.module.op(self.module.parent(id)) != Op::Nop;
        if !is_local && !std::mem::replace(&mut self.live[id.index()], true) {
            self.pending.push(id);
        }
    }

    fn mark_roots(&mut self, options: &Options) {
        let module = self.module;
        for inst in Section::WRITTEN.into_iter().flat_map(|section| module.section(section)) {
            match module.op(inst) {
                _ if module.is_opaque(inst) => self.mark(inst),
                Op::EntryPoint if !options.preserve_interface => {}
                Op::Function => {
                    let code = module.parameters(inst).chain(module.body(inst));
                    code.chain([inst]).for_each(|inst| self.mark_references(inst));
                }
                op if op.is_annotation() => {}
                _ if module.is_global(inst) && is_optional(module, inst, options) => {}
                op => {
                    self.mark(inst);
                    // An instruction without a result may continue the one before it.
                    self.mark(
                        module.previous(inst).filter(|_| module.is_global(inst) && !op.has_result()).unwrap_or(inst),
                    );
                }
            }
        }
    }

    fn mark_references(&mut self, inst: Id) {
        let module = self.module;
        let describes = module.is_debug(inst) && !module.is_opaque(inst);
        let is_optional = |id, index| module.arg(inst, index) == id && module.may_be_absent(inst, index);
        let may_go =
            |id| module.block_of(inst).is_some() || (0..module.operands(inst).len()).any(|at| is_optional(id, at));
        let is_weak = |id: Id| describes && (module.op(id).is_variable() || is_specialised(module, id)) && may_go(id);
        let annotations = module.annotations(inst).filter(|&annotation| !is_counter_link(module, annotation));
        let in_annotations = annotations.flat_map(|annotation| module.args(annotation).skip(1));
        module.references(inst).filter(|&id| !is_weak(id)).chain(in_annotations).for_each(|id| self.mark(id));
    }

    fn propagate(mut self) -> Vec<bool> {
        while let Some(id) = self.pending.pop() {
            self.mark_references(id);
        }
        self.live
    }
}

fn is_specialised(module: &Module, id: Id) -> bool {
    module.op(id).class() == Class::ConstantCreation && !module.is_constant(id)
}

/// Whether the global may go once nothing refers to it.
fn is_optional(module: &Module, global: Id, options: &Options) -> bool {
    let (op, has) = (module.op(global), |decoration| module.has_decoration(global, decoration));
    if op.is_variable() {
        let may_go = match module.storage_class(global) {
            Some(StorageClass::Private | StorageClass::Workgroup | StorageClass::PushConstant) => true,
            Some(StorageClass::CrossWorkgroup) => true,
            Some(StorageClass::Input) => !acts_unread(module, global),
            Some(StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer) => {
                !options.preserve_bindings
            }
            _ => false,
        };
        may_go && !module.is_exported(global)
    } else if op.class() == Class::ConstantCreation {
        op.has_result() && !has(Decoration::BuiltIn) && !(options.preserve_spec_constants && has(Decoration::SpecId))
    } else {
        op.is_type() || op == Op::Undef || module.debug_op(global) == Some(DebugOp::DebugInlinedAt)
    }
}

/// Whether the input, or a member of it, is passed through to an output or sets how often a fragment shader runs.
fn acts_unread(module: &Module, input: Id) -> bool {
    let acts = |decoration, built_in| match decoration {
        Some(Decoration::Sample | Decoration::PassthroughNV) => true,
        Some(Decoration::BuiltIn) => matches!(
            built_in,
            Some(
                BuiltIn::SampleId
                    | BuiltIn::SamplePosition
                    | BuiltIn::BaryCoordSmoothSampleAMD
                    | BuiltIn::BaryCoordNoPerspSampleAMD
            )
        ),
        _ => false,
    };
    let is_marked = |id| {
        module.annotations(id).any(|inst| match module.op(inst) {
            Op::Decorate => acts(module.literal(inst, 1), module.literal(inst, 2)),
            Op::MemberDecorate => acts(module.literal(inst, 2), module.literal(inst, 3)),
            _ => false,
        })
    };
    is_marked(input) || module.any_part(module.pointee(input), is_marked)
}
