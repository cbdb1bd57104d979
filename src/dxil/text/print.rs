//! Prints the model as LLVM 3.7 prints a module.

use std::fmt::{self, Display, Write};

use super::print_values::{Escaped, Identifier};
use crate::dxil::Error;
use crate::dxil::model::keywords::{ATTRIBUTES, COMDAT_KINDS, LINKAGES, STORAGES, THREAD_LOCAL_MODES, VISIBILITIES};
use crate::dxil::model::{
    Attribute, AttributesId, Function, Global, Interner, Local, Module, Reachable, Symbol, Type, Value, WHOLE_FUNCTION,
};

/// Fails if the text would be longer than `limit`.
pub(crate) fn print(module: &Module, limit: usize) -> Result<String, Error> {
    print_for(Reader::Person, module, limit)
}

/// The same module in a layout that LLVM parses faster.
pub(crate) fn print_for_llvm(module: &Module, limit: usize) -> Result<String, Error> {
    print_for(Reader::Llvm, module, limit)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reader {
    Person,
    /// It pays dearly for each node that is used before it is defined, so metadata comes first and locations in line.
    Llvm,
}

fn print_for(reader: Reader, module: &Module, limit: usize) -> Result<String, Error> {
    let reachable = Reachable::new(module, reader == Reader::Person);
    let mut printer = Printer::new(module, &reachable, reader, limit);
    printer.module(&reachable).map(|()| printer.text).map_err(|_| Error::Expansion { limit })
}

/// Numbers for what has no name. Those with a name get one that is never printed.
pub(super) fn number_unnamed<'a>(names: impl Iterator<Item = &'a [u8]>, next: &mut u32) -> Vec<u32> {
    names.map(|name| std::mem::replace(next, *next + u32::from(name.is_empty()))).collect()
}

pub(super) struct Printer<'a> {
    pub(super) module: &'a Module,
    pub(super) text: String,
    pub(super) reader: Reader,
    limit: usize,
    pub(super) struct_numbers: Vec<u32>,
    /// For the globals, then the functions.
    pub(super) symbol_numbers: Vec<u32>,
    pub(super) node_numbers: Vec<u32>,
    groups: Interner<&'a [Attribute]>,
    /// Of the function that is being printed.
    pub(super) locals: &'a [Local],
    pub(super) local_numbers: Vec<u32>,
    pub(super) block_labels: Vec<String>,
}

impl Write for Printer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(text);
        if self.text.len() <= self.limit { Ok(()) } else { Err(fmt::Error) }
    }
}

impl<'a> Printer<'a> {
    pub(super) fn new(module: &'a Module, reachable: &Reachable, reader: Reader, limit: usize) -> Self {
        let mut node_numbers = vec![0; module.metadata.len()];
        for (id, number) in reachable.preorder.iter().filter(|&&id| module[id].is_node()).zip(0..) {
            node_numbers[id.index()] = number;
        }
        let mut struct_numbers = vec![0; module.structs.len()];
        for (index, number) in structs(module, reachable).filter(|&it| module.structs[it].name.is_empty()).zip(0..) {
            struct_numbers[index] = number;
        }
        Self {
            module,
            text: String::new(),
            reader,
            limit,
            struct_numbers,
            symbol_numbers: number_unnamed(module.symbols().map(|symbol| &symbol.name[..]), &mut 0),
            node_numbers,
            groups: Interner::default(),
            locals: &[],
            local_numbers: Vec::new(),
            block_labels: Vec::new(),
        }
    }

    /// Prints `items` with commas between them.
    pub(super) fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        for (index, item) in items.into_iter().enumerate() {
            self.write_str(if index == 0 { "" } else { ", " })?;
            print(self, item)?;
        }
        Ok(())
    }

    /// Prints a keyword that is not empty, and a space.
    pub(super) fn keyword(&mut self, keyword: &str) -> fmt::Result {
        if keyword.is_empty() { Ok(()) } else { write!(self, "{keyword} ") }
    }

    pub(super) fn when(&mut self, condition: bool, text: impl Display) -> fmt::Result {
        if condition { write!(self, "{text}") } else { Ok(()) }
    }

    fn module(&mut self, reachable: &Reachable) -> fmt::Result {
        let module = self.module;
        self.when(!module.layout.is_empty(), format_args!("target datalayout = \"{}\"\n", Escaped(&module.layout)))?;
        self.when(!module.triple.is_empty(), format_args!("target triple = \"{}\"\n", Escaped(&module.triple)))?;
        self.struct_definitions(reachable)?;
        self.comdats()?;
        self.when(!module.globals.is_empty(), '\n')?;
        module.globals.iter().zip(0..).try_for_each(|(global, index)| self.global(global, index))?;

        if self.reader == Reader::Llvm {
            self.all_metadata(reachable)?;
        }
        for list in module.attribute_lists() {
            self.group(Some(list));
        }
        module.functions.iter().zip(0..).try_for_each(|(function, index)| self.function(function, index))?;
        self.attribute_groups()?;
        if self.reader == Reader::Person { self.all_metadata(reachable) } else { Ok(()) }
    }

    fn struct_definitions(&mut self, reachable: &Reachable) -> fmt::Result {
        let module = self.module;
        let mut structs: Vec<_> = structs(module, reachable).collect();
        structs.sort_by_key(|&index| !module.structs[index].name.is_empty());
        self.when(!structs.is_empty(), '\n')?;
        for index in structs {
            self.struct_name(index)?;
            self.write_str(" = type ")?;
            match &module.structs[index].fields {
                Some(fields) => self.fields(fields)?,
                None => self.write_str("opaque")?,
            }
            self.write_char('\n')?;
        }
        Ok(())
    }

    fn comdats(&mut self) -> fmt::Result {
        let mut comdats = Interner::default();
        self.module.symbols().filter_map(|symbol| symbol.comdat.as_ref()).for_each(|comdat| _ = comdats.intern(comdat));
        comdats.iter().try_for_each(|(name, kind)| {
            write!(self, "\n${} = comdat {}\n", Identifier(name), COMDAT_KINDS[usize::from(*kind)])
        })
    }

    fn linkage(&mut self, symbol: &Symbol) -> fmt::Result {
        self.keyword(LINKAGES[usize::from(symbol.linkage)].0)?;
        self.keyword(VISIBILITIES[usize::from(symbol.visibility)])?;
        self.keyword(STORAGES[usize::from(symbol.storage)])
    }

    /// The section, the comdat and the alignment.
    fn placement(&mut self, symbol: &Symbol, separator: &str) -> fmt::Result {
        self.when(!symbol.section.is_empty(), format_args!("{separator}section \"{}\"", Escaped(&symbol.section)))?;
        if let Some((name, _)) = &symbol.comdat {
            write!(self, "{separator}comdat")?;
            self.when(*name != symbol.name, format_args!("(${})", Identifier(name)))?;
        }
        self.when(symbol.alignment != 0, format_args!("{separator}align {}", symbol.alignment))
    }

    fn global(&mut self, global: &Global, index: u32) -> fmt::Result {
        let (ty, space) = self.module.pointee(global.ty);
        self.value(Value::Global(index))?;
        self.write_str(" = ")?;
        self.when(global.initializer.is_none() && global.symbol.linkage == 0, "external ")?;
        self.linkage(&global.symbol)?;
        self.keyword(THREAD_LOCAL_MODES[usize::from(global.thread_local)])?;
        self.when(global.symbol.unnamed_address, "unnamed_addr ")?;
        self.when(space != 0, format_args!("addrspace({space}) "))?;
        self.when(global.externally_initialized, "externally_initialized ")?;
        self.write_str(if global.constant { "constant " } else { "global " })?;
        match global.initializer {
            Some(initializer) => self.typed_as(ty, initializer)?,
            None => self.ty(ty)?,
        }
        self.placement(&global.symbol, ", ")?;
        self.write_char('\n')
    }

    fn function(&mut self, function: &'a Function, index: u32) -> fmt::Result {
        let module = self.module;
        let Type::Function { result, parameters, variadic } = &module[module.pointee(function.ty).0] else {
            unreachable!("a function has a function type");
        };
        self.enter(function, parameters.len());
        self.attribute_comment(function.attributes)?;
        self.write_str(if function.blocks.is_empty() { "declare " } else { "define " })?;
        self.linkage(&function.symbol)?;
        self.convention_and_result_attributes(function.convention, function.attributes)?;
        self.typed_as(*result, Value::Function(index))?;
        self.write_char('(')?;
        self.list(parameters.iter().zip(0..), |printer, (&ty, index)| {
            printer.ty(ty)?;
            printer.parameter_attributes(function.attributes, index + 1)?;
            let name = function.locals.get(index as usize).map_or(&[][..], |local| &local.name);
            printer.when(!name.is_empty(), format_args!(" %{}", Identifier(name)))
        })?;
        self.when(*variadic, if parameters.is_empty() { "..." } else { ", ..." })?;
        self.write_char(')')?;
        self.when(function.symbol.unnamed_address, " unnamed_addr")?;
        self.group_reference(function.attributes)?;
        self.placement(&function.symbol, " ")?;
        self.attachments(&function.attachments, " ")?;
        if !function.blocks.is_empty() {
            self.body(function)?;
        }
        self.write_char('\n')
    }

    fn attributes_at(&self, list: Option<AttributesId>, index: u32) -> &'a [Attribute] {
        let sets = list.map_or(&[][..], |list| &self.module[list]);
        sets.binary_search_by_key(&index, |(at, _)| *at).map_or(&[], |found| &sets[found].1)
    }

    fn attribute_comment(&mut self, list: Option<AttributesId>) -> fmt::Result {
        self.write_char('\n')?;
        let set = self.attributes_at(list, WHOLE_FUNCTION);
        let keywords = &set[..set.partition_point(|attribute| !matches!(attribute, Attribute::Text(..)))];
        if keywords.is_empty() {
            return Ok(());
        }
        self.write_str("; Function Attrs:")?;
        keywords.iter().try_for_each(|attribute| write!(self, " {}", Spelt(attribute, false)))?;
        self.write_char('\n')
    }

    pub(super) fn convention_and_result_attributes(&mut self, code: u32, list: Option<AttributesId>) -> fmt::Result {
        match code {
            0 => {}
            8 => self.keyword("fastcc")?,
            9 => self.keyword("coldcc")?,
            _ => write!(self, "cc{code} ")?,
        }
        self.attributes_at(list, 0).iter().try_for_each(|attribute| write!(self, "{} ", Spelt(attribute, false)))
    }

    pub(super) fn parameter_attributes(&mut self, list: Option<AttributesId>, index: u32) -> fmt::Result {
        self.attributes_at(list, index).iter().try_for_each(|attribute| write!(self, " {}", Spelt(attribute, false)))
    }

    fn group(&mut self, list: Option<AttributesId>) -> Option<u32> {
        let set = self.attributes_at(list, WHOLE_FUNCTION);
        (!set.is_empty()).then(|| self.groups.intern(set))
    }

    pub(super) fn group_reference(&mut self, list: Option<AttributesId>) -> fmt::Result {
        self.group(list).map_or(Ok(()), |number| write!(self, " #{number}"))
    }

    fn attribute_groups(&mut self) -> fmt::Result {
        for (number, set) in std::mem::take(&mut self.groups).iter().enumerate() {
            write!(self, "{}attributes #{number} = {{", if number == 0 { "\n" } else { "" })?;
            set.iter().try_for_each(|attribute| write!(self, " {}", Spelt(attribute, true)))?;
            self.write_str(" }\n")?;
        }
        Ok(())
    }
}

fn structs(module: &Module, reachable: &Reachable) -> impl Iterator<Item = usize> {
    reachable
        .types
        .iter()
        .filter_map(|&ty| if let Type::Struct(index) = module[ty] { Some(index as usize) } else { None })
}

/// An attribute, and whether it stands in a group.
struct Spelt<'a>(&'a Attribute, bool);

impl Display for Spelt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Attribute::Keyword(index) => f.write_str(ATTRIBUTES[usize::from(*index)].0),
            Attribute::Number(index, number) => match ATTRIBUTES[usize::from(*index)].0 {
                name if self.1 => write!(f, "{name}={number}"),
                "align" => write!(f, "align {number}"),
                name => write!(f, "{name}({number})"),
            },
            Attribute::Text(key, value) if value.is_empty() => write!(f, "\"{}\"", Escaped(key)),
            Attribute::Text(key, value) => write!(f, "\"{}\"=\"{}\"", Escaped(key), Escaped(value)),
        }
    }
}
