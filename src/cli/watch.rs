//! Holds each file to the limits, in the same way in the command itself and in a child process.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{io, thread};

use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};

use super::args::Limits;
use super::engine::Job;

const INTERVAL: Duration = Duration::from_millis(10);
/// Fixed, so that how deep the work may recurse does not depend on the user's shell.
const STACK_BYTES: usize = 64 << 20;

/// Why a file has no result. Past a limit the work is left running, so the process must end soon.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
pub(super) enum Refusal {
    #[error("{0}")]
    Failed(String),
    #[error("the input is too costly: it ran past --memory-limit ({0} MiB)")]
    Memory(u32),
    #[error("the input is too costly: it ran past --time-limit ({0} s)")]
    Time(u32),
}

/// A thread that optimises one file at a time, while the caller looks at what the process uses.
pub(super) struct Watch<T> {
    inputs: Sender<Arc<Job>>,
    results: Receiver<Result<T, String>>,
    limits: Limits,
}

impl<T: Send + 'static> Watch<T> {
    pub(super) fn start(
        limits: Limits,
        optimise: impl Fn(&Job) -> Result<T, String> + Send + 'static,
    ) -> io::Result<Self> {
        let ((inputs, waiting), (done, results)) = (mpsc::channel::<Arc<Job>>(), mpsc::channel());
        let work = move || waiting.iter().for_each(|input| drop(done.send(optimise(&input))));
        thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?;
        Ok(Self { inputs, results, limits })
    }

    pub(super) fn optimise(&self, input: Arc<Job>) -> Result<T, Refusal> {
        const ALIVE: &str = "the engine catches its panics";
        let start = ProcessTime::now();
        self.inputs.send(input).expect(ALIVE);
        loop {
            let result = self.results.recv_timeout(INTERVAL);
            self.check(start)?;
            if !matches!(result, Err(RecvTimeoutError::Timeout)) {
                return result.expect(ALIVE).map_err(Refusal::Failed);
            }
        }
    }

    fn check(&self, start: ProcessTime) -> Result<(), Refusal> {
        let (mebibytes, seconds) = (self.limits.memory_limit.get(), self.limits.time_limit.get());
        let resident = memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
        if resident as u64 > u64::from(mebibytes) << 20 {
            Err(Refusal::Memory(mebibytes))
        } else if start.elapsed() >= Duration::from_secs(seconds.into()) {
            Err(Refusal::Time(seconds))
        } else {
            Ok(())
        }
    }
}
