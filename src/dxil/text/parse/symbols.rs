//! Globals, the headers of functions, and comdats.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::names::Key;
use super::places::FunctionPlaces;
use super::{Parser, Read};
use crate::dxil::model::keywords::{COMDAT_KINDS, LINKAGES, STORAGES, THREAD_LOCAL_MODES, VISIBILITIES};
use crate::dxil::model::{Attributes, ConstantKind, Function, Global, Symbol, Type, TypeId, Value};

#[derive(Default)]
pub(super) struct Symbols<'a> {
    entries: FxHashMap<Key<'a>, Entry>,
    /// The first use of a name that nothing defines. It is reported last, since the text may prove to be cut short.
    undefined: Option<usize>,
    comdat_kinds: FxHashMap<Cow<'a, [u8]>, u8>,
    /// The token at which each comdat is first used.
    comdat_uses: FxHashMap<Cow<'a, [u8]>, usize>,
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
    fn define_symbol(&mut self, token: usize, ty: TypeId) -> Read<usize> {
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

    /// Also says whether the linkage is that of a declaration.
    fn linkage(&mut self) -> (Symbol, bool) {
        let is_external = matches!(self.peek(), b"external" | b"extern_weak");
        let linkage = if self.eat("external") { 0 } else { self.one_of(LINKAGES.map(|(name, _)| name)).unwrap_or(0) };
        let (visibility, storage) = (
            if self.eat("default") { 0 } else { self.one_of(VISIBILITIES).unwrap_or(0) },
            self.one_of(STORAGES).unwrap_or(0),
        );
        (Symbol { linkage, visibility, storage, ..Symbol::default() }, is_external)
    }

    fn thread_local_mode(&mut self) -> Read<u8> {
        if !self.eat("thread_local") {
            return Ok(0);
        }
        if !self.eat("(") {
            return Ok(1);
        }
        let models = THREAD_LOCAL_MODES.map(|mode| mode.split(['(', ')']).nth(1).unwrap_or_default());
        let mode = self.one_of(models).ok_or_else(|| self.expected("a model of thread-local storage"))?;
        self.expect(")").map(|()| mode)
    }

    /// Reads a section, a comdat or an alignment, and says whether there was one.
    fn placement(&mut self, symbol: &mut Symbol) -> Read<bool> {
        let start = self.at;
        if self.eat("section") {
            symbol.section = self.string()?.into_owned();
        } else if self.eat("align") {
            symbol.alignment = self.alignment()?;
        } else if self.eat("comdat") {
            let name = if self.eat("(") {
                self.comdat_name().and_then(|name| self.expect(")").map(|()| name))?
            } else {
                symbol.name.clone().into()
            };
            symbol.comdat = Some((name.to_vec(), 0));
            self.symbols.comdat_uses.entry(name).or_insert(start);
        }
        Ok(self.at != start)
    }

    pub(super) fn global(&mut self) -> Read {
        let (token, name) = (self.at, self.key()?.name());
        self.expect("=")?;
        let ((symbol, is_external), thread_local) = (self.linkage(), self.thread_local_mode()?);
        let mut symbol = Symbol { name, unnamed_address: self.eat("unnamed_addr"), ..symbol };
        let (space, externally_initialized) = (self.address_space()?, self.eat("externally_initialized"));
        if self.peek() == b"alias" {
            return Err(self.fault(self.at, "DXIL has no aliases"));
        }
        let constant = self.one_of(["global", "constant"]).ok_or_else(|| self.expected("`global` or `constant`"))? == 1;
        let to = self.value_type()?;
        let ty = self.add_type(Type::Pointer { to, space })?;
        let index = self.define_symbol(token, ty)?;
        let initializer = (!is_external).then(|| self.constant(to)).transpose()?;
        while self.eat(",") {
            if !self.placement(&mut symbol)? {
                return Err(self.expected("`section`, `comdat` or `align`"));
            }
        }
        self.module.globals[index] = Global { symbol, ty, constant, thread_local, externally_initialized, initializer };
        Ok(())
    }

    pub(super) fn function(&mut self) -> Read {
        let is_definition = self.peek() == b"define";
        self.at += 1;
        let ((mut symbol, _), convention, mut list) = (self.linkage(), self.convention()?, Attributes::new());
        self.attributes_at(0, &mut list)?;
        let (start, result) = (self.at, self.ty()?);
        self.check_result(start, result)?;
        if !self.peek().starts_with(b"@") {
            return Err(self.expected("the name of the function"));
        }
        let token = self.at;
        symbol.name = self.key()?.name();
        let mut parameters = Vec::new();
        self.enter_function();
        let variadic = self.parameters(|parser| {
            let ty = if is_definition { parser.value_type() } else { parser.parameter_type() }?;
            parameters.push(ty);
            parser.attributes_at(parameters.len() as u32, &mut list)?;
            let name = parser.peek().starts_with(b"%").then_some(parser.at);
            parser.at += usize::from(name.is_some());
            if is_definition { parser.define_local(name, ty).map(drop) } else { Ok(()) }
        })?;
        self.check_intrinsic(token, &symbol.name, parameters.len())?;
        let to = self.add_type(Type::Function { result, parameters, variadic })?;
        let ty = self.add_type(Type::Pointer { to, space: 0 })?;
        let index = self.define_symbol(token, ty)?;
        symbol.unnamed_address = self.eat("unnamed_addr");
        let attributes;
        (attributes, symbol.alignment) = self.function_attributes(list)?;
        while self.placement(&mut symbol)? {}
        let mut function = Function { convention, attributes, ..declaration(symbol, ty) };
        if is_definition {
            self.body(&mut function, index)?;
        }
        self.module.functions[index] = function;
        Ok(())
    }

    /// Tells the two versions apart by the intrinsics whose name or signature has changed.
    fn check_intrinsic(&mut self, token: usize, name: &[u8], parameters: usize) -> Read {
        let Some(name) = name.strip_prefix(b"llvm.") else { return Ok(()) };
        let is_memory = [&b"memcpy.p"[..], b"memmove.p", b"memset.p"].iter().any(|prefix| name.starts_with(prefix));
        let is_new = match name {
            b"dbg.value" => parameters == 3,
            _ => name.starts_with(b"lifetime.") && name.ends_with(b".p0i8") || is_memory && parameters == 4,
        };
        self.is_old |= matches!((name, parameters), (b"dbg.value", 4) | (b"lifetime.start" | b"lifetime.end", _));
        if is_new { Err(self.too_new(token, &format!("{} of this form", self.quote(token)))) } else { Ok(()) }
    }

    fn comdat_name(&mut self) -> Read<Cow<'a, [u8]>> {
        if self.eat("$") {
            return self.string();
        }
        let name = self.peek().strip_prefix(b"$").ok_or_else(|| self.expected("the name of a comdat"))?;
        self.at += 1;
        Ok(name.into())
    }

    pub(super) fn comdat_definition(&mut self) -> Read {
        let (token, name) = (self.at, self.comdat_name()?);
        self.expect("=")?;
        self.expect("comdat")?;
        self.is_old |= self.peek() == b"noduplicates";
        let kind = self.one_of(COMDAT_KINDS).ok_or_else(|| self.expected("a kind of comdat"))?;
        self.symbols.comdat_kinds.insert(name, kind).map_or(Ok(()), |_| Err(self.defined_twice(token)))
    }

    pub(super) fn finish_symbols(&mut self) -> Read {
        if let Some(token) = self.symbols.undefined {
            return Err(self.undefined(token));
        }
        let Symbols { comdat_kinds: kinds, comdat_uses: uses, .. } = &self.symbols;
        if let Some(token) = uses.iter().filter(|(name, _)| !kinds.contains_key(*name)).map(|(_, &token)| token).min() {
            return Err(self.fault(token, "this comdat is never defined"));
        }
        let globals = self.module.globals.iter_mut().map(|global| &mut global.symbol);
        let symbols = globals.chain(self.module.functions.iter_mut().map(|function| &mut function.symbol));
        let comdats = symbols.filter_map(|symbol| symbol.comdat.as_mut());
        comdats.for_each(|(name, kind)| *kind = kinds[&name[..]]);
        Ok(())
    }
}

fn declaration(symbol: Symbol, ty: TypeId) -> Function {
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
