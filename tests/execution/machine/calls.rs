//! Calls, and what the world outside the function sees of them.

use super::inputs::Inputs;
use super::memory::Scope;
use super::trace::Event;
use super::value::{Kind, Lane, Value};
use super::{Machine, Role, Stop, intrinsics};
use crate::syntax::{Instruction, Operand, Type};

impl<'m> Machine<'m> {
    pub(super) fn call(&mut self, call: &'m Instruction<'m>, mut arguments: Vec<Value>) -> Result<Value, Stop> {
        let unsupported = || Stop::Unsupported(call.text.into());
        let callee = self.module.functions.get(call.detail).ok_or_else(unsupported)?;
        let name = call.detail.trim_start_matches(['@', '"']);
        if !callee.blocks.is_empty() {
            return self.execute(callee, arguments);
        }
        self.free_computed_undefs(call, &mut arguments);
        if name.starts_with("dx.op.") {
            self.dx_op(call, arguments)
        } else if name.starts_with("llvm.lifetime.") {
            self.object_of(arguments[1].lane()).overwrite(None);
            Ok(Value::VOID)
        } else if let Some(intrinsic) = name.strip_prefix("llvm.") {
            self.pick(&mut arguments);
            intrinsics::call(intrinsic, self.arithmetic(call.flags), &arguments).ok_or_else(unsupported)
        } else if callee.attributes.contains(&"readnone") {
            Ok(self.hash(self.inputs.with_text(name), &arguments, &call.ty))
        } else {
            Ok(self.side_effect(name, &arguments, &[Scope::Group, Scope::Outside], &call.ty))
        }
    }

    /// A literal `undef` marks an argument as unused. One that came by a phi or a load may become any value.
    fn free_computed_undefs(&self, call: &Instruction, arguments: &mut [Value]) {
        for (operand, argument) in call.operands.iter().zip(arguments) {
            if self.role == Role::Original && matches!(operand, Operand::Local(_)) {
                argument.update(&mut |lane| Lane { undef: false, ..lane });
            }
        }
    }

    /// Hands the arguments and the memory in `scopes` to the outside, which answers with a hash.
    pub(super) fn side_effect(&mut self, name: &str, arguments: &[Value], scopes: &[Scope], ty: &Type) -> Value {
        self.record(name, arguments, scopes);
        self.let_others_write(scopes);
        self.hash(self.now(), arguments, ty)
    }

    /// Inputs that change with each side effect.
    pub(super) fn now(&self) -> Inputs {
        self.inputs.with(!(self.trace.events.len() as u64))
    }

    /// A value of type `ty` that depends on `source` and on each argument.
    pub(super) fn hash(&mut self, mut source: Inputs, arguments: &[Value], ty: &Type) -> Value {
        let mut vague = false;
        for lane in arguments.iter().flat_map(Value::lanes) {
            // Neither the sign of a zero nor the payload of a NaN counts, as both are often free.
            let number = (lane.kind.is_float() && lane.loose != lane.kind.mask()).then(|| lane.to_real());
            let (word, free) = match number {
                Some(number) if number == 0.0 || number.is_nan() => {
                    (number.is_nan().into(), lane.poison || lane.error != 0.0)
                }
                _ => (self.as_seen_outside(lane).bits, lane.is_vague()),
            };
            source = source.with(word);
            // An `undef` argument is an unused one, and results of calls are never poison.
            vague |= free && !lane.undef;
        }
        let mut result = source.value(ty);
        result.update(&mut |lane| lane.loosened_if(vague));
        result
    }

    /// Makes the object that `lane` may point to visible outside the function.
    pub(super) fn escape(&mut self, lane: Lane) {
        let number = self.objects.iter().filter(|object| object.name.starts_with("local")).count();
        let object = self.object_of(lane);
        if object.scope == Scope::Local {
            object.scope = Scope::Outside;
            object.name = format!("local {number}");
        }
    }

    /// Turns a pointer into an address that does not depend on which other objects there are.
    fn as_seen_outside(&mut self, lane: Lane) -> Lane {
        if !matches!(lane.kind, Kind::Pointer(1..)) {
            return lane;
        }
        let base = self.inputs.with_text(&self.object_of(lane).name).bits();
        Lane { kind: Kind::Pointer(0), bits: base.wrapping_add(lane.bits), ..lane }
    }

    pub(super) fn record(&mut self, name: &str, values: &[Value], scopes: &[Scope]) {
        let mut lanes: Vec<Lane> = values.iter().flat_map(Value::lanes).collect();
        for lane in &mut lanes {
            self.escape(*lane);
            *lane = self.as_seen_outside(*lane);
        }
        // Locals end with the function.
        let seen = self.objects.iter().filter(|object| name != "return" || !object.name.starts_with("local"));
        let memory = seen.filter(|object| scopes.contains(&object.scope)).cloned().collect();
        self.trace.events.push(Event { name: name.into(), values: lanes, memory });
    }

    pub(super) fn let_others_write(&mut self, scopes: &[Scope]) {
        let now = self.now();
        self.objects
            .iter_mut()
            .filter(|object| scopes.contains(&object.scope))
            .for_each(|object| object.overwrite(Some(now)));
    }
}
