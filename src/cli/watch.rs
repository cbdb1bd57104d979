//! Holds a lone file to the limits without a child process, whose start would take as long as a small shader does.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::args::Limits;
use super::engine::{Engine, Optimised};
use super::platform;

const INTERVAL: Duration = Duration::from_millis(10);

/// Past a limit the work is left running, so the process must end soon.
pub(super) fn optimise(engine: Engine, input: Vec<u8>, limits: Limits) -> Result<Optimised, String> {
    let (sender, replies) = mpsc::channel();
    let work = move || drop(sender.send(engine.optimise(&input)));
    let started = thread::Builder::new().stack_size(platform::STACK_BYTES).spawn(work);
    started.map_err(|cause| format!("cannot start a thread: {cause}"))?;
    loop {
        match replies.recv_timeout(INTERVAL) {
            Err(RecvTimeoutError::Timeout) => check(limits)?,
            reply => return reply.expect("the engine catches its panics"),
        }
    }
}

fn check(limits: Limits) -> Result<(), String> {
    let resident = memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
    if resident as u64 > limits.memory_bytes() {
        Err("the input is too costly: it ran past --memory-limit".to_owned())
    } else if platform::seconds_used() >= limits.time_limit.get().into() {
        Err("the input is too costly: it ran past --time-limit".to_owned())
    } else {
        Ok(())
    }
}
