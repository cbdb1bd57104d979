//! Finds the few rules that may match, from the operations of a root and of its first operands.

use std::sync::LazyLock;

use super::program::{Kind, RULES, Rule, Step};
use crate::combine::graph::Op;

/// How many operands the index looks at.
pub(super) const KEYED: usize = 3;

pub(super) static INDEX: LazyLock<Index> = LazyLock::new(Index::new);

/// Each list is indexed by the root's operation.
pub(super) struct Index {
    pub(super) rewrites: Vec<Table>,
    /// The rewrites that wait for the second sweep, or read which bits are demanded.
    pub(super) late_rewrites: Vec<Table>,
    /// The eager rewrites.
    pub(super) simplifications: Vec<Table>,
    pub(super) expansions: Vec<Table>,
    /// What the root may be seen as, and the rules that say when.
    pub(super) views: Vec<Vec<(Op, Table)>>,
}

/// Rules in the order of their files.
#[derive(Default)]
pub(super) struct Table(Vec<Chunk>);

/// Up to 64 rules, each a bit in the sets.
struct Chunk {
    rules: Vec<u16>,
    accepting: [[u64; Op::COUNT]; KEYED],
}

impl Index {
    fn new() -> Self {
        let tables = || std::iter::repeat_with(Table::default).take(Op::COUNT).collect();
        let views = std::iter::repeat_with(Vec::new).take(Op::COUNT).collect();
        let mut index = Self {
            rewrites: tables(),
            late_rewrites: tables(),
            simplifications: tables(),
            expansions: tables(),
            views,
        };
        let seen_as: Vec<(Op, Op)> = RULES
            .iter()
            .filter(|rule| rule.kind == Kind::View)
            .filter_map(|rule| Some((rule.root(), rule.built()?)))
            .collect();
        for (number, rule) in (0..).zip(RULES) {
            let root = rule.root() as usize;
            let table = match (rule.kind, rule.built()) {
                (Kind::View, Some(view)) => {
                    let views = &mut index.views[root];
                    let position = views.iter().position(|(op, _)| *op == view).unwrap_or(views.len());
                    views.resize_with(views.len().max(position + 1), || (view, Table::default()));
                    &mut views[position].1
                }
                (Kind::Expansion, _) => &mut index.expansions[root],
                _ => {
                    if rule.is_late {
                        index.late_rewrites[root].add(number, rule, &seen_as);
                    }
                    if rule.is_eager {
                        index.simplifications[root].add(number, rule, &seen_as);
                    }
                    &mut index.rewrites[root]
                }
            };
            table.add(number, rule, &seen_as);
        }
        index
    }
}

impl Table {
    fn add(&mut self, number: u16, rule: &Rule, seen_as: &[(Op, Op)]) {
        if self.0.last().is_none_or(|chunk| chunk.rules.len() == 64) {
            self.0.push(Chunk { rules: Vec::new(), accepting: [[0; Op::COUNT]; KEYED] });
        }
        let chunk = self.0.last_mut().expect("one was just added");
        let bit = 1 << chunk.rules.len();
        chunk.rules.push(number);
        for (register, sets) in (1..).zip(&mut chunk.accepting) {
            let root_has_it =
                rule.steps[1..].iter().all(|step| !matches!(step, Step::Open { to, .. } if *to <= register));
            let wanted = rule.steps.iter().filter(|_| root_has_it).find_map(|step| match *step {
                Step::Open { from, op, .. } if from == register => Some(op),
                Step::IsConstant(at) | Step::IsInteger(at, _) if at == register => Some(Op::Constant),
                _ => None,
            });
            match wanted {
                None => sets.iter_mut().for_each(|set| *set |= bit),
                Some(op) => {
                    let sources = seen_as.iter().filter(|(_, view)| *view == op).map(|(source, _)| *source);
                    sources.chain([op]).for_each(|op| sets[op as usize] |= bit);
                }
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The positions in `RULES` of the rules that accept these operands.
    pub(super) fn candidates(&self, [a, b, c]: [Op; KEYED], commutes: bool) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(move |chunk| {
            let [first, second, third] = &chunk.accepting;
            let exchanged = if commutes { first[b as usize] & second[a as usize] } else { 0 };
            let mut set = (first[a as usize] & second[b as usize] | exchanged) & third[c as usize];
            std::iter::from_fn(move || {
                let rule = chunk.rules.get(set.trailing_zeros() as usize)?;
                set &= set - 1;
                Some(usize::from(*rule))
            })
        })
    }
}
