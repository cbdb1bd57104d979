//! Finds the few rules that may match, from the operations of a root and of its first operands.

use std::sync::OnceLock;

use super::program::{KEYED, Kind, Occasion, Operand, RULES, Rule, Traits};
use crate::analysis::facts::mask;
use crate::graph::{Op, Shape};

/// For a root with this operation. A small shader needs few of them, and building all would be a twentieth of its time.
#[inline]
pub(super) fn tables(root: Op) -> &'static Tables {
    static INDEX: [OnceLock<Tables>; Op::COUNT] = [const { OnceLock::new() }; Op::COUNT];
    INDEX[root as usize].get_or_init(|| index(root))
}

#[derive(Default)]
pub(super) struct Tables {
    pub(super) rewrites: Table,
    pub(super) expansions: Table,
    /// What the root may be seen as, and the rules that say when.
    pub(super) views: Vec<(Op, Table)>,
}

/// Rules in the order of their files.
#[derive(Default)]
pub(super) struct Table(pub(super) Vec<Chunk>);

/// An operand's operation, or else which of the commonest constants it is.
#[derive(Clone, Copy)]
pub(super) struct Class(u8);

impl Class {
    const OTHER_CONSTANT: Self = Self(Op::Constant as u8);
    const ZERO: Self = Self(Op::COUNT as u8);
    const ONE: Self = Self(Self::ZERO.0 + 1);
    const ALL_ONES: Self = Self(Self::ZERO.0 + 2);
    /// One and all ones at once.
    const TRUE: Self = Self(Self::ZERO.0 + 3);
    const COUNT: usize = Self::TRUE.0 as usize + 1;

    #[inline]
    pub(super) fn of(shape: &Shape) -> Self {
        match (shape.bits(), shape.ty.width()) {
            (Some(0), _) => Self::ZERO,
            (Some(1), 1) => Self::TRUE,
            (Some(1), _) => Self::ONE,
            (Some(bits), width) if bits == mask(width) => Self::ALL_ONES,
            _ => Self(shape.op as u8),
        }
    }
}

/// Up to 64 rules, each a bit in the sets.
pub(super) struct Chunk {
    pub(super) rules: Vec<&'static Rule>,
    exchanged_too: u64,
    taking_anything: [u64; KEYED],
    /// The rules that ask for no more than each set of traits, and than each occasion.
    by_traits: [u64; Traits::all().bits() as usize + 1],
    by_occasion: [u64; Occasion::all().bits() as usize + 1],
    taking: [[u64; KEYED]; Class::COUNT],
}

fn index(root: Op) -> Tables {
    let mut tables = Tables::default();
    for rule in RULES.iter().filter(|rule| rule.root == root) {
        let Tables { rewrites, expansions, views } = &mut tables;
        let table = match rule.kind {
            Kind::Rewrite => rewrites,
            Kind::Expansion => expansions,
            Kind::View(shown) => {
                let position = views.iter().position(|(op, _)| *op == shown).unwrap_or(views.len());
                views.resize_with(views.len().max(position + 1), || (shown, Table::default()));
                &mut views[position].1
            }
        };
        if table.0.last().is_none_or(|chunk| chunk.rules.len() == 64) {
            table.0.push(Chunk::new());
        }
        table.0.last_mut().expect("one was just added").add(rule);
    }
    tables
}

impl Chunk {
    fn new() -> Self {
        let (rules, exchanged_too, taking_anything, by_traits, by_occasion) = Default::default();
        Self { rules, exchanged_too, taking_anything, by_traits, by_occasion, taking: [[0; KEYED]; Class::COUNT] }
    }

    fn add(&mut self, rule: &'static Rule) {
        let bit = 1 << self.rules.len();
        self.rules.push(rule);
        for (sets, needed) in
            [(&mut self.by_traits[..], rule.traits.bits()), (&mut self.by_occasion, rule.occasion.bits())]
        {
            (0_u8..).zip(sets).filter(|(given, _)| needed & !given == 0).for_each(|(_, set)| *set |= bit);
        }
        self.exchanged_too |= if rule.is_exchanged_too { bit } else { 0 };
        for (position, &operand) in rule.operands.iter().enumerate() {
            let take = |class: Class| self.taking[usize::from(class.0)][position] |= bit;
            match operand {
                Operand::Any => self.taking_anything[position] |= bit,
                Operand::OneOf(ops) => ops.iter().map(|&op| Class(op as u8)).for_each(take),
                Operand::Integer(0) => [Class::ZERO].into_iter().for_each(take),
                Operand::Integer(1) => [Class::ONE, Class::TRUE].into_iter().for_each(take),
                Operand::Integer(-1) => [Class::ALL_ONES, Class::TRUE].into_iter().for_each(take),
                Operand::Integer(_) | Operand::Constant => {
                    [Class::OTHER_CONSTANT, Class::ZERO, Class::ONE, Class::ALL_ONES, Class::TRUE]
                        .into_iter()
                        .for_each(take);
                }
            }
        }
    }

    /// The rules that take these operands as they stand, and those that take them with the first two exchanged.
    #[inline(always)]
    pub(super) fn candidates(&self, [a, b, c]: [Class; KEYED], traits: Traits, occasion: Occasion) -> (u64, u64) {
        let taking = |class: Class, at: usize| self.taking[usize::from(class.0)][at] | self.taking_anything[at];
        let fitting = self.by_traits[usize::from(traits.bits())] & self.by_occasion[usize::from(occasion.bits())];
        let wanted = fitting & taking(c, 2);
        (wanted & taking(a, 0) & taking(b, 1), wanted & self.exchanged_too & taking(b, 0) & taking(a, 1))
    }
}

impl Table {
    #[inline]
    pub(super) fn has_any(&self, occasion: Occasion) -> bool {
        self.0.iter().any(|chunk| chunk.by_occasion[usize::from(occasion.bits())] != 0)
    }
}
