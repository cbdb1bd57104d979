//! Entry points for fuzzing. Each says whether the input was accepted.

use super::{Document, Wishes, bitcode};

pub fn container(bytes: &[u8]) -> bool {
    survives(bytes)
}

pub fn bitcode(bytes: &[u8]) -> bool {
    if bitcode::is_newer(bytes) { bitcode::check_layout(bytes).is_ok() } else { survives(bytes) }
}

pub fn text(bytes: &[u8]) -> bool {
    survives(bytes)
}

/// Reads and verifies a file, and writes it in each form as if a pass had changed it. Bitcode must read back.
fn survives(bytes: &[u8]) -> bool {
    let plain = Wishes::default();
    [plain, Wishes { as_text: true, ..plain }, Wishes { as_container: true, ..plain }].into_iter().all(|wishes| {
        let Ok(Document { module, envelope }) = Document::read(bytes, wishes, true) else { return false };
        let is_bitcode = !envelope.is_text() && !envelope.is_container();
        if let (Ok(written), true) = (envelope.write(module, true, &mut Vec::new()), is_bitcode) {
            Document::read(&written.bytes, plain, true).expect("our own bitcode");
        }
        true
    })
}
