//! The definitions of globals, and the headers of functions.

use super::symbols::declaration;
use super::{Parser, Read};
use crate::dxil::model::keywords::{LINKAGES, STORAGES, THREAD_LOCAL_MODES, VISIBILITIES};
use crate::dxil::model::{Attributes, Function, Global, Symbol, Type};

impl Parser<'_> {
    /// Also says whether the linkage is that of a declaration.
    pub(super) fn linkage(&mut self) -> (Symbol, bool) {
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
            symbol.comdat = Some((self.comdat_use(&symbol.name)?, 0));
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
        let stated;
        (stated, symbol.alignment) = self.function_attributes(list)?;
        let attributes = self.intrinsic_attributes(&symbol.name).or(stated);
        while self.placement(&mut symbol)? {}
        let mut function = Function { convention, attributes, ..declaration(symbol, ty) };
        if is_definition {
            self.body(&mut function, index)?;
        }
        self.module.functions[index] = function;
        Ok(())
    }
}
