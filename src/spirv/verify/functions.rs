//! Block layout, dominance, phis and signatures.

use crate::spirv::module::Use;
use crate::spirv::prelude::*;

pub(super) fn check(module: &Module, function: Id) -> Result<(), Error> {
    let signature = module.arg(function, 1);
    let own = std::iter::once(function).chain(module.parameters(function)).map(|inst| module.ty(inst));
    let matches = module.op(signature) == Op::TypeFunction && own.eq(module.args(signature));
    module.require(matches, function, "its result and parameters do not match its type")?;
    if !module.is_editable(function) {
        return check_cycles(module, function);
    }
    let checker = Checker { module, function, flow: Flow::new(module, function) };
    checker.flow.blocks().iter().try_for_each(|&block| checker.block(block))
}

/// Even in a function that is not understood, following a pointer to its root must end.
fn check_cycles(module: &Module, function: Id) -> Result<(), Error> {
    for inst in
        module.body(function).filter(|&inst| module.op(inst).is_access_chain() || module.op(inst) == Op::CopyObject)
    {
        module.require(
            is_laid_out_before(module, module.arg(inst, 0), inst),
            inst,
            "its operand is defined after it",
        )?;
    }
    Ok(())
}

fn is_laid_out_before(module: &Module, value: Id, user: Id) -> bool {
    match module.block_of(value) {
        Some(home) if home == module.parent(user) => module.precedes(value, user),
        Some(home) => {
            module.parent(home) == module.parent(module.parent(user)) && module.precedes(home, module.parent(user))
        }
        None => true,
    }
}

struct Checker<'a> {
    module: &'a Module,
    function: Id,
    flow: Flow,
}

impl Checker<'_> {
    fn block(&self, block: Id) -> Result<(), Error> {
        let module = self.module;
        module.require(module.terminator(block) != Id::NONE, block, "the block has no terminator")?;
        let is_entry = block == module.entry_block(self.function);
        module.require(
            !is_entry || self.flow.predecessors(block).len() == 0,
            block,
            "the entry block is a branch target",
        )?;
        let follows_dominator = self.flow.immediate_dominator(block).is_none_or(|above| module.precedes(above, block));
        module.require(follows_dominator, block, "the block comes before its dominator")?;
        let mut predecessors: smallvec::SmallVec<[Id; 4]> = self.flow.predecessors(block).collect();
        predecessors.sort_unstable();
        for inst in module.children(block) {
            module.check_result_type(inst)?;
            self.operands(inst)?;
            match module.op(inst) {
                Op::Phi if is_entry => return Err(module.fault(inst, "it is in the entry block")),
                Op::Phi => self.phi(inst, &predecessors)?,
                op if op.is_variable() && !is_entry => return Err(module.fault(inst, "it is not in the entry block")),
                _ => self.instruction(inst)?,
            }
        }
        Ok(())
    }

    fn operands(&self, user: Id) -> Result<(), Error> {
        let (module, op) = (self.module, self.module.op(user));
        for (index, operand) in module.operands(user).iter().enumerate() {
            let Ref(id) = *operand else { continue };
            let wants_label = match op {
                Op::Phi => index % 2 == 1,
                Op::BranchConditional | Op::Switch => index > 0,
                _ => op == Op::Branch || op == Op::SelectionMerge || (op == Op::LoopMerge && index < 2),
            };
            let problem = if !module.is_alive(id) {
                "is not defined"
            } else if wants_label != (module.op(id) == Op::Label) {
                if wants_label { "is not a label" } else { "is a label, not a value" }
            } else if module.is_global(id) {
                continue;
            } else if module.function_of(id).is_some_and(|function| function != self.function) {
                "belongs to another function"
            } else if !self.is_ready(id, Use { user, index }) {
                "does not dominate this use"
            } else {
                continue;
            };
            return Err(module.operand_fault(user, id, problem));
        }
        Ok(())
    }

    fn is_ready(&self, value: Id, found: Use) -> bool {
        let module = self.module;
        let Some(home) = module.block_of(value) else { return true };
        let is_phi = module.op(found.user) == Op::Phi;
        let block = if is_phi { module.arg(found.user, found.index + 1) } else { module.parent(found.user) };
        if home == block {
            is_phi || module.precedes(value, found.user)
        } else {
            self.flow.dominates(home, block)
                || (!self.flow.is_reachable(block) && (is_phi || module.precedes(home, block)))
        }
    }

    fn phi(&self, phi: Id, predecessors: &[Id]) -> Result<(), Error> {
        let module = self.module;
        let mut named: smallvec::SmallVec<[Id; 4]> = module.incoming(phi).map(|(_, from)| from).collect();
        named.sort_unstable();
        module.require(*named == *predecessors, phi, "it does not have exactly one entry for each predecessor")?;
        let is_typed = module.incoming(phi).all(|(value, _)| module.ty(value) == module.ty(phi));
        module.require(is_typed, phi, "an entry has another type than the result")
    }

    fn instruction(&self, inst: Id) -> Result<(), Error> {
        let module = self.module;
        let first = module.arg(inst, 0);
        let next = || module.op(module.next(inst).unwrap_or(Id::NONE));
        let (holds, cause) = match module.op(inst) {
            Op::SelectionMerge => {
                (matches!(next(), Op::BranchConditional | Op::Switch), "no conditional branch or switch follows")
            }
            Op::LoopMerge => (matches!(next(), Op::Branch | Op::BranchConditional), "no branch follows"),
            Op::Return => (module.op(module.ty(self.function)) == Op::TypeVoid, "the function must return a value"),
            Op::ReturnValue => {
                (module.ty(first) == module.ty(self.function), "the value is not of the function's type")
            }
            Op::Variable => {
                (module.storage_class(inst) == Some(StorageClass::Function), "it is not a Function pointer")
            }
            Op::Load | Op::Store | Op::AccessChain | Op::InBoundsAccessChain => (
                module.is_pointer(first) || module.is_opaque(first) || module.is_opaque(module.ty(first)),
                "its first operand is not a pointer",
            ),
            Op::FunctionCall => {
                let matches = module.op(first) == Op::Function
                    && module.ty(first) == module.ty(inst)
                    && module.operands(module.arg(first, 1)).len() == module.operands(inst).len();
                (matches, "it does not match the function that it calls")
            }
            _ if module.is_debug(inst) => {
                let is_record = matches!(module.debug_op(inst), Some(DebugOp::DebugDeclare | DebugOp::DebugValue));
                (!is_record || module.operands(inst).len() >= 5, "an operand is missing")
            }
            op => (!op.is_terminator() || module.next(inst).is_none(), "it is not the last of its block"),
        };
        module.require(holds, inst, cause)
    }
}
