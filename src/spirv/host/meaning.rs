//! What an instruction is in the combiner's terms. One whose types do not agree means nothing, and stays as it is.

use smallvec::{SmallVec, smallvec};

use super::constants::splat;
use super::environment::Environment;
use super::operations::{Layout, Name, Numbers, Operation};
use crate::analysis::facts::mask;
use crate::graph::{Flags, Op as GraphOp, Shape, Type};
use crate::spirv::prelude::*;

/// An operand in the graph.
#[derive(Clone, Copy)]
pub(super) enum Input {
    /// The instruction's operand at this position.
    At(usize),
    Bits(Type, u64),
    /// A shuffle's index of an undefined lane.
    AnyLane,
}

pub(super) type Inputs = SmallVec<[Input; 4]>;

pub(super) struct Meaning {
    pub(super) shape: Shape,
    pub(super) inputs: Inputs,
}

/// The index that a shuffle gives for an undefined lane.
const NO_LANE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) module: &'a Module,
    pub(super) environment: &'a Environment,
}

impl Reader<'_> {
    pub(super) fn type_of(self, value: Id) -> Type {
        self.environment.type_of(self.module, value)
    }

    /// Decorations aside.
    pub(super) fn arithmetic(self, inst: Id) -> Option<Meaning> {
        let module = self.module;
        if module.op(inst) == Op::Select {
            return self.select(inst);
        }
        let (name, ty) = (Name::of(module, inst), self.type_of(inst));
        let (first, end) = (name.first_argument(), module.operands(inst).len());
        let operand = self.type_of(module.arg(inst, first));
        let fits = |row: &&Operation| {
            let result = if row.op.wrapping().is_some() { self.pair_member(inst) } else { Some(ty) };
            first + row.arity == end && result.is_some_and(|result| row.fits(operand, result))
        };
        let row = Operation::named(name).find(fits)?;
        if self.environment.is_controlled(operand) || self.environment.is_controlled(ty) {
            return None;
        }
        let argument = |position| self.argument(inst, position, operand, row.op.is_shift());
        let mut inputs: Inputs = (first..end).map(argument).collect::<Option<_>>()?;
        match row.layout {
            Layout::Plain => {}
            Layout::Field if !self.is_field_in_range(inst) => return None,
            Layout::Mirrored | Layout::Field => inputs.reverse(),
            Layout::WithOnes => inputs.push(Input::Bits(ty, mask(ty.width()))),
            Layout::FromZero => inputs.insert(0, Input::Bits(ty, 0)),
            Layout::Outcomes(outcomes) => inputs.insert(0, Input::Bits(Type::int(4), outcomes.into())),
        }
        let flags = if row.layout == Layout::Mirrored { Flags::MIRRORED } else { Flags::empty() };
        Some(Meaning { shape: Shape::new(row.op, ty).with(flags), inputs })
    }

    /// A constant shift amount may have another width than its base.
    fn argument(self, inst: Id, position: usize, ty: Type, is_shift: bool) -> Option<Input> {
        let value = self.module.arg(inst, position);
        if self.type_of(value) == ty {
            return Some(Input::At(position));
        }
        let amount = splat(self.module, value).filter(|&amount| is_shift && amount < ty.width().into())?;
        Some(Input::Bits(ty, amount))
    }

    fn pair_member(self, pair: Id) -> Option<Type> {
        let (module, ty) = (self.module, self.module.ty(pair));
        let is_pair = module.op(ty) == Op::TypeStruct && module.operands(ty) == [Ref(module.arg(ty, 0)); 2];
        is_pair.then(|| self.environment.lifted_type(module, module.arg(ty, 0)))
    }

    /// The graph takes a count of 32 for zero.
    fn is_field_in_range(self, inst: Id) -> bool {
        let mut last = self.module.args(inst).rev().map(|operand| self.module.index_value(operand));
        matches!((last.next(), last.next()), (Some(Some(count @ ..32)), Some(Some(offset @ ..32))) if count + offset <= 32)
    }

    /// SPIR-V has no cast from a Boolean, and spells it as a select.
    fn select(self, inst: Id) -> Option<Meaning> {
        let (ty, arguments) = (self.type_of(inst), [0, 1, 2].map(|position| self.module.arg(inst, position)));
        let [condition, yes, no] = arguments.map(|argument| self.type_of(argument));
        if Numbers::of(condition) != Some(Numbers::Bool) || (yes, no) != (ty, ty) {
            return None;
        }
        let is_lane_wise = condition.lanes() == ty.lanes();
        let is_cast =
            is_lane_wise && Numbers::of(ty) == Some(Numbers::Int) && splat(self.module, arguments[2]) == Some(0);
        let (op, arity) = match splat(self.module, arguments[1]) {
            Some(1) if is_cast => (GraphOp::Zext, 1),
            Some(bits) if is_cast && bits == mask(ty.width()) => (GraphOp::Sext, 1),
            _ if is_lane_wise || condition.lanes() == 1 => (GraphOp::Select, 3),
            _ => return None,
        };
        Some(Meaning { shape: Shape::new(op, ty), inputs: (0..arity).map(Input::At).collect() })
    }

    /// A vector times a constant, which the rules know as a product of two vectors.
    pub(super) fn scaling(self, inst: Id) -> Option<Meaning> {
        let (ty, factor) = (self.type_of(inst), self.module.arg(inst, 1));
        let fits = self.type_of(self.module.arg(inst, 0)) == ty && self.type_of(factor) == ty.with_lanes(1);
        let bits =
            splat(self.module, factor).filter(|_| fits && ty.is_float() && !self.environment.is_controlled(ty))?;
        Some(Meaning { shape: Shape::new(GraphOp::Fmul, ty), inputs: smallvec![Input::At(0), Input::Bits(ty, bits)] })
    }

    pub(super) fn composite(self, inst: Id) -> Option<Meaning> {
        let (module, ty) = (self.module, self.module.ty(inst));
        let [first, second] = [0, 1].map(|position| module.ty(module.arg(inst, position)));
        let literals = || module.operands(inst).iter().filter_map(|operand| operand.literal());
        let member_of = |whole| literals().try_fold(whole, |ty, index| self.member_type(ty, index));
        let has_path = literals().next().is_some();
        let (op, inputs): (_, Inputs) = match module.op(inst) {
            Op::CompositeExtract if has_path && member_of(first)? == ty => (GraphOp::Extract, smallvec![Input::At(0)]),
            Op::CompositeInsert if has_path && second == ty && member_of(ty)? == first => {
                (GraphOp::Insert, smallvec![Input::At(1), Input::At(0)])
            }
            Op::VectorShuffle if self.is_shuffle(inst) => (GraphOp::Shuffle, smallvec![Input::At(0), Input::At(1)]),
            Op::CompositeConstruct if self.is_construct(inst) => {
                (GraphOp::Construct, (0..module.operands(inst).len()).map(Input::At).collect())
            }
            Op::CopyLogical
                if matches!(module.op(ty), Op::TypeStruct | Op::TypeArray) && module.op(first) == module.op(ty) =>
            {
                (GraphOp::Retype, smallvec![Input::At(0)])
            }
            _ => return None,
        };
        let index =
            |index: u32| if index == NO_LANE { Input::AnyLane } else { Input::Bits(Type::int(32), index.into()) };
        let inputs = inputs.into_iter().chain(literals().map(index)).collect();
        Some(Meaning { shape: Shape::new(op, self.type_of(inst)), inputs })
    }

    /// Cooperative matrices and the like have no members that one could count.
    pub(super) fn member_type(self, whole: Id, index: u32) -> Option<Id> {
        let count = self.module.member_count(whole).or((self.module.op(whole) == Op::TypeArray).then_some(NO_LANE))?;
        (index < count).then(|| self.module.member_type(whole, index))
    }

    fn is_shuffle(self, inst: Id) -> bool {
        let (module, ty) = (self.module, self.type_of(inst));
        let sources = [0, 1].map(|position| self.type_of(module.arg(inst, position)));
        let picks = module.operands(inst).get(2..).unwrap_or_default();
        let limit = u32::from(sources[0].lanes() + sources[1].lanes());
        sources.iter().all(|source| source.lanes() > 1 && source.with_lanes(ty.lanes()) == ty)
            && ty.lanes() > 1
            && picks.len() == usize::from(ty.lanes())
            && picks.iter().all(|pick| pick.literal().is_some_and(|pick| pick < limit || pick == NO_LANE))
    }

    fn is_construct(self, inst: Id) -> bool {
        let (module, ty) = (self.module, self.type_of(inst));
        if ty.lanes() > 1 {
            let lanes = |part| Some(self.type_of(part)).filter(|it| it.with_lanes(ty.lanes()) == ty).map(Type::lanes);
            return module.args(inst).map(|part| lanes(part).map(usize::from)).sum::<Option<usize>>()
                == Some(ty.lanes().into());
        }
        let fits = |(part, index)| module.ty(part) == module.member_type(module.ty(inst), index);
        module
            .member_count(module.ty(inst))
            .is_some_and(|count| count > 0 && count as usize == module.operands(inst).len())
            && module.args(inst).zip(0..).all(fits)
    }
}
