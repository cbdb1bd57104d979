//! Decodes bitcode to the model. It checks every index and the shape of every record, and leaves the rest, such as
//! the types of operands, to the verifier.

mod constants;
mod function;
mod instruction;
mod metadata;
mod types;

use rustc_hash::FxHashMap;

use super::codes::{attribute, block, decode_alignment, module, name};
use super::stream_reader::{Decoded, Entry, Record, Records, Stream};
use crate::dxil::Error;
use crate::dxil::model::keywords::{
    ATTRIBUTES, BINARIES, COMDAT_KINDS, LINKAGES, STORAGES, THREAD_LOCAL_MODES, VISIBILITIES, flags_of,
};
use crate::dxil::model::{
    Attribute, AttributesId, Function, Global, MetadataId, Module, Name, Operation, Symbol, Type, TypeId, Value,
};
use crate::dxil::opcode::{Flags, Opcode, Predicate};

pub(in crate::dxil) fn read(bytes: &[u8]) -> Result<Module, Error> {
    let mut reader = Reader { stream: Stream::new(bytes), module: Module::default(), tables: Tables::default() };
    match reader.file() {
        Ok(()) => Ok(reader.module),
        Err(cause) => Err(Error::Bitcode { offset: reader.stream.byte_offset(), cause }),
    }
}

struct Reader<'a> {
    stream: Stream<'a>,
    module: Module,
    tables: Tables,
}

/// What the numbers in records stand for.
#[derive(Default)]
struct Tables {
    groups: FxHashMap<u64, (u32, Vec<Attribute>)>,
    attribute_lists: Vec<AttributesId>,
    types: Vec<TypeId>,
    /// How deep each constant of the model nests.
    constant_depths: Vec<usize>,
    sections: Vec<Name>,
    comdats: Vec<(Name, u8)>,
    values: Vec<Value>,
    /// Each is `Value::Metadata`, or within a function `Value::LocalMetadata`.
    metadata: Vec<Value>,
    kinds: FxHashMap<u64, Name>,
    locations: FxHashMap<[u64; 4], MetadataId>,
    /// The number of each global's initializer, plus one.
    initializers: Vec<u64>,
    /// The functions whose bodies are still to come, in order.
    bodies: std::collections::VecDeque<usize>,
}

fn look_up<'a, T>(table: &'a [T], index: u64, what: &str) -> Decoded<&'a T> {
    usize::try_from(index).ok().and_then(|index| table.get(index)).ok_or_else(|| format!("there is no {what} {index}"))
}

/// For the numbers that count from one, where zero is none.
fn look_up_optional<T: Clone>(table: &[T], number: u64, what: &str) -> Decoded<Option<T>> {
    number.checked_sub(1).map(|index| look_up(table, index, what).cloned()).transpose()
}

/// An index into a table of keywords.
fn keyword<T>(table: &[T], index: u64, what: &str) -> Decoded<u8> {
    look_up(table, index, what).map(|_| index as u8)
}

fn narrow(field: u64) -> Decoded<u32> {
    u32::try_from(field).map_err(|_| format!("{field} is too large for its field"))
}

fn alignment(field: u64) -> Decoded<u32> {
    decode_alignment(field).ok_or_else(|| format!("there is no alignment with code {field}"))
}

fn text(fields: &[u64]) -> Vec<u8> {
    fields.iter().map(|&field| field as u8).collect()
}

fn malformed(what: &str, record: &Record) -> String {
    format!("{what} with code {} and {} fields is not one that DXIL has", record.code, record.fields.len())
}

/// The first fields of a record, of which those after `required` read as zero where they are missing.
fn padded<const N: usize>(record: &Record, required: usize) -> Decoded<[u64; N]> {
    let fields = std::array::from_fn(|index| record.fields.get(index).copied().unwrap_or(0));
    if record.fields.len() < required { Err(malformed("a record", record)) } else { Ok(fields) }
}

fn flags(opcode: Opcode, bits: u64) -> Flags {
    flags_of(opcode).iter().zip(0..).filter(|(_, bit)| bits >> bit & 1 != 0).map(|(&(_, flag), _)| flag).collect()
}

fn compare(predicate: u64, bits: u64) -> Decoded<Operation> {
    let predicate = Predicate::from_code(predicate).ok_or_else(|| format!("there is no predicate {predicate}"))?;
    Ok(Operation::Compare(predicate, flags(if predicate.is_float() { Opcode::FCmp } else { Opcode::ICmp }, bits)))
}

impl Reader<'_> {
    fn file(&mut self) -> Decoded<()> {
        self.stream.magic()?;
        let mut room = Vec::new();
        let Some(Entry::Block(block::MODULE)) = self.stream.next(&mut room)? else {
            return Err("it does not start with a module of LLVM 3.7".into());
        };
        while let Some(entry) = self.stream.next(&mut room)? {
            match entry {
                Entry::Record(record) => self.module_record(&record)?,
                Entry::Block(id) => self.module_block(id)?,
            }
        }
        for (global, &number) in self.module.globals.iter_mut().zip(&self.tables.initializers) {
            global.initializer = look_up_optional(&self.tables.values, number, "value")?;
        }
        match self.tables.bodies.len() {
            0 if self.stream.is_at_end() => Ok(()),
            0 => Err("data follows the module".into()),
            missing => Err(format!("{missing} function bodies are missing")),
        }
    }

    fn module_block(&mut self, id: u64) -> Decoded<()> {
        match id {
            block::ATTRIBUTE_GROUPS => self.records(Self::attribute_group),
            block::ATTRIBUTE_LISTS => self.records(Self::attribute_list),
            block::TYPES => self.types(),
            block::CONSTANTS => self.constants(),
            block::METADATA => self.metadata(None),
            block::NAMES => self.records(Self::symbol_name),
            block::FUNCTION => self.function(),
            _ => self.other_block(id),
        }
    }

    /// The order of use lists means nothing to a shader.
    fn other_block(&mut self, id: u64) -> Decoded<()> {
        if id != block::USE_LISTS {
            return Err(format!("a block with id {id} does not belong here"));
        }
        self.stream.skip_block();
        Ok(())
    }

    /// Reads a block that holds nothing but records.
    fn records(&mut self, mut read: impl FnMut(&mut Self, &Record) -> Decoded<()>) -> Decoded<()> {
        let mut room = Vec::new();
        while let Some(record) = self.stream.next_record(&mut room)? {
            read(self, &record)?;
        }
        Ok(())
    }

    fn module_record(&mut self, record: &Record) -> Decoded<()> {
        match (record.code, record.fields) {
            (module::VERSION, [module::RELATIVE_IDS]) => {}
            (module::VERSION, [version]) => return Err(format!("module version {version} is not that of LLVM 3.7")),
            (module::TRIPLE, fields) => self.module.triple = text(fields),
            (module::LAYOUT, fields) => self.module.layout = text(fields),
            (module::SECTION, fields) => self.tables.sections.push(text(fields)),
            (module::COMDAT, [kind, _, name @ ..]) => {
                self.tables.comdats.push((text(name), keyword(&COMDAT_KINDS, *kind, "kind of comdat")?));
            }
            (module::GLOBAL, _) => self.global(record)?,
            (module::FUNCTION, _) => self.declaration(record)?,
            _ => return Err(malformed("a module record", record)),
        }
        Ok(())
    }

    fn symbol(&self, [linkage, align, section, visibility, unnamed, storage, comdat]: [u64; 7]) -> Decoded<Symbol> {
        let known = LINKAGES.iter().position(|&(_, code)| code == linkage);
        Ok(Symbol {
            name: Name::new(),
            linkage: known.ok_or_else(|| format!("there is no linkage {linkage}"))? as u8,
            visibility: keyword(&VISIBILITIES, visibility, "visibility")?,
            storage: keyword(&STORAGES, storage, "storage class")?,
            unnamed_address: unnamed != 0,
            alignment: alignment(align)?,
            section: look_up_optional(&self.tables.sections, section, "section")?.unwrap_or_default(),
            comdat: look_up_optional(&self.tables.comdats, comdat, "comdat")?,
        })
    }

    fn global(&mut self, record: &Record) -> Decoded<()> {
        let [
            ty,
            bits,
            initializer,
            linkage,
            align,
            section,
            visibility,
            thread_local,
            unnamed,
            external,
            storage,
            comdat,
        ] = padded(record, 6)?;
        let mut ty = self.ty(ty)?;
        if bits & module::EXPLICIT_TYPE != 0 {
            ty = self.module.add_type(Type::Pointer { to: ty, space: narrow(bits >> 2)? });
        }
        self.tables.values.push(Value::Global(self.module.globals.len() as u32));
        self.tables.initializers.push(initializer);
        self.module.globals.push(Global {
            symbol: self.symbol([linkage, align, section, visibility, unnamed, storage, comdat])?,
            ty,
            constant: bits & 1 != 0,
            thread_local: keyword(&THREAD_LOCAL_MODES, thread_local, "thread-local mode")?,
            externally_initialized: external != 0,
            initializer: None,
        });
        Ok(())
    }

    fn declaration(&mut self, record: &Record) -> Decoded<()> {
        let [ty, convention, is_declaration, linkage, attributes, align, section, visibility, rest @ ..] =
            padded::<15>(record, 8)?;
        let [0, unnamed, 0, storage, comdat, 0, 0] = rest else {
            return Err("DXIL has no garbage collectors, personalities, prefixes or prologues".into());
        };
        let signature = self.module.pointee(self.ty(ty)?).0;
        if !matches!(self.module[signature], Type::Function { .. }) {
            return Err(format!("type {ty} is not that of a function"));
        }
        if is_declaration == 0 {
            self.tables.bodies.push_back(self.module.functions.len());
        }
        self.tables.values.push(Value::Function(self.module.functions.len() as u32));
        let function = Function {
            symbol: self.symbol([linkage, align, section, visibility, unnamed, storage, comdat])?,
            ty: self.module.add_type(Type::Pointer { to: signature, space: 0 }),
            convention: narrow(convention)?,
            attributes: look_up_optional(&self.tables.attribute_lists, attributes, "list of attributes")?,
            attachments: Vec::new(),
            locals: Vec::new(),
            blocks: Vec::new(),
        };
        self.module.functions.push(function);
        Ok(())
    }

    fn symbol_name(&mut self, record: &Record) -> Decoded<()> {
        let (name::VALUE, [number, name @ ..]) = (record.code, record.fields) else {
            return Err(malformed("a name", record));
        };
        match *look_up(&self.tables.values, *number, "value")? {
            Value::Global(index) => self.module.globals[index as usize].symbol.name = text(name),
            Value::Function(index) => self.module.functions[index as usize].symbol.name = text(name),
            _ => return Err(format!("value {number} is a constant, and cannot have a name")),
        }
        Ok(())
    }

    fn attribute_group(&mut self, record: &Record) -> Decoded<()> {
        let (attribute::GROUP, [number, index, fields @ ..]) = (record.code, record.fields) else {
            return Err(malformed("a group of attributes", record));
        };
        let known = |code| {
            let index = ATTRIBUTES.iter().position(|&(_, known)| known == code);
            index.map(|index| index as u8).ok_or_else(|| format!("there is no attribute {code}"))
        };
        let (mut set, mut fields) = (Vec::new(), fields.iter().copied());
        while let Some(kind) = fields.next() {
            let mut string = || fields.by_ref().take_while(|&field| field != 0).map(|field| field as u8).collect();
            set.push(match kind {
                attribute::KEY => Attribute::Text(string(), Name::new()),
                attribute::KEY_AND_VALUE => Attribute::Text(string(), string()),
                attribute::KEYWORD => Attribute::Keyword(known(fields.next().unwrap_or(0))?),
                attribute::NUMBER => Attribute::Number(known(fields.next().unwrap_or(0))?, fields.next().unwrap_or(0)),
                _ => return Err(format!("there is no kind of attribute {kind}")),
            });
        }
        set.sort();
        self.tables.groups.insert(*number, (narrow(*index)?, set));
        Ok(())
    }

    fn attribute_list(&mut self, record: &Record) -> Decoded<()> {
        if record.code != attribute::LIST {
            return Err(malformed("a list of attributes", record));
        }
        let group = |number| {
            self.tables.groups.get(number).cloned().ok_or_else(|| format!("there is no group of attributes {number}"))
        };
        let mut list: Vec<_> = record.fields.iter().map(group).collect::<Decoded<_>>()?;
        list.sort();
        self.tables.attribute_lists.push(AttributesId(self.module.attributes.intern(list)));
        Ok(())
    }

    /// The operation's operands have type `ty`.
    fn binary(&self, code: u64, bits: u64, ty: TypeId) -> Decoded<Operation> {
        let lane = if let Type::Vector(_, lane) = self.module[ty] { lane } else { ty };
        let &(int, float) = look_up(&BINARIES, code, "binary operation")?;
        let opcode = if matches!(self.module[lane], Type::Int(_)) { int } else { float.unwrap_or(int) };
        Ok(Operation::Binary(opcode, flags(opcode, bits)))
    }
}
