//! Erases what no side effect depends on, cycles of phis included.

use super::{DEAD_CODE, UNREAD_VARIABLE};
use crate::combine::driver::Combiner;
use crate::combine::graph::{Graph, Op, State, Use, Value};

impl Combiner<'_> {
    pub(in crate::combine) fn erase_dead_code(&mut self) {
        self.erase_unneeded();
        // Backwards, since a variable that was copied into a later one may be unread once that is gone.
        let variables: Vec<Value> =
            self.live_instructions().filter(|&value| self.graph.op(value) == Op::Variable).collect();
        variables.into_iter().rev().for_each(|variable| self.erase_if_unread(variable));
    }

    fn live_instructions(&self) -> impl Iterator<Item = Value> {
        self.graph.values().filter(|&value| self.graph.block(value).is_some() && !self.graph.is_erased(value))
    }

    fn erase_unneeded(&mut self) {
        let graph = &*self.graph;
        let mut needed = vec![false; graph.value_count()];
        let mut pending: Vec<Value> =
            self.live_instructions().filter(|&value| !graph.shape(value).effect.is_removable_when_unused()).collect();
        pending.iter().for_each(|value| needed[value.index()] = true);
        while let Some(value) = pending.pop() {
            pending
                .extend(graph.operands(value).filter(|operand| !std::mem::replace(&mut needed[operand.index()], true)));
        }
        let dead: Vec<Value> = self.live_instructions().filter(|value| !needed[value.index()]).collect();
        if !dead.is_empty() && self.may_fire(DEAD_CODE) {
            self.record(DEAD_CODE);
            dead.into_iter().for_each(|value| self.graph.erase(value, State::Erased));
        }
    }

    fn erase_if_unread(&mut self, variable: Value) {
        let stores = only_stores(self.graph, variable).unwrap_or_default();
        if !stores.is_empty() && self.may_fire(UNREAD_VARIABLE) {
            self.record(UNREAD_VARIABLE);
            stores.into_iter().for_each(|store| self.erase(store, State::Erased));
        }
    }
}

/// The stores to a variable, if nothing else is done with its address.
fn only_stores(graph: &Graph, variable: Value) -> Option<Vec<Value>> {
    let (mut stores, mut addresses) = (Vec::new(), vec![variable]);
    while let Some(address) = addresses.pop() {
        for Use { user, index } in graph.uses(address) {
            match (graph.op(user), index) {
                (Op::Store, 1) => stores.push(user),
                (Op::Address, 0) => addresses.push(user),
                _ => return None,
            }
        }
    }
    Some(stores)
}
