//! Decides in which process a file is optimised.
//!
//! A child process would double the time of a small shader. It is worth that only where LLVM may crash, or where other
//! files must outlive one that runs past a limit.

use std::sync::{Arc, OnceLock};

use shadefold::MAX_INPUT_BYTES;

use super::args::Limits;
use super::engine::{Engine, Job, Optimised, Settings};
use super::watch::{Refusal, Watch};
use super::worker::Pool;

pub(super) struct Isolation<'a> {
    engine: &'a Engine,
    limits: Limits,
    workers: Pool<'a>,
    in_process: bool,
    is_batch: bool,
    /// The limit that a job in this process ran past. That job is still running, so no other may start.
    overrun: OnceLock<String>,
}

impl<'a> Isolation<'a> {
    pub(super) fn new(engine: &'a Engine, settings: &'a Settings, in_process: bool, is_batch: bool) -> Self {
        let (limits, workers) = (settings.limits, Pool::new(settings));
        Self { engine, limits, workers, in_process, is_batch, overrun: OnceLock::new() }
    }

    pub(super) fn optimise(&self, job: Job) -> Result<Optimised, String> {
        // The library refuses what is too large before it looks at it.
        if self.in_process || job.input.len() > MAX_INPUT_BYTES {
            return self.engine.optimise(&job);
        }
        let job = Arc::new(job);
        if !self.is_batch
            && let Some(optimised) = self.here(Arc::clone(&job))?
        {
            return Ok(optimised);
        }
        self.workers.optimise(&job).map_err(|refusal| refusal.to_string())
    }

    /// `None` if the job needs LLVM.
    fn here(&self, job: Arc<Job>) -> Result<Option<Optimised>, String> {
        if let Some(cause) = self.overrun.get() {
            return Err(cause.clone());
        }
        let engine = self.engine.clone();
        let watch = Watch::start(self.limits, move |job| engine.optimise_without_llvm(job));
        let watch = watch.map_err(|cause| format!("cannot start a thread: {cause}"))?;
        watch.optimise(job).map_err(|refusal| match refusal {
            Refusal::Failed(cause) => cause,
            Refusal::Memory(_) | Refusal::Time(_) => self.overrun.get_or_init(|| refusal.to_string()).clone(),
        })
    }
}
