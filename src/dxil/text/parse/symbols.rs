//! The table of globals and functions, which may be used before they are defined.

use rustc_hash::FxHashMap;

use super::names::Key;
use super::places::FunctionPlaces;
use super::{Parser, Read};
use crate::dxil::model::keywords::LINKAGES;
use crate::dxil::model::{ConstantKind, Function, Global, Symbol, Type, TypeId, Value};

#[derive(Default)]
pub(super) struct Symbols<'a> {
    entries: FxHashMap<Key<'a>, Entry>,
    /// The first use of a name that nothing defines. It is reported last, since the text may prove to be cut short.
    undefined: Option<usize>,
}

struct Entry {
    value: Value,
    /// The token of its name in its definition.
    definition: usize,
    /// Known once that has been read.
    ty: Option<TypeId>,
    /// Each token that named it before then, with the type stated there.
    early_uses: Vec<(usize, TypeId)>,
}

impl<'a> Parser<'a> {
    /// Only its linkage is known until its definition is read.
    pub(super) fn announce_global(&mut self, token: usize) -> Read {
        if self.announce(token, Value::Global(self.module.globals.len() as u32)) {
            let (symbol, ty) = (self.reread(token + 2, |parser| Ok(parser.linkage().0))?, self.add_type(Type::Void)?);
            let global = Global {
                symbol,
                ty,
                constant: false,
                thread_local: 0,
                externally_initialized: false,
                initializer: None,
            };
            self.module.globals.push(global);
            self.places.globals.push(self.tokens.offset(token) as u32);
        }
        Ok(())
    }

    pub(super) fn announce_function(&mut self, token: usize) -> Read {
        if self.announce(token, Value::Function(self.module.functions.len() as u32)) {
            let ty = self.add_type(Type::Void)?;
            self.module.functions.push(declaration(Symbol::default(), ty));
            self.places.functions.push(FunctionPlaces { name: self.tokens.offset(token) as u32, ..Default::default() });
        }
        Ok(())
    }

    /// Says whether the name is sound and new. What is wrong with any other is reported in its turn.
    fn announce(&mut self, definition: usize, value: Value) -> bool {
        let entry = Entry { value, definition, ty: None, early_uses: Vec::new() };
        let key = Key::new(&self.tokens.get(definition)[1..]);
        key.is_some_and(|key| self.symbols.entries.entry(key).or_insert(entry).definition == definition)
    }

    pub(super) fn may_be_null(&self, global: u32) -> bool {
        LINKAGES[usize::from(self.module.globals[global as usize].symbol.linkage)].0 == "extern_weak"
    }

    /// A use of a global or a function.
    pub(super) fn symbol(&mut self, stated: TypeId) -> Read<Value> {
        let (token, key) = (self.at, self.key()?);
        let Some(entry) = self.symbols.entries.get_mut(&key) else {
            self.symbols.undefined.get_or_insert(token);
            return Ok(self.module.add_constant(stated, ConstantKind::Undef));
        };
        let value = entry.value;
        match entry.ty {
            Some(ty) => self.check_type(token, ty, stated)?,
            None if entry.early_uses.last().is_some_and(|&(_, ty)| ty == stated) => {}
            None => entry.early_uses.push((token, stated)),
        }
        Ok(value)
    }

    /// Gives the index of the global or the function whose name is `token`.
    pub(super) fn define_symbol(&mut self, token: usize, ty: TypeId) -> Read<usize> {
        let key = self.key_at(token)?;
        let entry = self.symbols.entries.get_mut(&key).filter(|entry| entry.definition == token);
        let Some(Entry { value: Value::Global(index) | Value::Function(index), ty: known, early_uses, .. }) = entry
        else {
            return Err(self.defined_twice(token));
        };
        *known = Some(ty);
        let (index, early_uses) = (*index as usize, std::mem::take(early_uses));
        early_uses.into_iter().try_for_each(|(token, stated)| self.check_type(token, ty, stated)).map(|()| index)
    }

    pub(super) fn finish_symbols(&self) -> Read {
        self.symbols.undefined.map_or(Ok(()), |token| Err(self.undefined(token)))
    }
}

pub(super) fn declaration(symbol: Symbol, ty: TypeId) -> Function {
    Function {
        symbol,
        ty,
        convention: 0,
        attributes: None,
        attachments: Vec::new(),
        locals: Vec::new(),
        blocks: Vec::new(),
    }
}
