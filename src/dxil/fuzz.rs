//! Entry points for fuzzing. Each says whether the input was accepted.

use super::verify::damage;
use super::{Document, Form, Wishes, bitcode, verify};

/// Takes a DXBC container.
pub fn container(bytes: &[u8]) -> bool {
    survives(bytes)
}

/// Takes bitcode of any version.
pub fn bitcode(bytes: &[u8]) -> bool {
    if bitcode::is_newer(bytes) { bitcode::check_layout(bytes).is_ok() } else { survives(bytes) }
}

/// Takes the text of LLVM 3.7.
pub fn text(bytes: &[u8]) -> bool {
    survives(bytes)
}

/// Edits a valid `file` once for every two bytes of `edits`. Gives its bitcode if it is still valid.
pub fn verifier(file: &[u8], edits: &[u8]) -> Option<Vec<u8>> {
    let mut module = damage::read(file);
    for &seed in edits.as_chunks().0 {
        damage::apply(&mut module, u16::from_le_bytes(seed).into())?;
    }
    verify(&module).ok().map(|()| damage::written(&module).expect("a valid module"))
}

/// Reads and verifies a file, and writes it in each form as if a pass had changed it. Bitcode must read back.
fn survives(bytes: &[u8]) -> bool {
    [Form::Bitcode, Form::Text, Form::Container].into_iter().all(|form| {
        let wishes = Wishes { form: Some(form), ..Wishes::default() };
        let Ok(Document { module, envelope }) = Document::read(bytes, wishes, true) else { return false };
        if let (Ok(written), Form::Bitcode) = (envelope.write(module, true, &mut Vec::new()), form) {
            Document::read(&written.bytes, wishes, true).expect("our own bitcode");
        }
        true
    })
}
