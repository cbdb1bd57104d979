//! Placeholder for the bridge to the combiner.
use super::prelude::*;
pub(crate) fn fold(m: &mut Module, inst: Id, c: &dyn Fn(Id) -> Option<Id>) -> Option<Id> {
    let v = |i| m.int_value(c(m.arg(inst, i))?).map(|v| v as u32);
    let (a, b) = (v(0)?, v(1)?);
    Some(match m.op(inst) {
        Op::IAdd => m.scalar_constant(m.ty(inst), a.wrapping_add(b).into()),
        Op::ISub => m.scalar_constant(m.ty(inst), a.wrapping_sub(b).into()),
        Op::ULessThan => m.bool_constant(a < b),
        Op::UGreaterThan => m.bool_constant(a > b),
        Op::SLessThan => m.bool_constant((a as i32) < b as i32),
        Op::IEqual => m.bool_constant(a == b),
        Op::INotEqual => m.bool_constant(a != b),
        _ => return None,
    })
}
