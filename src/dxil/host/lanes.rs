//! What depends on the lanes that run it, although its opcode does not say so.
//!
//! A descriptor index that is not marked non-uniform must be the same in all active lanes. Shaders arrange that with a
//! branch or a waterfall loop around the access, so an equal access elsewhere may give something else.

use super::Host;
use crate::analysis::Effect;
use crate::dxil::ir::{Ir, ValueKind};
use crate::dxil::op::DxClass;
use crate::dxil::opcode::Opcode;
use crate::graph::{Flags, Graph, Op, Value};

/// How far a handle is followed to its descriptor.
const MOST_STEPS: usize = 6;
/// How many instructions an index may be computed by, to be known as uniform.
const MOST_SOURCES: usize = 12;

impl<I: Ir> Host<'_, I> {
    /// Whether the instruction makes or uses a handle whose unmarked index may differ between lanes.
    pub(super) fn relies_on_uniform_index(&self, graph: &Graph, instruction: Value) -> bool {
        graph.op(instruction) != Op::Address && self.has_varying_index(graph, instruction, MOST_STEPS)
    }

    fn has_varying_index(&self, graph: &Graph, value: Value, steps: usize) -> bool {
        let through = |source: Value| {
            graph.block(source).is_some() && (steps == 0 || self.has_varying_index(graph, source, steps - 1))
        };
        let is_uniform = |index| self.is_uniform(graph, index, &mut { MOST_SOURCES });
        match (graph.op(value), self.dx_op(graph, value)) {
            (_, Some(dx_op)) if let Some((index, mark)) = dx_op.descriptor_arguments() => {
                let argument = |position| graph.operands(value).nth(position);
                argument(mark).and_then(|mark| graph.as_constant(mark)) != Some(1)
                    && !argument(index).is_some_and(is_uniform)
            }
            (_, Some(_)) => graph.operands(value).filter(|&argument| self.is_resource(graph, argument)).any(through),
            (Op::Load, _) => self.is_resource(graph, value) && through(graph.address(value)),
            (Op::Address, _) if !graph.shape(value).flags.contains(Flags::NON_UNIFORM) => {
                !graph.operands(value).skip(1).all(is_uniform) || through(graph.operand(value, 0))
            }
            _ => false,
        }
    }

    /// A handle, or what a library makes one from. A finished module loads no other structs.
    fn is_resource(&self, graph: &Graph, value: Value) -> bool {
        self.other_type(graph.ty(value)).is_some_and(|ty| {
            let name = self.ir.type_name(&ty);
            name.starts_with(b"dx.types.Handle") || !name.is_empty() && graph.op(value) == Op::Load
        })
    }

    /// The same in every lane, wherever it is read. A wave's result is not: lanes leave a loop with those of different rounds.
    fn is_uniform(&self, graph: &Graph, value: Value, budget: &mut usize) -> bool {
        if graph.block(value).is_none() {
            return self.values.original(value).is_none_or(|original| self.ir.kind(original) != ValueKind::Argument);
        }
        let follows_operands = match self.operation(graph, value).filter(|it| it.opcode == Opcode::Call) {
            Some(call) => {
                call.dx_op.is_some_and(|dx_op| dx_op.class() == DxClass::Arithmetic || dx_op.is_same_for_all_lanes())
            }
            None => {
                !matches!(graph.op(value), Op::Phi | Op::Variable)
                    && matches!(graph.shape(value).effect, Effect::Pure | Effect::Trapping)
            }
        };
        *budget = budget.saturating_sub(1);
        follows_operands && *budget > 0 && graph.operands(value).all(|operand| self.is_uniform(graph, operand, budget))
    }
}
