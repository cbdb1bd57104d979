//! Derives the module that a driver loads from the optimised debug module.
//!
//! DXC strips more than debug information from it, and how much depends on its options and version. So the new module
//! takes only the code from the debug module, and keeps the named metadata that the old shipped module had.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dxil::model::{
    ConstantKind, Fields, Function, Metadata, MetadataId, Module, Name, Operation, Reachable, Struct, Type, TypeId,
    Value,
};
use crate::dxil::shader;

pub(super) fn shipped_module(mut new: Module, old: &Module) -> Module {
    new.strip_debug_information();
    let shipped: FxHashSet<_> = old.symbols().map(|symbol| &symbol.name[..]).collect();
    new.remove_symbols(&new.unused_among(|_, symbol| !shipped.contains(&symbol.name[..])));
    if !old.functions.iter().any(has_local_names) {
        new.functions.iter_mut().for_each(drop_local_names);
    }
    new.named_metadata = Graft::new(old, &mut new).named_metadata();
    shader::drop_stale_annotations(&mut new);
    shader::separate_unused_resources(&mut new);
    new
}

/// A PDB's module differs from the embedded one: it has the root signature and the subobjects, and may lack the sources.
pub(super) fn module_for_pdb(mut embedded: Module, old: &Module) -> Module {
    let differs =
        |name: &[u8]| name.starts_with(b"dx.source.") || matches!(name, b"dx.rootSignature" | b"dx.subobjects");
    let lists = Graft::new(old, &mut embedded).named_metadata();
    embedded.named_metadata.retain(|(name, _)| !differs(name));
    embedded.named_metadata.extend(lists.into_iter().filter(|(name, _)| differs(name)));
    embedded
}

/// Parameters do not count: DXC never strips their names.
fn has_local_names(function: &Function) -> bool {
    let mut results = function.instructions().filter_map(|instruction| instruction.result);
    function.blocks.iter().any(|block| !block.name.is_empty())
        || results.any(|it| !function.locals[it as usize].name.is_empty())
}

fn drop_local_names(function: &mut Function) {
    for block in &mut function.blocks {
        block.name.clear();
        block
            .instructions
            .iter()
            .filter_map(|it| it.result)
            .for_each(|result| function.locals[result as usize].name.clear());
    }
}

/// What makes two pieces of metadata the same.
#[derive(PartialEq, Eq, Hash)]
enum Content {
    String(Vec<u8>),
    Value(Value),
    Tuple(Vec<Option<MetadataId>>),
}

impl Content {
    /// `None` for what is never shared, and for a tuple with an operand that `new_id` does not know.
    fn of(metadata: &Metadata, new_id: impl Fn(MetadataId) -> Option<MetadataId>) -> Option<Self> {
        match metadata {
            Metadata::String(string) => Some(Self::String(string.clone())),
            Metadata::Value(value) => Some(Self::Value(*value)),
            Metadata::Tuple { distinct: false, operands } => {
                let known = |operand: &Option<_>| operand.map_or(Some(None), |id| new_id(id).map(Some));
                operands.iter().map(known).collect::<Option<_>>().map(Self::Tuple)
            }
            _ => None,
        }
    }
}

struct Graft<'a> {
    old: &'a Module,
    new: &'a mut Module,
    /// Those of the new module, by name.
    symbols: FxHashMap<Name, Value>,
    structs: FxHashMap<Name, u32>,
    /// What has been carried over.
    types: FxHashMap<TypeId, TypeId>,
    values: FxHashMap<Value, Value>,
}

impl<'a> Graft<'a> {
    fn new(old: &'a Module, new: &'a mut Module) -> Self {
        let globals = new.globals.iter().zip(0..).map(|(it, index)| (it.symbol.name.clone(), Value::Global(index)));
        let functions =
            new.functions.iter().zip(0..).map(|(it, index)| (it.symbol.name.clone(), Value::Function(index)));
        let symbols = globals.chain(functions).collect();
        let structs = new
            .structs
            .iter()
            .zip(0..)
            .filter(|(it, _)| !it.name.is_empty())
            .map(|(it, index)| (it.name.clone(), index));
        let structs = structs.collect();
        Self { old, new, symbols, structs, types: FxHashMap::default(), values: FxHashMap::default() }
    }

    /// The lists of the old module, in terms of the new one.
    fn named_metadata(&mut self) -> Vec<(Name, Vec<MetadataId>)> {
        let old = self.old;
        // Attachments of the new code may hold equal nodes. A second copy would change the bytes, and so the hash.
        let keyed = |(metadata, index)| Some((Content::of(metadata, Some)?, MetadataId(index)));
        let mut known: FxHashMap<_, _> = self.new.metadata.iter().zip(0..).filter_map(keyed).collect();
        let (mut ids, mut added) = (vec![None; old.metadata.len()], Vec::new());
        for id in Reachable::new(old, false).postorder {
            let Some(copy) = self.without_operands(&old[id]) else { continue };
            let content = Content::of(&copy, |operand| ids[operand.index()]);
            let add = || *added.push_mut(self.new.add_metadata(copy));
            ids[id.index()] = Some(match content {
                Some(content) => *known.entry(content).or_insert_with(add),
                None => add(),
            });
        }
        let new_id = |id: &MetadataId| ids[id.index()];
        for id in added {
            if let Metadata::Tuple { operands, .. } = &mut self.new.metadata[id.index()] {
                operands.iter_mut().for_each(|operand| *operand = operand.as_ref().and_then(new_id));
            }
        }
        let list = |(name, nodes): &(Name, Vec<MetadataId>)| (name.clone(), nodes.iter().filter_map(new_id).collect());
        old.named_metadata.iter().map(list).collect()
    }

    /// A copy whose operands are still those of the old module.
    fn without_operands(&mut self, metadata: &Metadata) -> Option<Metadata> {
        match metadata {
            Metadata::Value(value) => Some(Metadata::Value(self.value(*value))),
            Metadata::String(_) | Metadata::Tuple { .. } => Some(metadata.clone()),
            Metadata::Debug(_) | Metadata::Expression(_) => None,
        }
    }

    /// A symbol that is gone becomes undef.
    fn value(&mut self, value: Value) -> Value {
        let old = self.old;
        if let Some(&known) = old.name_of(value).map_or(self.values.get(&value), |name| self.symbols.get(name)) {
            return known;
        }
        let parts = old.constant_parts(value).iter().map(|&part| self.value(part)).collect();
        let kind = match if let Value::Constant(id) = value { &old[id].kind } else { &ConstantKind::Undef } {
            ConstantKind::Aggregate(_) => ConstantKind::Aggregate(parts),
            &ConstantKind::Expression(Operation::Gep { source, inbounds }, _) => {
                ConstantKind::Expression(Operation::Gep { source: self.ty(source), inbounds }, parts)
            }
            ConstantKind::Expression(operation, _) => ConstantKind::Expression(operation.clone(), parts),
            plain => plain.clone(),
        };
        let ty = self.ty(old.type_of(value, &[]).expect("metadata holds only constants"));
        *self.values.entry(value).or_insert(self.new.add_constant(ty, kind))
    }

    fn ty(&mut self, ty: TypeId) -> TypeId {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let new = match &self.old[ty] {
            &Type::Struct(index) => return self.named_struct(ty, index),
            &Type::Pointer { to, space } => Type::Pointer { to: self.ty(to), space },
            &Type::Array(length, element) => Type::Array(length, self.ty(element)),
            &Type::Vector(lanes, element) => Type::Vector(lanes, self.ty(element)),
            Type::Tuple(fields) => Type::Tuple(self.fields(fields)),
            Type::Function { result, parameters, variadic } => Type::Function {
                result: self.ty(*result),
                parameters: parameters.iter().map(|&parameter| self.ty(parameter)).collect(),
                variadic: *variadic,
            },
            plain => plain.clone(),
        };
        *self.types.entry(ty).or_insert(self.new.add_type(new))
    }

    fn fields(&mut self, fields: &Fields) -> Fields {
        Fields { types: fields.types.iter().map(|&field| self.ty(field)).collect(), packed: fields.packed }
    }

    fn named_struct(&mut self, ty: TypeId, index: u32) -> TypeId {
        let Struct { name, fields } = &self.old.structs[index as usize];
        let known = self.structs.get(name).copied();
        let index = known.unwrap_or(self.new.structs.len() as u32);
        let new = self.new.add_type(Type::Struct(index));
        self.types.insert(ty, new);
        if known.is_none() {
            self.new.structs.push(Struct { name: name.clone(), fields: None });
            self.new.structs[index as usize].fields = fields.as_ref().map(|fields| self.fields(fields));
        }
        new
    }
}
