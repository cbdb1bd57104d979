//! The interpreter's own reading of LLVM assembly, in the 3.7 and 14 dialects.
//!
//! It works on text so that it shares nothing with the optimiser, not even LLVM.

mod constants;
mod function;
mod module;
mod tokens;

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::machine::value::{Kind, Lane, Value};

pub use module::parse;

/// A type. Members are packed without padding, and pointers forget their pointee.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Kind),
    /// An array or a vector.
    Sequence(usize, Rc<Type>),
    /// A struct. `void` is the one without members.
    Record(Rc<[Type]>),
}

impl Type {
    pub fn size(&self) -> i64 {
        match self {
            Self::Scalar(kind) => kind.size(),
            Self::Sequence(count, element) => *count as i64 * element.size(),
            Self::Record(members) => members.iter().map(Self::size).sum(),
        }
    }

    /// The offset and type of the member at `index`.
    pub fn member(&self, index: i64) -> (i64, &Self) {
        match self {
            Self::Scalar(_) => (index.wrapping_mul(self.size()), self),
            Self::Sequence(_, element) => (index.wrapping_mul(element.size()), element),
            Self::Record(members) => {
                let (before, rest) = members.split_at(index as usize);
                (before.iter().map(Self::size).sum(), &rest[0])
            }
        }
    }

    /// The start and kind of the scalar that covers the byte at `offset`.
    pub fn scalar_at(&self, offset: i64) -> (i64, Kind) {
        let index = match self {
            Self::Scalar(kind) => return (0, *kind),
            Self::Sequence(_, element) => offset / element.size(),
            Self::Record(members) => (0..members.len() as i64).rfind(|&at| self.member(at).0 <= offset).unwrap_or(0),
        };
        let (start, member) = self.member(index);
        let (inner, kind) = member.scalar_at(offset - start);
        (start + inner, kind)
    }

    /// The kind of the first scalar, which for a vector is that of every lane.
    pub fn kind(&self) -> Kind {
        self.scalar_at(0).1
    }

    /// A value of this type, with each scalar supplied in order.
    pub fn fill(&self, lane: &mut impl FnMut(Kind) -> Lane) -> Value {
        match self {
            Self::Scalar(kind) => Value::One(lane(*kind)),
            Self::Sequence(count, element) => Value::Many((0..*count).map(|_| element.fill(lane)).collect()),
            Self::Record(members) => Value::Many(members.iter().map(|member| member.fill(lane)).collect()),
        }
    }
}

/// What an instruction promises, or is allowed to neglect.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    pub nuw: bool,
    pub nsw: bool,
    pub exact: bool,
    pub inbounds: bool,
    pub volatile: bool,
    pub nnan: bool,
    pub ninf: bool,
    pub nsz: bool,
    /// `arcp`, `contract` or `afn`: the last digits of a division or a fused result may differ.
    pub approximate: bool,
    /// The call carries `dx.precise`.
    pub precise: bool,
}

impl Flags {
    pub fn with_fast_math(self) -> Self {
        Self { nnan: true, ninf: true, nsz: true, approximate: true, ..self }
    }
}

#[derive(Clone, Debug)]
pub enum Operand {
    Local(usize),
    Constant(Value),
}

#[derive(Debug)]
pub struct Instruction<'t> {
    pub opcode: &'t str,
    /// The predicate, atomic operation or callee.
    pub detail: &'t str,
    pub flags: Flags,
    pub result: Option<usize>,
    /// The type made by a cast, load or call, allocated by an alloca, or indexed by a GEP.
    pub ty: Type,
    pub operands: Vec<Operand>,
    /// Branch targets, a phi's predecessors, or aggregate indices.
    pub numbers: Vec<usize>,
    pub text: &'t str,
}

#[derive(Debug, Default)]
pub struct Function<'t> {
    pub parameters: Vec<(String, Type)>,
    /// Indexed by the numbers in branches. The entry is first, and a declaration has none.
    pub blocks: Vec<Vec<Instruction<'t>>>,
    /// How many locals there are. The parameters come first.
    pub locals: usize,
    /// Defined here, and visible outside the module.
    pub exported: bool,
    pub attributes: Vec<&'t str>,
    pub group_size: Option<[u64; 3]>,
}

#[derive(Debug)]
pub struct Global<'t> {
    pub name: &'t str,
    pub ty: Type,
    pub constant: bool,
    pub groupshared: bool,
    /// `None` where the content comes from outside the invocation.
    pub initial: Option<Rc<[Lane]>>,
}

#[derive(Debug, Default)]
pub struct Module<'t> {
    pub dxil: bool,
    /// A pointer to the global at index `n` has the kind `Pointer(n + 1)`.
    pub globals: Vec<Global<'t>>,
    pub functions: BTreeMap<&'t str, Function<'t>>,
}
