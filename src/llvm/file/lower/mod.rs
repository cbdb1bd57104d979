//! Turns an LLVM 14 module into the model of a 3.7 one. What is newer is put in 3.7's terms, dropped if it is only a
//! hint, or refused.

mod attributes;
mod function;
mod metadata;

use rustc_hash::FxHashMap;

use super::Error;
use crate::dxil::limits::MAX_ALIGNMENT;
use crate::dxil::model::{
    AttributesId, ConstantKind, Fields, Function, Global, Module, Struct, Symbol, Type, TypeId, Value,
};
use crate::llvm::ir::{self, TypeKind, ValueKind};

/// Why something cannot be lowered. The caller that knows the place makes it an `Error`.
type Lowered<T> = Result<T, String>;

pub(super) fn lower(source: ir::Module) -> Result<Module, Error> {
    if source.has_extras() {
        return Err(refusal("the module", "DXIL has no aliases and no assembly code".into()));
    }
    let mut lowering = Lowering {
        source,
        module: Module { triple: source.triple().into(), layout: source.data_layout().into(), ..Module::default() },
        types: FxHashMap::default(),
        values: FxHashMap::default(),
        attribute_lists: FxHashMap::default(),
        nodes: metadata::Nodes::new(source),
    };
    let globals: Vec<_> = source.globals().collect();
    let functions: Vec<_> = source.functions().collect();
    lowering.symbols(&globals, &functions)?;
    lowering.named_metadata()?;
    for (index, &function) in functions.iter().enumerate() {
        lowering.body(index, function)?;
    }
    lowering.list_subprograms();
    Ok(lowering.module)
}

fn refusal(what: &str, cause: String) -> Error {
    Error::Unencodable { what: what.to_owned(), cause }
}

fn symbol_refusal(symbol: ir::Value) -> impl Fn(String) -> Error {
    move |cause| refusal(&format!("@{}", symbol.name().escape_ascii()), cause)
}

fn alignment(bytes: u64) -> Lowered<u32> {
    if bytes <= MAX_ALIGNMENT { Ok(bytes as u32) } else { Err(format!("it has no alignment of {bytes}")) }
}

struct Lowering {
    source: ir::Module,
    module: Module,
    types: FxHashMap<ir::Type, TypeId>,
    /// Globals, functions and constants.
    values: FxHashMap<ir::Value, Value>,
    attribute_lists: FxHashMap<attributes::Key, Option<AttributesId>>,
    nodes: metadata::Nodes,
}

impl Lowering {
    fn symbols(&mut self, globals: &[ir::Global], functions: &[ir::Function]) -> Result<(), Error> {
        self.values.extend(globals.iter().map(|global| **global).zip((0..).map(Value::Global)));
        self.values.extend(functions.iter().map(|function| **function).zip((0..).map(Value::Function)));
        for &global in globals {
            let lowered = self.global(global).map_err(symbol_refusal(*global))?;
            self.module.globals.push(lowered);
        }
        for &function in functions {
            let lowered = self.declaration(function).map_err(symbol_refusal(*function))?;
            self.module.functions.push(lowered);
        }
        Ok(())
    }

    fn global(&mut self, global: ir::Global) -> Lowered<Global> {
        if global.symbol_attachments().iter().any(|&(kind, _)| kind != ir::MetadataKind::DEBUG) {
            return Err("it has no metadata on globals".into());
        }
        let details = global.symbol();
        Ok(Global {
            symbol: symbol(*global)?,
            ty: self.ty(global.ty())?,
            constant: global.is_read_only(),
            thread_local: details.thread_local as u8,
            externally_initialized: details.externally_initialized,
            initializer: global.initializer().map(|value| self.constant(value)).transpose()?,
        })
    }

    fn declaration(&mut self, function: ir::Function) -> Lowered<Function> {
        let intrinsic = function::Intrinsic::of(function);
        let signature = self.signature(function.function_type(), intrinsic)?;
        let mut symbol = symbol(*function)?;
        if intrinsic == Some(function::Intrinsic::Lifetime) {
            symbol.name.truncate(symbol.name.strip_suffix(b".p0i8").unwrap_or(&symbol.name).len());
        }
        Ok(Function {
            symbol,
            ty: self.module.add_type(Type::Pointer { to: signature, space: 0 }),
            convention: function.call_details().convention as u32,
            attributes: self.attributes(*function, function.parameters().len(), intrinsic)?,
            attachments: Vec::new(),
            locals: Vec::new(),
            blocks: Vec::new(),
        })
    }

    fn ty(&mut self, ty: ir::Type) -> Lowered<TypeId> {
        if let Some(&id) = self.types.get(&ty) {
            return Ok(id);
        }
        let mut element = || self.ty(ty.element().ok_or("it has no opaque pointers")?);
        let lowered = match ty.kind() {
            TypeKind::Void => Type::Void,
            TypeKind::Half => Type::Half,
            TypeKind::Float => Type::Float,
            TypeKind::Double => Type::Double,
            TypeKind::Label => Type::Label,
            TypeKind::Metadata => Type::Metadata,
            TypeKind::Int(width) => Type::Int(width),
            TypeKind::Pointer(space) => Type::Pointer { to: element()?, space },
            TypeKind::Array(_) => Type::Array(ty.array_length(), element()?),
            TypeKind::Vector(lanes) => Type::Vector(lanes.into(), element()?),
            TypeKind::Struct if ty.is_literal() => Type::Tuple(self.fields(ty)?),
            TypeKind::Struct => return self.named_struct(ty),
            TypeKind::Function => return self.signature(ty, None),
            TypeKind::Other => return Err(format!("DXIL has no type {ty:?}")),
        };
        let id = self.module.add_type(lowered);
        self.types.insert(ty, id);
        Ok(id)
    }

    fn fields(&mut self, ty: ir::Type) -> Lowered<Fields> {
        Ok(Fields { types: ty.fields().map(|field| self.ty(field)).collect::<Lowered<_>>()?, packed: ty.is_packed() })
    }

    fn named_struct(&mut self, ty: ir::Type) -> Lowered<TypeId> {
        let index = self.module.structs.len();
        self.module.structs.push(Struct { name: ty.name().into(), fields: None });
        let id = self.module.add_type(Type::Struct(index as u32));
        self.types.insert(ty, id);
        if !ty.is_opaque() {
            self.module.structs[index].fields = Some(self.fields(ty)?);
        }
        Ok(id)
    }

    fn signature(&mut self, ty: ir::Type, intrinsic: Option<function::Intrinsic>) -> Lowered<TypeId> {
        let (result, parameters) = ty.signature().expect("a function has a function type");
        let mut parameters: Vec<_> = parameters.into_iter().map(|ty| self.ty(ty)).collect::<Lowered<_>>()?;
        if let Some((index, width)) = intrinsic.and_then(function::Intrinsic::lost_parameter) {
            parameters.insert(index.min(parameters.len()), self.module.add_type(Type::Int(width)));
        }
        let signature = Type::Function { result: self.ty(result)?, parameters, variadic: ty.is_variadic() };
        Ok(self.module.add_type(signature))
    }

    fn constant(&mut self, value: ir::Value) -> Lowered<Value> {
        if let Some(&lowered) = self.values.get(&value) {
            return Ok(lowered);
        }
        let ty = self.ty(value.ty())?;
        let kind = match value.kind() {
            ValueKind::Int => ConstantKind::Bits(value.as_wide_int().expect("an integer").into()),
            ValueKind::Float => ConstantKind::Bits([value.as_float_bits().expect("its type was lowered")].into()),
            ValueKind::Zero => ConstantKind::Zero,
            // Undef is one of the things that poison may turn into.
            ValueKind::Undef | ValueKind::Poison => ConstantKind::Undef,
            ValueKind::Aggregate => ConstantKind::Aggregate(self.constants((0..).map_while(|at| value.element(at)))?),
            ValueKind::Expression => match self.pure_operation(value)? {
                Some(operation) => ConstantKind::Expression(operation, self.constants(value.operands())?),
                None => return Err(format!("DXIL has no constant `{value:?}`")),
            },
            _ => return Err(format!("DXIL has no value `{value:?}`")),
        };
        let lowered = self.module.add_constant(ty, kind);
        self.values.insert(value, lowered);
        Ok(lowered)
    }

    fn constants(&mut self, values: impl Iterator<Item = ir::Value>) -> Lowered<Vec<Value>> {
        values.map(|value| self.constant(value)).collect()
    }
}

fn symbol(value: ir::Value) -> Lowered<Symbol> {
    let details = value.symbol();
    if details.has_extras {
        return Err("DXIL has no garbage collectors, personalities, prefixes, or address spaces for code".into());
    }
    Ok(Symbol {
        name: value.name().into(),
        linkage: details.linkage as u8,
        visibility: details.visibility as u8,
        storage: details.storage as u8,
        unnamed_address: details.unnamed_address,
        alignment: alignment(details.alignment)?,
        section: value.section().into(),
        comdat: (details.comdat_kind != 0).then(|| (value.comdat_name().into(), details.comdat_kind as u8)),
    })
}
