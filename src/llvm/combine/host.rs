//! What LLVM and DXIL answer to the combiner's questions.

use super::Combiner;
use super::calls::{self, DxCall};
use super::values::Values;
use crate::combine::graph::{Flags, Graph, Op, Type, Use, Value};
use crate::combine::host::{Denormals, Host, HostFold, Semantics};
use crate::llvm::dx_op::DxOp;
use crate::llvm::ir::{self, Function};
use crate::llvm::legality;
use crate::llvm::target::{Dialect, Target};

pub(super) struct LlvmHost<'a> {
    pub(super) combiner: &'a Combiner<'a>,
    pub(super) function: Function,
    /// Whether overflow intrinsics are being lowered.
    pub(super) is_lowering: bool,
    /// Whether lifting has met one.
    pub(super) calls_overflow: bool,
    pub(super) values: Values,
}

impl<'a> LlvmHost<'a> {
    pub(super) fn new(combiner: &'a Combiner, function: Function, is_lowering: bool) -> Self {
        // A front end that asks for a 16-bit check gets one, though nothing else may rely on such a value wrapping.
        let hides_16_bits = combiner.shader.has_min_precision && !is_lowering;
        let flushes = |key| function.string_attribute(key).is_some_and(|mode| !matches!(mode, b"ieee" | b"ieee,ieee"));
        let hides_floats =
            flushes("denormal-fp-math") || flushes("denormal-fp-math-f32") || function.has_attribute("strictfp");
        let values = Values::new(combiner.module, hides_16_bits, hides_floats, combiner.foreign_value_flags());
        Self { combiner, function, is_lowering, calls_overflow: false, values }
    }

    /// The `dx.op` call that a new `op` becomes, if it becomes one.
    pub(super) fn dx_call(&self, op: Op, ty: Type) -> Option<&'static DxCall> {
        let Combiner { target, options, shader, .. } = self.combiner;
        let is_allowed = if op.wrapping().is_some() { options.carry_ops } else { shader.has_dx_ops };
        DxCall::doing(op, ty).filter(|_| *target == Target::Dxil && is_allowed)
    }

    /// The operand of the lifted instruction that stands for this one of the graph.
    pub(super) fn llvm_use(&self, graph: &Graph, Use { user, index }: Use) -> Option<ir::Use> {
        let (original, shape) = (self.values.original(user)?, graph.shape(user));
        let is_modelled = shape.op.is_arithmetic() || shape.op.wrapping().is_some();
        let index = match shape.op {
            Op::Switch if index > 0 => return None,
            Op::Extract | Op::Insert | Op::Shuffle if index >= original.operand_count() as usize => return None,
            Op::Fcmp => index.checked_sub(1)?,
            _ if shape.flags.contains(Flags::MIRRORED) => 1 - index,
            _ if is_modelled && original.as_instruction().and_then(DxOp::of).is_some() => index + 1,
            _ => index,
        };
        Some(ir::Use { user: original, index: index as u32 })
    }
}

impl Combiner<'_> {
    /// For parameters and the results of calls. In DXIL they are plain values; LLVM lets them be poison.
    pub(super) fn foreign_value_flags(&self) -> Flags {
        let is_plain = cfg!(feature = "llvm14") && self.target == Target::Dxil;
        if is_plain { Flags::SETTLED } else { Flags::SETTLED | Flags::MAY_BE_POISON }
    }
}

impl Host for LlvmHost<'_> {
    fn semantics(&self) -> Semantics {
        let is_dxil = self.combiner.target == Target::Dxil;
        let denormals = match self.function.string_attribute("fp32-denorm-mode") {
            Some(b"ftz") => Denormals::Flushed,
            Some(b"preserve") => Denormals::Preserved,
            _ if is_dxil => Denormals::Unspecified,
            _ => Denormals::Preserved,
        };
        Semantics { division_traps: !is_dxil, denormals, other_denormals_preserved: true, marks_precise: is_dxil }
    }

    fn holds(&self, op: Op, ty: Type) -> bool {
        let is_modern = self.combiner.target == Target::Llvm && self.combiner.dialect == Dialect::Llvm14;
        match op {
            _ if (Op::Add..=Op::Xor).contains(&op) || (Op::Eq..=Op::Frem).contains(&op) => true,
            _ if op < Op::UaddPair => self.holds_composite(op),
            Op::Fneg => is_modern,
            Op::UaddCarry | Op::UsubBorrow => false,
            // LLVM's own form of these two checks is a plain compare.
            Op::UaddOverflow | Op::UsubOverflow if is_modern => false,
            _ => {
                let op = op.pair().unwrap_or(op);
                is_modern && calls::has_intrinsic(op) || self.dx_call(op, ty).is_some()
            }
        }
    }

    fn feeds_driver(&self) -> bool {
        self.combiner.target == Target::Dxil
    }

    fn accepts(&self, graph: &Graph, operand: Use, new: Value) -> bool {
        let op = graph.op(operand.user);
        if self.combiner.target != Target::Dxil {
            return true;
        }
        if graph.op(new) == Op::Undef && op.is_arithmetic() {
            return false;
        }
        if op.is_division() {
            return operand.index == 0 || graph.as_constant(new) != Some(0);
        }
        // New arithmetic takes any constant. A merged address has no instruction to ask about, so it takes none.
        let Some(position) = self.llvm_use(graph, operand) else { return op != Op::Address };
        let is_checked = !op.is_arithmetic() || op.is_approximate();
        !is_checked || self.values.llvm_value(graph, new).is_some_and(|new| legality::accepts(position, new))
    }

    fn fold(&mut self, graph: &mut Graph, instruction: Value) -> Option<(&'static str, HostFold)> {
        match graph.op(instruction) {
            Op::Address => self.fold_address(graph, instruction),
            Op::Load => self.fold_load(graph, instruction),
            Op::Opaque | Op::Extract => self.fold_call(graph, instruction),
            _ => None,
        }
    }
}
