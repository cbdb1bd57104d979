//! The rows of RDAT for a library's graphics and compute shaders. No released validator has them.

use super::{halves, packed};
use crate::dxil::container::rdat::{NULL, Writer, details, function, piece};
use crate::dxil::shader::{Element, Entry, FunctionNeeds, INPUTS, OUTPUTS, PATCH, flags, stage};

pub(super) fn flags(entry: Entry, needs: &FunctionNeeds) -> u32 {
    let has = |signature, test: fn(&Element) -> bool| entry.signature(signature).iter().any(test);
    let is_pixel = entry.stage() == stage::PIXEL;
    let causes = [
        (function::USES_VIEW_ID, needs.demands.flags & flags::VIEW_ID != 0),
        (function::HAS_POSITION, entry.stage() != stage::HULL && has(OUTPUTS, |it| it.is_position())),
        (function::HAS_DEPTH, is_pixel && has(OUTPUTS, |it| it.is_depth())),
        (function::IS_PER_SAMPLE, is_pixel && has(INPUTS, |it| it.is_per_sample())),
    ];
    causes.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).sum()
}

pub(super) fn row(writer: &mut Writer, entry: Entry, needs: &FunctionNeeds) -> u32 {
    let Some((table, _)) = details(entry.stage()) else { return NULL };
    // The signatures lead a row. The masks of dependencies that follow are left empty, in two words each.
    let (signatures, masks): (&[_], _) = match entry.stage() {
        stage::PIXEL => (&[INPUTS, OUTPUTS], 0),
        stage::VERTEX => (&[INPUTS, OUTPUTS], 1),
        stage::GEOMETRY => (&[INPUTS, OUTPUTS], 2),
        stage::HULL => (&[INPUTS, OUTPUTS, PATCH], 4),
        stage::DOMAIN => (&[INPUTS, OUTPUTS, PATCH], 3),
        stage::MESH => (&[OUTPUTS, PATCH], 2),
        _ => (&[], 0),
    };
    let mut row: Vec<_> = signatures.iter().map(|&index| signature(writer, &entry.signature(index))).collect();
    row.resize(row.len() + 2 * masks, 0);
    row.extend(properties(writer, entry, needs));
    writer.row(table, row)
}

fn properties(writer: &mut Writer, entry: Entry, needs: &FunctionNeeds) -> Vec<u32> {
    let (geometry, patches, mesh) = (entry.geometry(), entry.tessellation(), entry.mesh());
    let mut group = |rest: &[u32]| [&[writer.array(&entry.threads()), needs.shared_bytes], rest].concat();
    match entry.stage() {
        stage::GEOMETRY => {
            let streams = entry.signature(OUTPUTS).iter().fold(0, |mask, element| mask | 1 << element.stream);
            let first_topology = if geometry.streams & 1 == 0 { 0 } else { geometry.topology };
            vec![packed([geometry.primitive, first_topology, geometry.most_vertices, streams])]
        }
        stage::HULL => {
            vec![packed([patches.input_points, patches.output_points, patches.domain, patches.output_primitive])]
        }
        stage::DOMAIN => vec![packed([patches.input_points, patches.domain, 0, 0])],
        stage::COMPUTE => group(&[]),
        stage::MESH => group(&[0, mesh.payload_bytes, halves(mesh.most_vertices, mesh.most_primitives), mesh.topology]),
        stage::AMPLIFICATION => group(&[mesh.payload_bytes]),
        _ => Vec::new(),
    }
}

fn signature(writer: &mut Writer, elements: &[Element]) -> u32 {
    let row = |element: &Element| {
        let (name, indices) = (writer.string(element.semantic()), writer.array(&element.indices));
        let (row, column) = element.place.unwrap_or((u8::MAX, 3));
        let format = [element.kind, element.component_type, element.interpolation, row];
        let columns = element.columns.wrapping_sub(1) & 3 | column << 2 | element.stream << 4;
        let masks = [columns, element.used | element.indexed << 4, 0, 0];
        writer.row(piece::ELEMENTS, vec![name, indices, u32::from_le_bytes(format), u32::from_le_bytes(masks)])
    };
    let rows: Vec<_> = elements.iter().map(row).collect();
    writer.array(&rows)
}
