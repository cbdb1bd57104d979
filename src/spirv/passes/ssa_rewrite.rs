//! `--ssa-rewrite`: keeps local variables in values instead of memory.
//!
//! Accesses to parts first become extracts and inserts on the whole. Phis are then made on demand: only where stores
//! meet, and only if a load would see them. A variable of resources that would need a phi stays in memory.

use smallvec::SmallVec;

use crate::spirv::joins::{Joins, Nearest};
use crate::spirv::memory::Accesses;
use crate::spirv::path::{Path, Step};
use crate::spirv::prelude::*;

pub(super) fn run(module: &mut Module, function: Id) -> bool {
    let mut changed = module.split_local_copies(function);
    let promotable = |variable| Some((variable, promotable_accesses(module, variable)?));
    let variables: Vec<(Id, Accesses)> = module.variables(function).filter_map(promotable).collect();
    if variables.is_empty() {
        return changed;
    }
    let flow = Flow::new(module, function);
    let mut joins = Joins::new(&flow);
    let (mut forwards, mut promoted) = (Vec::new(), Vec::new());
    for (variable, accesses) in variables {
        accesses.loads_and_stores.iter().for_each(|&access| widen(module, variable, access));
        accesses.chains.iter().for_each(|&chain| module.remove(chain));
        let (before, mut promotion) = (forwards.len(), Promotion::new(module, &flow, &mut joins, variable));
        if promotion.resolve_loads(module, &mut forwards) {
            promoted.push(variable);
        }
        changed |= forwards.len() > before || !accesses.chains.is_empty();
    }
    // In this order each stored value is final when it is forwarded, so no use is moved twice.
    forwards.sort_by(|&(a, _), &(b, _)| program_order(module, &joins, a, b));
    for (load, source) in forwards {
        module.forward(source.value(module), load);
    }
    promoted.iter().for_each(|&variable| retire(module, variable));
    module.fold_trivial_phis(&flow) || changed || !promoted.is_empty()
}

fn program_order(module: &Module, joins: &Joins, a: Id, b: Id) -> std::cmp::Ordering {
    use std::cmp::Ordering::*;
    match (module.parent(a), module.parent(b)) {
        _ if a == b => Equal,
        (first, second) if first != second => (joins.position(first), first).cmp(&(joins.position(second), second)),
        _ if module.precedes(a, b) => Less,
        _ => Greater,
    }
}

/// The accesses to a variable, if each names a part by constants, or a vector's lane by any value.
fn promotable_accesses(module: &Module, variable: Id) -> Option<Accesses> {
    let accesses = module.accesses(variable)?;
    let is_supported = |&chain: &Id| {
        let step = |ty: Id, &index: &Step| match index {
            Step::Constant(index) if index < module.member_count(ty)? => Some(module.member_type(ty, index)),
            Step::Dynamic(_) if module.op(ty) == Op::TypeVector => Some(module.member_type(ty, 0)),
            _ => None,
        };
        let path = Path::of(module, chain);
        path.root == variable
            && path.steps.iter().try_fold(module.pointee(variable), step) == Some(module.pointee(chain))
    };
    // Scalar replacement has to take apart what holds a resource or a foreign value.
    let ty = module.pointee(variable);
    let supported = module.op(variable) == Op::Variable
        && !module.is_volatile_pointer(variable)
        && (accesses.chains.is_empty() || !module.holds_resource(ty) && !module.is_foreign_type(ty))
        && accesses.chains.iter().all(is_supported);
    supported.then_some(accesses)
}

/// Makes a load or store of a part of `variable` one of the whole.
fn widen(module: &mut Module, variable: Id, access: Id) {
    let (at, path) = (At::Before(access), Path::of(module, module.arg(access, 0)).steps);
    let Some(&last) = path.last() else { return module.set_arg(access, 0, variable) };
    let literals: Operands = path.iter().filter_map(|index| index.literal()).collect();
    let with_path = |ids: &[Id]| ids.iter().map(|&id| Ref(id)).chain(literals.iter().copied()).collect::<Operands>();
    let ty = module.pointee(variable);
    let whole = module.insert(at, Op::Load, ty, &[Ref(variable)]);
    let mut part = module.arg(access, 1);
    if let Step::Dynamic(lane) = last {
        let vector_type = literals.iter().fold(ty, |ty, index| module.member_type(ty, index.literal().unwrap_or(0)));
        let vector = match literals[..] {
            [] => whole,
            _ => module.insert(at, Op::CompositeExtract, vector_type, &with_path(&[whole])),
        };
        if module.op(access) == Op::Load {
            return module.define(access, Op::VectorExtractDynamic, module.ty(access), &[Ref(vector), Ref(lane)]);
        }
        part = module.insert(at, Op::VectorInsertDynamic, vector_type, &[Ref(vector), Ref(part), Ref(lane)]);
    } else if module.op(access) == Op::Load {
        return module.define(access, Op::CompositeExtract, module.ty(access), &with_path(&[whole]));
    }
    if !literals.is_empty() {
        part = module.insert(at, Op::CompositeInsert, ty, &with_path(&[part, whole]));
    }
    module.set_operands(access, &[Ref(variable), Ref(part)]);
}

/// Removes a variable that is no longer read. Each store leaves its value to the debugger.
fn retire(module: &mut Module, variable: Id) {
    let declarations: SmallVec<[Id; 2]> = module.debug_declarations(variable).collect();
    for store in module.users(variable).collect::<Vec<_>>() {
        for &declaration in &declarations {
            module.insert_debug_value(At::After(store), declaration, module.arg(store, 1));
        }
        module.remove(store);
    }
    if let Some(initialiser) = module.arg(variable, 1).some() {
        for &declaration in &declarations {
            module.insert_debug_value(At::After(declaration), declaration, initialiser);
        }
    }
    module.remove(variable);
}

/// What a load reads.
#[derive(Clone, Copy)]
enum Source {
    /// The operand of this store, which may itself be replaced in the meantime.
    Store(Id),
    Value(Id),
}

impl Source {
    fn value(self, module: &Module) -> Id {
        match self {
            Self::Store(store) => module.arg(store, 1),
            Self::Value(value) => value,
        }
    }
}

/// The search for what each load of one variable reads.
struct Promotion<'a> {
    flow: &'a Flow,
    joins: &'a Joins<'a>,
    variable: Id,
    accesses: Vec<Id>,
    last_stores: IdMap<Id>,
    /// For each block where stores meet, its phi once it has one.
    phis: IdMap<Option<Id>>,
    /// Over the blocks of `last_stores` and `phis`.
    writers: Nearest,
    unfilled: Vec<Id>,
    allows_phis: bool,
}

impl<'a> Promotion<'a> {
    fn new(module: &Module, flow: &'a Flow, joins: &'a mut Joins, variable: Id) -> Self {
        let mut accesses: Vec<Id> = module.users(variable).collect();
        accesses.sort_unstable_by(|&a, &b| program_order(module, joins, a, b));
        let reachable = || accesses.iter().copied().filter(|&access| flow.is_reachable(module.parent(access)));
        let stores = || reachable().filter(|&access| module.op(access) == Op::Store);
        let last_stores: IdMap<Id> = stores().map(|store| (module.parent(store), store)).collect();
        // No load can see past a store that dominates every access, which confines the search to the variable's scope.
        let opens_scope = |&first: &Id| {
            let dominates = |last| flow.dominates(module.parent(first), module.parent(last));
            module.op(first) == Op::Store && reachable().next_back().is_some_and(dominates)
        };
        let top = module.parent(reachable().next().filter(opens_scope).unwrap_or(variable));
        let meetings = joins.of(stores().map(|store| module.parent(store)), top);
        let writers = joins.index(stores().map(|store| module.parent(store)).chain(meetings.iter().copied()));
        let phis = meetings.into_iter().map(|block| (block, None)).collect();
        let allows_phis = !module.holds_resource(module.pointee(variable));
        Self { flow, joins, variable, accesses, last_stores, phis, writers, unfilled: Vec::new(), allows_phis }
    }

    /// Adds each load to `forwards` with its source, and says whether all have one.
    fn resolve_loads(&mut self, module: &mut Module, forwards: &mut Vec<(Id, Source)>) -> bool {
        let sole = (!self.allows_phis).then(|| self.sole_global(module)).flatten();
        let (mut complete, mut store) = (true, Id::NONE);
        for access in std::mem::take(&mut self.accesses) {
            let block = module.parent(access);
            if module.op(access) == Op::Store {
                store = access;
            } else if module.parent(store) == block && self.flow.is_reachable(block) {
                forwards.push((access, Source::Store(store)));
            } else if let Some(source) = sole.or_else(|| self.at_start(module, block)) {
                forwards.push((access, source));
            } else {
                complete = false;
            }
        }
        while let Some(phi) = self.unfilled.pop() {
            let predecessors = self.flow.predecessors(module.parent(phi));
            let entry = |from| [Ref(self.at_end(module, from).map_or(phi, |source| source.value(module))), Ref(from)];
            let operands: Operands = predecessors.flat_map(entry).collect();
            module.set_operands(phi, &operands);
        }
        complete
    }

    /// The one global that every store writes. Any load may as well read it.
    fn sole_global(&self, module: &Module) -> Option<Source> {
        let mut values = self.accesses.iter().chain([&self.variable]).filter_map(|&inst| module.arg(inst, 1).some());
        let first = values.next()?;
        (module.is_global(first) && values.all(|value| value == first)).then_some(Source::Value(first))
    }

    fn at_start(&mut self, module: &mut Module, block: Id) -> Option<Source> {
        if self.phis.contains_key(&block) {
            return self.phi(module, block);
        }
        self.at_end(module, self.flow.immediate_dominator(block).unwrap_or(Id::NONE))
    }

    fn at_end(&mut self, module: &mut Module, block: Id) -> Option<Source> {
        let Some(writer) = self.joins.nearest(&self.writers, block) else {
            let (ty, initialiser) = (module.pointee(self.variable), module.arg(self.variable, 1).some());
            // There is no undefined pointer.
            let undefined = || (self.allows_phis || module.op(ty) == Op::TypeStruct).then(|| module.undef(ty));
            return initialiser.or_else(undefined).map(Source::Value);
        };
        match self.last_stores.get(&writer) {
            Some(&store) => Some(Source::Store(store)),
            None => self.phi(module, writer),
        }
    }

    fn phi(&mut self, module: &mut Module, block: Id) -> Option<Source> {
        let phi = self.phis.get_mut(&block).filter(|_| self.allows_phis)?.get_or_insert_with(|| {
            let phi = module.insert_phi(block, module.pointee(self.variable), []);
            module.inherit_decoration(self.variable, phi, Decoration::RelaxedPrecision);
            for declaration in module.debug_declarations(self.variable).collect::<SmallVec<[Id; 2]>>() {
                module.insert_debug_value(At::Start(block), declaration, phi);
            }
            self.unfilled.push(phi);
            phi
        });
        Some(Source::Value(*phi))
    }
}
