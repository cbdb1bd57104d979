//! Each instruction by itself.

use rustc_hash::FxHashSet;

use super::metadata::Chains;
use super::operations::WRONG_RESULT;
use super::{Checked, Placed, Position, Verifier, require};
use crate::dxil::model::keywords::ORDERINGS;
use crate::dxil::model::{Access, Function, Instruction, Local, Operation, Type, TypeId, Value};

const NO_BLOCK: &str = "a value stands where a block must";
const WRONG_ORDERING: &str = "it cannot have that ordering";

impl Verifier<'_> {
    pub(super) fn code(&self, function: &Function, chains: &mut Chains) -> Placed {
        for (block, number) in function.blocks.iter().zip(0..) {
            for (instruction, index) in block.instructions.iter().zip(0..) {
                self.instruction(function, instruction)
                    .and_then(|()| self.attachments(&instruction.attachments))
                    .and_then(|()| chains.check(instruction))
                    .map_err(|cause| (Position { block: number, index }, cause))?;
            }
        }
        Ok(())
    }

    fn instruction(&self, function: &Function, instruction: &Instruction) -> Checked {
        let (module, locals, operands) = (self.module, &function.locals[..], &instruction.operands[..]);
        let result = instruction.result.map(|local| locals[local as usize].ty);
        require(result.is_none_or(|ty| self.is_value(ty)), "no value can have the type of its result")?;
        match instruction.operation {
            Operation::Call { signature, attributes, .. } => {
                let returned = self.call(signature, operands, locals)?;
                require(result == Some(returned).filter(|&ty| module[ty] != Type::Void), WRONG_RESULT)?;
                self.attributes(attributes, |index| match index {
                    0 => Some(returned),
                    _ => module.type_of(*operands.get(index)?, locals),
                })
            }
            Operation::Phi => operands.as_chunks().0.iter().try_for_each(|&[value, block]| {
                require(matches!(block, Value::Block(_)), NO_BLOCK)?;
                require(Some(self.type_of(value, locals)?) == result, "an input is not of its type")
            }),
            Operation::Ret | Operation::Br | Operation::Switch | Operation::Unreachable => {
                require(result.is_none(), WRONG_RESULT)?;
                self.terminator(function, instruction)
            }
            Operation::Alloca { ty, .. } => {
                require(self.sized[ty.index()], "its type has no size")?;
                require(self.is_int(self.type_of(operands[0], locals)?), "its count is no integer")?;
                require(result.is_some_and(|it| module[it] == Type::Pointer { to: ty, space: 0 }), WRONG_RESULT)
            }
            Operation::Fence(access) => {
                require(!matches!(ordering(access.ordering), "" | "unordered" | "monotonic"), WRONG_ORDERING)?;
                require(result.is_none(), WRONG_RESULT)
            }
            Operation::Load(_) | Operation::Store(_) | Operation::AtomicRmw(..) | Operation::CmpXchg { .. } => {
                self.access(instruction, result, locals)
            }
            ref operation => self.computation(operation, operands, result.ok_or(WRONG_RESULT)?, locals),
        }
    }

    /// Gives the type that the callee returns.
    fn call(&self, signature: TypeId, operands: &[Value], locals: &[Local]) -> Checked<TypeId> {
        let module = self.module;
        let Type::Function { result, ref parameters, variadic } = module[signature] else {
            return Err("its signature is not that of a function");
        };
        let is_right =
            matches!(module[self.type_of(operands[0], locals)?], Type::Pointer { to, .. } if to == signature);
        require(is_right, "its callee has another signature")?;
        let (fixed, more) = operands[1..].split_at_checked(parameters.len()).ok_or("it has too few arguments")?;
        require(more.is_empty() || variadic, "it has too many arguments")?;
        for (&argument, &parameter) in fixed.iter().zip(parameters) {
            let fits = match argument {
                Value::Metadata(_) | Value::LocalMetadata(_) => {
                    module[parameter] == Type::Metadata && matches!(operands[0], Value::Function(_))
                }
                _ => self.type_of(argument, locals)? == parameter,
            };
            require(fits, "an argument is not of its parameter's type")?;
        }
        more.iter().try_for_each(|&argument| self.type_of(argument, locals).map(drop))?;
        Ok(result)
    }

    fn terminator(&self, function: &Function, instruction: &Instruction) -> Checked {
        let (module, operands) = (self.module, &instruction.operands[..]);
        let type_of = |value| self.type_of(value, &function.locals);
        match (&instruction.operation, operands) {
            (Operation::Ret, _) => {
                let expected =
                    module.parts(module.pointee(function.ty).0).next().filter(|&ty| module[ty] != Type::Void);
                let returned = operands.first().copied().map(type_of).transpose()?;
                require(returned == expected, "the function returns another type")
            }
            (Operation::Br, &[condition, Value::Block(_), Value::Block(_)]) => {
                require(module[type_of(condition)?] == Type::Int(1), "its condition is no i1")
            }
            (Operation::Switch, &[tested, Value::Block(_), ref cases @ ..]) => {
                let (ty, mut seen) = (type_of(tested)?, FxHashSet::default());
                require(self.is_int(ty), "it tests what is no integer")?;
                cases.as_chunks().0.iter().try_for_each(|&[case, block]| {
                    require(matches!(block, Value::Block(_)), NO_BLOCK)?;
                    require(
                        module.words(case).is_some() && type_of(case)? == ty,
                        "a case is no number of the tested type",
                    )?;
                    require(seen.insert(case), "a case stands twice")
                })
            }
            (Operation::Br, [Value::Block(_)]) | (Operation::Unreachable, _) => Ok(()),
            _ => Err(NO_BLOCK),
        }
    }

    /// A load, a store or an atomic update.
    fn access(&self, instruction: &Instruction, result: Option<TypeId>, locals: &[Local]) -> Checked {
        let module = self.module;
        let (pointer, values) = match (&instruction.operation, &instruction.operands[..]) {
            (Operation::Store(_), operands) => (operands[1], &operands[..1]),
            (_, operands) => (operands[0], &operands[1..]),
        };
        let Type::Pointer { to, .. } = module[self.type_of(pointer, locals)?] else {
            return Err("its address is no pointer");
        };
        require(self.sized[to.index()], "its address points to a type without a size")?;
        require(values.iter().all(|&it| module.type_of(it, locals) == Some(to)), "its address points to another type")?;

        let is_atom =
            self.is_pointer(to) || module.width(to).is_some_and(|width| width >= 8 && width.is_power_of_two());
        let plain = |access: Access, barred| {
            require(![barred, "acq_rel"].contains(&ordering(access.ordering)), WRONG_ORDERING)?;
            require(
                access.ordering == 0 || is_atom && access.alignment != 0,
                "an atomic needs whole bytes and an alignment",
            )
        };
        let update = |code| {
            require(is_atom && !self.is_float(to), "an atomic update needs an integer of whole bytes")?;
            require(!matches!(ordering(code), "" | "unordered"), WRONG_ORDERING)
        };
        let is_right = match instruction.operation {
            Operation::Load(access) => plain(access, "release").map(|()| result == Some(to))?,
            Operation::Store(access) => plain(access, "acquire").map(|()| result.is_none())?,
            Operation::AtomicRmw(access, _) => {
                update(access.ordering).map(|()| result == Some(to) && self.is_int(to))?
            }
            Operation::CmpXchg { access, failure_ordering, .. } => {
                update(access.ordering).and(update(failure_ordering))?;
                require(!matches!(ordering(failure_ordering), "release" | "acq_rel"), WRONG_ORDERING)?;
                let pair = result.and_then(|ty| module.fields(ty)).map(|fields| &fields.types[..]);
                matches!(pair, Some(&[old, bit]) if old == to && module[bit] == Type::Int(1))
            }
            _ => unreachable!("it accesses memory"),
        };
        require(is_right, WRONG_RESULT)
    }
}

fn ordering(code: u8) -> &'static str {
    ORDERINGS[usize::from(code)]
}
