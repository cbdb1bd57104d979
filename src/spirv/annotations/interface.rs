//! Entry points and what they reach.
//!
//! An entry point's list of variables keeps none of them alive: a removed variable leaves every list by itself.

use crate::analysis::{BlockIndex, Cfg, Dominators};
use crate::spirv::prelude::*;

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

    pub(crate) fn entry_points(&self) -> impl Iterator<Item = Id> {
        self.section(Section::EntryPoints).filter(|&inst| self.op(inst) == Op::EntryPoint)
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

    /// For each `OpEntryPoint`, the global variables that `matters` and that its code mentions, directly or through an
    /// initialiser, in the order of their ids.
    ///
    /// Entry points share functions, so the code is read once, and one walk of what mentions what serves many of them.
    pub(crate) fn variables_in_use(&self, matters: impl Fn(Id) -> bool) -> Vec<(Id, Vec<Id>)> {
        type Reachers = u128;
        let mut found: Vec<(Id, Vec<Id>)> = self.entry_points().map(|entry_point| (entry_point, Vec::new())).collect();
        let Mentions { ids, nodes, graph } = Mentions::new(self);
        let order = Dominators::new(&graph);
        let variables: Vec<usize> =
            (0..ids.len()).filter(|&node| self.op(ids[node]).is_variable() && matters(ids[node])).collect();
        for batch in found.chunks_mut(Reachers::BITS as usize) {
            let mut reachers: Vec<Reachers> = vec![0; ids.len()];
            for (bit, (entry_point, _)) in batch.iter().enumerate() {
                nodes.get(&self.arg(*entry_point, 1)).into_iter().for_each(|&node| reachers[node as usize] |= 1 << bit);
            }
            // Only recursion needs more than one sweep and the one that confirms it.
            let mut is_spreading = true;
            while std::mem::take(&mut is_spreading) {
                for &from in order.reverse_postorder() {
                    let bits = reachers[from as usize];
                    for &to in if bits == 0 { &[] } else { graph.successors(from) } {
                        is_spreading |= bits & !reachers[to as usize] != 0;
                        reachers[to as usize] |= bits;
                    }
                }
            }
            for &node in variables.iter().filter(|&&node| reachers[node] != 0) {
                let users = batch.iter_mut().enumerate().filter(|(bit, _)| reachers[node] >> bit & 1 == 1);
                users.for_each(|(_, (_, used))| used.push(ids[node]));
            }
        }
        found
    }

    /// Lists in each entry point the variables that it uses and must list, and says whether one was missing.
    pub(crate) fn complete_interfaces(&mut self) -> bool {
        let lists_all = self.version() >= (1, 4);
        let must_be_listed = |variable| {
            lists_all || matches!(self.storage_class(variable), Some(StorageClass::Input | StorageClass::Output))
        };
        let mut changed = false;
        for (entry_point, used) in self.variables_in_use(must_be_listed) {
            let listed: IdSet = self.interface(entry_point).collect();
            let missing: Operands = used.into_iter().filter(|variable| !listed.contains(variable)).map(Ref).collect();
            if !missing.is_empty() {
                self.push_operands(entry_point, &missing);
                changed = true;
            }
        }
        changed
    }

    /// Lists new `Private` variables in each entry point that uses them, as SPIR-V 1.4 and later demand.
    pub(crate) fn list_in_interfaces(&mut self, variables: &[Id]) {
        if !variables.is_empty() {
            self.complete_interfaces();
        }
    }
}

/// Which functions and global variables each of them mentions. Node zero stands for the entry points.
struct Mentions {
    ids: Vec<Id>,
    nodes: IdMap<BlockIndex>,
    graph: Cfg,
}

impl Mentions {
    fn new(module: &Module) -> Self {
        let variables = module.section(Section::Globals).filter(|&global| module.op(global).is_variable());
        let mut ids: Vec<Id> = [Id::NONE].into_iter().chain(variables).chain(module.functions()).collect();
        ids.sort_unstable();
        let nodes: IdMap<BlockIndex> = ids.iter().copied().zip(0..).collect();
        let node = |id| nodes.get(&id).copied();
        let mut edges: Vec<_> = module.entry_points().filter_map(|it| Some((0, node(module.arg(it, 1))?))).collect();
        for (&id, from) in ids.iter().zip(0..).skip(1) {
            let code = module.body(id).filter(|&inst| !module.is_debug(inst)).chain([id]);
            edges.extend(code.flat_map(|inst| module.args(inst)).filter_map(node).map(|to| (from, to)));
        }
        edges.sort_unstable();
        edges.dedup();
        Self { graph: Cfg::new(ids.len(), &edges), ids, nodes }
    }
}
