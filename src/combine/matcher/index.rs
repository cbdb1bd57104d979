//! Finds the few rules that may match, from the operations of a root and of its first operands.

use std::sync::LazyLock;

use super::program::{KEYED, Kind, RULES, Rule};
use crate::combine::graph::Op;

/// Indexed by the root's operation.
pub(super) static INDEX: LazyLock<Vec<Tables>> = LazyLock::new(index);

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

/// Which rules of a table to try.
#[derive(Clone, Copy)]
pub(super) enum Among {
    All,
    /// All but those that gain nothing where every bit is read.
    Exact,
    Late,
    LateAndExact,
    Eager,
}

/// Up to 64 rules, each a bit in the sets.
pub(super) struct Chunk {
    pub(super) rules: Vec<&'static Rule>,
    /// Indexed by `Among`.
    groups: [u64; 5],
    exchanged_too: u64,
    taking_anything: [u64; KEYED],
    taking: [[u64; KEYED]; Op::COUNT],
}

fn index() -> Vec<Tables> {
    let mut index: Vec<Tables> = std::iter::repeat_with(Tables::default).take(Op::COUNT).collect();
    for rule in RULES {
        let Tables { rewrites, expansions, views } = &mut index[rule.root as usize];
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
    index
}

impl Chunk {
    fn new() -> Self {
        let (rules, groups, exchanged_too, taking_anything) = Default::default();
        Self { rules, groups, exchanged_too, taking_anything, taking: [[0; KEYED]; Op::COUNT] }
    }

    fn add(&mut self, rule: &'static Rule) {
        let position = self.rules.len();
        let bit = |is_member: bool| u64::from(is_member) << position;
        self.rules.push(rule);
        for (group, is_member) in [
            (Among::All, true),
            (Among::Exact, !rule.reads_demand),
            (Among::Late, rule.is_late),
            (Among::LateAndExact, rule.is_late && !rule.reads_demand),
            (Among::Eager, rule.is_eager),
        ] {
            self.groups[group as usize] |= bit(is_member);
        }
        self.exchanged_too |= bit(rule.is_exchanged_too);
        for (operand, taken) in rule.operands.iter().enumerate() {
            self.taking_anything[operand] |= bit(taken.is_empty());
            taken.iter().for_each(|&op| self.taking[op as usize][operand] |= bit(true));
        }
    }

    /// The rules that take these operands as they stand, and those that take them with the first two exchanged.
    #[inline]
    pub(super) fn candidates(&self, [a, b, c]: [Op; KEYED], among: Among) -> (u64, u64) {
        let taking = |op: Op, operand: usize| self.taking[op as usize][operand] | self.taking_anything[operand];
        let wanted = self.groups[among as usize] & taking(c, 2);
        (wanted & taking(a, 0) & taking(b, 1), wanted & self.exchanged_too & taking(b, 0) & taking(a, 1))
    }
}

impl Table {
    #[inline]
    pub(super) fn has_any(&self, among: Among) -> bool {
        self.0.iter().any(|chunk| chunk.groups[among as usize] != 0)
    }
}
