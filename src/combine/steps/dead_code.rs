//! Erases what no side effect depends on, cycles of phis included.

use super::{DEAD_CODE, UNREAD_VARIABLE};
use crate::combine::driver::Combiner;
use crate::combine::graph::{Graph, Op, State, Use, Value};

impl Combiner<'_> {
    pub(in crate::combine) fn erase_dead_code(&mut self) {
        let Census { dead, variables } = census(self.graph);
        if !dead.is_empty() && self.may_fire(DEAD_CODE) {
            self.record(DEAD_CODE);
            dead.into_iter().for_each(|value| self.graph.erase(value, State::Erased));
        }
        // Last first, since a variable that was copied into a later one may be unread once that is gone.
        variables.into_iter().for_each(|variable| self.erase_if_unread(variable));
    }

    fn erase_if_unread(&mut self, variable: Value) {
        let stores = only_stores(self.graph, variable).unwrap_or_default();
        if !stores.is_empty() && self.may_fire(UNREAD_VARIABLE) {
            self.record(UNREAD_VARIABLE);
            stores.into_iter().for_each(|store| self.erase(store, State::Erased));
        }
    }
}

/// Both lists have the last instruction first.
struct Census {
    dead: Vec<Value>,
    variables: Vec<Value>,
}

/// Most operands have lower numbers than their users, so one pass from the end finds nearly all that is needed.
fn census(graph: &Graph) -> Census {
    let mut needed = vec![false; graph.value_count()];
    let (mut dead, mut variables, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    for value in graph.values().rev().filter(|&value| graph.block(value).is_some() && !graph.is_erased(value)) {
        if graph.op(value) == Op::Variable {
            variables.push(value);
        }
        if !needed[value.index()] && graph.shape(value).effect.is_removable_when_unused() {
            dead.push(value);
            continue;
        }
        let mut user = Some(value);
        while let Some(reader) = user {
            for operand in graph.operands(reader) {
                if !std::mem::replace(&mut needed[operand.index()], true) && operand > value {
                    passed.push(operand);
                }
            }
            user = passed.pop();
        }
    }
    dead.retain(|value| !needed[value.index()]);
    Census { dead, variables }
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
