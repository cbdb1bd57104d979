//! Reads inputs, and writes outputs whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write as _};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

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
                let length = if platform::is_on_disk(&file)? { file.metadata()?.len() } else { 0 };
                bytes.try_reserve_exact(length.min(limit as u64) as usize)?;
                file.take(limit as u64).read_to_end(&mut bytes)?
            }
        };
        Ok(bytes)
    }

    pub(super) fn write(&self, bytes: &[u8], old: Old) -> Result<(), WriteError> {
        write_together(&[Write { to: self, bytes, old }])
    }

    /// Like `write`, but makes the missing folders first.
    pub(super) fn write_in_tree(&self, bytes: &[u8], old: Old) -> Result<(), WriteError> {
        self.make_folders()?;
        self.write(bytes, old)
    }

    pub(super) fn make_folders(&self) -> Result<(), WriteError> {
        let Self::File(path) = self else { return Ok(()) };
        fs::create_dir_all(folder_of(path)).map_err(|cause| self.write_error(cause))
    }

    fn write_error(&self, cause: io::Error) -> WriteError {
        WriteError { place: self.name("standard output"), cause }
    }

    fn open(&self) -> io::Result<Destination> {
        let Self::File(path) = self else { return Ok(Destination::Direct(Box::new(io::stdout()))) };
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // Opening the old file changes nothing in it, and fails if it is protected or a folder.
        let file = match OpenOptions::new().write(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Destination::Renamed(resolve(path), None));
            }
            opened => opened?,
        };
        Ok(if platform::is_on_disk(&file)? {
            Destination::Renamed(resolve(path), Some(file.metadata()?.permissions()))
        } else {
            Destination::Direct(Box::new(file))
        })
    }
}

pub(super) struct Write<'a> {
    pub(super) to: &'a Stream,
    pub(super) bytes: &'a [u8],
    pub(super) old: Old,
}

enum Destination {
    /// With the permissions of the old file, if there is one.
    Renamed(PathBuf, Option<fs::Permissions>),
    /// A device or a pipe has no old content to keep, and must not be renamed over.
    Direct(Box<dyn io::Write>),
}

/// No file takes its name before all are whole.
pub(super) fn write_together(writes: &[Write]) -> Result<(), WriteError> {
    let (mut renamed, mut direct) = (Vec::new(), Vec::new());
    for write in writes {
        match write.to.open().map_err(|cause| write.to.write_error(cause))? {
            Destination::Renamed(path, permissions) => renamed.push((write, path, permissions)),
            Destination::Direct(stream) => direct.push((write, stream)),
        }
    }
    if !renamed.is_empty() {
        platform::uninterrupted(|| {
            let mut staged = Vec::new();
            for (write, path, permissions) in renamed {
                let new = stage(write, &path, permissions).map_err(|cause| write.to.write_error(cause))?;
                staged.push((write, new, path));
            }
            staged.into_iter().try_for_each(|(write, new, path)| {
                new.persist(path).map(drop).map_err(|failure| write.to.write_error(failure.error))
            })
        })?;
    }
    direct.into_iter().try_for_each(|(write, mut stream)| {
        stream.write_all(write.bytes).and_then(|()| stream.flush()).map_err(|cause| write.to.write_error(cause))
    })
}

fn stage(write: &Write, path: &Path, permissions: Option<fs::Permissions>) -> io::Result<NamedTempFile> {
    // An ordinary new file, unlike a private temporary one, gets the permissions that the user's umask asks for.
    let create = |temporary: &Path| File::create_new(temporary);
    let new = tempfile::Builder::new().prefix(".shadefold-").suffix(".tmp").make_in(folder_of(path), create)?;
    new.as_file().write_all(write.bytes)?;
    if let Some(permissions) = permissions {
        new.as_file().set_permissions(permissions)?;
        if write.old == Old::Input {
            new.as_file().sync_all()?;
        }
    }
    Ok(new)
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
