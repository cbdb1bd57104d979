//! Everything that differs between operating systems.

use std::fs::File;
use std::io;
use std::path::PathBuf;

#[cfg(not(unix))]
pub(super) use other::*;
#[cfg(unix)]
pub(super) use unix::*;

/// Two paths with the same key name one file. The usual file systems of Windows and macOS ignore case.
pub(super) fn path_key(path: PathBuf) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) { path.to_string_lossy().to_lowercase().into() } else { path }
}

/// False for a device or a pipe. Windows has no metadata for a device such as `NUL`.
pub(super) fn is_on_disk(file: &File) -> io::Result<bool> {
    cfg_select! {
        windows => Ok(winapi_util::file::typ(file)?.is_disk()),
        _ => Ok(file.metadata()?.is_file()),
    }
}

#[cfg(unix)]
mod unix {
    use std::sync::{Once, RwLock};
    use std::{io, thread};

    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    pub(crate) fn forbid_core_dumps() -> io::Result<()> {
        Ok(setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) })?)
    }

    /// Runs `work` to its end even if the user interrupts, so that it leaves no temporary file behind.
    pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
        static WORKING: RwLock<()> = RwLock::new(());
        static WATCH: Once = Once::new();
        WATCH.call_once(|| {
            // Catching SIGXFSZ turns a write past the size limit into an error.
            let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ]).expect("these signals can be caught");
            thread::spawn(move || {
                for signal in signals.forever().filter(|signal| *signal != SIGXFSZ) {
                    let _idle = WORKING.write();
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            });
        });
        let _working = WORKING.read();
        work()
    }
}

#[cfg(not(unix))]
mod other {
    use std::io;

    pub(crate) fn forbid_core_dumps() -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
