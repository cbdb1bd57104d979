//! Counts the rounds of a loop by running it on constants.

use super::Stays;
use super::loops::Loops;
use crate::analysis::Effect;
use crate::spirv::host;
use crate::spirv::passes::dead_branches;
use crate::spirv::prelude::*;

const MOST_ROUNDS: usize = 1024;

/// The most exits of a loop that are tried.
const MOST_TESTS: usize = 4;

/// The most instructions that one exit test or step is followed through.
const MOST_STEPS: u32 = 64;

/// The constants that the phis of a loop's header, and of the loops around it, hold in one round.
pub(super) type Counters = IdMap<Id>;

pub(super) struct Rounds {
    /// The conditional branch that ends the loop.
    pub(super) test: Id,
    /// One for each time that the test runs.
    pub(super) counters: Vec<Counters>,
}

impl Rounds {
    /// Gives up once the test has stayed in the loop more than `most` times.
    pub(super) fn count(
        module: &mut Module,
        loops: &Loops,
        header: Id,
        outer: &Counters,
        most: usize,
    ) -> Result<Self, Stays> {
        let (Some(exit), &[first, second]) = (module.merge_block(header), &module.predecessors(header)[..]) else {
            return Err(Stays::Loop);
        };
        let (structure, flow) = (&loops.structure, &loops.flow);
        let latch = if structure.flow.dominates(header, first) { first } else { second };
        let runs_every_round = |&block: &Id| structure.inside(block).header == header && flow.dominates(block, latch);
        let mut tests: Vec<Id> = module.predecessors(exit).into_iter().filter(runs_every_round).collect();
        tests.sort_unstable_by(|&a, &b| flow.dominates(b, a).cmp(&flow.dominates(a, b)));
        let entries = |is_latch| -> Vec<(Id, Id)> {
            let entry = |phi| Some((phi, module.incoming(phi).find(|&(_, from)| (from == latch) == is_latch)?.0));
            module.phis(header).filter_map(entry).collect()
        };
        let (starts, steps) = (entries(false), entries(true));

        let mut failure = Stays::Loop;
        'tests: for block in tests.into_iter().take(MOST_TESTS) {
            let (test, mut counters, mut known) = (module.terminator(block), Vec::new(), outer.clone());
            for round in 0..=most.min(MOST_ROUNDS) {
                known = advance(module, if round == 0 { &starts } else { &steps }, known, outer);
                counters.push(known.clone());
                let condition = evaluate(module, module.arg(test, 0), &mut known, &mut { MOST_STEPS });
                match condition.and_then(|condition| dead_branches::taken_target(module, test, condition)) {
                    Some(target) if target == exit => return Ok(Self { test, counters }),
                    Some(_) => {}
                    None => continue 'tests,
                }
            }
            failure = Stays::Nest;
        }
        Err(failure)
    }

    /// How often the test stays in the loop.
    pub(super) fn whole(&self) -> usize {
        self.counters.len() - 1
    }
}

/// The constants that the phis take from their `entries`.
fn advance(module: &mut Module, entries: &[(Id, Id)], mut known: IdMap<Id>, outer: &Counters) -> Counters {
    let next = |&(phi, value)| Some((phi, evaluate(module, value, &mut known, &mut { MOST_STEPS })?));
    entries.iter().filter_map(next).chain(outer.clone()).collect()
}

fn evaluate(module: &mut Module, value: Id, known: &mut IdMap<Id>, steps: &mut u32) -> Option<Id> {
    if let Some(constant) = known.get(&value).copied().or(module.is_constant(value).then_some(value)) {
        return Some(constant);
    }
    *steps = steps.checked_sub(1)?;
    if module.op(value) == Op::Phi || !matches!(module.effect(value), Effect::Pure | Effect::Trapping) {
        return None;
    }
    let operands: Vec<Id> = module.args(value).skip(usize::from(module.op(value).is_extended())).collect();
    for operand in operands {
        let constant = evaluate(module, operand, known, steps)?;
        known.insert(operand, constant);
    }
    host::fold(module, value, &|operand| known.get(&operand).copied())
}
