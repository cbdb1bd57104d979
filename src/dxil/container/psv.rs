//! PSV0: what the runtime checks a pipeline state against.

use super::{Cursor, words};
use crate::dxil::shader::{Needs, Shader, flags, stage};

// Offsets in the runtime information, which follows a word with its size. Each version has added to its end.
const MESH_SHARED_BYTES: usize = 0;
const STAGE: usize = 24;
const USES_VIEW_ID: usize = 25;
const PATCH_VECTORS: usize = 26;
const ELEMENT_COUNTS: std::ops::Range<usize> = 28..31;
const OUTPUT_VECTORS: std::ops::Range<usize> = 32..36;
const SHARED_BYTES: usize = 52;

struct State<'a> {
    information: &'a [u8],
    /// The register space and the first register of each resource.
    bindings: Vec<[u32; 2]>,
    /// The bytes of the part that say which outputs depend on the view's id.
    view_masks: std::ops::Range<usize>,
}

impl<'a> State<'a> {
    fn read(part: &'a [u8]) -> Result<Self, String> {
        let mut cursor = Cursor(part);
        let size = cursor.word("its header")?;
        let information = cursor.take(1, size, "its runtime information")?;
        let count = cursor.word("its resources")?;
        let stride = if count == 0 { 16 } else { cursor.word("its resources")? };
        if size < STAGE || stride < 16 {
            return Err("its records are shorter than those of any version".into());
        }
        let binding = |record: &[u8]| [1, 2].map(|index| words(record).nth(index).expect("a record has four words"));
        let bindings = cursor.take(count, stride, "its resources")?.chunks(stride).map(binding).collect();
        let mask_words = if size < OUTPUT_VECTORS.end { 0 } else { skip_signatures(&mut cursor, information)? };
        let start = part.len() - cursor.0.len();
        let view_masks = start..start + cursor.take(mask_words, 4, "its view masks")?.len();
        Ok(Self { information, bindings, view_masks })
    }
}

/// Gives the number of words in the view masks, which come next.
fn skip_signatures(cursor: &mut Cursor, information: &[u8]) -> Result<usize, String> {
    for (size, what) in [(1, "its names"), (4, "its semantic indices")] {
        let count = cursor.word(what)?;
        cursor.take(count, size, what)?;
    }
    let elements = information[ELEMENT_COUNTS].iter().map(|&count| usize::from(count)).sum();
    if elements > 0 {
        let stride = cursor.word("its signatures")?;
        cursor.take(elements, stride, "its signatures")?;
    }
    let outputs = &information[OUTPUT_VECTORS];
    let vectors = match information[STAGE].into() {
        _ if information[USES_VIEW_ID] == 0 => &[][..],
        stage::GEOMETRY => outputs,
        stage::HULL | stage::MESH => &[outputs[0], information[PATCH_VECTORS]],
        _ => &outputs[..1],
    };
    Ok(vectors.iter().map(|&vectors| usize::from(vectors).div_ceil(8)).sum())
}

pub(super) fn check(part: &[u8], shader: Shader) -> Result<(), String> {
    let state = State::read(part)?;
    let uses_view_id = shader.declared_flags() & flags::VIEW_ID != 0;
    let differs = |at: usize, value: u32| state.information.get(at).is_some_and(|&stated| u32::from(stated) != value);
    let subject = if differs(STAGE, shader.stage) {
        "the shader's stage"
    } else if differs(USES_VIEW_ID, uses_view_id.into()) {
        "the use of SV_ViewID"
    } else if !shader.bindings().eq(state.bindings) {
        "the resource bindings"
    } else {
        return Ok(());
    };
    Err(format!("it disagrees with part DXIL on {subject}"))
}

pub(super) fn updated(part: &[u8], shader: Shader, needs: &Needs) -> Result<Vec<u8>, String> {
    let state = State::read(part)?;
    let mut new = part.to_vec();
    let information = &mut new[4..4 + state.information.len()];
    let totals: &[usize] = match shader.stage {
        stage::MESH => &[MESH_SHARED_BYTES, SHARED_BYTES],
        stage::COMPUTE | stage::AMPLIFICATION => &[SHARED_BYTES],
        _ => &[],
    };
    for &at in totals {
        if let Some(total) = information.get_mut(at..at + 4) {
            total.copy_from_slice(&needs.shared_bytes.to_le_bytes());
        }
    }
    if let (Some(uses_view_id), 0) = (information.get_mut(USES_VIEW_ID), shader.declared_flags() & flags::VIEW_ID) {
        *uses_view_id = 0;
        new.drain(state.view_masks);
    }
    Ok(new)
}
