//! The rules about which instructions may take a value, and where.

use crate::spirv::prelude::*;
use crate::spirv::restore::localise::is_tied_to_block;

type Rule = fn(&Module, Id) -> Result<(), Error>;

/// No front end breaks these on purpose.
const FIRM: [Rule; 3] = [storage_only, rounded, payload];

/// Legalisation may still be to come, or `spirv-val` does not mind.
const LAX: [Rule; 2] = [one_buffer, image_in_its_block];

/// The rules that an input keeps, which its output must keep too.
pub(crate) struct ValueRules(Vec<Rule>);

impl ValueRules {
    /// An input that breaks a firm rule is refused, unless it is trusted.
    pub(crate) fn kept_by(module: &Module, is_trusted: bool) -> Result<Self, Error> {
        let mut kept = Vec::new();
        for (rule, is_firm) in FIRM.map(|rule| (rule, true)).into_iter().chain(LAX.map(|rule| (rule, false))) {
            match check(module, rule) {
                Ok(()) => kept.push(rule),
                Err(error) if is_firm && !is_trusted => return Err(error),
                Err(_) => {}
            }
        }
        Ok(Self(kept))
    }

    pub(crate) fn check(&self, module: &Module) -> Result<(), Error> {
        if module.edited { self.0.iter().try_for_each(|&rule| check(module, rule)) } else { Ok(()) }
    }
}

fn check(module: &Module, rule: Rule) -> Result<(), Error> {
    module.editable_functions().into_iter().try_for_each(|function| rule(module, function))
}

fn storage_only(module: &Module, function: Id) -> Result<(), Error> {
    const PROBLEM: &str = "may only be loaded, stored, copied and converted, as its width has no arithmetic capability";
    for inst in module.body(function).filter(|&inst| module.is_storage_only(module.ty(inst))) {
        let converts = |inst| matches!(module.op(inst), Op::FConvert | Op::SConvert | Op::UConvert | Op::CopyObject);
        if let Some(user) = module.users(inst).find(|&user| !converts(user) && module.op(user) != Op::Store) {
            return Err(module.operand_fault(user, inst, PROBLEM));
        }
        if matches!(module.op(inst).class(), Class::Composite) && !converts(inst)
            || matches!(module.op(inst), Op::Phi | Op::Undef)
        {
            return Err(module.fault(inst, format_args!("its type {PROBLEM}")));
        }
    }
    Ok(())
}

fn rounded(module: &Module, function: Id) -> Result<(), Error> {
    let is_allowed =
        |user| matches!(module.op(user), Op::Store | Op::FConvert) || module.ext_set(user) == ExtSet::NonSemantic;
    for inst in module.body(function).filter(|&inst| module.is_rounded_for_store(inst)) {
        if let Some(user) = module.users(inst).find(|&user| !is_allowed(user)) {
            return Err(module.operand_fault(user, inst, "has an FPRoundingMode, so it may only be stored"));
        }
    }
    Ok(())
}

fn payload(module: &Module, function: Id) -> Result<(), Error> {
    let ends = module.blocks(function).map(|block| module.terminator(block));
    ends.filter(|&end| module.op(end) == Op::EmitMeshTasksEXT).try_for_each(|emit| {
        let is_variable = module.arg(emit, 3).some().is_none_or(|payload| module.op(payload).is_variable());
        module.require(is_variable, emit, "its payload is not a variable")
    })
}

/// Pointers are not followed round loops, nor through memory and calls.
fn one_buffer(module: &Module, function: Id) -> Result<(), Error> {
    let is_choice =
        |&inst: &Id| matches!(module.op(inst), Op::Phi | Op::Select) && module.must_stay_in_one_buffer(inst);
    let mut buffers = IdMap::default();
    for choice in module.body(function).filter(is_choice) {
        let roots = module.args(choice).map(|pointer| module.pointer_root(pointer));
        let mut known = roots
            .filter_map(|root| if module.op(root) == Op::Variable { Some(root) } else { buffers.get(&root).copied() });
        let Some(first) = known.next() else { continue };
        let cause = "it chooses among buffers, which needs the VariablePointers capability";
        module.require(known.all(|other| other == first), choice, cause)?;
        buffers.insert(choice, first);
    }
    Ok(())
}

fn image_in_its_block(module: &Module, function: Id) -> Result<(), Error> {
    for image in module.body(function).filter(|&inst| is_tied_to_block(module, inst)) {
        let is_far = |&user: &Id| module.parent(user) != module.parent(image) && module.op(user) != Op::Phi;
        if let Some(user) = module.users(image).find(is_far) {
            return Err(module.operand_fault(user, image, "is an image or sampler from another block"));
        }
    }
    Ok(())
}
