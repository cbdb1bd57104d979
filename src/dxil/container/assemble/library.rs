//! RDAT. The order in which things are added decides where they lie, so it is that of the validator.

use rustc_hash::FxHashMap;

use super::{bytes_in, nodes, packed, stages};
use crate::dxil::container::rdat::{NULL, Writer, function, needs_tier_1_1, piece};
use crate::dxil::model::{MetadataId, Module};
use crate::dxil::shader::resources::Declaration;
use crate::dxil::shader::{Entry, FunctionNeeds, Needs, Shader, flags, stage, tag};

pub(super) const SUBOBJECTS_LIST: &str = "dx.subobjects";

pub(super) fn part(shader: Shader, needs: &Needs) -> Vec<u8> {
    let (module, mut writer) = (shader.module, Writer::new());
    shader.declarations().for_each(|it| resource(&mut writer, &it));
    let imports: Vec<_> = needs.imports.iter().map(|name| writer.string(name)).collect();
    let entries: FxHashMap<_, _> =
        shader.entries().filter_map(|it| Some((module.name_of(it.function()?)?, it))).collect();
    for needs in &needs.functions {
        let entry = entries.get(&needs.name).copied();
        let mut row = function_row(&mut writer, entry, needs, &imports);
        if shader.validator >= (1, 8) {
            row.extend(entry.map_or([0, NULL], |entry| details(&mut writer, entry, needs)));
        }
        writer.row(piece::FUNCTIONS, row);
    }
    if shader.validator >= (1, 4) {
        module.named(SUBOBJECTS_LIST).iter().for_each(|&node| subobject(&mut writer, module, Some(node)));
    }
    writer.finish(&piece::ORDER)
}

fn resource(writer: &mut Writer, resource: &Declaration) {
    let flags = resource.writable.as_ref().map_or(0, |uav| {
        let bits = [
            uav.is_globally_coherent,
            uav.has_counter,
            uav.is_ordered,
            false,
            uav.has_atomics_64,
            uav.is_reorder_coherent,
        ];
        bits.into_iter().zip(0..).map(|(is_set, bit)| u32::from(is_set) << bit).sum()
    });
    let ([space, first, last], name) = (resource.registers, writer.string(resource.name));
    writer.row(piece::RESOURCES, vec![resource.class, resource.kind, resource.id, space, first, last, name, flags]);
}

fn function_row(writer: &mut Writer, entry: Option<Entry>, needs: &FunctionNeeds, imports: &[u32]) -> Vec<u32> {
    let demangled = needs.name.strip_prefix(b"\x01?").and_then(|name| name.split(|&byte| byte == b'@').next());
    let names = [&needs.name, demangled.unwrap_or(&needs.name)].map(|name| writer.string(name));
    let size = |tag| entry.and_then(|entry| entry.int_property(tag)).unwrap_or(0) as u32;
    let (stage, features) = (entry.map_or(stage::LIBRARY, Entry::stage), flags::features(needs.demands.flags));
    let target = stage << 16 | 6 << 4 | needs.demands.minor;
    let rest = [stage, size(tag::PAYLOAD_BYTES), size(tag::ATTRIBUTE_BYTES), features as u32, (features >> 32) as u32];
    [&names[..], &writer.uses(needs, imports), &rest, &[needs.demands.stages, target]].concat()
}

/// The word with the wave's sizes and the function's flags, and the row that describes its stage.
fn details(writer: &mut Writer, entry: Entry, needs: &FunctionNeeds) -> [u32; 2] {
    let shader = entry.shader;
    let (flags, row) = if entry.stage() == stage::NODE {
        let is_program_entry = entry.int_property(tag::IS_PROGRAM_ENTRY).is_some_and(|it| it != 0);
        (if is_program_entry { function::IS_PROGRAM_ENTRY } else { 0 }, nodes::row(writer, entry, needs))
    } else if shader.validator >= (1, 10) && shader.model >= (6, 10) || shader.is_unvalidated() {
        (stages::flags(entry, needs), stages::row(writer, entry, needs))
    } else {
        (0, NULL)
    };
    let [fewest, most] = entry.wave_sizes();
    [packed([fewest, most.max(fewest), 0, 0]) | flags, row]
}

pub(super) fn has_tier_1_1_subobjects(module: &Module) -> bool {
    module
        .named(SUBOBJECTS_LIST)
        .iter()
        .map(|&node| module.words_of(Some(node)))
        .any(|[_, kind, first]| needs_tier_1_1(kind, first))
}

fn subobject(writer: &mut Writer, module: &Module, node: Option<MetadataId>) {
    const ROOT_SIGNATURES: [u32; 2] = [1, 2];
    const ASSOCIATION: u32 = 8;
    const HIT_GROUP: u32 = 11;
    let [_, kind, first, second] = module.words_of(node);
    let mut string = |node, index| writer.string(module.string_at(node, index).unwrap_or_default());
    let name = string(node, 0);
    let content = match kind {
        _ if ROOT_SIGNATURES.contains(&kind) => {
            let bytes = bytes_in(module, module.node_at(node, 2));
            [writer.raw_bytes(&bytes), bytes.len() as u32, 0, 0]
        }
        ASSOCIATION => {
            let (subobject, exports) = (string(node, 2), module.node_at(node, 3));
            let exports: Vec<_> = (0..module.operands(exports).len()).map(|index| string(exports, index)).collect();
            [subobject, writer.array(&exports), 0, 0]
        }
        // The metadata names the intersection shader first.
        HIT_GROUP => [first, string(node, 4), string(node, 5), string(node, 3)],
        _ => [first, second, 0, 0],
    };
    writer.row(piece::SUBOBJECTS, [&[kind, name][..], &content].concat());
}
