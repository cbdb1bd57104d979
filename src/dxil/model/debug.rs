//! The debug nodes of LLVM 3.7. One table drives their text, their records, and their making from LLVM 14's nodes.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::MetadataId;

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) class: &'static Class,
    pub(crate) distinct: bool,
    /// One for each field of the class. A reference is its id plus one, or zero for null.
    pub(crate) values: SmallVec<[u64; 4]>,
}

pub(crate) struct Class {
    pub(crate) name: &'static str,
    pub(crate) code: u64,
    /// In the order of the text form.
    pub(crate) fields: &'static [Field],
}

pub(crate) struct Field {
    pub(crate) name: &'static str,
    /// Its index in the record, where 0 is the mark of a distinct node.
    pub(crate) position: usize,
    pub(crate) kind: Kind,
    /// The value for which the text leaves the field out.
    pub(crate) default: Option<u64>,
    pub(crate) source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Reference,
    /// The one reference that a record holds without the added one.
    LocationScope,
    /// A reference to a string.
    Text,
    Unsigned,
    Signed,
    /// Signed, with the sign in the lowest bit of the record's field.
    Rotated,
    Bool,
    Flags,
    Keyword(&'static [(u64, &'static str)]),
}

/// Where LLVM 14 keeps the field.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Operand(u32),
    Number(fn(&DebugNumbers) -> u64),
    /// Not in the node.
    Elsewhere,
}

/// The fields of LLVM 14's debug nodes that are not operands. Those that a node lacks are zero.
#[derive(Default)]
#[repr(C)]
pub(crate) struct DebugNumbers {
    pub(crate) tag: u64,
    pub(crate) line: u64,
    pub(crate) column: u64,
    pub(crate) size: u64,
    pub(crate) align: u64,
    pub(crate) offset: u64,
    pub(crate) flags: u64,
    pub(crate) encoding: u64,
    pub(crate) language: u64,
    pub(crate) scope_line: u64,
    pub(crate) virtuality: u64,
    pub(crate) virtual_index: u64,
    pub(crate) is_local: u64,
    pub(crate) is_definition: u64,
    pub(crate) is_optimized: u64,
    pub(crate) runtime_version: u64,
    pub(crate) emission_kind: u64,
    pub(crate) dwo_id: u64,
    pub(crate) argument: u64,
    pub(crate) discriminator: u64,
    pub(crate) value: u64,
}

impl Kind {
    pub(crate) fn is_reference(self) -> bool {
        matches!(self, Self::Reference | Self::LocationScope | Self::Text)
    }
}

pub(crate) fn reference(value: u64) -> Option<MetadataId> {
    value.checked_sub(1).map(|id| MetadataId(id as u32))
}

pub(crate) fn encode_reference(id: Option<MetadataId>) -> u64 {
    id.map_or(0, |id| u64::from(id.0) + 1)
}

impl Node {
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static Field, u64)> + Clone {
        self.class.fields.iter().zip(self.values.iter().copied())
    }

    /// What the field of this name refers to.
    pub(crate) fn reference(&self, name: &str) -> Option<MetadataId> {
        reference(self.fields().find(|(field, _)| field.name == name)?.1)
    }

    /// In the order of 3.7's operands, which decides how nodes are numbered: a scope has its file first.
    pub(crate) fn references(&self) -> impl Iterator<Item = MetadataId> {
        static ORDERS: LazyLock<Vec<Vec<usize>>> = LazyLock::new(|| CLASSES.iter().map(reference_order).collect());
        let class = CLASSES.element_offset(self.class).expect("every class is in the table");
        ORDERS[class].iter().filter_map(|&index| reference(self.values[index]))
    }

    /// For a location, its scope and the location that it was inlined at.
    pub(crate) fn as_location(&self) -> Option<[Option<MetadataId>; 2]> {
        (self.class.code == LOCATION.code).then(|| [self.values[2], self.values[3]].map(reference))
    }
}

fn reference_order(class: &Class) -> Vec<usize> {
    let leads = |index: usize| class.fields[index].name == "file" && !class.name.ends_with("Variable");
    let mut order: Vec<usize> = (0..class.fields.len()).filter(|&it| class.fields[it].kind.is_reference()).collect();
    order.sort_by_key(|&index| !leads(index));
    order
}

const fn field(name: &'static str, position: usize, kind: Kind, source: Source) -> Field {
    Field { name, position, kind, default: Some(0), source }
}

const fn node(name: &'static str, position: usize, operand: u32) -> Field {
    field(name, position, Kind::Reference, Source::Operand(operand))
}

const fn text(name: &'static str, position: usize, operand: u32) -> Field {
    field(name, position, Kind::Text, Source::Operand(operand))
}

const fn number(name: &'static str, position: usize, get: fn(&DebugNumbers) -> u64) -> Field {
    field(name, position, Kind::Unsigned, Source::Number(get))
}

const fn boolean(name: &'static str, position: usize, get: fn(&DebugNumbers) -> u64) -> Field {
    field(name, position, Kind::Bool, Source::Number(get)).always()
}

const fn line(position: usize) -> Field {
    number("line", position, |numbers| numbers.line)
}

const fn tag() -> Field {
    field("tag", 1, Kind::Keyword(TAGS), Source::Number(|numbers| numbers.tag)).always()
}

const fn flags(position: usize) -> Field {
    field("flags", position, Kind::Flags, Source::Number(|numbers| numbers.flags & ((1 << 15) - 1)))
}

const fn language(name: &'static str, position: usize) -> Field {
    field(name, position, Kind::Keyword(LANGUAGES), Source::Number(|numbers| numbers.language))
}

impl Field {
    const fn always(self) -> Self {
        Self { default: None, ..self }
    }

    const fn unless(self, default: u64) -> Self {
        Self { default: Some(default), ..self }
    }
}

pub(crate) const LOCATION: &Class = &CLASSES[0];

#[rustfmt::skip]
pub(crate) static CLASSES: [Class; 19] = [
    Class { name: "DILocation", code: 7, fields: &[
        line(1).always(), number("column", 2, |n| n.column),
        field("scope", 3, Kind::LocationScope, Source::Operand(0)).always(), node("inlinedAt", 4, 1),
    ] },
    Class { name: "DISubrange", code: 13, fields: &[
        field("count", 1, Kind::Signed, Source::Elsewhere).always(),
        field("lowerBound", 2, Kind::Rotated, Source::Elsewhere),
    ] },
    Class { name: "DIEnumerator", code: 14, fields: &[
        text("name", 2, 0).always(), field("value", 1, Kind::Rotated, Source::Number(|n| n.value)).always(),
    ] },
    Class { name: "DIBasicType", code: 15, fields: &[
        tag().unless(0x24), text("name", 2, 2), number("size", 3, |n| n.size), number("align", 4, |n| n.align),
        field("encoding", 5, Kind::Keyword(ENCODINGS), Source::Number(|n| n.encoding)),
    ] },
    Class { name: "DIFile", code: 16, fields: &[text("filename", 1, 0).always(), text("directory", 2, 1).always()] },
    Class { name: "DIDerivedType", code: 17, fields: &[
        tag(), text("name", 2, 2), node("scope", 5, 1), node("file", 3, 0), line(4), node("baseType", 6, 3).always(),
        number("size", 7, |n| n.size), number("align", 8, |n| n.align), number("offset", 9, |n| n.offset), flags(10),
        node("extraData", 11, 4),
    ] },
    Class { name: "DICompositeType", code: 18, fields: &[
        tag(), text("name", 2, 2), node("scope", 5, 1), node("file", 3, 0), line(4), node("baseType", 6, 3),
        number("size", 7, |n| n.size), number("align", 8, |n| n.align), number("offset", 9, |n| n.offset), flags(10),
        node("elements", 11, 4), language("runtimeLang", 12), node("vtableHolder", 13, 5),
        node("templateParams", 14, 6), text("identifier", 15, 7),
    ] },
    Class { name: "DISubroutineType", code: 19, fields: &[flags(1), node("types", 2, 3).always()] },
    Class { name: "DICompileUnit", code: 20, fields: &[
        language("language", 1).always(), node("file", 2, 0).always(), text("producer", 3, 1),
        boolean("isOptimized", 4, |n| n.is_optimized), text("flags", 5, 2),
        number("runtimeVersion", 6, |n| n.runtime_version).always(), text("splitDebugFilename", 7, 3),
        number("emissionKind", 8, |n| n.emission_kind).always(), node("enums", 9, 4), node("retainedTypes", 10, 5),
        field("subprograms", 11, Kind::Reference, Source::Elsewhere), node("globals", 12, 6), node("imports", 13, 7),
        number("dwoId", 14, |n| n.dwo_id),
    ] },
    Class { name: "DISubprogram", code: 21, fields: &[
        text("name", 2, 2), text("linkageName", 3, 3), node("scope", 1, 1).always(), node("file", 4, 0), line(5),
        node("type", 6, 4), boolean("isLocal", 7, |n| n.is_local), boolean("isDefinition", 8, |n| n.is_definition),
        number("scopeLine", 9, |n| n.scope_line), node("containingType", 10, 8),
        field("virtuality", 11, Kind::Keyword(VIRTUALITIES), Source::Number(|n| n.virtuality)),
        number("virtualIndex", 12, |n| n.virtual_index), flags(13), boolean("isOptimized", 14, |n| n.is_optimized),
        field("function", 15, Kind::Reference, Source::Elsewhere), node("templateParams", 16, 9),
        node("declaration", 17, 6), node("variables", 18, 7),
    ] },
    Class { name: "DILexicalBlock", code: 22, fields: &[
        node("scope", 1, 1).always(), node("file", 2, 0), line(3), number("column", 4, |n| n.column),
    ] },
    Class { name: "DILexicalBlockFile", code: 23, fields: &[
        node("scope", 1, 1).always(), node("file", 2, 0), number("discriminator", 3, |n| n.discriminator).always(),
    ] },
    Class { name: "DINamespace", code: 24, fields: &[
        text("name", 3, 2), node("scope", 1, 1).always(), node("file", 2, 0), line(4),
    ] },
    Class { name: "DITemplateTypeParameter", code: 25, fields: &[text("name", 1, 0), node("type", 2, 1).always()] },
    Class { name: "DITemplateValueParameter", code: 26, fields: &[
        tag().unless(0x30), text("name", 2, 0), node("type", 3, 1), node("value", 4, 2).always(),
    ] },
    Class { name: "DIGlobalVariable", code: 27, fields: &[
        text("name", 2, 1), text("linkageName", 3, 5), node("scope", 1, 0).always(), node("file", 4, 2), line(5),
        node("type", 6, 3), boolean("isLocal", 7, |n| n.is_local), boolean("isDefinition", 8, |n| n.is_definition),
        field("variable", 9, Kind::Reference, Source::Elsewhere), node("declaration", 10, 6),
    ] },
    Class { name: "DILocalVariable", code: 28, fields: &[
        field("tag", 1, Kind::Keyword(TAGS), Source::Number(|n| local_variable_tag(n.argument != 0))).always(),
        text("name", 3, 1), number("arg", 7, |n| n.argument), node("scope", 2, 0).always(), node("file", 4, 2), line(5),
        node("type", 6, 3), flags(8),
    ] },
    Class { name: "DIImportedEntity", code: 31, fields: &[
        tag(), text("name", 5, 2), node("scope", 2, 0).always(), node("entity", 3, 1), line(4),
    ] },
    Class { name: "DIModule", code: 32, fields: &[
        node("scope", 1, 1).always(), text("name", 2, 2), text("configMacros", 3, 3), text("includePath", 4, 4),
        field("isysroot", 5, Kind::Text, Source::Elsewhere),
    ] },
];

pub(crate) const fn local_variable_tag(is_argument: bool) -> u64 {
    if is_argument { 0x101 } else { 0x100 }
}

// A code without a keyword here is written as a number, which both LLVMs read.

pub(crate) const TAGS: &[(u64, &str)] = &[
    (0x01, "DW_TAG_array_type"),
    (0x02, "DW_TAG_class_type"),
    (0x04, "DW_TAG_enumeration_type"),
    (0x08, "DW_TAG_imported_declaration"),
    (0x0d, "DW_TAG_member"),
    (0x0f, "DW_TAG_pointer_type"),
    (0x10, "DW_TAG_reference_type"),
    (0x13, "DW_TAG_structure_type"),
    (0x15, "DW_TAG_subroutine_type"),
    (0x16, "DW_TAG_typedef"),
    (0x17, "DW_TAG_union_type"),
    (0x1c, "DW_TAG_inheritance"),
    (0x1f, "DW_TAG_ptr_to_member_type"),
    (0x24, "DW_TAG_base_type"),
    (0x26, "DW_TAG_const_type"),
    (0x2a, "DW_TAG_friend"),
    (0x30, "DW_TAG_template_value_parameter"),
    (0x35, "DW_TAG_volatile_type"),
    (0x37, "DW_TAG_restrict_type"),
    (0x3a, "DW_TAG_imported_module"),
    (0x3b, "DW_TAG_unspecified_type"),
    (0x42, "DW_TAG_rvalue_reference_type"),
    (0x100, "DW_TAG_auto_variable"),
    (0x101, "DW_TAG_arg_variable"),
    (0x4106, "DW_TAG_GNU_template_template_param"),
    (0x4107, "DW_TAG_GNU_template_parameter_pack"),
];

const ENCODINGS: &[(u64, &str)] = &[
    (1, "DW_ATE_address"),
    (2, "DW_ATE_boolean"),
    (3, "DW_ATE_complex_float"),
    (4, "DW_ATE_float"),
    (5, "DW_ATE_signed"),
    (6, "DW_ATE_signed_char"),
    (7, "DW_ATE_unsigned"),
    (8, "DW_ATE_unsigned_char"),
    (0x09, "DW_ATE_imaginary_float"),
    (0x0a, "DW_ATE_packed_decimal"),
    (0x0b, "DW_ATE_numeric_string"),
    (0x0c, "DW_ATE_edited"),
    (0x0d, "DW_ATE_signed_fixed"),
    (0x0e, "DW_ATE_unsigned_fixed"),
    (0x0f, "DW_ATE_decimal_float"),
    (0x10, "DW_ATE_UTF"),
];

const LANGUAGES: &[(u64, &str)] = &[
    (0x01, "DW_LANG_C89"),
    (0x02, "DW_LANG_C"),
    (0x03, "DW_LANG_Ada83"),
    (0x04, "DW_LANG_C_plus_plus"),
    (0x05, "DW_LANG_Cobol74"),
    (0x06, "DW_LANG_Cobol85"),
    (0x07, "DW_LANG_Fortran77"),
    (0x08, "DW_LANG_Fortran90"),
    (0x09, "DW_LANG_Pascal83"),
    (0x0a, "DW_LANG_Modula2"),
    (0x0b, "DW_LANG_Java"),
    (0x0c, "DW_LANG_C99"),
    (0x0d, "DW_LANG_Ada95"),
    (0x0e, "DW_LANG_Fortran95"),
    (0x0f, "DW_LANG_PLI"),
    (0x10, "DW_LANG_ObjC"),
    (0x11, "DW_LANG_ObjC_plus_plus"),
    (0x12, "DW_LANG_UPC"),
    (0x13, "DW_LANG_D"),
    (0x14, "DW_LANG_Python"),
    (0x15, "DW_LANG_OpenCL"),
    (0x16, "DW_LANG_Go"),
    (0x17, "DW_LANG_Modula3"),
    (0x18, "DW_LANG_Haskell"),
    (0x19, "DW_LANG_C_plus_plus_03"),
    (0x1a, "DW_LANG_C_plus_plus_11"),
    (0x1b, "DW_LANG_OCaml"),
    (0x1c, "DW_LANG_Rust"),
    (0x1d, "DW_LANG_C11"),
    (0x1e, "DW_LANG_Swift"),
    (0x1f, "DW_LANG_Julia"),
    (0x20, "DW_LANG_Dylan"),
    (0x21, "DW_LANG_C_plus_plus_14"),
    (0x22, "DW_LANG_Fortran03"),
    (0x23, "DW_LANG_Fortran08"),
];

const VIRTUALITIES: &[(u64, &str)] =
    &[(0, "DW_VIRTUALITY_none"), (1, "DW_VIRTUALITY_virtual"), (2, "DW_VIRTUALITY_pure_virtual")];

/// The two lowest bits hold the accessibility.
pub(crate) const ACCESSIBILITIES: [&str; 4] = ["", "DIFlagPrivate", "DIFlagProtected", "DIFlagPublic"];

pub(crate) const FLAGS: &[(u64, &str)] = &[
    (1 << 2, "DIFlagFwdDecl"),
    (1 << 3, "DIFlagAppleBlock"),
    (1 << 5, "DIFlagVirtual"),
    (1 << 6, "DIFlagArtificial"),
    (1 << 7, "DIFlagExplicit"),
    (1 << 8, "DIFlagPrototyped"),
    (1 << 9, "DIFlagObjcClassComplete"),
    (1 << 10, "DIFlagObjectPointer"),
    (1 << 11, "DIFlagVector"),
    (1 << 12, "DIFlagStaticMember"),
    (1 << 13, "DIFlagLValueReference"),
    (1 << 14, "DIFlagRValueReference"),
];

/// An operation that 3.7 allows in an expression.
pub(crate) struct DwarfOperation {
    pub(crate) name: &'static str,
    pub(crate) code: u64,
    pub(crate) arguments: usize,
    /// The operation with the same meaning in LLVM 14.
    pub(crate) new_name: &'static str,
    pub(crate) new_code: u64,
}

pub(crate) const DWARF_OPERATIONS: [DwarfOperation; 3] = [
    DwarfOperation { name: "DW_OP_deref", code: 0x06, arguments: 0, new_name: "DW_OP_deref", new_code: 0x06 },
    DwarfOperation { name: "DW_OP_plus", code: 0x22, arguments: 1, new_name: "DW_OP_plus_uconst", new_code: 0x23 },
    DwarfOperation {
        name: "DW_OP_bit_piece",
        code: 0x9d,
        arguments: 2,
        new_name: "DW_OP_LLVM_fragment",
        new_code: 0x1000,
    },
];
