//! Folds the `dx.op` calls that are no operations of the graph, when their arguments are constants.

use super::host::LlvmHost;
use crate::analysis::facts::{mask, signed};
use crate::combine::graph::{Graph, Op, Type, Value};
use crate::combine::host::HostFold;
use crate::combine::steps::CONSTANT_FOLD;
use crate::llvm::dx_op::DxOp;
use crate::llvm::ir;

impl LlvmHost<'_> {
    /// `instruction` is such a call, or an extract of one of its two results.
    pub(super) fn fold_call(&self, graph: &mut Graph, instruction: Value) -> Option<(&'static str, HostFold)> {
        let ty = Some(graph.ty(instruction)).filter(|ty| !matches!(ty, Type::Other(_)))?;
        let (call, member) = match graph.op(instruction) {
            Op::Extract => (graph.operand(instruction, 0), graph.as_constant(graph.operand(instruction, 1))?),
            _ => (instruction, 0),
        };
        let operation = DxOp(graph.shape(call).detail as u32);
        results(operation, &[0; 3]).filter(|_| graph.op(call) == Op::Opaque)?;
        let original = self.values.original(call)?.as_instruction()?;
        // The graph knows only those operands that were instructions.
        let bits = |(value, old): (Value, ir::Value)| graph.as_constant(value).or(old.as_int()).or(old.as_float_bits());
        let mut arguments = [0; 3];
        for (argument, source) in arguments.iter_mut().zip(graph.operands(call).zip(original.arguments()).skip(1)) {
            *argument = bits(source)?;
        }
        let result = *results(operation, &arguments)?.get(member as usize)?;
        Some((CONSTANT_FOLD, HostFold::Existing(graph.constant(ty, result & mask(ty.width())))))
    }
}

fn results(operation: DxOp, &[a, b, c]: &[u64; 3]) -> Option<[u64; 2]> {
    let bytes = |word: u64| (word as u32).to_le_bytes().into_iter();
    let summed = |start: u64, terms: &mut dyn Iterator<Item = i64>| [start.wrapping_add(terms.sum::<i64>() as u64), 0];
    Some(match operation.0 {
        // IMul gives its high half first.
        41 => [32, 0].map(|shift| ((signed(a, 32) * signed(b, 32)) >> shift) as u64),
        // UDiv gives all ones twice for a zero divisor.
        43 => [a.checked_div(b), a.checked_rem(b)].map(|result| result.unwrap_or(u64::MAX)),
        // MakeDouble and SplitDouble have the low half first.
        101 => [b << 32 | a, 0],
        102 => [a, a >> 32],
        // The bit casts.
        124..=129 => [a, 0],
        // Dot4AddI8Packed and Dot4AddU8Packed.
        163 => summed(a, &mut bytes(b).zip(bytes(c)).map(|(x, y)| i64::from(x as i8) * i64::from(y as i8))),
        164 => summed(a, &mut bytes(b).zip(bytes(c)).map(|(x, y)| i64::from(x) * i64::from(y))),
        _ => return None,
    })
}
