//! Prepares overflow intrinsics for lowering, which replaces the two halves of a result and not the result itself.

use rustc_hash::FxHashMap;

use super::{Host, calls};
use crate::analysis::Flow;
use crate::analysis::place::{self, Before};
use crate::dxil::ir::Ir;
use crate::dxil::opcode::Opcode;
use crate::graph::{Flags, Graph, Op, Shape, State, Type, Use, Value};
use crate::opt::host::Aggregates;

impl<I: Ir> Host<'_, I> {
    /// Lets nothing but their halves use the pairs. Phis and selects of them are split in two. For any other user the
    /// result is put together again: DXIL has no such user, so that is a front end's to remove. Says whether it changed anything.
    pub(super) fn prepare_pairs(&mut self, graph: &mut Graph) -> bool {
        let flow = graph.flow();
        let code: Vec<Value> = flow.blocks().flat_map(|block| graph.code(block)).collect();
        let mut changed = false;
        for &call in &code {
            changed |= !graph.is_erased(call) && self.drop_unreachable_check(graph, call).is_some();
        }
        let is_used_whole = |&pair: &Value| graph.users(pair).any(|user| !is_half(graph, user));
        let mut wholes: Vec<Value> = code
            .into_iter()
            .filter(|&it| graph.shape(it).flags.contains(Flags::UNHELD))
            .filter(is_used_whole)
            .collect();
        let mut splitter = Splitter { host: self, graph, flow: &flow, members: FxHashMap::default() };
        wholes.iter().for_each(|&pair| splitter.split(pair));
        let mut next = 0;
        while let Some(&whole) = wholes.get(next) {
            for user in splitter.graph.users(whole).collect::<Vec<_>>() {
                if matches!(splitter.graph.op(user), Op::Phi | Op::Select)
                    && splitter.is_reachable(user)
                    && !splitter.members.contains_key(&user)
                {
                    splitter.split(user);
                    wholes.push(user);
                }
            }
            next += 1;
        }
        wholes.iter().for_each(|&whole| splitter.connect(whole));
        wholes.iter().for_each(|&whole| splitter.serve_users(whole));
        wholes.iter().for_each(|&whole| splitter.retire(whole));
        changed || !wholes.is_empty()
    }

    /// The combiner leaves unreachable code alone, so the calls there give zero.
    fn drop_unreachable_check(&mut self, graph: &mut Graph, call: Value) -> Option<()> {
        let is_unreachable = !graph.flow().dominators.is_reachable(graph.block(call)?);
        self.operation(graph, call)?
            .callee
            .filter(|&callee| is_unreachable && calls::is_overflow_intrinsic(self.ir, callee))?;
        let types = [self.member_type(graph.ty(call), 0)?, self.member_type(graph.ty(call), 1)?];
        let zeros =
            (!types.iter().any(|ty| matches!(ty, Type::Other(_)))).then(|| types.map(|ty| graph.constant(ty, 0)))?;
        let is_member = |&user: &Value| self.operation(graph, user).is_some_and(|it| it.opcode == Opcode::ExtractValue);
        for member in graph.users(call).filter(is_member).collect::<Vec<_>>() {
            let zero = graph.constant(graph.ty(member), 0);
            graph.replace(member, zero);
        }
        let whole = graph.composite(graph.ty(call), &zeros);
        graph.replace(call, whole);
        Some(())
    }
}

fn is_half(graph: &Graph, user: Value) -> bool {
    graph.op(user) == Op::PairValue || graph.op(user).pair().is_some()
}

struct Splitter<'a, 'h, I: Ir> {
    host: &'a mut Host<'h, I>,
    graph: &'a mut Graph,
    flow: &'a Flow,
    /// For each pair, and each phi and select of pairs.
    members: FxHashMap<Value, [Value; 2]>,
}

impl<I: Ir> Splitter<'_, '_, I> {
    fn is_reachable(&self, value: Value) -> bool {
        self.graph.block(value).is_some_and(|block| self.flow.dominators.is_reachable(block))
    }

    /// For what must be there when `user` runs, which is reachable.
    fn before(&self, user: Value) -> Before<Value> {
        place::replacing(&*self.graph, &self.flow.dominators, [user], []).expect("the user is reachable")
    }

    fn split(&mut self, whole: Value) {
        let members = [0, 1].map(|index| {
            let ty = self.host.member_type(self.graph.ty(whole), index).expect("a pair has two members");
            let (zero, op) = (self.graph.constant(ty, 0), self.graph.op(whole));
            match (op, self.graph.block(whole), self.graph.next(whole)) {
                (Op::Phi, Some(block), _) => self.graph.insert_phi(block, ty, whole),
                (Op::Select, ..) => self.graph.insert(
                    self.before(whole),
                    Shape::new(op, ty),
                    &[self.graph.operand(whole, 0), zero, zero],
                    whole,
                ),
                (.., next) => self.graph.insert(
                    self.before(next.expect("a terminator follows")),
                    Shape::new(calls::half(op, index), ty),
                    &[whole],
                    whole,
                ),
            }
        });
        self.members.insert(whole, members);
    }

    fn connect(&mut self, whole: Value) {
        for (index, member) in (0..).zip(self.members[&whole]) {
            if self.graph.op(whole) == Op::Select {
                for arm in 1..3 {
                    let part = self.member(self.graph.operand(whole, arm), index, member);
                    self.graph.set_operand(member, arm, part);
                }
            } else if self.graph.op(whole) == Op::Phi {
                // A block that comes twice must bring the same value.
                let mut known = FxHashMap::default();
                let mut inputs: Vec<_> = self.graph.incoming(whole).collect();
                for (input, from) in &mut inputs {
                    *input =
                        *known.entry(*from).or_insert_with(|| self.member(*input, index, self.graph.terminator(*from)));
                }
                self.graph.set_inputs(member, &inputs);
            }
        }
    }

    fn member(&mut self, whole: Value, index: u32, user: Value) -> Value {
        let ty = self.host.member_type(self.graph.ty(whole), index).expect("a pair has two members");
        match self.graph.op(whole) {
            _ if let Some(members) = self.members.get(&whole) => members[index as usize],
            _ if !self.is_reachable(user) => self.graph.constant(ty, 0),
            Op::Undef => self.graph.undef(ty),
            Op::Construct if self.graph.operand_count(whole) > 0 => self.graph.operand(whole, index as usize),
            Op::Construct if let Some(member) = self.host.member(self.graph, whole, index) => member,
            _ => {
                let index = self.graph.constant(Type::int(32), index.into());
                self.graph.insert(self.before(user), Shape::new(Op::Extract, ty), &[whole, index], user)
            }
        }
    }

    fn serve_users(&mut self, whole: Value) {
        let (ty, members) = (self.graph.ty(whole), self.members[&whole]);
        let is_left = |operand: &Use| !self.members.contains_key(&operand.user) && !is_half(self.graph, operand.user);
        for Use { user, index } in self.graph.uses(whole).filter(is_left).collect::<Vec<_>>() {
            if self.graph.op(user) == Op::Extract {
                self.graph.replace(
                    user,
                    members[usize::from(self.graph.as_constant(self.graph.operand(user, 1)) == Some(1))],
                );
                continue;
            }
            let zeros = members.map(|member| self.graph.constant(self.graph.ty(member), 0));
            let mut built = self.graph.composite(ty, &zeros);
            for (position, member) in (0..)
                .zip(members)
                .filter(|_| self.flow.dominators.is_reachable(self.graph.block(user).unwrap_or(0)))
                .collect::<Vec<_>>()
            {
                let position = self.graph.constant(Type::int(32), position);
                built =
                    self.graph.insert(self.before(user), Shape::new(Op::Insert, ty), &[built, member, position], whole);
            }
            self.graph.set_operand(user, index, built);
        }
    }

    /// Erases a phi or select of pairs, and the members that nothing has asked for.
    fn retire(&mut self, whole: Value) {
        let unused = self.members[&whole].into_iter().filter(|&member| self.graph.use_count(member) == 0);
        let merge = matches!(self.graph.op(whole), Op::Phi | Op::Select).then_some(whole);
        unused.chain(merge).collect::<Vec<_>>().into_iter().for_each(|value| self.graph.erase(value, State::Erased));
    }
}
