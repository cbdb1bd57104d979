//! `--ccp`: Wegman and Zadeck's sparse conditional constant propagation, over the combiner's constant folder.
//!
//! It finds the values that are constant on every path that can run. Branches on them are left to `dead_branches`.

use super::dead_branches::taken_target;
use crate::analysis::Effect;
use crate::spirv::combine;
use crate::spirv::module::Use;
use crate::spirv::prelude::*;

/// What is known of a value. It only ever moves down this list.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Undefined,
    Constant(Id),
    Varying,
}

impl State {
    fn meet(self, other: State) -> State {
        match (self, other) {
            (State::Unseen, state) | (state, State::Unseen) | (State::Undefined, state) | (state, State::Undefined) => {
                state
            }
            _ if self == other => self,
            _ => State::Varying,
        }
    }

    fn constant(self) -> Option<Id> {
        if let State::Constant(constant) = self { Some(constant) } else { None }
    }
}

pub(super) fn run(module: &mut Module) -> bool {
    module.tentatively(|module| {
        let mut solver = Solver {
            states: vec![State::Unseen; module.id_count()],
            running: vec![false; module.id_count()],
            exits: vec![Exits::None; module.id_count()],
            blocks: Vec::new(),
            values: Vec::new(),
        };
        module.edit_functions(|module, function| {
            solver.solve(module, function);
            let known = |inst| Some((inst, solver.state(module, inst).constant()?));
            let constants: Vec<(Id, Id)> = module.body(function).filter_map(known).collect();
            constants.iter().for_each(|&(inst, constant)| module.replace(inst, constant));
            !constants.is_empty()
        })
    })
}

/// The edges from a block that have been found to run.
#[derive(Clone, Copy, PartialEq)]
enum Exits {
    None,
    Only(Id),
    All,
}

impl Exits {
    fn include(self, target: Id) -> bool {
        self == Self::All || self == Self::Only(target)
    }
}

struct Solver {
    states: Vec<State>,
    /// For each block, whether it has been found to run and was evaluated.
    running: Vec<bool>,
    exits: Vec<Exits>,
    /// Blocks that a new edge reaches.
    blocks: Vec<Id>,
    /// Values whose users have not seen their latest state.
    values: Vec<Id>,
}

impl Solver {
    fn state(&self, module: &Module, value: Id) -> State {
        match module.op(value) {
            Op::Undef => State::Undefined,
            op if op.is_variable() => State::Varying,
            _ if module.block_of(value).is_some() => self.states[value.index()],
            _ if module.is_constant(value) => State::Constant(value),
            _ => State::Varying,
        }
    }

    fn solve(&mut self, module: &mut Module, function: Id) {
        self.blocks.push(module.entry_block(function));
        let mut uses = Vec::new();
        loop {
            if let Some(value) = self.values.pop() {
                uses.extend(module.uses(value));
                uses.drain(..).for_each(|found| self.revisit(module, found));
            } else if let Some(block) = self.blocks.pop() {
                if !std::mem::replace(&mut self.running[block.index()], true) {
                    let mut next = Some(module.first_open(block));
                    while let Some(inst) = next {
                        self.evaluate(module, inst);
                        next = module.next(inst);
                    }
                }
            } else {
                return;
            }
        }
    }

    fn revisit(&mut self, module: &mut Module, Use { user, index }: Use) {
        let block = module.parent(user);
        if module.op(user) == Op::Phi {
            if self.exits[module.arg(user, index + 1).index()].include(block) {
                self.lower(user, self.state(module, module.arg(user, index)));
            }
        } else if self.running[block.index()] && self.states[user.index()] != State::Varying {
            self.evaluate(module, user);
        }
    }

    fn lower(&mut self, value: Id, state: State) {
        let old = self.states[value.index()];
        if old.meet(state) != old {
            self.states[value.index()] = old.meet(state);
            self.values.push(value);
        }
    }

    fn evaluate(&mut self, module: &mut Module, inst: Id) {
        if module.op(inst).is_branch() {
            return self.follow(module, inst);
        }
        let operands = || module.args(inst).skip(usize::from(module.op(inst).is_extended()));
        let is_foldable = operands().all(|operand| self.state(module, operand).constant().is_some())
            && matches!(module.effect(inst), Effect::Pure | Effect::Trapping);
        let state = if is_foldable {
            let known: IdMap<Id> =
                operands().filter_map(|operand| Some((operand, self.state(module, operand).constant()?))).collect();
            combine::fold(module, inst, &|operand| known.get(&operand).copied()).map_or(State::Varying, State::Constant)
        } else {
            State::Varying
        };
        self.lower(inst, state);
    }

    fn follow(&mut self, module: &Module, branch: Id) {
        let block = module.parent(branch);
        let condition = self.state(module, module.arg(branch, 0)).constant();
        if self.exits[block.index()] == Exits::All {
            return;
        }
        let taken = condition.and_then(|constant| taken_target(module, branch, constant));
        let exits = taken.map_or(Exits::All, Exits::Only);
        if std::mem::replace(&mut self.exits[block.index()], exits) == exits {
            return;
        }
        self.blocks.extend(module.successors(block).filter(|&target| exits.include(target)));
        for Use { user, index } in module.uses(block) {
            if module.op(user) == Op::Phi && exits.include(module.parent(user)) {
                self.lower(user, self.state(module, module.arg(user, index ^ 1)));
            }
        }
    }
}
