//! Prepares overflow intrinsics for lowering, which replaces the two members of a result and not the result itself.

use rustc_hash::FxHashMap;

use crate::llvm::flow::Flow;
use crate::llvm::ir::{Function, Instruction, Opcode, Value};

/// Says whether it changed anything. The combiner leaves unreachable code alone, so the calls there go now.
pub(super) fn prepare(function: Function, calls: Vec<Instruction>) -> bool {
    let flow = Flow::of(function);
    let (reachable, lost): (Vec<_>, Vec<_>) = calls.into_iter().partition(|call| flow.is_reachable(call.block()));
    for &call in &lost {
        for member in call.users().filter(|user| user.opcode() == Opcode::ExtractValue) {
            member.replace_all_uses_with(member.ty().zero());
            member.erase();
        }
        call.replace_all_uses_with(call.ty().zero());
        call.erase();
    }
    let has_other_users =
        reachable.iter().flat_map(|call| call.users()).any(|user| user.opcode() != Opcode::ExtractValue);
    leave_only_extracts(&reachable);
    has_other_users || !lost.is_empty()
}

/// Lets nothing but `extractvalue` use these calls. Phis and selects of their results are split in two. For any other
/// user the result is put together again: DXIL has no such user, so that is a front end's to remove.
fn leave_only_extracts(calls: &[Instruction]) {
    let mut splitter = Splitter::default();
    let mut pending = calls.to_vec();
    while let Some(whole) = pending.pop() {
        for user in whole.users().filter(|user| matches!(user.opcode(), Opcode::Phi | Opcode::Select)) {
            if !splitter.members.contains_key(&user) {
                splitter.split(user);
                pending.push(user);
            }
        }
    }
    let merges = splitter.merges.clone();
    merges.iter().for_each(|&merge| splitter.connect(merge));
    for &whole in calls.iter().chain(&merges) {
        splitter.serve_users(whole);
    }
    merges.iter().for_each(|merge| merge.erase());
    let members = merges.iter().flat_map(|merge| splitter.members[merge]);
    members.rev().filter(|member| !member.is_used()).for_each(Instruction::erase);
}

#[derive(Default)]
struct Splitter {
    merges: Vec<Instruction>,
    members: FxHashMap<Value, [Instruction; 2]>,
}

impl Splitter {
    fn split(&mut self, merge: Instruction) {
        let members = [0, 1].map(|index| {
            let ty = merge.ty().fields().nth(index).expect("a pair has two members");
            let member = if merge.is_phi() {
                Instruction::phi(ty)
            } else {
                Instruction::select(merge.operand(0), ty.zero(), ty.zero())
            };
            beside(member, merge, merge)
        });
        self.members.insert(*merge, members);
        self.merges.push(merge);
    }

    fn connect(&self, merge: Instruction) {
        for (index, member) in (0..).zip(self.members[&merge]) {
            let mut known = FxHashMap::default();
            for (input, from) in merge.incoming() {
                // A block that comes twice must bring the same value.
                member.add_incoming(
                    *known.entry(from).or_insert_with(|| self.member(input, index, from.terminator())),
                    from,
                );
            }
            for arm in (1..3).filter(|_| !merge.is_phi()) {
                member.set_operand(arm, self.member(merge.operand(arm), index, member));
            }
        }
    }

    fn member(&self, whole: Value, index: u32, before: Instruction) -> Value {
        let split = self.members.get(&whole).map(|members| *members[index as usize]);
        split
            .or_else(|| whole.element(index))
            .unwrap_or_else(|| *beside(Instruction::extract_value(whole, &[index]), before, before))
    }

    fn serve_users(&self, whole: Instruction) {
        let is_merge = self.members.contains_key(&whole);
        for operand in whole.uses().collect::<Vec<_>>() {
            let Some(user) = operand.user.as_instruction().filter(|user| !self.members.contains_key(user)) else {
                continue;
            };
            match *user.indices() {
                [index] if user.opcode() == Opcode::ExtractValue && is_merge => {
                    user.replace_all_uses_with(self.member(*whole, index, user));
                    user.erase();
                }
                _ if user.opcode() == Opcode::ExtractValue => {}
                _ => {
                    let insert = |partial, index| {
                        *beside(
                            Instruction::insert_value(partial, self.member(*whole, index, user), &[index]),
                            user,
                            whole,
                        )
                    };
                    user.set_operand(operand.index, [0, 1].into_iter().fold(whole.ty().zero(), insert));
                }
            }
        }
    }
}

fn beside(new: Instruction, next: Instruction, origin: Instruction) -> Instruction {
    new.place_before(next).set_location(origin.location());
    new
}
