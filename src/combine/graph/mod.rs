//! The small SSA form that the combiner works on.
//!
//! A host lifts one function into a graph, and afterwards reads the edits back. Erased instructions stay in their
//! block's list, so that the host can tell where the new ones belong.

mod composite;
mod draft;
mod edit;
mod op;
mod order;

use rustc_hash::FxHashMap;

pub(crate) use op::{Flags, Op, Type};

use crate::analysis::{BlockIndex, Effect};

const NONE: u32 = u32::MAX;

/// Values are numbered from zero, in the order of their making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(u32);

impl Value {
    const NONE: Self = Self(NONE);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    fn present(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// What a value computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) op: Op,
    pub(crate) effect: Effect,
    pub(crate) flags: Flags,
    pub(crate) ty: Type,
    /// Its meaning depends on `op`.
    pub(crate) detail: u64,
}

impl Shape {
    pub(crate) fn new(op: Op, ty: Type) -> Self {
        Self { op, effect: op.effect(), flags: Flags::empty(), ty, detail: 0 }
    }

    pub(crate) fn with(self, flags: Flags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }
}

/// What has become of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Untouched,
    /// It has other operands or flags. A comparison may also be mirrored, or have another float predicate.
    Modified,
    New,
    Erased,
    /// Erased, and this value is equal to it.
    Replaced(Value),
    /// Erased, and this value is equal to it in the bits that were read.
    Approximated(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub(crate) user: Value,
    pub(crate) index: usize,
}

struct Node {
    shape: Shape,
    state: State,
    first_slot: u32,
    operand_count: u32,
    first_use: u32,
    use_count: u32,
    block: BlockIndex,
    previous: Value,
    next: Value,
    origin: Value,
    order: u64,
}

/// One operand, linked with the other uses of its value.
#[derive(Clone, Copy)]
struct Slot {
    value: Value,
    user: Value,
    previous: u32,
    next: u32,
    incoming: BlockIndex,
}

#[derive(Clone, Copy)]
struct Block {
    first: Value,
    first_open: Value,
    last: Value,
}

pub(crate) struct Graph {
    nodes: Vec<Node>,
    slots: Vec<Slot>,
    blocks: Vec<Block>,
    constants: FxHashMap<(Type, u64), Value>,
    composites: FxHashMap<(Type, Vec<Value>), Value>,
}

/// Lifting. Every block ends in a terminator that has `Effect::Writes`.
impl Graph {
    pub(crate) fn new(block_count: usize) -> Self {
        let empty = Block { first: Value::NONE, first_open: Value::NONE, last: Value::NONE };
        let (nodes, slots, constants, composites) = Default::default();
        Self { nodes, slots, blocks: vec![empty; block_count], constants, composites }
    }

    pub(crate) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if let Some(&known) = self.constants.get(&(ty, bits)) {
            return known;
        }
        let value = self.outside(Shape { detail: bits, ..Shape::new(Op::Constant, ty) }, &[]);
        self.constants.insert((ty, bits), value);
        value
    }

    /// A value that is in no block: a parameter, a global or a constant expression.
    pub(crate) fn outside(&mut self, shape: Shape, operands: &[Value]) -> Value {
        let value = self.allocate(shape, operands.len());
        for (index, &operand) in operands.iter().enumerate() {
            self.connect(value, index, operand);
        }
        value
    }

    /// Adds an instruction to the end of a block. Each operand must then be given to `connect`.
    pub(crate) fn append(&mut self, block: BlockIndex, shape: Shape, operand_count: usize) -> Value {
        let value = self.allocate(shape, operand_count);
        self.link_last(value, block);
        value
    }

    #[inline]
    pub(crate) fn connect(&mut self, user: Value, index: usize, operand: Value) {
        let slot = self.slot(user, index) as u32;
        let node = &mut self.nodes[operand.index()];
        let next = std::mem::replace(&mut node.first_use, slot);
        node.use_count += 1;
        if let Some(following) = self.slots.get_mut(next as usize) {
            following.previous = slot;
        }
        let entry = &mut self.slots[slot as usize];
        (entry.value, entry.previous, entry.next) = (operand, NONE, next);
    }

    pub(crate) fn set_incoming(&mut self, phi: Value, index: usize, block: BlockIndex) {
        let slot = self.slot(phi, index);
        self.slots[slot].incoming = block;
    }

    #[inline]
    fn allocate(&mut self, shape: Shape, operand_count: usize) -> Value {
        let value = Value(self.nodes.len() as u32);
        self.nodes.push(Node {
            shape,
            state: State::Untouched,
            first_slot: self.slots.len() as u32,
            operand_count: operand_count as u32,
            first_use: NONE,
            use_count: 0,
            block: NONE,
            previous: Value::NONE,
            next: Value::NONE,
            origin: value,
            order: 0,
        });
        let unset = Slot { value: Value::NONE, user: value, previous: NONE, next: NONE, incoming: NONE };
        self.slots.resize(self.slots.len() + operand_count, unset);
        value
    }
}

/// Reading.
impl Graph {
    pub(crate) fn value_count(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        self.values_from(0)
    }

    pub(crate) fn values_from(&self, first: usize) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (first as u32..self.nodes.len() as u32).map(Value)
    }

    #[inline]
    pub(crate) fn shape(&self, value: Value) -> &Shape {
        &self.node(value).shape
    }

    #[inline]
    pub(crate) fn op(&self, value: Value) -> Op {
        self.shape(value).op
    }

    #[inline]
    pub(crate) fn ty(&self, value: Value) -> Type {
        self.shape(value).ty
    }

    #[inline]
    pub(crate) fn as_constant(&self, value: Value) -> Option<u64> {
        let shape = self.shape(value);
        (shape.op == Op::Constant).then_some(shape.detail)
    }

    #[inline]
    pub(crate) fn operand(&self, user: Value, index: usize) -> Value {
        self.slots[self.slot(user, index)].value
    }

    #[inline]
    pub(crate) fn operand_count(&self, user: Value) -> usize {
        self.node(user).operand_count as usize
    }

    #[inline]
    pub(crate) fn operands(&self, user: Value) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        self.slots_of(user).iter().map(|slot| slot.value)
    }

    /// The operands of the arithmetic: for the half of a pair, those of the pair.
    #[inline(always)]
    pub(crate) fn inputs(&self, value: Value) -> impl ExactSizeIterator<Item = Value> + Clone {
        self.operands(self.owner_of_inputs(value))
    }

    #[inline]
    pub(crate) fn input(&self, value: Value, index: usize) -> Value {
        self.operand(self.owner_of_inputs(value), index)
    }

    #[inline]
    fn owner_of_inputs(&self, value: Value) -> Value {
        if (Op::PairValue..=Op::UmulHigh).contains(&self.op(value)) { self.operand(value, 0) } else { value }
    }

    pub(crate) fn incoming(&self, phi: Value) -> impl ExactSizeIterator<Item = (Value, BlockIndex)> + Clone {
        self.slots_of(phi).iter().map(|slot| (slot.value, slot.incoming))
    }

    #[inline]
    pub(crate) fn use_count(&self, value: Value) -> u32 {
        self.node(value).use_count
    }

    #[inline]
    pub(crate) fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        self.use_slots(value).map(|(position, slot)| Use {
            user: slot.user,
            index: (position - self.node(slot.user).first_slot) as usize,
        })
    }

    #[inline]
    pub(crate) fn users(&self, value: Value) -> impl Iterator<Item = Value> {
        self.use_slots(value).map(|(_, slot)| slot.user)
    }

    #[inline]
    fn use_slots(&self, value: Value) -> impl Iterator<Item = (u32, &Slot)> {
        let mut next = self.node(value).first_use;
        std::iter::from_fn(move || {
            let slot = self.slots.get(next as usize)?;
            Some((std::mem::replace(&mut next, slot.next), slot))
        })
    }

    /// `None` for a value outside the function.
    #[inline]
    pub(crate) fn block(&self, value: Value) -> Option<BlockIndex> {
        Some(self.node(value).block).filter(|&block| block != NONE)
    }

    #[inline]
    pub(crate) fn state(&self, value: Value) -> State {
        self.node(value).state
    }

    #[inline]
    pub(crate) fn is_erased(&self, value: Value) -> bool {
        matches!(self.state(value), State::Erased | State::Replaced(_) | State::Approximated(_))
    }

    /// The lifted instruction whose debug location this one has.
    pub(crate) fn origin(&self, value: Value) -> Value {
        self.node(value).origin
    }

    #[inline]
    fn node(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }

    #[inline]
    fn slot(&self, user: Value, index: usize) -> usize {
        let node = self.node(user);
        assert!(index < node.operand_count as usize);
        node.first_slot as usize + index
    }

    #[inline]
    fn slots_of(&self, user: Value) -> &[Slot] {
        let node = self.node(user);
        &self.slots[node.first_slot as usize..][..node.operand_count as usize]
    }
}
