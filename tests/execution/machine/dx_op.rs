//! The `dx.op` operations that talk to the device. One that is not modelled returns a hash of its
//! arguments, and of the time if its result can change.

use super::inputs::Inputs;
use super::memory::Scope;
use super::value::{Kind, Lane, Value};
use super::{Machine, Stop, dx_arithmetic};
use crate::syntax::Instruction;

/// The bit of a handle that says that its resource can be written.
const WRITABLE: u64 = 1;
const UAV_CLASS: u64 = 1;
const UAV_PROPERTY: u64 = 1 << 12;
const DISCARD: u64 = 82;

impl<'m> Machine<'m> {
    pub(super) fn dx_op(&mut self, call: &Instruction, mut arguments: Vec<Value>) -> Result<Value, Stop> {
        let opcode = arguments[0].lane().bits;
        if dx_arithmetic::models(opcode) {
            self.pick(&mut arguments);
            return Ok(dx_arithmetic::call(opcode, self.arithmetic(call.flags), &arguments[1..], &call.ty));
        }
        if let Some(bits) = self.system_value(opcode, &arguments) {
            return Ok(Value::One(Lane::new(call.ty.kind(), bits)));
        }
        if let Some(writable) = handle_is_writable(opcode, &arguments) {
            let mut handle = self.hash(self.inputs, &arguments, &call.ty);
            handle.update(&mut |lane| Lane { bits: lane.bits & !WRITABLE | u64::from(writable), ..lane });
            return Ok(handle);
        }
        let source = match opcode {
            // Derivatives, implicit levels of detail, and wave and quad operations.
            60 | 61 | 64 | 81 | 83..=86 | 110 | 113..=123 | 135 | 136 | 165..=167 | 222 | 255 => {
                self.trace.convergent.push((self.trace.events.len(), opcode));
                self.now()
            }
            66 | 68 | 139 | 303 if arguments[1].lane().bits & WRITABLE != 0 => self.now(),
            // The state of the invocation, of a ray query or of a node.
            0 | 2 | 103 | 104 | 154 | 184..=212 | 214 | 215 | 221 | 242 | 252 | 253 | 263 | 264 => self.now(),
            4
            | 50
            | 58
            | 59
            | 62
            | 63
            | 65
            | 66
            | 68
            | 71..=77
            | 87..=96
            | 100
            | 105
            | 107
            | 108
            | 132..=134
            | 137..=139
            | 141..=153
            | 161..=164
            | 213
            | 219
            | 220
            | 223
            | 224
            | 247..=251
            | 254
            | 256
            | 257
            | 265
            | 266
            | 269..=288
            | 303
            | 309..=311 => self.inputs,
            170 | 239 => return Ok(self.outside_memory(&arguments)),
            _ => return self.dx_side_effect(call, opcode, &arguments),
        };
        let mut result = self.hash(source, &arguments, &call.ty);
        if matches!(opcode, 135 | 136 | 167) {
            result.update(&mut |lane| Lane { bits: lane.bits % self.lane_count(), ..lane });
        }
        Ok(result)
    }

    fn dx_side_effect(&mut self, call: &Instruction, opcode: u64, arguments: &[Value]) -> Result<Value, Stop> {
        if opcode == DISCARD {
            // A discard whose condition is false is no event at all.
            let condition = arguments[1].lane();
            self.undefined_if(condition.is_vague(), call);
            if condition.bits == 0 {
                return Ok(Value::VOID);
            }
        }
        let takes_memory = arguments.iter().any(|argument| matches!(argument.lane().kind, Kind::Pointer(1..)));
        let scopes: &[Scope] = match opcode {
            _ if takes_memory => &[Scope::Group, Scope::Outside],
            155 | 156 | 158 | 241 | 243..=246 => &[Scope::Group, Scope::Outside],
            78..=80 => &[Scope::Group],
            _ => &[],
        };
        let result = self.side_effect(&format!("dx.op.{opcode}"), arguments, scopes, &call.ty);
        // IgnoreHit and AcceptHitAndEndSearch do not return.
        if matches!(opcode, 155 | 156) { Err(Stop::Ended) } else { Ok(result) }
    }

    /// A pointer to a payload or a node record.
    fn outside_memory(&mut self, arguments: &[Value]) -> Value {
        let words = arguments.iter().map(|argument| argument.lane().bits);
        let name = format!("record {:x}", words.fold(self.inputs, Inputs::with).bits());
        Value::One(Lane::new(self.outside_object(name), 0))
    }

    fn lane_count(&self) -> u64 {
        4 << self.inputs.with_text("lanes").below(6)
    }

    /// Thread, group and lane numbers, which agree with each other and with the group's size.
    fn system_value(&self, opcode: u64, arguments: &[Value]) -> Option<u64> {
        let size = self.entry.group_size;
        let axis = || arguments[1].lane().bits as usize % 3;
        let group = |axis: usize| self.inputs.with(axis as u64).with(94).lane(Kind::Int(16)).bits.min(65534);
        let thread = |axis: usize| Some(self.inputs.with(axis as u64).with(95).below(size?[axis]));
        match opcode {
            93 => Some(group(axis()) * size?[axis()] + thread(axis())?),
            94 => Some(group(axis())),
            95 => Some(thread(axis()).unwrap_or_else(|| self.inputs.with(axis() as u64).below(64))),
            96 => Some(size.map_or(self.inputs.below(1024), |[width, height, _]| {
                let [x, y, z] = [0, 1, 2].map(|axis| thread(axis).unwrap_or(0));
                (z * height + y) * width + x
            })),
            111 => Some(self.inputs.with(111).below(self.lane_count())),
            112 => Some(self.lane_count()),
            _ => None,
        }
    }
}

/// For an operation that makes a handle, whether the resource may be a UAV.
fn handle_is_writable(opcode: u64, arguments: &[Value]) -> Option<bool> {
    match opcode {
        57 => Some(arguments[1].lane().bits == UAV_CLASS),
        216 => Some(arguments[2].lane().bits & UAV_PROPERTY != 0),
        217 => Some(arguments[1].members()[3].lane().bits == UAV_CLASS),
        160 | 218 => Some(true),
        _ => None,
    }
}
