//! What makes two instructions compute the same value.

use smallvec::SmallVec;

use crate::analysis::{BlockIndex, Effect};
use crate::graph::{Flags, Op, Payload, Type, Value};
use crate::opt::Function;

/// All of an instruction but its promises and freedoms. Operands that commute are ordered by their numbers.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Expression {
    op: Op,
    ty: Type,
    payload: Payload,
    operands: SmallVec<[Value; 4]>,
    /// A marked access costs a loop over the lanes, and an unmarked one is wrong where they differ.
    is_non_uniform: bool,
    /// For a phi, and for what needs the same lanes to be active.
    block: Option<BlockIndex>,
    /// Of the memory that it reads.
    version: u32,
}

impl Expression {
    /// `None` for an instruction that no other can stand for.
    pub(super) fn of(Function { graph, host }: &Function, instruction: Value, version: u32) -> Option<Self> {
        let shape = graph.shape(instruction);
        let (op, mut payload) = (shape.op, shape.payload);
        let is_anonymous = op == Op::Opaque && shape.operation().is_none();
        if !matches!(shape.effect, Effect::Pure | Effect::Trapping) || op == Op::Variable || is_anonymous {
            return None;
        }
        let mut operands: SmallVec<[Value; 4]> = graph.operands(instruction).collect();
        match op {
            Op::Phi => {
                let mut inputs: Vec<_> = graph.incoming(instruction).collect();
                inputs.sort_unstable_by_key(|&(_, from)| from);
                operands = inputs.into_iter().map(|(input, _)| input).collect();
            }
            Op::Fcmp => {
                let outcomes = graph.as_constant(operands.remove(0))?;
                let mirrored = outcomes & 9 | (outcomes & 2) << 1 | (outcomes & 4) >> 1;
                payload = Payload::Bits(if operands[0] <= operands[1] { outcomes } else { mirrored });
                operands.sort_unstable();
            }
            // Which zero a minimum or a maximum of both gives may depend on the order.
            Op::Fmin | Op::Fmax => {}
            _ if op.pair().is_none() && (op.exchanges_inputs() || op == Op::Fma) => operands[..2].sort_unstable(),
            _ => {}
        }
        let is_tied = op == Op::Phi || op == Op::Opaque && host.relies_on_active_lanes(graph, instruction);
        let (block, is_non_uniform) =
            (graph.block(instruction).filter(|_| is_tied), shape.flags.contains(Flags::NON_UNIFORM));
        Some(Self { op, ty: shape.ty, payload, operands, is_non_uniform, block, version })
    }
}
