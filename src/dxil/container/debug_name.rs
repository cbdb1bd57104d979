//! ILDN, which names a shader's PDB: 16 bits of flags, 16 bits of length, the name and a zero.

use std::path::Path;

use super::{Container, Cursor, DEBUG_NAME, MAGIC, hash, part_error};
use crate::dxil::Error;

pub(super) fn read(container: &Container) -> Result<Option<&[u8]>, Error> {
    let name = |part| {
        let mut cursor = Cursor(part);
        let length = cursor.word("its header")? >> 16;
        cursor.take(length, 1, "the name")
    };
    container.part(DEBUG_NAME).map(name).transpose().map_err(|cause| part_error(DEBUG_NAME, cause))
}

/// A container without the part stays without it: the first validator would reject it.
pub(super) fn write(container: &mut Container, name: &str) -> Result<(), Error> {
    container.edit(DEBUG_NAME, |old| {
        let length = u16::try_from(name.len()).map_err(|_| format!("it cannot hold a name of {} bytes", name.len()))?;
        let mut part = [&old[..2], &length.to_le_bytes(), name.as_bytes()].concat();
        part.resize((part.len() + 1).next_multiple_of(4), 0);
        Ok(part)
    })
}

/// The name that DXC gives a PDB by default.
pub(super) fn of_hash(container: &Container) -> Result<String, Error> {
    Ok(hash::spelt(&hash::digest(container)?) + ".pdb")
}

/// The last component of the stored name, which may be a path on Windows or on Unix. It cannot lead out of a folder.
pub(super) fn file_name(container: &Container) -> Result<Option<&str>, Error> {
    let last = read(container)?.and_then(|name| name.rsplit(|byte| matches!(byte, b'/' | b'\\')).next());
    let is_plain = |name: &&str| Path::new(name).file_name() == Some(name.as_ref()) && !name.contains('\0');
    Ok(last.and_then(|name| str::from_utf8(name).ok()).filter(is_plain))
}

/// The stored file name, unless that is the default one.
pub(super) fn chosen_by_user(container: &Container) -> Result<Option<&str>, Error> {
    let default = of_hash(container)?;
    Ok(file_name(container)?.filter(|&name| name != default))
}

/// The file names under which a container's PDB may be kept: the stored one, then the default one.
pub(crate) fn pdb_file_names(bytes: &[u8]) -> Result<Vec<String>, Error> {
    let container = Container::read_layout(bytes)?;
    if !bytes.starts_with(MAGIC) || read(&container)?.is_none() {
        return Ok(Vec::new());
    }
    Ok(chosen_by_user(&container)?.map(str::to_owned).into_iter().chain([of_hash(&container)?]).collect())
}
