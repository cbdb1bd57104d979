//! Which PDB goes with a new container, and under what name.

use super::pdb::Pdb;
use super::{Container, DEBUG_PROGRAM, PRIVATE, PROGRAM, debug_name, hash};
use crate::dxil::Error;
use crate::dxil::model::Module;

/// The name that the container is to store for its new PDB.
#[derive(Clone, Copy)]
pub(crate) enum Naming<'a> {
    Hash,
    Given(&'a str),
}

pub(super) struct DebugOutput<'a> {
    pub(super) old: &'a Container,
    pub(super) pdb: Option<&'a Pdb>,
    /// Whether the caller gave the PDB, and so expects one back.
    pub(super) is_given: bool,
    /// Whether part PRIV is the PDB, as `-Qpdb_in_private` leaves it.
    pub(super) is_private: bool,
    pub(super) name: Option<Naming<'a>>,
    /// The debug module for the PDB, if the code has changed.
    pub(super) module: Option<&'a Module>,
}

impl DebugOutput<'_> {
    /// Stores the PDB's name in `new`, whose hash is up to date. Gives that name and the file, if one is wanted.
    pub(super) fn write(
        &self,
        new: &mut Container,
        warnings: &mut Vec<String>,
    ) -> Result<Option<(String, Vec<u8>)>, Error> {
        let digest = hash::digest(new)?;
        let has_changed = self.old.part(PROGRAM) != new.part(PROGRAM);
        let embedded = self.name.and_then(|_| Pdb::of_embedded(new));
        let Some(pdb) = self.pdb.filter(|pdb| !pdb.is_slim() || !has_changed).or(embedded.as_ref()) else {
            self.go_without(new, has_changed, warnings)?;
            return Ok(None);
        };

        let name = match (self.name, debug_name::chosen_by_user(self.old)?) {
            (Some(Naming::Given(name)), _) | (None, Some(name)) => name.to_owned(),
            _ => debug_name::of_hash(new)?,
        };
        // A stored path leads to the old PDB, which is still right only for the old code.
        if self.name.is_some() || digest != hash::digest(self.old)? {
            debug_name::write(new, &name)?;
        }
        let bytes = pdb.write(new, &digest, self.module)?;
        if self.is_private && (has_changed || self.name.is_some()) {
            new.edit(PRIVATE, |_| Ok(bytes.clone()))?;
        }
        Ok((self.is_given || self.name.is_some()).then_some((name, bytes)))
    }

    fn go_without(&self, new: &mut Container, has_changed: bool, warnings: &mut Vec<String>) -> Result<(), Error> {
        let stored = debug_name::read(self.old)?.map(String::from_utf8_lossy);
        if let Some(stored) = stored.filter(|_| has_changed) {
            let reason = if self.pdb.is_some() {
                "it is a slim PDB (-Zs), which holds no code to optimise; compile with -Zi"
            } else if new.part(DEBUG_PROGRAM).is_some() {
                "it was not found. The embedded debug information is up to date, and -Fd writes a PDB from it"
            } else {
                "it was not found; say where it is with --pdb"
            };
            warnings.push(format!(
                "the separate PDB \"{}\" no longer matches the code, and no new one is written: {reason}",
                stored.escape_debug()
            ));
        } else if self.name.is_some() {
            warnings.push("no PDB is written: none was found, and the container embeds no debug information".into());
        }
        // The default name follows the hash, or it would lead a debugger to the old code.
        let is_default = debug_name::file_name(self.old)? == Some(&debug_name::of_hash(self.old)?);
        if is_default && hash::digest(new)? != hash::digest(self.old)? {
            let name = debug_name::of_hash(new)?;
            debug_name::write(new, &name)?;
        }
        Ok(())
    }
}
