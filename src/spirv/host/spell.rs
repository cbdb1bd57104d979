//! Spells a value of the graph as an instruction, with the signedness that SPIR-V asks for.

use smallvec::{SmallVec, smallvec};

use super::SpirvHost;
use super::constants;
use super::environment::{aggregate_type, declare_type, signedness};
use super::operations::{Layout, Name, Numbers, Operation, Signs};
use crate::analysis::facts::mask;
use crate::graph::{Flags, Graph, Op as GraphOp, Shape, Type, Value};
use crate::spirv::prelude::*;

type Values = SmallVec<[Value; 4]>;

pub(super) struct Spelling {
    pub(super) op: Op,
    pub(super) ty: Id,
    pub(super) operands: Operands,
}

pub(super) struct Speller<'a, 'm> {
    pub(super) host: &'a mut SpirvHost<'m>,
    pub(super) graph: &'a Graph,
    /// The instruction before which casts go.
    pub(super) next: Id,
}

impl Speller<'_, '_> {
    /// A lifted instruction keeps its type. A new one has that of its origin or its operands, which saves casts.
    pub(super) fn spell(&mut self, value: Value) -> Spelling {
        let (graph, Shape { op, ty, .. }) = (self.graph, *self.graph.shape(value));
        let from_bool = || Numbers::of(graph.ty(graph.operand(value, 0))) == Some(Numbers::Bool);
        match op {
            // Its inputs may come later.
            GraphOp::Phi => {
                let lifted = self.host.original(graph.origin(value)).map(|origin| self.host.module.ty(origin));
                let same =
                    lifted.filter(|&lifted| self.host.common.environment.lifted_type(self.host.module, lifted) == ty);
                Spelling {
                    op: Op::Phi,
                    ty: same.unwrap_or_else(|| self.result_type(value, true)),
                    operands: Operands::new(),
                }
            }
            GraphOp::Select => {
                // One that stands for a phi keeps its type, as the users expect that.
                let ty = self.result_type(value, graph.op(graph.origin(value)) != GraphOp::Phi);
                let arms = [1, 2].map(|index| self.typed(graph.operand(value, index), ty));
                self.select(value, ty, arms)
            }
            GraphOp::Zext | GraphOp::Sext if from_bool() => {
                let (ty, ones) =
                    (self.result_type(value, false), if op == GraphOp::Zext { 1 } else { mask(ty.width()) });
                let arms = [ones, 0].map(|bits| self.splat(ty, bits));
                self.select(value, ty, arms)
            }
            GraphOp::Trunc if ty.width() == 1 => self.lowest_bit(value),
            _ if op == GraphOp::PairValue || op.pair().is_some() => {
                self.extract(graph.operand(value, 0), &[u32::from(op != GraphOp::PairValue)])
            }
            _ if (GraphOp::Extract..=GraphOp::Retype).contains(&op) => self.composite(value),
            _ => self.arithmetic(value),
        }
    }

    fn select(&mut self, value: Value, ty: Id, [yes, no]: [Id; 2]) -> Spelling {
        let mut condition = self.as_is(self.graph.operand(value, 0), false);
        let (module, lanes) = (&mut *self.host.module, self.graph.ty(value).lanes());
        // Before SPIR-V 1.4, a select of vectors takes a vector of conditions.
        if module.version() < (1, 4) && lanes > self.graph.ty(self.graph.operand(value, 0)).lanes() {
            let vector = declare_type(module, Type::int(1).with_lanes(lanes), false);
            let copies = vec![Ref(condition); lanes.into()];
            condition = module.insert(At::Before(self.next), Op::CompositeConstruct, vector, &copies);
        }
        Spelling { op: Op::Select, ty, operands: smallvec![Ref(condition), Ref(yes), Ref(no)] }
    }

    fn lowest_bit(&mut self, value: Value) -> Spelling {
        let wide = self.as_is(self.graph.operand(value, 0), false);
        let ty = self.host.module.ty(wide);
        let [zero, one] = [0, 1].map(|bits| Ref(self.splat(ty, bits)));
        let bit = self.host.module.insert(At::Before(self.next), Op::BitwiseAnd, ty, &[Ref(wide), one]);
        Spelling { op: Op::INotEqual, ty: self.result_type(value, false), operands: smallvec![Ref(bit), zero] }
    }

    fn arithmetic(&mut self, value: Value) -> Spelling {
        let (graph, shape) = (self.graph, self.graph.shape(value));
        let operand = graph.ty(graph.operand(value, usize::from(shape.op == GraphOp::Fcmp)));
        let usual = self.result_type(value, false);
        // An unsigned number is taken from zero, not negated.
        let suits =
            |row: &&Operation| row.layout != Layout::FromZero || signedness(self.host.module, usual) == Some(true);
        let (row, arguments) = Operation::doing(shape.op, operand)
            .filter(suits)
            .find_map(|row| Some((row, arguments(graph, value, row.layout)?)))
            .expect("only what the target holds is made");
        let ty = match row.signs {
            _ if shape.ty == Type::PAIR => {
                let member = Ref(declare_type(self.host.module, operand, false));
                self.host.module.intern(Op::TypeStruct, Id::NONE, &[member, member])
            }
            _ if self.host.original(value).is_some() => usual,
            Signs::Free => usual,
            Signs::Same => self.result_type(value, true),
            signs => declare_type(self.host.module, shape.ty, signs == Signs::Signed),
        };
        let is_signed = signedness(self.host.module, ty).or_else(|| self.operand_signedness(value)) == Some(true);
        let (op, mut operands) = match row.name {
            Name::Core(op) => (op, Operands::new()),
            Name::Glsl(number) => {
                (Op::ExtInst, smallvec![Ref(self.host.common.environment.glsl.unwrap_or_default()), Literal(number)])
            }
        };
        // These must agree with their result, even where the input gave that the other signedness.
        let signs = if row.layout == Layout::Field { Signs::Same } else { row.signs };
        operands.extend(arguments.into_iter().enumerate().map(|(index, argument)| {
            Ref(match signs {
                _ if row.op.is_shift() && index == 1 => self.as_is(argument, is_signed),
                Signs::Free => self.as_is(argument, is_signed),
                Signs::Same => self.signed_as(argument, is_signed),
                signs => self.signed_as(argument, signs == Signs::Signed),
            })
        }));
        Spelling { op, ty, operands }
    }

    fn composite(&mut self, value: Value) -> Spelling {
        let graph = self.graph;
        let first = graph.operand(value, 0);
        let indices = |skipped| graph.operands(value).skip(skipped).map(|it| graph.as_constant(it).map(|it| it as u32));
        if graph.op(value) == GraphOp::Extract {
            return self.extract(first, &indices(1).flatten().collect::<Vec<_>>());
        }
        let ty = self.result_type(value, true);
        let is_signed = signedness(self.host.module, ty) == Some(true);
        let (op, operands) = match graph.op(value) {
            GraphOp::Insert => {
                let member = indices(2).flatten().fold(ty, |ty, index| self.host.module.member_type(ty, index));
                let values = [self.typed(graph.operand(value, 1), member), self.typed(first, ty)];
                (Op::CompositeInsert, values.map(Ref).into_iter().chain(indices(2).flatten().map(Literal)).collect())
            }
            // Some consumers reject an undefined lane, so it repeats another.
            GraphOp::Shuffle => {
                let (first, second) = (self.signed_as(first, is_signed), graph.operand(value, 1));
                let second = if graph.op(second) == GraphOp::Undef { first } else { self.signed_as(second, is_signed) };
                let picks = indices(2).map(|pick| Literal(pick.or(indices(2).flatten().next()).unwrap_or(0)));
                (Op::VectorShuffle, [Ref(first), Ref(second)].into_iter().chain(picks).collect())
            }
            GraphOp::Retype => (Op::CopyLogical, smallvec![Ref(self.as_is(first, false))]),
            _ if graph.ty(value).lanes() > 1 => (
                Op::CompositeConstruct,
                graph.operands(value).map(|part| Ref(self.signed_as(part, is_signed))).collect(),
            ),
            _ => {
                let member = |(part, index)| Ref(self.typed(part, self.host.module.member_type(ty, index)));
                (Op::CompositeConstruct, graph.operands(value).zip(0..).map(member).collect())
            }
        };
        Spelling { op, ty, operands }
    }

    fn extract(&mut self, whole: Value, path: &[u32]) -> Spelling {
        let whole = self.as_is(whole, false);
        let ty = path.iter().fold(self.host.module.ty(whole), |ty, &index| self.host.module.member_type(ty, index));
        let operands = [Ref(whole)].into_iter().chain(path.iter().copied().map(Literal)).collect();
        Spelling { op: Op::CompositeExtract, ty, operands }
    }

    fn result_type(&mut self, value: Value, follows_operands: bool) -> Id {
        let module = &*self.host.module;
        if let Some(lifted) = self.host.original(value) {
            return module.ty(lifted);
        }
        let origin = self.host.original(self.graph.origin(value)).and_then(|it| signedness(module, module.ty(it)));
        let operands = self.operand_signedness(value);
        let is_signed = if follows_operands { operands.or(origin) } else { origin.or(operands) };
        declare_type(self.host.module, self.graph.ty(value), is_signed == Some(true))
    }

    fn operand_signedness(&self, value: Value) -> Option<bool> {
        let module = &*self.host.module;
        self.graph.operands(value).find_map(|operand| signedness(module, module.ty(self.host.original(operand)?)))
    }

    /// The value in its own type. A constant has none, and gets this signedness.
    fn as_is(&mut self, value: Value, is_signed: bool) -> Id {
        self.host.original(value).unwrap_or_else(|| self.signed_as(value, is_signed))
    }

    fn signed_as(&mut self, value: Value, is_signed: bool) -> Id {
        let ty = declare_type(self.host.module, self.graph.ty(value), is_signed);
        self.typed(value, ty)
    }

    /// The value in a type that differs from its own in signedness at most. Other differences are an HLSL front end's,
    /// and are left to legalisation.
    pub(super) fn typed(&mut self, value: Value, ty: Id) -> Id {
        match self.host.original(value) {
            Some(id) if self.host.module.ty(id) == ty || !self.graph.ty(value).is_int() => id,
            Some(id) => self.host.module.insert(At::Before(self.next), Op::Bitcast, ty, &[Ref(id)]),
            None => self.literal(value, ty),
        }
    }

    fn literal(&mut self, value: Value, ty: Id) -> Id {
        let graph = self.graph;
        if graph.op(value) == GraphOp::Undef {
            return self.host.module.undef(ty);
        }
        if aggregate_type(graph.ty(value)).is_none() {
            let lanes = (0..graph.ty(value).lanes().into()).map(|lane| graph.constant_lane(value, lane).unwrap_or(0));
            return constants::declare(self.host.module, ty, &lanes.collect::<constants::Lanes>());
        }
        let member = |(member, index)| Ref(self.typed(member, self.host.module.member_type(ty, index)));
        let members: Operands = graph.operands(value).zip(0..).map(member).collect();
        let op = if members.is_empty() { Op::ConstantNull } else { Op::ConstantComposite };
        let constant = self.host.module.intern(op, ty, &members);
        self.host.set_original(value, constant);
        constant
    }

    fn splat(&mut self, ty: Id, bits: u64) -> Id {
        let lanes = self.host.module.member_count(ty).unwrap_or(1);
        constants::declare(self.host.module, ty, &vec![bits; lanes as usize])
    }
}

/// The arguments of an instruction with this layout, if that can spell the value.
fn arguments(graph: &Graph, value: Value, layout: Layout) -> Option<Values> {
    let (operands, shape): (Values, _) = (graph.operands(value).collect(), graph.shape(value));
    let is_constant = |index: usize, bits| graph.as_constant(operands[index]) == Some(bits);
    match layout {
        Layout::Plain => Some(operands),
        Layout::Mirrored if !shape.flags.contains(Flags::MIRRORED) => None,
        Layout::Mirrored | Layout::Field => Some(operands.into_iter().rev().collect()),
        Layout::WithOnes => is_constant(1, mask(shape.ty.width())).then(|| operands[..1].into()),
        Layout::FromZero => is_constant(0, 0).then(|| operands[1..].into()),
        Layout::Outcomes(outcomes) => is_constant(0, outcomes.into()).then(|| operands[1..].into()),
    }
}
