//! The meaning of each instruction other than calls, phis and branches.
//!
//! DXIL differs from LLVM where shipped shaders depend on it: a division by zero and a load out of
//! bounds give some value, and a float that does not fit an integer saturates.

use super::float::{self, Arithmetic};
use super::memory::{Object, Scope, element_offset};
use super::value::{Kind, Lane, Value};
use super::{Machine, Stop, integer};
use crate::syntax::{Flags, Instruction, Type};

impl<'m> Machine<'m> {
    pub(super) fn step(&mut self, instruction: &'m Instruction<'m>, mut operands: Vec<Value>) -> Result<Value, Stop> {
        // Operands that are only copied stay `undef`.
        let inspected = match instruction.opcode {
            "select" => 0..1,
            "store" | "extractelement" => 1..2,
            "insertelement" => 2..3,
            "call" | "extractvalue" | "insertvalue" | "shufflevector" => 0..0,
            _ => 0..operands.len(),
        };
        self.pick(&mut operands[inspected]);
        Ok(match instruction.opcode {
            "call" => return self.call(instruction, operands),
            "unreachable" => {
                self.undefined_if(true, instruction);
                return Err(Stop::Ended);
            }
            "alloca" => {
                self.objects.push(Object::new(String::new(), instruction.ty.clone(), Scope::Local));
                Value::One(Lane::new(Kind::Pointer(self.objects.len() - 1), 0))
            }
            "getelementptr" => Value::lanewise(&operands, |lanes| self.element(instruction, lanes)),
            "load" | "store" | "atomicrmw" | "cmpxchg" | "fence" => self.access(instruction, &operands),
            "bitcast" | "addrspacecast" => operands[0].reinterpreted(&instruction.ty),
            "freeze" => {
                operands[0].update(&mut |lane| Lane { poison: false, ..lane.loosened_if(lane.poison) });
                operands.swap_remove(0)
            }
            "select" => select(&operands[0], &operands[1], &operands[2]),
            "extractvalue" => member(&mut operands[0], &instruction.numbers).clone(),
            "insertvalue" => {
                *member(&mut operands[0], &instruction.numbers) = operands[1].clone();
                operands.swap_remove(0)
            }
            "extractelement" | "insertelement" => vector_element(operands),
            "shufflevector" => {
                let sources = [operands[0].members(), operands[1].members()].concat();
                let undef = Lane::undef(sources[0].lane().kind);
                Value::lanewise(&operands[2..], |at| {
                    if at[0].is_vague() { undef } else { sources[at[0].bits as usize].lane() }
                })
            }
            _ => {
                let mut known = true;
                let result = Value::lanewise(&operands, |lanes| {
                    let result = self.compute(instruction, lanes);
                    known = result.is_some();
                    result.unwrap_or(lanes[0])
                });
                return if known { Ok(result) } else { Err(Stop::Unsupported(instruction.text.into())) };
            }
        })
    }

    pub(super) fn arithmetic(&self, flags: Flags) -> Arithmetic {
        Arithmetic { flags, flush: self.flush }
    }

    fn compute(&mut self, instruction: &Instruction, lanes: &[Lane]) -> Option<Lane> {
        let Instruction { opcode, detail, flags, .. } = *instruction;
        let (a, b) = (lanes[0], lanes[lanes.len() - 1]);
        let (to, floats) = (instruction.ty.kind(), self.arithmetic(flags));
        Some(match opcode {
            "add" | "sub" | "mul" => integer::arithmetic(opcode, flags, a, b),
            "and" | "or" | "xor" => integer::logic(opcode, a, b),
            "shl" | "lshr" | "ashr" => integer::shift(opcode, flags, a, b),
            "udiv" | "sdiv" | "urem" | "srem" => {
                let (result, faults) = integer::divide(opcode, flags, a, b);
                self.undefined_if(faults && !self.module.dxil, instruction);
                result
            }
            "icmp" => integer::compare(detail, a, b),
            "trunc" | "zext" | "sext" => integer::resize(a, to, opcode == "sext"),
            "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => floats.binary(opcode, a, b),
            "fneg" => floats.apply(to, &[a], 0.0, |x| -x[0]),
            "fcmp" => floats.compare(detail, a, b),
            "fpext" | "fptrunc" => floats.apply(to, &[a], 0.0, |x| x[0]),
            "sitofp" | "uitofp" => float::from_integer(a, to, opcode == "sitofp"),
            "fptosi" | "fptoui" => {
                let (result, outside) = floats.to_integer(a, to, opcode == "fptosi");
                result.poisoned_if(outside && !self.module.dxil)
            }
            _ => return None,
        })
    }

    pub(super) fn object_of(&mut self, pointer: Lane) -> &mut Object {
        let index = if let Kind::Pointer(index) = pointer.kind { index } else { 0 };
        &mut self.objects[index]
    }

    fn element(&mut self, gep: &Instruction, lanes: &[Lane]) -> Lane {
        let base = lanes[0];
        let result = Lane::new(base.kind, base.bits.wrapping_add_signed(element_offset(&gep.ty, &lanes[1..])))
            .depending_on(lanes);
        let dxil = self.module.dxil;
        let object = self.object_of(base);
        // LLVM lets a pointer rest just past the end. DXIL defines an access there only without `inbounds`.
        let room = i64::from(dxil && object.scope == Scope::Group);
        let inside = object.holds(base.signed(), 0) && object.holds(result.signed(), room);
        result.poisoned_if(gep.flags.inbounds && (!inside || result.is_vague()))
    }

    fn load(&mut self, at: &Instruction, pointer: Lane, ty: &Type) -> Value {
        let dxil = self.module.dxil;
        let object = self.object_of(pointer);
        let inside = object.holds(pointer.signed(), ty.size());
        let zero_outside = dxil && object.scope == Scope::Group;
        let mut offset = pointer.signed();
        let value = ty.fill(&mut |kind| {
            let lane = if inside { object.read(offset, kind) } else { Lane::new(kind, 0) };
            offset = offset.wrapping_add(kind.size());
            // Any cell may be the one that is read, and it may hold poison.
            lane.poisoned_if(pointer.is_vague() || !inside && !zero_outside)
        });
        self.undefined_if(!dxil && (!inside || pointer.is_vague()), at);
        value
    }

    fn store(&mut self, at: &Instruction, pointer: Lane, value: &Value) {
        let dxil = self.module.dxil;
        let lanes = value.lanes();
        lanes.iter().for_each(|&lane| self.escape(lane));
        let object = self.object_of(pointer);
        let inside = object.holds(pointer.signed(), lanes.iter().map(|lane| lane.kind.size()).sum());
        let allowed = inside && object.scope != Scope::Constant || dxil && object.scope == Scope::Group;
        if inside {
            object.write(pointer.signed(), &lanes);
        }
        self.undefined_if(!allowed || pointer.is_vague(), at);
    }

    /// A load, a store or an atomic. Other threads get their turn around each atomic.
    fn access(&mut self, at: &Instruction, operands: &[Value]) -> Value {
        if at.flags.volatile || !matches!(at.opcode, "load" | "store") {
            self.record(at.opcode, operands, &[Scope::Group]);
            self.let_others_write(&[Scope::Group]);
        }
        match (at.opcode, operands) {
            ("load", [pointer]) => self.load(at, pointer.lane(), &at.ty),
            ("store", [value, pointer]) => {
                self.store(at, pointer.lane(), value);
                Value::VOID
            }
            (_, [pointer, operand, ..]) => {
                let operand = operand.lane();
                let old = self.load(at, pointer.lane(), &Type::Scalar(operand.kind));
                let (new, result) = match (operands.get(2), at.detail) {
                    (Some(replacement), _) => {
                        let equal = Value::One(integer::compare("eq", old.lane(), operand));
                        (select(&equal, replacement, &old).lane(), Value::Many(vec![old, equal]))
                    }
                    (_, "xchg") => (operand, old),
                    (_, "add" | "sub") => (integer::arithmetic(at.detail, at.flags, old.lane(), operand), old),
                    (_, "and" | "or" | "xor") => (integer::logic(at.detail, old.lane(), operand), old),
                    (_, name) => {
                        (integer::extreme(name.ends_with("max"), old.lane(), operand, !name.starts_with('u')), old)
                    }
                };
                self.store(at, pointer.lane(), &Value::One(new));
                result
            }
            _ => Value::VOID,
        }
    }
}

fn select(condition: &Value, yes: &Value, no: &Value) -> Value {
    let (Value::Many(yes), Value::Many(no)) = (yes, no) else {
        let condition = condition.lane();
        let chosen = if condition.bits == 1 { yes.lane() } else { no.lane() };
        let either = condition.is_vague() && (yes.lane().poison || no.lane().poison);
        return Value::One(chosen.depending_on(&[condition]).poisoned_if(either));
    };
    let conditions = condition.members().iter().cycle();
    Value::Many(conditions.zip(yes.iter().zip(no)).map(|(condition, (yes, no))| select(condition, yes, no)).collect())
}

fn member<'v>(aggregate: &'v mut Value, path: &[usize]) -> &'v mut Value {
    path.iter().fold(aggregate, |value, &index| match value {
        Value::Many(members) => &mut members[index],
        Value::One(_) => value,
    })
}

/// `extractelement` with two operands, `insertelement` with three.
fn vector_element(mut operands: Vec<Value>) -> Value {
    let index = operands[operands.len() - 1].lane();
    let count = operands[0].members().len() as u64;
    let path = [(index.bits % count) as usize];
    let mut result = if operands.len() == 2 {
        member(&mut operands[0], &path).clone()
    } else {
        *member(&mut operands[0], &path) = operands[1].clone();
        operands.swap_remove(0)
    };
    result.update(&mut |lane| lane.poisoned_if(index.is_vague() || index.bits >= count));
    result
}
