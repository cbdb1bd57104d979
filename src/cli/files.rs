//! Reads inputs, and writes outputs whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::platform;

/// A file, or the standard stream that `-` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Stream {
    Standard,
    File(PathBuf),
}

/// What is lost with the file that a write replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Old {
    /// It can be made again, which is cheaper than to wait for the disk on every file.
    Expendable,
    /// It may be the only copy, so the new file reaches the disk before it takes the name.
    Input,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write {place}: {cause}")]
pub(super) struct WriteError {
    place: String,
    cause: io::Error,
}

impl Stream {
    pub(super) fn new(path: &Path) -> Self {
        if path == "-" { Self::Standard } else { Self::File(path.to_owned()) }
    }

    pub(super) fn name(&self, standard: &str) -> String {
        match self {
            Self::Standard => standard.to_owned(),
            Self::File(path) => path.display().to_string(),
        }
    }

    /// Reads one byte more than the library accepts at most, so that a huge input is refused and never held whole.
    pub(super) fn read(&self) -> io::Result<Vec<u8>> {
        self.read_prefix(shadefold::MAX_INPUT_BYTES + 1)
    }

    pub(super) fn read_prefix(&self, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self {
            Self::Standard => io::stdin().take(limit as u64).read_to_end(&mut bytes)?,
            Self::File(path) => {
                let file = File::open(path)?;
                bytes.try_reserve_exact(file.metadata()?.len().min(limit as u64) as usize)?;
                file.take(limit as u64).read_to_end(&mut bytes)?
            }
        };
        Ok(bytes)
    }

    pub(super) fn write(&self, bytes: &[u8], old: Old) -> Result<(), WriteError> {
        let written = match self {
            Self::Standard => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Self::File(path) => write_file(path, bytes, old),
        };
        written.map_err(|cause| WriteError { place: self.name("standard output"), cause })
    }

    /// Like `write`, but makes the missing folders first.
    pub(super) fn write_in_tree(&self, bytes: &[u8], old: Old) -> Result<(), WriteError> {
        if let Self::File(path) = self {
            fs::create_dir_all(folder_of(path)).map_err(|cause| WriteError { place: self.name(""), cause })?;
        }
        self.write(bytes, old)
    }
}

fn write_file(path: &Path, bytes: &[u8], old: Old) -> io::Result<()> {
    if path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    // Opening the old file changes nothing in it, and fails if it is protected or a folder.
    let mut file = match OpenOptions::new().write(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return replace(path, bytes, None, Old::Expendable),
        opened => opened?,
    };
    let metadata = file.metadata()?;
    // A device or a pipe has no old content to keep, and must not be renamed over.
    if metadata.is_file() { replace(path, bytes, Some(metadata.permissions()), old) } else { file.write_all(bytes) }
}

fn replace(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>, old: Old) -> io::Result<()> {
    let path = &resolve(path);
    platform::uninterrupted(|| {
        // An ordinary new file, unlike a private temporary one, gets the permissions that the user's umask asks for.
        let create = |temporary: &Path| File::create_new(temporary);
        let new = tempfile::Builder::new().prefix(".shadefold-").suffix(".tmp").make_in(folder_of(path), create)?;
        new.as_file().write_all(bytes)?;
        permissions.map(|permissions| new.as_file().set_permissions(permissions)).transpose()?;
        if old == Old::Input {
            new.as_file().sync_all()?;
        }
        new.persist(path).map(drop).map_err(|failure| failure.error)
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where a write to `path` lands, after links, whether or not the file and its folders exist yet.
pub(super) fn resolve(path: &Path) -> PathBuf {
    match (fs::canonicalize(path), path.file_name()) {
        (Ok(real), _) => real,
        // A loop of links fails with another kind of error, so this ends.
        (Err(error), Some(name)) => match fs::read_link(path) {
            Ok(target) if error.kind() == io::ErrorKind::NotFound => resolve(&folder_of(path).join(target)),
            _ => resolve(folder_of(path)).join(name),
        },
        (Err(_), None) => path.to_owned(),
    }
}
