//! Global variables, and the headers of functions.

use rustc_hash::FxHashSet;

use super::{Checked, Invalid, Verifier, require};
use crate::dxil::model::keywords::LINKAGES;
use crate::dxil::model::{Function, Global, Symbol, Type, Value};

/// `taken` are the names so far in the same scope.
pub(super) fn check_name<'a>(name: &'a [u8], taken: &mut FxHashSet<&'a [u8]>) -> Checked {
    if name.is_empty() {
        return Ok(());
    }
    require(!name.contains(&0), "a name holds a zero byte")?;
    require(taken.insert(name), "a name is defined twice")
}

impl Verifier<'_> {
    pub(super) fn symbols(&self) -> Result<(), Invalid> {
        let mut names = FxHashSet::default();
        for (global, index) in self.module.globals.iter().zip(0..) {
            let checked = check_name(&global.symbol.name, &mut names).and_then(|()| self.global(global));
            checked.map_err(self.at_value(Value::Global(index)))?;
        }
        for (function, index) in self.module.functions.iter().zip(0..) {
            let checked = check_name(&function.symbol.name, &mut names).and_then(|()| self.header(function));
            checked.map_err(self.at_value(Value::Function(index)))?;
        }
        Ok(())
    }

    fn global(&self, global: &Global) -> Checked {
        let ty = self.module.pointee(global.ty).0;
        require(self.is_pointer(global.ty) && self.is_value(ty), "no variable can have its type")?;
        let is_array = matches!(self.module[ty], Type::Array(..));
        require(linkage(&global.symbol) != "appending" || is_array, "only an array can be appended to")?;
        if let Some(initializer) = global.initializer {
            require(self.type_of(initializer, &[])? == ty, "its initialiser has another type")?;
        }
        symbol(&global.symbol, global.initializer.is_some())
    }

    fn header(&self, function: &Function) -> Checked {
        const CONVENTIONS: u32 = 1 << 10;
        let module = self.module;
        let signature = module.pointee(function.ty).0;
        require(!matches!(linkage(&function.symbol), "appending" | "common"), "no function can have its linkage")?;
        require(function.convention < CONVENTIONS, "there is no such calling convention")?;
        symbol(&function.symbol, !function.blocks.is_empty())?;
        self.attributes(function.attributes, |index| module.parts(signature).nth(index))?;
        self.attachments(&function.attachments)?;
        if let Some(name) = function.symbol.name.strip_prefix(b"llvm.") {
            require(function.blocks.is_empty(), "an intrinsic cannot have a body")?;
            return require(self.fits_intrinsic(name, signature), "the intrinsic of this name has another signature");
        }
        require(module.parameters(signature).iter().all(|&ty| self.is_value(ty)), "only an intrinsic takes metadata")?;

        let mut names = FxHashSet::default();
        let locals = function.locals.iter().map(|local| &local.name);
        locals.chain(function.blocks.iter().map(|block| &block.name)).try_for_each(|name| check_name(name, &mut names))
    }
}

fn linkage(symbol: &Symbol) -> &'static str {
    LINKAGES[usize::from(symbol.linkage)].0
}

fn symbol(symbol: &Symbol, is_defined: bool) -> Checked {
    match linkage(symbol) {
        "" => {}
        "extern_weak" => require(!is_defined, "a definition cannot have its linkage")?,
        _ => require(is_defined, "a declaration cannot have its linkage")?,
    }
    require(!symbol.is_internal() || symbol.visibility == 0, "what is internal has no visibility")?;
    let is_sound = |(name, kind): &(Vec<u8>, u8)| is_defined && *kind != 0 && !name.is_empty() && !name.contains(&0);
    require(symbol.comdat.as_ref().is_none_or(is_sound), "its comdat lacks a name, a kind or a definition")
}
