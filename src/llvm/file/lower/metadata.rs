//! Metadata, and debug information as 3.7 links it.

use rustc_hash::FxHashMap;

use super::{Lowered, Lowering, refusal};
use crate::dxil::limits::LAST_MERGE_BEHAVIOUR;
use crate::dxil::model::debug::{CLASSES, Class, DWARF_OPERATIONS, Field, Node, Source, encode_reference};
use crate::dxil::model::{Attachments, Metadata, MetadataId, sort_attachments};
use crate::llvm::file::{Error, notes};
use crate::llvm::ir::details::DebugNumbers;
use crate::llvm::ir::{self, MetadataKind};

/// The operand of LLVM 14's subprogram that names its compile unit.
const UNIT: u32 = 5;
/// The way to merge a module flag that stands in for those that 3.7 lacks.
const WARN_ON_MERGE: u64 = 2;

/// Its name and its value.
type LostField = (Vec<u8>, Option<ir::Metadata>);

pub(super) struct Nodes {
    ids: FxHashMap<ir::Metadata, MetadataId>,
    /// Those that have an id but no content yet. Graphs of debug nodes are too deep for recursion.
    pending: Vec<(ir::Metadata, MetadataId)>,
    /// The fields that LLVM 14's nodes lack.
    lost_fields: FxHashMap<ir::Metadata, Vec<LostField>>,
    /// Each subprogram that names a compile unit, after that unit.
    subprograms: Vec<(ir::Metadata, MetadataId)>,
    kind_names: FxHashMap<MetadataKind, Vec<u8>>,
    pub(super) default_alignment: MetadataKind,
}

impl Nodes {
    pub(super) fn new(module: ir::Module) -> Self {
        let mut lost_fields = FxHashMap::<_, Vec<_>>::default();
        for note in notes::read(module) {
            lost_fields.entry(note.node).or_default().push((note.field, note.value));
        }
        // In LLVM 14 a function or a global names its node, where in 3.7 the node names it.
        let functions = module.functions().map(|function| (*function, "function"));
        for (symbol, field) in functions.chain(module.globals().map(|global| (*global, "variable"))) {
            for (_, node) in symbol.symbol_attachments().into_iter().filter(|&(kind, _)| kind == MetadataKind::DEBUG) {
                lost_fields.entry(unwrap_variable(node)).or_default().push((field.into(), Some(symbol.to_metadata())));
            }
        }
        Self {
            ids: FxHashMap::default(),
            pending: Vec::new(),
            lost_fields,
            subprograms: Vec::new(),
            kind_names: FxHashMap::default(),
            default_alignment: module.metadata_kind(notes::DEFAULT_ALIGNMENT),
        }
    }

    fn lost_field(&self, node: ir::Metadata, name: &str) -> Option<Option<ir::Metadata>> {
        self.lost_fields.get(&node)?.iter().find(|(field, _)| field == name.as_bytes()).map(|&(_, value)| value)
    }
}

fn unwrap_variable(node: ir::Metadata) -> ir::Metadata {
    let is_wrapper = node.debug_details().0 == b"DIGlobalVariableExpression";
    node.operand(0).filter(|_| is_wrapper).unwrap_or(node)
}

impl Lowering {
    pub(super) fn named_metadata(&mut self) -> Result<(), Error> {
        let source = self.source;
        for (name, nodes) in source.all_named_metadata().filter(|(name, _)| *name != notes::FIELDS.as_bytes()) {
            let lowered: Lowered<Vec<_>> = nodes.into_iter().map(|node| self.metadata(node)).collect();
            let lowered = lowered.map_err(|cause| refusal(&format!("!{}", name.escape_ascii()), cause))?;
            if name == b"llvm.module.flags" {
                lowered.iter().for_each(|&flag| self.limit_merge_behaviour(flag));
            }
            self.module.named_metadata.push((name.into(), lowered));
        }
        Ok(())
    }

    fn limit_merge_behaviour(&mut self, flag: MetadataId) {
        if self.module.int_at(Some(flag), 0).is_some_and(|behaviour| behaviour > LAST_MERGE_BEHAVIOUR) {
            let behaviour = self.module.add_int_metadata(32, WARN_ON_MERGE);
            self.module.set_at(flag, 0, Some(behaviour));
        }
    }

    pub(super) fn attachments(&mut self, attached: Vec<(MetadataKind, ir::Metadata)>) -> Lowered<Attachments> {
        let mut lowered = Attachments::new();
        for (kind, node) in attached.into_iter().filter(|&(kind, _)| kind != MetadataKind::DEBUG) {
            let source = self.source;
            let name = self.nodes.kind_names.entry(kind).or_insert_with(|| source.metadata_kind_name(kind).into());
            if !name.starts_with(notes::PREFIX.as_bytes()) {
                lowered.push((name.clone(), self.metadata(node)?));
            }
        }
        sort_attachments(&mut lowered);
        Ok(lowered)
    }

    pub(super) fn metadata(&mut self, root: ir::Metadata) -> Lowered<MetadataId> {
        let id = self.metadata_id(root);
        while let Some((source, id)) = self.nodes.pending.pop() {
            self.module.metadata[id.index()] = self.content(source, id)?;
        }
        Ok(id)
    }

    fn metadata_id(&mut self, source: ir::Metadata) -> MetadataId {
        if let Some(&id) = self.nodes.ids.get(&source) {
            return id;
        }
        let source = unwrap_variable(source);
        *self.nodes.ids.entry(source).or_insert_with(|| {
            let id = self.module.add_metadata(Metadata::String(Vec::new()));
            self.nodes.pending.push((source, id));
            id
        })
    }

    fn content(&mut self, source: ir::Metadata, id: MetadataId) -> Lowered<Metadata> {
        if let Some(string) = source.as_string() {
            return Ok(Metadata::String(string.into()));
        }
        if let Some(value) = source.as_value() {
            return self.constant(value).map(Metadata::Value);
        }
        if source.is_tuple() {
            let operands = source.operands().map(|operand| operand.map(|it| self.metadata_id(it))).collect();
            return Ok(Metadata::Tuple { distinct: source.is_distinct(), operands });
        }
        let (name, numbers) = source.debug_details();
        if name == b"DIExpression" {
            return expression(source.expression()).map(Metadata::Expression);
        }
        let class = CLASSES.iter().find(|class| class.name.as_bytes() == name);
        let class = class.ok_or_else(|| format!("it has no debug node {}", name.escape_ascii()))?;
        if name == b"DISubprogram" {
            self.nodes.subprograms.extend(source.operand(UNIT).map(|unit| (unit, id)));
        }
        Ok(Metadata::Debug(self.debug_node(source, class, &numbers)))
    }

    fn debug_node(&mut self, source: ir::Metadata, class: &'static Class, numbers: &DebugNumbers) -> Node {
        let distinct = source.is_distinct() && self.nodes.lost_field(source, notes::UNIQUED).is_none();
        Node { class, distinct, values: class.fields.iter().map(|field| self.field(source, field, numbers)).collect() }
    }

    fn field(&mut self, source: ir::Metadata, field: &Field, numbers: &DebugNumbers) -> u64 {
        let value = match (self.nodes.lost_field(source, field.name), field.source) {
            (Some(value), _) => value,
            (None, Source::Operand(index)) => source.operand(index),
            (None, Source::Number(get)) => return get(numbers),
            // A length that is not a constant becomes an unknown one.
            (None, Source::Elsewhere) if field.name == "count" => {
                return source.operand(0).and_then(ir::Metadata::as_int).unwrap_or(u64::MAX);
            }
            (None, Source::Elsewhere) => source.operand(1).filter(|_| field.name == "lowerBound"),
        };
        if field.kind.is_reference() {
            encode_reference(value.map(|value| self.metadata_id(value)))
        } else {
            value.and_then(ir::Metadata::as_int).unwrap_or(0)
        }
    }

    /// Gives each compile unit that was made in LLVM 14 the list of the subprograms that name it.
    pub(super) fn list_subprograms(&mut self) {
        let mut lists = indexmap::IndexMap::<_, Vec<_>, rustc_hash::FxBuildHasher>::default();
        for &(unit, subprogram) in &self.nodes.subprograms {
            if let (None, Some(&unit)) = (self.nodes.lost_field(unit, "subprograms"), self.nodes.ids.get(&unit)) {
                lists.entry(unit).or_default().push(Some(subprogram));
            }
        }
        for (unit, operands) in lists {
            let list = self.module.add_metadata(Metadata::Tuple { distinct: false, operands });
            if let Metadata::Debug(node) = &mut self.module.metadata[unit.index()]
                && let Some(index) = node.class.fields.iter().position(|field| field.name == "subprograms")
            {
                node.values[index] = encode_reference(Some(list));
            }
        }
    }
}

fn expression(elements: &[u64]) -> Lowered<Vec<u64>> {
    let mut lowered = elements.to_vec();
    let mut at = 0;
    while let Some(code) = lowered.get_mut(at) {
        let operation = DWARF_OPERATIONS.iter().find(|operation| operation.new_code == *code);
        let operation = operation.ok_or_else(|| format!("its debug expressions have no operation {code:#x}"))?;
        *code = operation.code;
        at += 1 + operation.arguments;
    }
    Ok(lowered)
}
