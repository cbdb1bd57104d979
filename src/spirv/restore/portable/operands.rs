//! Constant operands that would make an instruction undefined if it ran.

use smallvec::SmallVec;

use crate::spirv::module::Use;
use crate::spirv::prelude::*;

impl Module {
    /// A divisor of zero, or an index out of range.
    pub(super) fn refused_constants(&self, user: Id) -> SmallVec<[Use; 1]> {
        let mut found = SmallVec::new();
        match self.op(user) {
            Op::UDiv | Op::SDiv | Op::UMod | Op::SRem if self.has_zero_lane(self.arg(user, 1)) => {
                found.push(Use { user, index: 1 })
            }
            op if op.is_access_chain() => {
                let mut ty = self.pointee(self.arg(user, 0));
                for (index, step) in self.args(user).enumerate().skip(1) {
                    let is_past = self.int_value(step).zip(self.member_count(ty)).is_some_and(|(at, n)| at >= n.into());
                    found.extend((is_past && self.op(ty) != Op::TypeStruct).then_some(Use { user, index }));
                    ty = self.indexed_type(ty, step);
                }
            }
            _ => {}
        }
        found
    }

    fn has_zero_lane(&self, value: Id) -> bool {
        match self.op(value) {
            Op::ConstantComposite => self.args(value).any(|lane| self.int_value(lane) == Some(0)),
            op => op == Op::ConstantNull || self.int_value(value) == Some(0),
        }
    }

    /// Propagation and unrolling bring such constants to code that a branch guards. A cast hides each from naga, and
    /// leaves the result to the device.
    pub(super) fn hide_refused_constants(&mut self, function: Id) {
        let refused: Vec<Use> = self.body(function).flat_map(|inst| self.refused_constants(inst)).collect();
        for Use { user, index } in refused {
            let constant = self.arg(user, index);
            let source = self.with_other_signedness(constant);
            let cast = self.insert(At::Before(user), Op::Bitcast, self.ty(constant), &[Ref(source)]);
            self.set_arg(user, index, cast);
            self.remove_if_unnamed(constant);
        }
    }

    fn with_other_signedness(&mut self, constant: Id) -> Id {
        let ty = self.ty(constant);
        let scalar = self.member_type(ty, 0).some().unwrap_or(ty);
        let other = self.int_type(self.width(scalar).unwrap_or(32), self.literal(scalar, 1) == Some(0));
        let lane = |module: &mut Self, lane| module.scalar_constant(other, module.int_value(lane).unwrap_or(0));
        let Some(count) = self.member_count(ty) else { return lane(self, constant) };
        let lanes: Operands = (0..count as usize)
            .map(|at| {
                let part = self.arg(constant, at);
                Ref(lane(self, part))
            })
            .collect();
        let vector = self.intern(Op::TypeVector, Id::NONE, &[Ref(other), Literal(count)]);
        self.intern(Op::ConstantComposite, vector, &lanes)
    }
}
