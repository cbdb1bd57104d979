//! Everything that differs between operating systems. Only the Unix half is tested.

use std::path::PathBuf;

#[cfg(not(unix))]
pub(super) use other::*;
#[cfg(unix)]
pub(super) use unix::*;

/// Fixed, so that how deep the work may recurse does not depend on the user's shell.
pub(super) const STACK_BYTES: usize = 64 << 20;

/// Two paths with the same key name one file. The usual file systems of Windows and macOS ignore case.
pub(super) fn path_key(path: PathBuf) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) { path.to_string_lossy().to_lowercase().into() } else { path }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::process::ExitStatusExt;
    use std::process::ExitStatus;
    use std::sync::{Once, RwLock};
    use std::{io, thread};

    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    use rustix::time::{ClockId, clock_gettime};
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXCPU, SIGXFSZ};
    use signal_hook::iterator::Signals;

    use crate::cli::args::Limits;

    /// The whole seconds of processor time that this process has had.
    pub(crate) fn seconds_used() -> u64 {
        clock_gettime(ClockId::ProcessCPUTime).tv_sec.unsigned_abs()
    }

    /// Caps what this process may use from now on.
    pub(crate) fn limit_next_file(limits: Limits) -> io::Result<()> {
        cap(Resource::Core, 0)?;
        cap(Resource::Stack, super::STACK_BYTES as u64)?;
        cap(Resource::Data, limits.memory_bytes())?;
        cap(Resource::Cpu, seconds_used() + 1 + u64::from(limits.time_limit.get()))
    }

    fn cap(resource: Resource, wanted: u64) -> io::Result<()> {
        let maximum = getrlimit(resource).maximum;
        Ok(setrlimit(resource, Rlimit { current: Some(wanted.min(maximum.unwrap_or(wanted))), maximum })?)
    }

    pub(crate) fn describe_ending(status: ExitStatus) -> String {
        match status.signal() {
            Some(SIGXCPU) => "ran past --time-limit".to_owned(),
            _ => format!("ended with {status}"),
        }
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
    use std::process::ExitStatus;

    use crate::cli::args::Limits;

    pub(crate) fn seconds_used() -> u64 {
        0
    }

    pub(crate) fn limit_next_file(_: Limits) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn describe_ending(status: ExitStatus) -> String {
        format!("ended with {status}")
    }

    pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
