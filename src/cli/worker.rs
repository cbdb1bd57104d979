//! Child processes that do the optimising, so that a crash inside LLVM costs one file and not the run.
//!
//! A worker is this program with `--worker`. It reads the settings once, then answers one file after another, all in
//! MessagePack on its standard streams. It touches no file: only the parent writes.

use std::io::{self, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::{env, panic};

use serde::Serialize;

use super::engine::{Engine, Job, Optimised, Settings};
use super::watch::{Refusal, Watch};
use super::{LOG_VARIABLE, platform};

type Reply = Result<Optimised, Refusal>;

/// The worker's side. Returns when the parent's end of the pipe closes, even in the middle of a file. The system closes
/// it however the parent ends, so no worker is left running.
pub(super) fn serve() -> io::Result<()> {
    platform::forbid_core_dumps()?;
    let mut requests = io::stdin().lock();
    let settings: Settings = rmp_serde::from_read(&mut requests).map_err(io::Error::other)?;
    let engine = Engine::new(&settings).map_err(io::Error::other)?;
    let watch = Watch::start(settings.limits, move |job| engine.optimise(job))?;
    // The reply carries a panic's message, and standard error is for the cause of a crash.
    panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    let (inputs, waiting) = mpsc::channel();
    let answer = move || waiting.iter().try_for_each(|input| send(&mut io::stdout().lock(), &watch.optimise(input)));
    thread::Builder::new().spawn(answer)?;
    while let Ok(input) = rmp_serde::from_read(&mut requests) {
        inputs.send(Arc::new(input)).map_err(io::Error::other)?;
    }
    Ok(())
}

fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    pipe.write_all(&rmp_serde::to_vec_named(message).map_err(io::Error::other)?)?;
    pipe.flush()
}

/// Starts workers as they are needed, and keeps those that have had no trouble.
pub(super) struct Pool<'a> {
    settings: &'a Settings,
    idle: Mutex<Vec<Worker>>,
}

impl<'a> Pool<'a> {
    pub(super) fn new(settings: &'a Settings) -> Self {
        Self { settings, idle: Mutex::default() }
    }

    pub(super) fn optimise(&self, input: &Job) -> Reply {
        let used = self.idle.lock().expect("nothing panics under this lock").pop();
        match used.map(|worker| self.ask(worker, input)) {
            // An earlier file may have done the damage, or left its memory resident. Only a fresh process can tell.
            None | Some(Err(_) | Ok(Err(Refusal::Memory(_)))) => {}
            Some(Ok(reply)) => return reply,
        }
        let fresh = Worker::start(self.settings).map_err(|cause| format!("cannot start a child process: {cause}"));
        fresh.and_then(|worker| self.ask(worker, input)).map_err(Refusal::Failed)?
    }

    /// Fails with the worker's cause of death.
    fn ask(&self, mut worker: Worker, input: &Job) -> Result<Reply, String> {
        let Ok(reply) = worker.ask(input) else { return Err(worker.cause_of_death()) };
        // A reader that met bad input may have damaged the heap on its way out.
        if reply.is_ok() {
            self.idle.lock().expect("nothing panics under this lock").push(worker);
        }
        Ok(reply)
    }
}

struct Worker {
    child: Child,
    replies: BufReader<ChildStdout>,
    /// Collects the worker's standard error, unless logs were asked for.
    last_words: Option<JoinHandle<String>>,
}

impl Worker {
    fn start(settings: &Settings) -> io::Result<Self> {
        tracing::debug!("starting a child process");
        let errors = if env::var_os(LOG_VARIABLE).is_some() { Stdio::inherit() } else { Stdio::piped() };
        let mut command = Command::new(env::current_exe()?);
        let mut child = command.arg("--worker").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors).spawn()?;
        let replies = BufReader::new(child.stdout.take().expect("it was piped"));
        let last_words = child.stderr.take().map(|pipe| thread::spawn(|| last_lines(pipe)));
        let mut worker = Self { child, replies, last_words };
        worker.send(settings)?;
        Ok(worker)
    }

    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        send(self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, message)
    }

    fn ask(&mut self, input: &Job) -> io::Result<Reply> {
        self.send(input)?;
        rmp_serde::from_read(&mut self.replies).map_err(io::Error::other)
    }

    fn cause_of_death(mut self) -> String {
        // A worker that answered nonsense may still be alive. One that died keeps its status.
        let _ = self.child.kill();
        let ending = self.child.wait().map_or_else(|cause| cause.to_string(), |status| format!("ended with {status}"));
        let said = self.last_words.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        let separator = if said.is_empty() { "" } else { ": " };
        format!("the input is damaged or too costly: the process that read it {ending}{separator}{said}")
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes the worker's input first, which ends it.
        let _ = self.child.wait();
    }
}

/// Reads a pipe to its end, and keeps the few last lines.
fn last_lines(mut pipe: impl Read) -> String {
    const KEPT: usize = 3;
    let mut bytes = Vec::new();
    let _ = pipe.read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty() && !line.contains("RUST_BACKTRACE")).collect();
    lines[lines.len().saturating_sub(KEPT)..].join("; ")
}
