//! `dx.counters`: the counts of instructions that reflection reports, by the kinds that DXC sorts them into.

use std::collections::BTreeMap;

use super::code::{Call, Definitions};
use super::sizes::Sizes;
use crate::dxil::model::keywords::LINKAGES;
use crate::dxil::model::{Function, Instruction, Metadata, Module, Operation, Type, TypeId, Value};
use crate::llvm::ir::Opcode;
use crate::llvm::memory::GROUP_SHARED;

const NAME: &str = "dx.counters";

/// The counters of the arrays in one kind of memory.
#[derive(Clone, Copy)]
struct Arrays {
    bytes: &'static str,
    accesses: &'static str,
}

const LOCAL: Arrays = Arrays { bytes: "array_local_bytes", accesses: "array_local_ldst" };
const STATIC: Arrays = Arrays { bytes: "array_static_bytes", accesses: "array_static_ldst" };
const SHARED: Arrays = Arrays { bytes: "array_tgsm_bytes", accesses: "array_tgsm_ldst" };

/// Gives `reflection`, which has no code of its own, the counts of `code`.
pub(in crate::dxil) fn update_counters(reflection: &mut Module, code: &Module) {
    let Some(list) = reflection.named_metadata.iter().position(|(name, _)| name == NAME.as_bytes()) else { return };
    let mut counter = Counter { module: code, sizes: Sizes::new(code), counts: BTreeMap::new() };
    (0..code.globals.len() as u32).filter_map(|index| global_array(code, index)).for_each(|it| counter.declare(it));
    code.functions.iter().for_each(|function| counter.function(function));

    let mut operands = Vec::new();
    for (name, count) in counter.counts.into_iter().filter(|&(_, count)| count != 0) {
        operands.push(Some(reflection.add_metadata(Metadata::String(name.into()))));
        operands.push(Some(reflection.add_int_metadata(32, count.into())));
    }
    reflection.named_metadata[list].1 = vec![reflection.add_metadata(Metadata::Tuple { distinct: false, operands })];
}

struct Counter<'a> {
    module: &'a Module,
    sizes: Sizes<'a>,
    counts: BTreeMap<&'static str, u32>,
}

impl Counter<'_> {
    fn add(&mut self, name: &'static str, amount: u32) {
        let count = self.counts.entry(name).or_default();
        *count = count.wrapping_add(amount);
    }

    fn declare(&mut self, (arrays, ty): (Arrays, TypeId)) {
        let bytes = self.sizes.of(ty);
        self.add(arrays.bytes, bytes as u32);
    }

    fn function(&mut self, function: &Function) {
        let (module, definitions) = (self.module, Definitions::new(function));
        let accesses = |pointer| match definitions.base_of(module, pointer) {
            Value::Global(index) => Some(global_array(module, index)?.0.accesses),
            base => Some(local_array(module, definitions.get(base)?)?.0.accesses),
        };
        for instruction in function.instructions() {
            local_array(module, instruction).into_iter().for_each(|array| self.declare(array));
            let kind = match instruction.operation {
                Operation::Load(_) => accesses(instruction.operands[0]),
                Operation::Store(_) => accesses(instruction.operands[1]),
                _ => kind_of_instruction(instruction),
            };
            let kinds = Call::of(module, instruction).map_or(kind.as_slice(), |call| kinds_of_operation(call.opcode));
            kinds.iter().chain(&["insts"]).for_each(|name| self.add(name, 1));
        }
    }
}

/// Constant tables count nowhere.
fn global_array(module: &Module, index: u32) -> Option<(Arrays, TypeId)> {
    let global = &module.globals[index as usize];
    let is_static = !global.constant && LINKAGES[usize::from(global.symbol.linkage)].0 == "internal";
    match module.pointee(global.ty) {
        (ty, _) if !matches!(module[ty], Type::Array(..)) => None,
        (ty, GROUP_SHARED) => Some((SHARED, ty)),
        (ty, space) => (space == 0 && is_static).then_some((STATIC, ty)),
    }
}

fn local_array(module: &Module, instruction: &Instruction) -> Option<(Arrays, TypeId)> {
    match instruction.operation {
        Operation::Alloca { ty, .. } if matches!(module[ty], Type::Array(..)) => Some((LOCAL, ty)),
        _ => None,
    }
}

fn kind_of_instruction(instruction: &Instruction) -> Option<&'static str> {
    use Opcode::*;
    Some(match instruction.operation {
        Operation::Binary(opcode, _) | Operation::Cast(opcode) => match opcode {
            FAdd | FSub | FMul | FDiv | FRem | FPToUI | FPToSI | UIToFP | SIToFP | FPTrunc | FPExt => "floats",
            Add | Sub | Mul | SDiv | SRem | AShr | Trunc | SExt => "ints",
            UDiv | URem | Shl | LShr | And | Or | Xor | ZExt => "uints",
            _ => return None,
        },
        Operation::Compare(predicate, _) if predicate.is_float() => "floats",
        Operation::Compare(..) => "ints",
        Operation::AtomicRmw(..) | Operation::CmpXchg { .. } => "atomic",
        Operation::Fence(_) => "fence",
        Operation::Br if instruction.operands.len() > 1 => "branches",
        _ => return None,
    })
}

fn kinds_of_operation(opcode: u64) -> &'static [&'static str] {
    match opcode {
        // Inputs and outputs of the stages.
        4 | 103 | 104 => &["sig_ld"],
        5 | 106 | 171 | 172 => &["sig_st"],
        // Arithmetic. FMad counts as none of these, and the bitwise reductions as two.
        6..=29 | 35 | 36 | 47 | 54..=56 | 162 | 311 => &["floats"],
        37 | 38 | 41 | 48 | 51 | 163 => &["ints"],
        30..=34 | 39 | 40 | 42..=45 | 49 | 50 | 52 | 53 | 164 => &["uints"],
        309 | 310 => &["ints", "uints"],
        // Samples and gathers: plain, with a bias, with gradients, and with a comparison.
        60 | 62 | 73 | 223 => &["tex_norm"],
        61 => &["tex_bias"],
        63 => &["tex_grad"],
        64 | 65 | 74 | 224 | 254 | 255 => &["tex_cmp"],
        // Textures and buffers. Sampler feedback is a store, and a buffer's counter an atomic.
        66 | 68 | 139 | 303 => &["tex_load"],
        67 | 69 | 140 | 174..=177 | 225 | 304 => &["tex_store"],
        70 | 78 | 79 => &["atomic"],
        80 | 244..=246 => &["barrier"],
        // The streams of a geometry shader.
        97 => &["gs_emit"],
        98 => &["gs_cut"],
        99 => &["gs_emit", "gs_cut"],
        _ => &[],
    }
}
