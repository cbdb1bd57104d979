//! Comdats. The model keeps each one's kind with the symbols that name it.

use rustc_hash::FxHashMap;

use super::{Parser, Read};
use crate::dxil::model::Name;
use crate::dxil::model::keywords::COMDAT_KINDS;

#[derive(Default)]
pub(super) struct Comdats {
    kinds: FxHashMap<Name, u8>,
    /// The token at which each is first used.
    uses: FxHashMap<Name, usize>,
}

impl Parser<'_> {
    fn comdat_name(&mut self) -> Read<Name> {
        if self.eat("$") {
            return self.string().map(Name::from);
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
        self.comdats.kinds.insert(name, kind).map_or(Ok(()), |_| Err(self.defined_twice(token)))
    }

    /// What follows `comdat` on a symbol. Without a name of its own, it has the symbol's.
    pub(super) fn comdat_use(&mut self, symbol: &Name) -> Read<Name> {
        let (keyword, mut name) = (self.at - 1, symbol.clone());
        if self.eat("(") {
            name = self.comdat_name()?;
            self.expect(")")?;
        }
        self.comdats.uses.entry(name.clone()).or_insert(keyword);
        Ok(name)
    }

    pub(super) fn finish_comdats(&mut self) -> Read {
        let Comdats { kinds, uses } = &self.comdats;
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
