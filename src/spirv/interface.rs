//! Entry points and what they reach.
//!
//! An entry point's list of variables keeps none of them alive: a removed variable leaves every list by itself.

use super::prelude::*;

impl Module {
    /// The functions that can be called from outside: entry points, exports, and those whose address is taken.
    pub(crate) fn root_functions(&self) -> Vec<Id> {
        let is_root = |&function: &Id| {
            self.is_exported(function)
                || self.uses(function).any(|found| self.op(found.user) != Op::FunctionCall || found.index != 0)
        };
        self.functions().filter(is_root).collect()
    }

    pub(crate) fn is_exported(&self, id: Id) -> bool {
        let linkage = self.decoration(id, Decoration::LinkageAttributes);
        linkage.is_some_and(|inst| self.operands(inst).last() != Some(&Literal(LinkageType::Import)))
    }

    pub(crate) fn calls(&self, function: Id) -> impl Iterator<Item = Id> {
        self.body(function).filter(|&inst| self.op(inst) == Op::FunctionCall)
    }

    /// `roots` and every function that they call, directly or not, each once.
    pub(crate) fn reachable_functions(&self, roots: &[Id]) -> Vec<Id> {
        let mut seen = IdSet::default();
        let mut found: Vec<Id> = roots.iter().copied().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&function) = found.get(next) {
            found.extend(self.calls(function).map(|call| self.arg(call, 0)).filter(|&callee| seen.insert(callee)));
            next += 1;
        }
        found
    }

    /// The variables that an `OpEntryPoint` lists.
    pub(crate) fn interface(&self, entry_point: Id) -> impl Iterator<Item = Id> {
        self.args(entry_point).skip(1).filter(|&variable| self.is_alive(variable))
    }

    pub(crate) fn set_interface(&mut self, entry_point: Id, variables: &[Id]) {
        let listed = self.args(entry_point).skip(1).count();
        self.truncate_operands(entry_point, self.operands(entry_point).len() - listed);
        self.push_operands(entry_point, &variables.iter().copied().map(Ref).collect::<Operands>());
    }

    /// The global variables that the code of an `OpEntryPoint` mentions, directly or through an initialiser.
    pub(crate) fn variables_used_by(&self, entry_point: Id) -> IdSet {
        let functions = self.reachable_functions(&[self.arg(entry_point, 1)]);
        let code = functions.iter().flat_map(|&function| self.body(function)).filter(|&inst| !self.is_debug(inst));
        let mut pending: Vec<Id> = code.collect();
        let mut used = IdSet::default();
        while let Some(inst) = pending.pop() {
            let variables = self.args(inst).filter(|&id| self.op(id).is_variable() && self.is_global(id));
            pending.extend(variables.filter(|&variable| used.insert(variable)));
        }
        used
    }

    /// Lists a new `Private` variable in each entry point that uses it, as SPIR-V 1.4 and later demand.
    pub(crate) fn list_in_interfaces(&mut self, variables: &[Id]) {
        if self.version() < (1, 4) || variables.is_empty() {
            return;
        }
        for entry_point in self.section(Section::EntryPoints).collect::<Vec<_>>() {
            let used = self.variables_used_by(entry_point);
            let added: Operands =
                variables.iter().filter(|variable| used.contains(variable)).map(|&id| Ref(id)).collect();
            self.push_operands(entry_point, &added);
        }
    }
}
