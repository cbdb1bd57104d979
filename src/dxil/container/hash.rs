//! HASH, by which tools and caches know a shader, and ILDN, which names its PDB.

use md5::{Digest, Md5};

use super::{Code, Container, Cursor, DEBUG_NAME, DEBUG_PROGRAM, HASH, PROGRAM, part_error, word_at};
use crate::dxil::Error;

/// A word of flags, then the digest.
const HASH_BYTES: usize = 20;
const COVERS_SOURCE: u32 = 1;

pub(super) fn check(container: &Container) -> Result<(), Error> {
    if let Some(part) = container.part(HASH).filter(|part| part.len() != HASH_BYTES) {
        return Err(part_error(HASH, format!("it has {} bytes, not {HASH_BYTES}", part.len())));
    }
    debug_name(container).map(drop)
}

/// The part has 16 bits of flags, 16 bits of length, the name and a zero.
fn debug_name(container: &Container) -> Result<Option<&[u8]>, Error> {
    let name = |part| {
        let mut cursor = Cursor(part);
        let length = cursor.word("its header")? >> 16;
        cursor.take(length, 1, "the name")
    };
    container.part(DEBUG_NAME).map(name).transpose().map_err(|cause| part_error(DEBUG_NAME, cause))
}

fn bitcode<'a>(container: &'a Container, code: &Code) -> Result<Option<&'a [u8]>, Error> {
    Ok(container.program(code)?.map(|program| program.bitcode))
}

fn default_name(digest: &[u8]) -> Vec<u8> {
    digest.iter().map(|byte| format!("{byte:02x}")).chain([".pdb".into()]).collect::<String>().into_bytes()
}

/// Makes both parts of `new` true to its modules.
pub(super) fn update(old: &Container, new: &mut Container, warnings: &mut Vec<String>) -> Result<(), Error> {
    let (old_code, code) = (bitcode(old, PROGRAM)?.unwrap_or_default(), bitcode(new, PROGRAM)?.unwrap_or_default());
    let has_changed = old_code != code;
    let old_plain = Md5::digest(old_code);
    // Before validator 1.5 there is no HASH, but a name may still be made of one.
    let (flags, old_digest) = old.part(HASH).map_or((&[0; 4][..], &old_plain[..]), |part| part.split_at(4));
    let covers_source = word_at(flags, 0).is_some_and(|flags| flags & COVERS_SOURCE != 0);
    if !covers_source && old_digest != &old_plain[..] {
        warnings.push("part HASH was not the hash of the input's code; the output has a true one".into());
    }
    let digest = match bitcode(new, DEBUG_PROGRAM)? {
        _ if !covers_source => Md5::digest(code).to_vec(),
        _ if !has_changed => old_digest.to_vec(),
        Some(debug) => Md5::digest(debug).to_vec(),
        // The source is not here, but the old hash stands for it.
        None => Md5::new().chain_update(old_digest).chain_update(code).finalize().to_vec(),
    };
    new.edit(HASH, |_| Ok([flags, &digest].concat()))?;

    let Some(name) = debug_name(old)? else { return Ok(()) };
    let is_default = name == default_name(old_digest);
    if has_changed && (!is_default || new.part(DEBUG_PROGRAM).is_none()) {
        warnings.push(format!(
            "the separate PDB \"{}\" no longer matches: it describes the code before optimisation. To keep debug \
             information, compile with -Qembed_debug and use the embedded copy",
            String::from_utf8_lossy(name).escape_debug()
        ));
    }
    if is_default {
        new.edit(DEBUG_NAME, |part| Ok([&part[..4], &default_name(&digest), &part[4 + name.len()..]].concat()))?;
    }
    Ok(())
}
