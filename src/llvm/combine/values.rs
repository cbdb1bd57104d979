//! The correspondence between LLVM's types and values and those of the graph.

use rustc_hash::FxHashMap;

use crate::combine::graph::{Flags, Graph, Op, Shape, Type, Value};
use crate::llvm::ir::{self, AddressMap, Module, Opcode, TypeKind, ValueKind};

pub(super) struct Values {
    module: Module,
    /// Whether 16-bit values, and floats, are left to themselves.
    hides_16_bits: bool,
    hides_floats: bool,
    /// The flags of a parameter.
    parameter_flags: Flags,
    types: FxHashMap<ir::Type, Type>,
    other_types: Vec<ir::Type>,
    lifted: AddressMap<ir::Value, Value>,
    /// By the graph's index.
    originals: Vec<Option<ir::Value>>,
}

impl Values {
    pub(super) fn new(module: Module, hides_16_bits: bool, hides_floats: bool, parameter_flags: Flags) -> Self {
        let (types, other_types, lifted, originals) = Default::default();
        Self { module, hides_16_bits, hides_floats, parameter_flags, types, other_types, lifted, originals }
    }

    #[inline]
    pub(super) fn ty(&mut self, ty: ir::Type) -> Type {
        self.types.get(&ty).copied().unwrap_or_else(|| self.new_type(ty))
    }

    fn new_type(&mut self, ty: ir::Type) -> Type {
        let lifted = self.numeric_type(ty).unwrap_or_else(|| Type::Other(self.number(ty) as u32));
        self.types.insert(ty, lifted);
        lifted
    }

    /// A number for any type, which `numbered` undoes.
    pub(super) fn number(&mut self, ty: ir::Type) -> u64 {
        if let Some(&Type::Other(number)) = self.types.get(&ty) {
            return number.into();
        }
        let known = self.numeric_type(ty).and_then(|_| self.other_types.iter().position(|&other| other == ty));
        known.unwrap_or_else(|| {
            self.other_types.push(ty);
            if self.numeric_type(ty).is_none() {
                self.types.insert(ty, Type::Other(self.other_types.len() as u32 - 1));
            }
            self.other_types.len() - 1
        }) as u64
    }

    pub(super) fn has_128_bits(&self) -> bool {
        self.types.contains_key(&self.module.int_type(128))
    }

    pub(super) fn numbered(&self, number: u64) -> ir::Type {
        self.other_types[number as usize]
    }

    fn numeric_type(&self, ty: ir::Type) -> Option<Type> {
        let lanes = match ty.kind() {
            TypeKind::Vector(lanes) => u16::try_from(lanes).ok().filter(|&lanes| lanes > 1)?,
            _ => 1,
        };
        let lifted = match (ty.scalar().int_width(), ty.scalar().float_width()) {
            (Some(width @ ..=64), _) => Type::Int { width: width as u8, lanes },
            (_, Some(width)) if !self.hides_floats => Type::Float { width: width as u8, lanes },
            _ => return None,
        };
        (lifted.width() != 16 || !self.hides_16_bits).then_some(lifted)
    }

    pub(super) fn llvm_type(&self, ty: Type) -> ir::Type {
        let scalar = match ty {
            Type::Int { width, .. } => self.module.int_type(width.into()),
            Type::Float { width, .. } => self.module.float_type(width.into()),
            Type::Other(number) => self.numbered(number.into()),
        };
        if ty.lanes() == 1 { scalar } else { scalar.vector_of(ty.lanes().into()) }
    }

    pub(super) fn find(&self, value: ir::Value) -> Option<Value> {
        self.lifted.get(&value).copied()
    }

    pub(super) fn pair(&mut self, original: ir::Value, value: Value) {
        self.lifted.insert(original, value);
        self.set_original(value, original);
    }

    pub(super) fn set_original(&mut self, value: Value, original: ir::Value) {
        while self.originals.len() <= value.index() {
            self.originals.push(None);
        }
        self.originals[value.index()] = Some(original);
    }

    /// What the value was lifted from, or written as.
    pub(super) fn original(&self, value: Value) -> Option<ir::Value> {
        *self.originals.get(value.index())?
    }

    /// Like `original`, and makes the constants that the combiner brought in.
    pub(super) fn llvm_value(&self, graph: &Graph, value: Value) -> Option<ir::Value> {
        self.original(value)
            .or_else(|| graph.is_literal(value).then(|| self.literal(graph, value, &mut <_>::default())))
    }

    /// Lifts anything but an instruction.
    pub(super) fn outside(&mut self, graph: &mut Graph, original: ir::Value) -> Value {
        if let Some(known) = self.find(original) {
            return known;
        }
        let ty = self.ty(original.ty());
        let leaf = |op, flags| Shape::new(op, ty).with(Flags::SETTLED | flags);
        let value = match (original.kind(), splat_bits(original, ty)) {
            (_, Some(bits)) => graph.constant(ty, bits),
            (ValueKind::Undef | ValueKind::Poison, _) => graph.outside(leaf(Op::Undef, Flags::empty()), &[]),
            (ValueKind::Argument, _) => graph.outside(leaf(Op::Opaque, self.parameter_flags), &[]),
            (ValueKind::Global, _) => graph.outside(leaf(Op::Variable, Flags::empty()), &[]),
            (ValueKind::Expression, _) if original.opcode() == Opcode::GetElementPtr => {
                self.constant_address(graph, original)
            }
            (ValueKind::Expression, _) => graph.outside(leaf(Op::Opaque, Flags::MAY_BE_POISON), &[]),
            (ValueKind::Aggregate, _) if let Some(vector) = self.listed_vector(graph, original, ty) => vector,
            (ValueKind::Aggregate | ValueKind::Zero, _) => {
                let is_aggregate = matches!(original.ty().kind(), TypeKind::Array(_) | TypeKind::Struct);
                let flags = if has_undefined_part(original) { Flags::MAY_BE_UNDEF } else { Flags::empty() };
                graph.outside(leaf(if is_aggregate { Op::Construct } else { Op::Opaque }, flags), &[])
            }
            _ => graph.outside(leaf(Op::Opaque, Flags::empty()), &[]),
        };
        self.pair(original, value);
        value
    }

    fn constant_address(&mut self, graph: &mut Graph, gep: ir::Value) -> Value {
        let shape = self.address_shape(gep);
        // A nested expression would recurse without a bound, and no shader has one.
        if gep.operands().any(|operand| operand.kind() == ValueKind::Expression) {
            return graph.outside(Shape { op: Op::Opaque, ..shape }, &[]);
        }
        let operands: Vec<Value> = gep.operands().map(|operand| self.outside(graph, operand)).collect();
        graph.outside(shape, &operands)
    }

    pub(super) fn address_shape(&mut self, gep: ir::Value) -> Shape {
        let detail = self.number(gep.source_element_type().expect("the value is a GEP"));
        Shape { detail, ..Shape::new(Op::Address, self.ty(gep.ty())).with(lifted_flags(gep.flags())) }
    }
}

/// Both kinds of flags have the same bits.
pub(super) fn lifted_flags(flags: ir::Flags) -> Flags {
    macro_rules! agree {
        ($($flag:ident)*) => { const { $(assert!(ir::Flags::$flag.bits() == Flags::$flag.bits());)* } };
    }
    agree!(NUW NSW EXACT INBOUNDS REASSOC NNAN NINF NSZ ARCP CONTRACT AFN FAST);
    const { assert!(ir::Flags::all().bits() == Flags::POISON.union(Flags::FAST).difference(Flags::CLAIMED_NSW).bits()) };
    Flags::from_bits_retain(flags.bits())
}

pub(super) fn llvm_flags(flags: Flags) -> ir::Flags {
    let claimed = if flags.contains(Flags::CLAIMED_NSW) { ir::Flags::NSW } else { ir::Flags::empty() };
    ir::Flags::from_bits_truncate(flags.bits()) | claimed
}

/// The bits of a number, or of each lane of a vector whose lanes are equal.
fn splat_bits(constant: ir::Value, ty: Type) -> Option<u64> {
    let scalar = |value: ir::Value| value.as_int().or_else(|| value.as_float_bits());
    match ty {
        Type::Other(_) => None,
        _ if ty.lanes() == 1 => scalar(constant),
        _ => {
            let first = constant.element(0)?;
            (1..ty.lanes()).all(|lane| constant.element(lane.into()) == Some(first)).then(|| scalar(first))?
        }
    }
}

fn has_undefined_part(aggregate: ir::Value) -> bool {
    aggregate.operands().any(|part| !matches!(part.kind(), ValueKind::Int | ValueKind::Float | ValueKind::Zero))
}
