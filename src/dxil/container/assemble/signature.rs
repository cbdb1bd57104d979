//! ISG1, OSG1 and PSG1: a row for each register of a signature.

use rustc_hash::FxHashMap;

use crate::dxil::container::bytes_of;
use crate::dxil::shader::{Element, Entry, INPUTS, PATCH, Version, flags, stage};

const HEADER_BYTES: usize = 8;
const ROW_BYTES: usize = 32;

// A tessellator's domains.
const LINES: u32 = 1;
const TRIANGLES: u32 = 2;
const QUADS: u32 = 3;

pub(super) fn part(entry: Entry, signature: usize) -> Vec<u8> {
    let (shader, elements) = (entry.shader, entry.signature(signature));
    let is_input = signature == INPUTS || signature == PATCH && shader.stage == stage::DOMAIN;
    let has_minimum_precision = shader.declared_flags() & flags::NATIVE_LOW_PRECISION == 0;
    // Older validators expect neither padding, nor that a name of the author's is shared.
    let is_tidy = shader.validator >= (1, 7);

    let count: usize = elements.iter().map(|element| element.indices.len()).sum();
    let (mut rows, mut names, mut offsets) = (Vec::new(), Vec::new(), FxHashMap::default());
    for (element, number) in elements.iter().zip(0..) {
        let owner = (!is_tidy && element.system_value().is_empty()).then_some(number);
        let name = *offsets.entry((element.semantic(), owner)).or_insert_with(|| {
            let offset = HEADER_BYTES + count * ROW_BYTES + names.len();
            names.extend([element.semantic(), b"\0"].concat());
            offset as u32
        });
        let (ty, masks) = (component_type(element, shader.validator), masks(element, is_input, shader.validator));
        let precision = if has_minimum_precision { minimum_precision(element) } else { 0 };
        for (&index, row) in element.indices.iter().zip(0..) {
            let register = element.place.map_or(u32::MAX, |(first, _)| u32::from(first) + row);
            let value = system_value(element, entry.tessellation().domain, row);
            rows.push([element.stream.into(), name, index, value, ty.into(), register, masks, precision]);
        }
    }
    rows.sort_by_key(|&[stream, name, _, _, _, register, ..]| (stream, register, name));
    if is_tidy {
        names.resize(names.len().next_multiple_of(4), 0);
    }
    [bytes_of(&[count as u32, HEADER_BYTES as u32]), bytes_of(rows.as_flattened()), names].concat()
}

/// The columns that it has, then those that are always read, or never written.
fn masks(element: &Element, is_input: bool, validator: Version) -> u32 {
    let first = element.place.map_or(0, |(_, column)| column);
    let (present, used) = ((((1 << element.columns.min(4)) - 1) << first) & 0xf, element.used << first);
    let usage = match (is_input, validator >= (1, 5)) {
        (true, true) => used,
        (false, true) => !used & 0xf,
        (true, false) => 0,
        (false, false) => !present,
    };
    u32::from(present) | u32::from(usage) << 8
}

/// Direct3D's number for DXIL's.
pub(super) fn component_type(element: &Element, validator: Version) -> u8 {
    // From `i1`, `i16` and `u16` to `double`.
    const TYPES: [u8; 11] = [0, 1, 5, 4, 2, 1, 8, 7, 6, 3, 9];
    match element.component_type {
        1 if validator < (1, 5) => 0,
        code => TYPES.get(usize::from(code)).copied().unwrap_or(0),
    }
}

fn minimum_precision(element: &Element) -> u32 {
    // For the same types.
    const PRECISIONS: [u32; 9] = [0, 0, 4, 5, 0, 0, 0, 0, 1];
    PRECISIONS.get(usize::from(element.component_type)).copied().unwrap_or(0)
}

fn system_value(element: &Element, domain: u32, row: u32) -> u32 {
    match (element.system_value(), domain) {
        ("SV_Position", _) => 1,
        ("SV_ClipDistance", _) => 2,
        ("SV_CullDistance", _) => 3,
        ("SV_RenderTargetArrayIndex", _) => 4,
        ("SV_ViewportArrayIndex", _) => 5,
        ("SV_VertexID", _) => 6,
        ("SV_PrimitiveID", _) => 7,
        ("SV_InstanceID", _) => 8,
        ("SV_IsFrontFace", _) => 9,
        ("SV_SampleIndex", _) => 10,
        ("SV_TessFactor", QUADS) => 11,
        ("SV_InsideTessFactor", QUADS) => 12,
        ("SV_TessFactor", TRIANGLES) => 13,
        ("SV_InsideTessFactor", TRIANGLES) => 14,
        // The density of the lines comes before their detail.
        ("SV_TessFactor", LINES) if row == 0 => 16,
        ("SV_TessFactor", LINES) => 15,
        ("SV_Barycentrics", _) => 23,
        ("SV_ShadingRate", _) => 24,
        ("SV_CullPrimitive", _) => 25,
        ("SV_Target", _) => 64,
        ("SV_Depth", _) => 65,
        ("SV_Coverage", _) => 66,
        ("SV_DepthGreaterEqual", _) => 67,
        ("SV_DepthLessEqual", _) => 68,
        ("SV_StencilRef", _) => 69,
        ("SV_InnerCoverage", _) => 70,
        _ => 0,
    }
}
