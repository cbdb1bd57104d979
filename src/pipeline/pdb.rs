//! The separate debug information of a DXIL container.

use std::str::FromStr;

use super::Error;

/// The PDB of an optimised container.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pdb {
    /// What the container calls it: a bare file name, unless [`PdbName::Given`] was a path.
    pub name: String,
    /// The content of the file.
    pub bytes: Vec<u8>,
}

/// What a container is to call its new PDB.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PdbName {
    /// The new hash in hexadecimal and `.pdb`, as with `dxc -Fd FOLDER/`. Spelt `hash`.
    Hash,
    /// This name or path, as with `dxc -Fd FILE`.
    Given(String),
}

impl PdbName {
    pub(super) fn check(&self) -> Result<(), Error> {
        match self {
            Self::Given(name) if name.is_empty() || name.len() > u16::MAX.into() || name.contains('\0') => {
                Err(Error::bad_option("pdb-name", "expected 1 to 65,535 bytes, none of them zero"))
            }
            _ => Ok(()),
        }
    }
}

impl FromStr for PdbName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let name = if name == "hash" { Self::Hash } else { Self::Given(name.to_owned()) };
        name.check().map(|()| name)
    }
}

/// The file names under which the PDB of a container may be kept: the last component of the name that it stores, then
/// its hash's name if that is another. Empty if `container` is none, or names no PDB.
pub fn pdb_names(container: &[u8]) -> Vec<String> {
    crate::dxil::pdb_file_names(container).unwrap_or_default()
}

/// The hash of the shader that a container holds or a PDB describes. The two belong together if their hashes are equal.
/// `None` for any other file.
pub fn shader_hash(file: &[u8]) -> Option<[u8; 16]> {
    crate::dxil::shader_hash(file)
}
