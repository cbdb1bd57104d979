//! What a whole module needs: the demands of its functions, passed up to their callers and adjusted for their stages.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::causes::{self, Demands};
use super::flags::{self, when};
use super::sizes::Sizes;
use super::{Entry, INPUTS, OUTPUTS, Shader, stage};
use crate::dxil::model::{Function, Module, Name, Value};
use crate::dxil::op::GROUP_SHARED;
use crate::dxil::op::stages;

pub(in crate::dxil) struct Needs {
    /// The shader flags that have their cause in the code.
    pub(in crate::dxil) flags: u64,
    /// The size of all group-shared globals.
    pub(in crate::dxil) shared_bytes: u32,
    /// Those with a body, in the module's order.
    pub(in crate::dxil) functions: Vec<FunctionNeeds>,
    /// The names of the functions that a library uses and another must define, in the module's order.
    pub(in crate::dxil) imports: Vec<Name>,
    /// The names of the globals and functions that instructions use.
    pub(in crate::dxil) used_symbols: FxHashSet<Name>,
    /// The names of the resources' globals that metadata holds in a cast, which the validator takes for a use.
    pub(in crate::dxil) cast_resources: FxHashSet<Name>,
}

pub(in crate::dxil) struct FunctionNeeds {
    pub(in crate::dxil) name: Name,
    pub(in crate::dxil) demands: Demands,
    /// The resources that it names itself, as indices into the container's table.
    pub(in crate::dxil) resources: Vec<u32>,
    /// Indices into `Needs::imports`.
    pub(in crate::dxil) imports: Vec<usize>,
    /// The size of the group-shared globals that it or its callees use.
    pub(in crate::dxil) shared_bytes: u32,
}

impl Needs {
    /// `has_tier_1_1_subobjects` matters to validators 1.5 to 1.7, which then mark every function.
    pub(in crate::dxil) fn of(module: &Module, has_tier_1_1_subobjects: bool) -> Option<Self> {
        let shader = Shader::of(module)?;
        let uses = Uses::new(module);
        let marked = has_tier_1_1_subobjects && ((1, 5)..(1, 8)).contains(&shader.validator);
        let everywhere = shader.declared_flags() & flags::NATIVE_LOW_PRECISION | when(marked, flags::RAYTRACING_1_1);
        let demands = demands(shader, &uses, everywhere);

        let mut needs = Self {
            flags: 0,
            shared_bytes: 0,
            functions: Vec::new(),
            imports: Vec::new(),
            used_symbols: uses.0.keys().filter_map(|&symbol| module.name_of(symbol)).cloned().collect(),
            cast_resources: FxHashSet::default(),
        };
        for (function, demands) in module.functions.iter().zip(demands) {
            let name = function.symbol.name.clone();
            needs.flags |= demands.flags & !(flags::DERIVATIVES | flags::THREAD_GROUP);
            needs.functions.push(FunctionNeeds {
                name,
                demands,
                resources: Vec::new(),
                imports: Vec::new(),
                shared_bytes: 0,
            });
        }
        for (resource, index) in shader.resources().zip(0..) {
            let Some(symbol) = shader.symbol_of(resource) else { continue };
            uses.users(symbol).iter().for_each(|&user| needs.functions[user].resources.push(index));
            let is_cast = module.value_at(resource, 1) != Some(symbol);
            needs.cast_resources.extend(module.name_of(symbol).filter(|_| is_cast).cloned());
        }
        needs.add_imports(module, &uses);
        needs.add_shared_memory(module, &uses);
        let mut has_body = module.functions.iter().map(|function| !function.blocks.is_empty());
        needs.functions.retain(|_| has_body.next() == Some(true));
        Some(needs)
    }

    fn add_imports(&mut self, module: &Module, uses: &Uses) {
        for (function, index) in module.functions.iter().zip(0..) {
            let (name, users) = (&function.symbol.name, uses.users(Value::Function(index)));
            let is_built_in = name.starts_with(b"llvm.") || name.starts_with(b"dx.op.");
            if function.blocks.is_empty() && function.symbol.linkage == 0 && !is_built_in && !users.is_empty() {
                users.iter().for_each(|&user| self.functions[user].imports.push(self.imports.len()));
                self.imports.push(name.clone());
            }
        }
    }

    fn add_shared_memory(&mut self, module: &Module, uses: &Uses) {
        let mut sizes = Sizes::new(module);
        for (global, index) in module.globals.iter().zip(0..) {
            let (ty, GROUP_SHARED) = module.pointee(global.ty) else { continue };
            let bytes = sizes.of(ty) as u32;
            self.shared_bytes = self.shared_bytes.wrapping_add(bytes);
            let (mut reached, mut pending) = (BTreeSet::new(), uses.users(Value::Global(index)).to_vec());
            while let Some(user) = pending.pop() {
                if reached.insert(user) {
                    self.functions[user].shared_bytes = self.functions[user].shared_bytes.wrapping_add(bytes);
                    pending.extend(uses.users(Value::Function(user as u32)));
                }
            }
        }
    }
}

/// For each global and function, the indices of the functions whose code names it.
struct Uses(FxHashMap<Value, Vec<usize>>);

impl Uses {
    fn new(module: &Module) -> Self {
        let mut users = FxHashMap::<_, Vec<_>>::default();
        let mut last_seen_in = vec![usize::MAX; module.constants.len()];
        for (index, function) in module.functions.iter().enumerate() {
            let mut pending: Vec<_> = function.instructions().flat_map(|it| it.operands.iter().copied()).collect();
            while let Some(value) = pending.pop() {
                match value {
                    Value::Constant(id) if std::mem::replace(&mut last_seen_in[id.index()], index) != index => {
                        pending.extend(module.constant_parts(value));
                    }
                    Value::Global(_) | Value::Function(_) => {
                        let users = users.entry(value).or_default();
                        users.extend((users.last() != Some(&index)).then_some(index));
                    }
                    _ => {}
                }
            }
        }
        Self(users)
    }

    fn users(&self, symbol: Value) -> &[usize] {
        self.0.get(&symbol).map_or(&[], Vec::as_slice)
    }
}

/// For each function of the module.
fn demands(shader: Shader, uses: &Uses, everywhere: u64) -> Vec<Demands> {
    let module = shader.module;
    let entries: FxHashMap<_, _> = shader.entries().filter_map(|entry| Some((entry.function()?, entry))).collect();
    let entry = |index: usize| entries.get(&Value::Function(index as u32)).copied();
    let own = |(index, function): (usize, &Function)| {
        let mut demands = causes::of_function(shader, function);
        demands.flags |= everywhere | entry(index).map_or(0, signature_flags);
        demands
    };
    let has_body = |(_, function): &(usize, &Function)| !function.blocks.is_empty();
    let mut all: Vec<_> =
        module.functions.iter().enumerate().map(|it| if has_body(&it) { own(it) } else { Demands::NONE }).collect();

    // Before validator 1.8 a function did not answer for those that it calls.
    let mut pending: Vec<_> = (0..all.len()).filter(|_| shader.validator >= (1, 8)).collect();
    while let Some(callee) = pending.pop() {
        for &caller in uses.users(Value::Function(callee as u32)) {
            let merged = all[caller].and(all[callee]);
            pending.extend((std::mem::replace(&mut all[caller], merged) != merged).then_some(caller));
        }
    }
    all.into_iter().enumerate().map(|(index, demands)| in_stage(shader, entry(index), demands)).collect()
}

/// The flags that come from a signature, and that the code can cause too or that raise the shader model.
fn signature_flags(entry: Entry) -> u64 {
    let has = |signature, name| entry.signature(signature).iter().any(|element| element.system_value() == name);
    when(has(INPUTS, "SV_Barycentrics") && entry.shader.validator >= (1, 6), flags::BARYCENTRICS)
        | when(has(INPUTS, "SV_ShadingRate") || has(OUTPUTS, "SV_ShadingRate"), flags::SHADING_RATE)
}

fn in_stage(shader: Shader, entry: Option<Entry>, mut demands: Demands) -> Demands {
    let stage = entry.map_or(stage::LIBRARY, Entry::stage);
    let last_known = match shader.validator {
        version if version < (1, 5) => stage::CALLABLE,
        version if version < (1, 8) => stage::AMPLIFICATION,
        _ => stage::NODE,
    };
    demands.stages &= if stage == stage::LIBRARY { stages::ALL >> (stage::NODE - last_known) } else { 1 << stage };

    let is_mesh = |stage| matches!(stage, stage::MESH | stage::AMPLIFICATION);
    let has_derivatives = demands.flags & flags::DERIVATIVES != 0;
    let is_recent = shader.validator >= (1, 8);
    demands.flags |=
        when(has_derivatives && is_mesh(stage) && (is_recent || is_mesh(shader.stage)), flags::MESH_DERIVATIVES);
    demands.flags &= !when(!is_recent, flags::DERIVATIVES);
    demands.minor = demands.minor.max(minor_for_flags(demands.flags, is_recent));
    if is_recent {
        let for_stage = match stage {
            stage::COMPUTE | stage::MESH | stage::AMPLIFICATION if has_derivatives => 6,
            stage::MESH | stage::AMPLIFICATION => 5,
            stage::RAY_GENERATION..=stage::CALLABLE => 3,
            stage::NODE => 8,
            _ => 0,
        };
        demands.minor = demands.minor.max(for_stage).max(entry.map_or(0, minor_for_wave_size));
    }
    demands
}

fn minor_for_wave_size(entry: Entry) -> u32 {
    match entry.wave_sizes() {
        [0, _] => 0,
        [_, 0] => 6,
        _ => 8,
    }
}

fn minor_for_flags(set: u64, is_recent: bool) -> u32 {
    use flags::*;
    let later = [
        (8, COMPARE_GRADIENT_OR_BIAS | COMMAND_INFORMATION),
        (7, ADVANCED_TEXTURES | WRITABLE_MSAA),
        (6, TYPED_ATOMICS_64 | SHARED_ATOMICS_64 | HEAP_ATOMICS_64 | RESOURCE_HEAP | SAMPLER_HEAP),
        (5, RAYTRACING_1_1 | SAMPLER_FEEDBACK),
        (4, SHADING_RATE),
    ];
    let earlier = [(2, when(set & NATIVE_LOW_PRECISION != 0, LOW_PRECISION)), (1, VIEW_ID | BARYCENTRICS)];
    let mut known = later.into_iter().filter(|_| is_recent).chain(earlier);
    known.find(|(_, causes)| set & causes != 0).map_or(0, |(minor, _)| minor)
}
