//! The elements of an entry point's signatures.

use super::Entry;
use crate::dxil::model::{MetadataId, Module};

// The signatures of an entry point.
pub(in crate::dxil) const INPUTS: usize = 0;
pub(in crate::dxil) const OUTPUTS: usize = 1;
/// A patch's constants, or the outputs for each primitive of a mesh.
pub(in crate::dxil) const PATCH: usize = 2;

// The tags of an element's properties.
const STREAM_TAG: u64 = 0;
const INDEXED_TAG: u64 = 2;
const USED_TAG: u64 = 3;

/// By the number of their kind. Kind 0 is a name of the author's.
#[rustfmt::skip]
const SYSTEM_VALUES: [&str; 33] = [
    "", "SV_VertexID", "SV_InstanceID", "SV_Position", "SV_RenderTargetArrayIndex", "SV_ViewportArrayIndex",
    "SV_ClipDistance", "SV_CullDistance", "SV_OutputControlPointID", "SV_DomainLocation", "SV_PrimitiveID",
    "SV_GSInstanceID", "SV_SampleIndex", "SV_IsFrontFace", "SV_Coverage", "SV_InnerCoverage", "SV_Target", "SV_Depth",
    "SV_DepthLessEqual", "SV_DepthGreaterEqual", "SV_StencilRef", "SV_DispatchThreadID", "SV_GroupID", "SV_GroupIndex",
    "SV_GroupThreadID", "SV_TessFactor", "SV_InsideTessFactor", "SV_ViewID", "SV_Barycentrics", "SV_ShadingRate",
    "SV_CullPrimitive", "SV_StartVertexLocation", "SV_StartInstanceLocation",
];

/// Kinds, types and modes are DXIL's numbers.
pub(in crate::dxil) struct Element<'a> {
    /// As the metadata spells it.
    pub(in crate::dxil) name: &'a [u8],
    pub(in crate::dxil) kind: u8,
    pub(in crate::dxil) component_type: u8,
    pub(in crate::dxil) interpolation: u8,
    /// The semantic's index for each row.
    pub(in crate::dxil) indices: Vec<u32>,
    pub(in crate::dxil) rows: u8,
    pub(in crate::dxil) columns: u8,
    /// Its first register and column, if it has one.
    pub(in crate::dxil) place: Option<(u8, u8)>,
    pub(in crate::dxil) stream: u8,
    /// Masks of its columns.
    pub(in crate::dxil) indexed: u8,
    pub(in crate::dxil) used: u8,
}

impl<'a> Entry<'a> {
    pub(in crate::dxil) fn signature(self, signature: usize) -> Vec<Element<'a>> {
        self.element_nodes(signature).iter().map(|&node| Element::read(self.shader.module, node)).collect()
    }
}

impl<'a> Element<'a> {
    fn read(module: &'a Module, node: Option<MetadataId>) -> Self {
        let [_, _, component_type, kind, _, interpolation, rows, columns, row, column] =
            module.words_of(node).map(|word| word as u8);
        let (indices, properties) = (module.node_at(node, 4), module.node_at(node, 10));
        let property = |tag| module.tagged_int(properties, tag).unwrap_or(0) as u8;
        let index = |row| Some(module.int_at(indices, row)? as u32);
        Self {
            name: module.string_at(node, 1).unwrap_or_default(),
            kind,
            component_type,
            interpolation,
            indices: (0..module.operands(indices).len()).filter_map(index).collect(),
            rows,
            columns,
            place: (row != u8::MAX && column != u8::MAX).then_some((row, column & 3)),
            stream: property(STREAM_TAG) & 3,
            indexed: property(INDEXED_TAG) & 0xf,
            used: property(USED_TAG) & 0xf,
        }
    }

    /// Empty for any other semantic.
    pub(in crate::dxil) fn system_value(&self) -> &'static str {
        SYSTEM_VALUES.get(usize::from(self.kind)).copied().unwrap_or_default()
    }

    /// A system value has one spelling in a container.
    pub(in crate::dxil) fn semantic(&self) -> &'a [u8] {
        if self.system_value().is_empty() { self.name } else { self.system_value().as_bytes() }
    }

    pub(in crate::dxil) fn is_position(&self) -> bool {
        self.system_value() == "SV_Position"
    }

    pub(in crate::dxil) fn is_depth(&self) -> bool {
        self.system_value().starts_with("SV_Depth")
    }

    /// Whether it makes a pixel shader run for each sample.
    pub(in crate::dxil) fn is_per_sample(&self) -> bool {
        const AT_SAMPLE: [u8; 2] = [6, 7];
        AT_SAMPLE.contains(&self.interpolation) || self.system_value() == "SV_SampleIndex"
    }
}
