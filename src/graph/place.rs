//! Where a load or a store goes, in a form that can be compared.

use smallvec::SmallVec;

use super::{Flags, Graph, Op, Payload, Type, Value};
use crate::analysis::facts::signed;

/// A pointer that is further than this from its root is not followed, which keeps each question constant in time.
const MOST_STEPS: usize = 12;
/// Elements this close cannot be the same address by wrapping round.
const MOST_OFFSET: u64 = 1 << 20;

/// An access as an element of some array. In one row, equal columns are the same place and others do not overlap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    row: Row,
    column: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Row {
    accessed: Type,
    indexing: Payload,
    /// The base pointer, the leading indices, and the variable part of the last index.
    path: SmallVec<[Value; 3]>,
    has_variable_index: bool,
}

impl Place {
    /// Whether two places in one region of memory may have a byte in common.
    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        self.row != other.row || self.column == other.column
    }

    /// Whether both are elements of one array, at indices that are constant.
    pub(crate) fn is_fixed_beside(&self, other: &Self) -> bool {
        self.row == other.row && !self.row.has_variable_index
    }
}

impl Graph {
    pub(crate) fn place(&self, access: Value) -> Place {
        let (address, accessed) = (self.address(access), self.ty(self.contents(access)));
        let shape = self.shape(address);
        let is_element = matches!(shape.payload, Payload::Indexing { target, .. } if target == accessed)
            && accessed.width() >= 8
            && self.operand_count(address) > 1
            && !shape.flags.contains(Flags::NON_UNIFORM);
        if !is_element {
            let path = SmallVec::from_slice(&[address]);
            return Place {
                row: Row { accessed, indexing: Payload::None, path, has_variable_index: false },
                column: 0,
            };
        }
        let mut path: SmallVec<[Value; 3]> = self.operands(address).collect();
        let (variable, column) = self.split_index(path.pop().expect("there is an index"));
        path.extend(variable);
        Place { row: Row { accessed, indexing: shape.payload, path, has_variable_index: variable.is_some() }, column }
    }

    /// The pointer that `pointer` is computed from, and that is computed from no other, if that is near enough.
    pub(crate) fn root(&self, mut pointer: Value) -> Option<Value> {
        for _ in 0..MOST_STEPS {
            if !matches!(self.op(pointer), Op::Address | Op::Recast) {
                return Some(pointer);
            }
            pointer = self.operand(pointer, 0);
        }
        None
    }

    /// The loads, stores and lifetime markers of a variable, unless its address is put to another use.
    pub(crate) fn accesses(&self, variable: Value) -> Option<Vec<Value>> {
        let (mut accesses, mut pointers) = (Vec::new(), vec![(variable, 1)]);
        while let Some((pointer, steps)) = pointers.pop() {
            for operand in self.uses(pointer) {
                match (self.op(operand.user), operand.index) {
                    (Op::Address | Op::Recast, 0) if steps < MOST_STEPS => pointers.push((operand.user, steps + 1)),
                    (Op::Load | Op::Lifetime, 0) | (Op::Store, 1) => accesses.push(operand.user),
                    _ => return None,
                }
            }
        }
        Some(accesses)
    }

    /// An index as a variable plus a small constant.
    fn split_index(&self, index: Value) -> (Option<Value>, i64) {
        let small = |value: Value| {
            let constant = signed(self.as_constant(value)?, self.ty(value).width());
            (constant.unsigned_abs() < MOST_OFFSET).then_some(constant)
        };
        if let Some(constant) = small(index) {
            return (None, constant);
        }
        let sum = matches!(self.op(index), Op::Add | Op::Or).then(|| (self.operand(index, 0), self.operand(index, 1)));
        match sum.and_then(|(a, b)| small(b).map(|constant| (a, constant)).or(small(a).map(|constant| (b, constant)))) {
            Some((variable, constant))
                if self.op(index) == Op::Add || (0..self.step_of(variable)).contains(&constant) =>
            {
                (Some(variable), constant)
            }
            _ => (Some(index), 0),
        }
    }

    /// A power of two that divides `value`.
    fn step_of(&self, value: Value) -> i64 {
        match self.op(value) {
            Op::Shl => self.as_constant(self.operand(value, 1)).map_or(1, |amount| 1 << amount.min(32)),
            _ => 1,
        }
    }
}
