//! Encodes the model. Everything is numbered in the order of use, so equal modules give equal bytes.

mod constants;
mod function;
mod metadata;
mod numbers;

use numbers::Numbers;

use super::Encoding::{Array, Char6, Fixed, Literal, Variable};
use super::codes::{attribute, block, encode_alignment, module, name, ty};
use super::stream_writer::Stream;
use crate::dxil::model::keywords::{ATTRIBUTES, BINARIES, CASTS, LINKAGES, flags_of};
use crate::dxil::model::{
    Attribute, AttributesId, Fields, Function, Global, Interner, Metadata, Module, Name, Operation, Reachable, Symbol,
    Type, TypeId,
};
use crate::dxil::opcode::{Flags, Opcode};

pub(in crate::dxil) fn write(module: &Module) -> Vec<u8> {
    let reachable = Reachable::new(module, false);
    let mut writer = Writer {
        module,
        stream: Stream::new(),
        type_numbers: vec![None; module.types.len()],
        type_width: (reachable.types.len() + 1).next_power_of_two().ilog2().max(1),
        attribute_lists: Numbers::new(module.attributes.len()),
        constants: Numbers::new(module.constants.len()),
        module_constants: 0,
        parameters: 0,
        metadata_numbers: vec![0; module.metadata.len()],
        metadata_count: reachable.postorder.len() as u64,
        kinds: Interner::default(),
    };
    writer.module(&reachable);
    writer.stream.finish()
}

struct Writer<'a> {
    module: &'a Module,
    stream: Stream,
    type_numbers: Vec<Option<u64>>,
    /// Enough bits for any type's number.
    type_width: u32,
    attribute_lists: Numbers,
    /// The module's constants, then those of the function that is being written.
    constants: Numbers,
    module_constants: usize,
    /// How many parameters that function has. Their numbers come before those of its constants.
    parameters: usize,
    metadata_numbers: Vec<u64>,
    metadata_count: u64,
    /// The names of attachments.
    kinds: Interner<&'a [u8]>,
}

/// What symbols refer to by a number that counts from one.
#[derive(Default)]
struct Placements<'a> {
    sections: Interner<&'a Name>,
    comdats: Interner<&'a (Name, u8)>,
}

impl Placements<'_> {
    fn of(&self, symbol: &Symbol) -> (u64, u64) {
        let number = |index: Option<usize>| index.map_or(0, |index| index as u64 + 1);
        (
            number(self.sections.find(&&symbol.section)),
            number(symbol.comdat.as_ref().and_then(|it| self.comdats.find(&it))),
        )
    }
}

impl<'a> Writer<'a> {
    fn module(&mut self, reachable: &Reachable) {
        let module = self.module;
        self.stream.enter(block::MODULE, &[&[Fixed(3), Array, Fixed(7)]]);
        self.stream.record(module::VERSION, &[module::RELATIVE_IDS]);
        self.attributes();
        self.types(&reachable.types);

        let in_metadata = reachable.postorder.iter().filter_map(|&id| match module[id] {
            Metadata::Value(value) => Some(value),
            _ => None,
        });
        self.number_constants(module.globals.iter().filter_map(|global| global.initializer).chain(in_metadata));
        self.module_constants = self.constants.ids().len();
        self.symbols();
        self.constants(0);
        self.metadata(&reachable.postorder);
        self.kinds();
        self.names(module.symbols().zip(0..).map(|(symbol, number)| (&symbol.name, name::VALUE, number)));
        for function in module.functions.iter().filter(|function| !function.blocks.is_empty()) {
            self.function(function);
        }
        self.stream.leave();
    }

    fn attributes(&mut self) {
        let module = self.module;
        module.attribute_lists().for_each(|list| self.attribute_lists.add(list.0));
        if self.attribute_lists.ids().is_empty() {
            return;
        }
        let mut groups = Interner::default();
        let numbered =
            |&list: &u32| module[AttributesId(list)].iter().map(|set| u64::from(groups.intern(set)) + 1).collect();
        let lists: Vec<Vec<u64>> = self.attribute_lists.ids().iter().map(numbered).collect();

        self.stream.enter(block::ATTRIBUTE_GROUPS, &[]);
        for ((index, set), number) in groups.iter().zip(1..) {
            let mut fields = vec![number, u64::from(*index)];
            set.iter().for_each(|attribute| encode_attribute(attribute, &mut fields));
            self.stream.record(attribute::GROUP, &fields);
        }
        self.stream.leave();
        self.stream.enter(block::ATTRIBUTE_LISTS, &[]);
        lists.iter().for_each(|list| self.stream.record(attribute::LIST, list));
        self.stream.leave();
    }

    fn attribute_list(&self, list: Option<AttributesId>) -> u64 {
        list.and_then(|list| self.attribute_lists.find(list.0)).map_or(0, |index| index as u64 + 1)
    }

    fn types(&mut self, used: &[TypeId]) {
        let (mut order, mut open) = (Vec::new(), vec![false; self.module.structs.len()]);
        used.iter().for_each(|&ty| self.number_type(ty, &mut order, &mut open));
        let reference = Fixed(self.type_width);
        let abbreviations: [&[_]; 4] = [
            &[Literal(ty::POINTER), reference, Fixed(2)],
            &[Literal(ty::STRUCT_NAME), Array, Char6],
            &[Literal(ty::STRUCT_NAME), Array, Fixed(8)],
            &[Fixed(5), Fixed(1), Array, reference],
        ];
        self.stream.enter(block::TYPES, &abbreviations);
        self.stream.record(ty::COUNT, &[order.len() as u64]);
        order.into_iter().for_each(|ty| self.type_record(ty));
        self.stream.leave();
    }

    /// A type follows its parts, except that a named struct may be used while it is `open`.
    fn number_type(&mut self, ty: TypeId, order: &mut Vec<TypeId>, open: &mut [bool]) {
        let is_open =
            matches!(self.module[ty], Type::Struct(index) if std::mem::replace(&mut open[index as usize], true));
        if is_open || self.type_numbers[ty.index()].is_some() {
            return;
        }
        self.module.parts(ty).for_each(|part| self.number_type(part, order, open));
        self.type_numbers[ty.index()].get_or_insert_with(|| {
            order.push(ty);
            order.len() as u64 - 1
        });
    }

    fn ty(&self, ty: TypeId) -> u64 {
        self.type_numbers[ty.index()].expect("every type in use is numbered")
    }

    fn type_record(&mut self, id: TypeId) {
        let module = self.module;
        let with_parts =
            |first: bool| [first.into()].into_iter().chain(module.parts(id).map(|part| self.ty(part))).collect();
        let (code, fields): (_, Vec<u64>) = match &module[id] {
            Type::Void => (ty::VOID, vec![]),
            Type::Half => (ty::HALF, vec![]),
            Type::Float => (ty::FLOAT, vec![]),
            Type::Double => (ty::DOUBLE, vec![]),
            Type::Label => (ty::LABEL, vec![]),
            Type::Metadata => (ty::METADATA, vec![]),
            Type::Int(width) => (ty::INT, vec![(*width).into()]),
            Type::Pointer { to, space } => (ty::POINTER, vec![self.ty(*to), (*space).into()]),
            Type::Array(length, element) => (ty::ARRAY, vec![*length, self.ty(*element)]),
            Type::Vector(lanes, element) => (ty::VECTOR, vec![*lanes, self.ty(*element)]),
            Type::Function { variadic, .. } => (ty::FUNCTION, with_parts(*variadic)),
            Type::Tuple(fields) => (ty::TUPLE, with_parts(fields.packed)),
            Type::Struct(_) => match module.fields(id) {
                Some(Fields { packed, .. }) => (ty::STRUCT, with_parts(*packed)),
                None => (ty::OPAQUE, vec![0]),
            },
        };
        if let Type::Struct(index) = module[id]
            && let name @ [_, ..] = &module.structs[index as usize].name[..]
        {
            self.stream.text(ty::STRUCT_NAME, &[], name);
        }
        self.stream.record(code, &fields);
    }

    fn symbols(&mut self) {
        let module = self.module;
        let mut placements = Placements::default();
        for symbol in module.symbols() {
            symbol.comdat.iter().for_each(|comdat| _ = placements.comdats.intern(comdat));
            if !symbol.section.is_empty() {
                placements.sections.intern(&symbol.section);
            }
        }
        for (name, kind) in placements.comdats.iter() {
            self.stream.text(module::COMDAT, &[(*kind).into(), name.len() as u64], name);
        }
        let texts = [(module::TRIPLE, &module.triple), (module::LAYOUT, &module.layout)];
        for (code, text) in texts.into_iter().chain(placements.sections.iter().map(|&name| (module::SECTION, name))) {
            if !text.is_empty() {
                self.stream.text(code, &[], text);
            }
        }
        module.globals.iter().for_each(|global| self.global(global, placements.of(&global.symbol)));
        module.functions.iter().for_each(|function| self.declaration(function, placements.of(&function.symbol)));
    }

    fn global(&mut self, global: &Global, (section, comdat): (u64, u64)) {
        const REQUIRED: usize = 6;
        let (symbol, (ty, space)) = (&global.symbol, self.module.pointee(global.ty));
        let fields = [
            self.ty(ty),
            u64::from(space) << 2 | module::EXPLICIT_TYPE | u64::from(global.constant),
            global.initializer.map_or(0, |value| self.constant_number(value) + 1),
            LINKAGES[usize::from(symbol.linkage)].1,
            encode_alignment(symbol.alignment),
            section,
            symbol.visibility.into(),
            global.thread_local.into(),
            symbol.unnamed_address.into(),
            global.externally_initialized.into(),
            symbol.storage.into(),
            comdat,
        ];
        let is_plain = fields[REQUIRED..].iter().all(|&field| field == 0);
        self.stream.record(module::GLOBAL, if is_plain { &fields[..REQUIRED] } else { &fields });
    }

    fn declaration(&mut self, function: &Function, (section, comdat): (u64, u64)) {
        let symbol = &function.symbol;
        let (collector, prologue, prefix, personality) = (0, 0, 0, 0);
        let fields = [
            self.ty(self.module.pointee(function.ty).0),
            function.convention.into(),
            function.blocks.is_empty().into(),
            LINKAGES[usize::from(symbol.linkage)].1,
            self.attribute_list(function.attributes),
            encode_alignment(symbol.alignment),
            section,
            symbol.visibility.into(),
            collector,
            symbol.unnamed_address.into(),
            prologue,
            symbol.storage.into(),
            comdat,
            prefix,
            personality,
        ];
        self.stream.record(module::FUNCTION, &fields);
    }

    /// A symbol table, from each name with its record's code and the number of what it names.
    fn names(&mut self, entries: impl Iterator<Item = (&'a Name, u64, u64)>) {
        let mut entries: Vec<_> = entries.filter(|(name, ..)| !name.is_empty()).collect();
        if entries.is_empty() {
            return;
        }
        entries.sort_unstable();
        let number = Variable(8);
        self.stream.enter(block::NAMES, &[&[Fixed(2), number, Array, Char6], &[Fixed(2), number, Array, Fixed(8)]]);
        entries.into_iter().for_each(|(name, code, number)| self.stream.text(code, &[number], name));
        self.stream.leave();
    }
}

fn encode_attribute(attribute: &Attribute, fields: &mut Vec<u64>) {
    let terminated = |text: &[u8]| text.iter().map(|&byte| u64::from(byte)).chain([0]).collect::<Vec<_>>();
    let code = |index: &u8| ATTRIBUTES[usize::from(*index)].1;
    match attribute {
        Attribute::Keyword(index) => fields.extend([attribute::KEYWORD, code(index)]),
        Attribute::Number(index, number) => fields.extend([attribute::NUMBER, code(index), *number]),
        Attribute::Text(key, value) if value.is_empty() => {
            fields.extend([vec![attribute::KEY], terminated(key)].concat())
        }
        Attribute::Text(key, value) => {
            fields.extend([vec![attribute::KEY_AND_VALUE], terminated(key), terminated(value)].concat());
        }
    }
}

/// The fields that follow the operands of a binary operation, a cast or a compare.
fn operator_fields(operation: &Operation) -> impl Iterator<Item = u64> + use<> {
    let bits = |opcode, flags: Flags| -> u64 {
        flags_of(opcode).iter().zip(0..).map(|(&(_, flag), bit)| u64::from(flags.contains(flag)) << bit).sum()
    };
    let (code, flags) = match *operation {
        Operation::Binary(opcode, flags) => {
            (BINARIES.iter().position(|&(int, float)| int == opcode || float == Some(opcode)), bits(opcode, flags))
        }
        Operation::Cast(opcode) => (CASTS.iter().position(|&cast| cast == opcode), 0),
        Operation::Compare(predicate, flags) => (Some(predicate as usize), bits(Opcode::FCmp, flags)),
        _ => (None, 0),
    };
    code.map(|code| code as u64).into_iter().chain((flags != 0).then_some(flags))
}
