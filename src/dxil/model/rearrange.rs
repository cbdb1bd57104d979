//! Puts the instructions and blocks of a function in a new order, and numbers them again.

use rustc_hash::FxHashMap;

use super::editable::{Body, Editable};
use super::wrappers::Wrappers;
use super::{Block, ConstantKind, Instruction, Local, Module, Name, Operation, Value};
use crate::dxil::ir::{Arrangement, Fate};

/// The old and the new instructions of a function, while they are put in their new order.
pub(super) struct Pool {
    names: Vec<Name>,
    /// By block and index. The new ones form a last block.
    instructions: Vec<Vec<Option<Instruction>>>,
    positions: Vec<Option<(u32, u32)>>,
    locals: Vec<Option<Local>>,
    /// For each old number: the new one, or else what debug calls are to name.
    successions: Vec<Succession>,
    block_numbers: Vec<u32>,
    debug_calls: FxHashMap<u32, Vec<Instruction>>,
}

#[derive(Clone, Copy)]
enum Succession {
    Number(u32),
    Heir(Value),
    None,
}

impl Pool {
    pub(super) fn new(
        blocks: Vec<Block>,
        locals: Vec<Local>,
        Body { mut positions, made, debug_calls, .. }: Body,
    ) -> Self {
        let mut locals: Vec<Option<Local>> = locals.into_iter().map(Some).collect();
        locals.resize(positions.len(), None);
        positions.extend((0..made.len() as u32).map(|index| Some((blocks.len() as u32, index))));
        let (names, mut instructions): (Vec<_>, Vec<Vec<_>>) =
            blocks.into_iter().map(|block| (block.name, block.instructions.into_iter().map(Some).collect())).unzip();
        let (made, results): (Vec<_>, Vec<_>) = made.into_iter().map(|(it, local)| (Some(it), Some(local))).unzip();
        instructions.push(made);
        locals.extend(results);
        let successions = vec![Succession::None; positions.len()];
        Self { names, instructions, positions, locals, successions, block_numbers: Vec::new(), debug_calls }
    }

    /// The operands still have their old numbers.
    pub(super) fn arrange(
        &mut self,
        arrangements: Vec<Arrangement<Editable>>,
        is_debug: impl Fn(&Instruction) -> bool,
    ) -> (Vec<Block>, Vec<Local>) {
        let (mut blocks, mut locals) = (Vec::new(), Vec::with_capacity(self.locals.len()));
        // For each old block, how far its debug calls have been placed.
        let mut placed = vec![0; self.instructions.len()];
        (0..self.positions.iter().take_while(|position| position.is_none()).count())
            .for_each(|parameter| _ = self.keep(parameter, &mut locals));
        for Arrangement { block, is_erased, entries } in arrangements {
            self.block_numbers.push(blocks.len() as u32);
            let mut code = Vec::<Instruction>::with_capacity(entries.len());
            // Where the instructions start that have arrived since the last one in place.
            let mut arrivals = 0;
            for entry in entries {
                let Value::Local(number) = entry.instruction.value else { unreachable!("an entry is an instruction") };
                let (home, index) = self.positions[number as usize].expect("an entry is an instruction");
                let (old, index) = (&mut self.instructions[home as usize], index as usize);
                if entry.is_in_place {
                    let start = std::mem::replace(&mut placed[home as usize], index + 1).min(index);
                    let debug_calls = old[start..index].iter_mut().filter_map(|it| it.take_if(|it| is_debug(it)));
                    let added = (!self.debug_calls.is_empty()).then(|| self.debug_calls.remove(&number)).flatten();
                    if start < index || added.is_some() {
                        arrivals += code[arrivals..].iter().take_while(|it| it.operation == Operation::Phi).count();
                        code.splice(arrivals..arrivals, debug_calls.chain(added.into_iter().flatten()));
                    }
                }
                match (entry.fate, old[index].take()) {
                    (Fate::Kept, Some(mut instruction)) => {
                        instruction.result = instruction.result.map(|old| self.keep(old as usize, &mut locals));
                        code.push(instruction);
                    }
                    (Fate::Erased(Some(heir)), _) => self.successions[number as usize] = Succession::Heir(heir.value),
                    _ => {}
                }
                arrivals = if entry.is_in_place { code.len() } else { arrivals };
            }
            blocks.extend(
                (!is_erased)
                    .then(|| Block { name: std::mem::take(&mut self.names[block as usize]), instructions: code }),
            );
        }
        (blocks, locals)
    }

    fn keep(&mut self, old: usize, locals: &mut Vec<Local>) -> u32 {
        self.successions[old] = Succession::Number(locals.len() as u32);
        locals.extend(self.locals[old].take());
        locals.len() as u32 - 1
    }

    pub(super) fn renumbered(&mut self, operand: Value, module: &mut Module, wrappers: &mut Wrappers) -> Value {
        match operand {
            Value::Block(old) => Value::Block(self.block_numbers[old as usize]),
            Value::Local(old) | Value::LocalMetadata(old) => match (operand, self.successions[old as usize]) {
                (Value::Local(_), Succession::Number(new)) => Value::Local(new),
                (Value::Local(_), _) => unreachable!("nothing that stays uses an erased instruction"),
                (_, Succession::Number(new)) => Value::LocalMetadata(new),
                (_, Succession::Heir(Value::Local(heir))) => {
                    self.renumbered(Value::LocalMetadata(heir), module, wrappers)
                }
                (_, Succession::Heir(constant)) => Value::Metadata(wrappers.value(module, constant)),
                (_, Succession::None) => {
                    let ty = self.locals[old as usize].as_ref().expect("only a result has debug values").ty;
                    let undef = module.add_constant(ty, ConstantKind::Undef);
                    Value::Metadata(wrappers.value(module, undef))
                }
            },
            _ => operand,
        }
    }
}
