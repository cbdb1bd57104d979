//! PSV0. Each version has added to the end of its runtime information, and the first has nothing after its resources.

use super::{halves, packed, signature};
use crate::dxil::Error;
use crate::dxil::container::{bytes_of, words};
use crate::dxil::shader::resources::{Declaration, kind};
use crate::dxil::shader::{Element, Entry, INPUTS, Needs, OUTPUTS, PATCH, Version, flags, stage, view_id};

/// The validator that first took each version after the first, with the words of runtime information in it.
const VERSIONS: [(Version, usize); 4] = [((1, 1), 9), ((1, 6), 12), ((1, 8), 13), ((1, 10), 14)];
const FIRST_VERSION_WORDS: usize = 6;
const WITH_ENTRY_NAME: Version = VERSIONS[2].0;
const WITH_RESOURCE_KINDS: Version = VERSIONS[1].0;

const ELEMENT_BYTES: u32 = 16;
const MOST_REGISTERS: u32 = 32;

type Signatures<'a> = [Vec<Element<'a>>; 3];

pub(super) fn part(entry: Entry, needs: &Needs) -> Result<Vec<u8>, Error> {
    let validator = entry.shader.validator;
    let signatures = [INPUTS, OUTPUTS, PATCH].map(|index| entry.signature(index));
    let fits = |it: &Element| usize::from(it.rows) == it.indices.len() && registers_up_to(it) <= MOST_REGISTERS;
    if !signatures.iter().all(|elements| elements.len() <= u8::MAX.into() && elements.iter().all(fits)) {
        return Err(Error::Unfinished("a signature has too many elements or registers, or a row without an index"));
    }
    let mut tables = Tables { names: vec![0], indices: Vec::new() };
    let elements: Vec<_> = signatures.iter().flatten().flat_map(|it| tables.element(it, validator)).collect();
    let name = if validator >= WITH_ENTRY_NAME { tables.name(entry.name()) } else { 0 };

    let length = VERSIONS.iter().rfind(|(first, _)| validator >= *first).map_or(FIRST_VERSION_WORDS, |it| it.1);
    let mut part = vec![4 * length as u32];
    part.extend(information(entry, &signatures, needs, name).into_iter().take(length));
    let resources: Vec<_> = entry.shader.declarations().map(|it| resource(&it)).collect();
    let stride = if validator >= WITH_RESOURCE_KINDS { 6 } else { 4 };
    part.push(resources.len() as u32);
    part.extend((!resources.is_empty()).then_some(4 * stride as u32));
    part.extend(resources.iter().flat_map(|it| &it[..stride]));
    if length > FIRST_VERSION_WORDS {
        tables.names.resize(tables.names.len().next_multiple_of(4), 0);
        part.extend([tables.names.len() as u32].into_iter().chain(words(&tables.names)));
        part.extend([tables.indices.len() as u32].into_iter().chain(tables.indices));
        part.extend((!elements.is_empty()).then_some(ELEMENT_BYTES).into_iter().chain(elements));
        part.extend(dependencies(entry, &signatures));
    }
    Ok(bytes_of(&part))
}

fn registers_up_to(element: &Element) -> u32 {
    element.place.map_or(0, |(first, _)| u32::from(first) + u32::from(element.rows))
}

fn registers(elements: &[Element], stream: u8) -> u32 {
    elements.iter().filter(|element| element.stream == stream).map(registers_up_to).max().unwrap_or(0)
}

fn uses_view_id(entry: Entry) -> bool {
    entry.shader.declared_flags() & flags::VIEW_ID != 0
}

/// That of the newest version. `name` is the offset of the entry point's.
fn information(entry: Entry, signatures: &Signatures, needs: &Needs, name: u32) -> Vec<u32> {
    let ([inputs, outputs, patch], stage) = (signatures, entry.stage());
    let lanes = match entry.wave_sizes() {
        [fewest, most] if fewest != 0 && stage == stage::COMPUTE => [fewest, most.max(fewest)],
        _ => [0, u32::MAX],
    };
    let by_stage = match stage {
        stage::GEOMETRY => entry.geometry().most_vertices,
        _ => registers(patch, 0) | entry.mesh().topology << 8,
    };
    let has_groups = matches!(stage, stage::COMPUTE | stage::MESH | stage::AMPLIFICATION);
    let counts = [
        halves(stage | u32::from(uses_view_id(entry)) << 8, by_stage),
        packed([inputs.len() as u32, outputs.len() as u32, patch.len() as u32, registers(inputs, 0)]),
        packed([0, 1, 2, 3].map(|stream| registers(outputs, stream))),
    ];
    let latest = [name, if has_groups { needs.shared_bytes } else { 0 }];
    [&stage_information(entry, signatures, needs)[..], &lanes, &counts, &entry.threads(), &latest].concat()
}

fn stage_information(entry: Entry, [inputs, outputs, _]: &Signatures, needs: &Needs) -> [u32; 4] {
    let has_position = outputs.iter().any(Element::is_position).into();
    let (geometry, patches, mesh) = (entry.geometry(), entry.tessellation(), entry.mesh());
    match entry.stage() {
        stage::VERTEX => [has_position, 0, 0, 0],
        stage::HULL => [patches.input_points, patches.output_points, patches.domain, patches.output_primitive],
        stage::DOMAIN => [patches.input_points, has_position, patches.domain, 0],
        stage::GEOMETRY => [geometry.primitive, geometry.topology, geometry.streams.max(1), has_position],
        stage::PIXEL => {
            let (has_depth, is_per_sample) =
                (outputs.iter().any(Element::is_depth), inputs.iter().any(Element::is_per_sample));
            [packed([has_depth.into(), is_per_sample.into(), 0, 0]), 0, 0, 0]
        }
        stage::MESH => [needs.shared_bytes, 0, mesh.payload_bytes, halves(mesh.most_vertices, mesh.most_primitives)],
        stage::AMPLIFICATION => [mesh.payload_bytes, 0, 0, 0],
        _ => [0; 4],
    }
}

fn resource(resource: &Declaration) -> [u32; 6] {
    let ty = match (resource.kind, &resource.writable) {
        (kind::SAMPLER, _) => 1,
        (kind::CONSTANT_BUFFER, _) => 2,
        (kind::RAW_BUFFER | kind::ACCELERATION_STRUCTURE, None) => 4,
        (kind::STRUCTURED_BUFFER, None) => 5,
        (_, None) => 3,
        (kind::RAW_BUFFER, Some(_)) => 7,
        (kind::STRUCTURED_BUFFER, Some(uav)) => 8 + u32::from(uav.has_counter),
        (_, Some(_)) => 6,
    };
    let [space, first, last] = resource.registers;
    [ty, space, first, last, resource.kind, resource.writable.as_ref().is_some_and(|uav| uav.has_atomics_64).into()]
}

/// What the records of elements refer to.
struct Tables {
    names: Vec<u8>,
    indices: Vec<u32>,
}

impl Tables {
    fn name(&mut self, name: &[u8]) -> u32 {
        let offset = self.names.len() as u32;
        self.names.extend([name, b"\0"].concat());
        offset
    }

    fn element(&mut self, element: &Element, validator: Version) -> [u32; 4] {
        const IS_PLACED: u8 = 0x40;
        let name = if element.kind == 0 && !element.name.is_empty() { self.name(element.name) } else { 0 };
        let known = (0..self.indices.len()).find(|&start| self.indices[start..].starts_with(&element.indices));
        let indices = known.unwrap_or_else(|| {
            self.indices.extend(&element.indices);
            self.indices.len() - element.indices.len()
        });
        let (row, start) = element.place.map_or((0, 0), |(row, column)| (row, IS_PLACED | column << 4));
        let shape = [element.rows, row, start | element.columns & 0xf, element.kind];
        let ty = signature::component_type(element, validator);
        let format = [ty, element.interpolation, element.stream << 4 | element.indexed, 0];
        [name, indices as u32, u32::from_le_bytes(shape), u32::from_le_bytes(format)]
    }
}

/// Which outputs depend on the view's id, then which depend on each input. The metadata counts columns, where the part
/// counts whole registers.
fn dependencies(entry: Entry, [inputs, outputs, patch]: &Signatures) -> Vec<u32> {
    let (stage, reads_view) = (entry.stage(), uses_view_id(entry));
    let (inputs, patch) = (registers(inputs, 0), registers(patch, 0));
    let streams = if stage == stage::GEOMETRY { 4 } else { 1 };
    let mut shapes: Vec<_> = (0..streams).map(|stream| (inputs, registers(outputs, stream), reads_view)).collect();
    match stage {
        stage::HULL | stage::MESH => shapes.push((inputs, patch, reads_view)),
        stage::DOMAIN => shapes.push((patch, registers(outputs, 0), false)),
        _ => {}
    }
    let stated = view_id::read(entry.shader.module, stage, reads_view).unwrap_or_default();
    let padded = |words: &[u32], length: u32| {
        words.iter().copied().chain(std::iter::repeat(0)).take(length as usize).collect::<Vec<_>>()
    };
    let (mut masks, mut tables) = (Vec::new(), Vec::new());
    for (index, (sources, targets, has_mask)) in shapes.into_iter().enumerate() {
        let (row, stated) = (targets.div_ceil(8), stated.get(index));
        masks.extend(padded(stated.map_or(&[], |it| &it.on_view), if has_mask { row } else { 0 }));
        tables.extend(padded(stated.map_or(&[], |it| &it.on_inputs), 4 * sources * row));
    }
    [masks, tables].concat()
}
