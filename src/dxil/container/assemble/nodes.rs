//! The rows of RDAT that describe the nodes of a work graph.

use super::halves;
use crate::dxil::container::rdat::{Writer, piece};
use crate::dxil::model::{MetadataId, Module};
use crate::dxil::shader::{Entry, FunctionNeeds, tag};

/// How a property is held in an attribute.
#[derive(Clone, Copy)]
enum Form {
    Id,
    /// Three numbers, left out if all are zero.
    Extent,
    /// Left out if it has this value.
    Number {
        unless: u32,
    },
}

/// Each property of a node, with the kind of its attribute.
const NODE_ATTRIBUTES: [(u64, u32, Form); 7] = [
    (tag::NODE_ID, 1, Form::Id),
    (tag::THREADS, 2, Form::Extent),
    (tag::ROOT_ARGUMENTS, 6, Form::Number { unless: u32::MAX }),
    (tag::SHARES_INPUT_OF, 3, Form::Id),
    (tag::GRID, 4, Form::Extent),
    (tag::RECURSION_DEPTH, 5, Form::Number { unless: 0 }),
    (tag::LARGEST_GRID, 7, Form::Extent),
];

/// The tags of the properties of an input or an output, and of its record.
mod port {
    pub(super) const ID: u64 = 0;
    pub(super) const FLAGS: u64 = 1;
    pub(super) const RECORD: u64 = 2;
    pub(super) const MOST_RECORDS: u64 = 3;
    pub(super) const SHARES_WITH: u64 = 4;
    pub(super) const ARRAY_LENGTH: u64 = 5;
    pub(super) const IS_SPARSE: u64 = 6;
    pub(super) const RECORD_BYTES: u64 = 0;
    pub(super) const RECORD_GRID: u64 = 1;
    pub(super) const RECORD_ALIGNMENT: u64 = 2;
}

pub(super) fn row(writer: &mut Writer, entry: Entry, needs: &FunctionNeeds) -> u32 {
    let module = entry.shader.module;
    let attribute = |&(tag, kind, form): &(u64, u32, Form)| {
        let node = entry.property(tag);
        let word = match form {
            Form::Id => module.string_at(node, 0).filter(|name| !name.is_empty()).map(|_| id(writer, module, node))?,
            Form::Extent => Some(module.words_of::<3>(node)).filter(|it| *it != [0; 3]).map(|it| writer.array(&it))?,
            Form::Number { unless } => entry.int_property(tag).map(|it| it as u32).filter(|&it| it != unless)?,
        };
        Some(writer.row(piece::NODE_ATTRIBUTES, vec![kind, word]))
    };
    let attributes: Vec<_> = NODE_ATTRIBUTES.iter().filter_map(attribute).collect();
    let attributes = writer.array(&attributes);
    let [inputs, outputs] = [tag::NODE_INPUTS, tag::NODE_OUTPUTS].map(|tag| {
        let ports = module.operands(entry.property(tag)).iter();
        let rows: Vec<_> = ports.map(|&port| port_row(writer, module, port, tag == tag::NODE_OUTPUTS)).collect();
        writer.array(&rows)
    });
    let launch = entry.int_property(tag::LAUNCH).unwrap_or(0) as u32;
    writer.row(piece::NODES, vec![launch, needs.shared_bytes, attributes, outputs, inputs])
}

fn id(writer: &mut Writer, module: &Module, node: Option<MetadataId>) -> u32 {
    let ([_, index], name) = (module.words_of(node), writer.string(module.string_at(node, 0).unwrap_or_default()));
    writer.row(piece::NODE_IDS, vec![name, index])
}

fn port_row(writer: &mut Writer, module: &Module, port: Option<MetadataId>, is_output: bool) -> u32 {
    let number = |list, tag| module.tagged_int(list, tag).map(|number| number as u32);
    let nonzero = |list, tag| number(list, tag).filter(|&number| number != 0);
    let record = module.tagged_node(port, port::RECORD);
    let (most, bytes) = (nonzero(port, port::MOST_RECORDS), nonzero(record, port::RECORD_BYTES));
    let shared = number(port, port::SHARES_WITH).filter(|&it| is_output && most.is_none() && it != u32::MAX);
    let [offset, component_type, components] = module.words_of(module.tagged_node(record, port::RECORD_GRID));
    let grid = (component_type != 0).then(|| halves(offset, component_type << 2 | components & 3));
    // Each kind of attribute, with its value if it has one.
    let attributes = [
        (1, is_output.then(|| id(writer, module, module.tagged_node(port, port::ID)))),
        (6, is_output.then(|| number(port, port::ARRAY_LENGTH).unwrap_or(0))),
        (2, most),
        (3, shared),
        (7, nonzero(port, port::IS_SPARSE).filter(|_| is_output)),
        (4, bytes),
        (5, bytes.and(grid)),
        (8, bytes.and(nonzero(record, port::RECORD_ALIGNMENT))),
    ];
    let row = |(kind, word): (u32, Option<u32>)| Some(writer.row(piece::PORT_ATTRIBUTES, vec![kind, word?]));
    let rows: Vec<_> = attributes.into_iter().filter_map(row).collect();
    let rows = writer.array(&rows);
    writer.row(piece::PORTS, vec![number(port, port::FLAGS).unwrap_or(0), rows])
}
