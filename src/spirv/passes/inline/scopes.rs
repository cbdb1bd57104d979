//! The debug scopes of inlined code, each of which names the chain of calls that it came through.

use crate::spirv::prelude::*;

/// The operand of a `DebugScope`, and that of a `DebugInlinedAt`, which names the next call outward.
const SCOPE_INLINED_AT: usize = 3;
const CHAIN_INLINED_AT: usize = 4;

/// The scopes for one inlined call.
pub(super) struct Scopes {
    call: Location,
    /// The copy of each `DebugScope` and `DebugInlinedAt` of the callee. `Id::NONE` maps to the call's own record.
    copies: IdMap<Id>,
}

impl Scopes {
    pub(super) fn new(call: Location) -> Self {
        Self { call, copies: IdMap::default() }
    }

    /// The location for the copy of an instruction of the callee.
    pub(super) fn locate(&mut self, module: &mut Module, location: Location) -> Location {
        if location.scope == Id::NONE || self.call.scope == Id::NONE {
            return location;
        }
        let scope = self.copies.get(&location.scope).copied().unwrap_or_else(|| {
            let chain = self.extend_chain(module, module.arg(location.scope, SCOPE_INLINED_AT));
            self.copy(module, location.scope, SCOPE_INLINED_AT, chain)
        });
        Location { scope, ..location }
    }

    /// A copy of the chain that starts at `first`, with this call at its outer end.
    fn extend_chain(&mut self, module: &mut Module, first: Id) -> Id {
        let mut links = Vec::new();
        let mut link = first;
        // A link only names an earlier one, in a valid module.
        while link != Id::NONE && !self.copies.contains_key(&link) {
            links.push(link);
            link = Some(module.arg(link, CHAIN_INLINED_AT))
                .filter(|&next| module.precedes(next, link))
                .unwrap_or(Id::NONE);
        }
        let outer = *self.copies.entry(link).or_insert_with(|| record_call(module, self.call));
        links.into_iter().rev().fold(outer, |outer, link| self.copy(module, link, CHAIN_INLINED_AT, outer))
    }

    /// Copies `inst` with `outer` as its operand `index`, which is its last.
    fn copy(&mut self, module: &mut Module, inst: Id, index: usize, outer: Id) -> Id {
        let operands: Operands = module.operands(inst).iter().copied().take(index).chain([Ref(outer)]).collect();
        let section = if index == SCOPE_INLINED_AT { Section::Locations } else { Section::Globals };
        let copy = module.declare(section, Op::ExtInst, module.ty(inst), &operands);
        self.copies.insert(inst, copy);
        copy
    }
}

fn record_call(module: &mut Module, call: Location) -> Id {
    let (scope, outer) = (module.arg(call.scope, 2), module.arg(call.scope, SCOPE_INLINED_AT));
    let number = |operand: &Operand| operand.literal().or_else(|| module.index_value(operand.id()?));
    let scope_line = if module.debug_op(scope) == Some(DebugOp::DebugLexicalBlock) { 3 } else { 5 };
    let lines = [(call.debug_line, 3), (call.line, 1), (scope, scope_line)];
    let line = lines.into_iter().find_map(|(inst, index)| number(module.operands(inst).get(index)?)).unwrap_or(0);
    let line = module.debug_number(call.scope, line);
    let mut operands = vec![Ref(module.arg(call.scope, 0)), Literal(DebugOp::DebugInlinedAt), line, Ref(scope)];
    operands.extend(outer.some().map(Ref));
    module.declare(Section::Globals, Op::ExtInst, module.ty(call.scope), &operands)
}
