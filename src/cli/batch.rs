//! Carries out a plan: each file is read, optimised and written on its own, so that one failure costs one file.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use shadefold::{Format, Ir};

use super::args::Args;
use super::engine::{Engine, Figures, Optimised, Settings};
use super::files::{Old, Stream};
use super::plan::{Plan, Task};
use super::watch::Watch;
use super::worker::Pool;
use super::{Failure, terminal};

/// How one file fared.
pub(super) struct Record<'a> {
    pub(super) task: &'a Task,
    pub(super) result: Result<Figures, String>,
}

/// The records come in the plan's order.
pub(super) fn run<'a>(
    plan: &'a Plan,
    engine: &Engine,
    settings: &Settings,
    args: &Args,
) -> Result<Vec<Record<'a>>, Failure> {
    let progress = if plan.is_batch && !args.quiet { progress_bar(plan.tasks.len()) } else { ProgressBar::hidden() };
    let runner = Runner { engine, workers: Pool::new(settings), progress, is_batch: plan.is_batch, args };
    if !plan.is_batch {
        return Ok(plan.tasks.iter().map(|task| runner.record(task)).collect());
    }
    let threads = args.jobs.map_or(0, NonZeroUsize::get).min(plan.tasks.len());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Failure::run)?;
    let records = pool.install(|| plan.tasks.par_iter().with_max_len(1).map(|task| runner.record(task)).collect());
    runner.progress.finish_and_clear();
    Ok(records)
}

/// It draws itself only if standard error is a terminal.
fn progress_bar(files: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} shaders, {eta} left");
    ProgressBar::new(files as u64).with_style(style.expect("the template is well formed"))
}

struct Runner<'a> {
    engine: &'a Engine,
    workers: Pool<'a>,
    progress: ProgressBar,
    is_batch: bool,
    args: &'a Args,
}

impl Runner<'_> {
    fn record<'t>(&self, task: &'t Task) -> Record<'t> {
        let name = terminal::one_line(&task.input.name("standard input"));
        let result = tracing::info_span!("file", name).in_scope(|| self.process(task, &name));
        match &result {
            Ok(figures) => {
                for warning in &figures.warnings {
                    self.progress.suspend(|| terminal::warning(&format!("{name}: {warning}")));
                }
            }
            Err(cause) => self.progress.suspend(|| terminal::error(&format!("{name}: {cause}"))),
        }
        self.progress.inc(1);
        Record { task, result }
    }

    fn process(&self, task: &Task, name: &str) -> Result<Figures, String> {
        if let Some(problem) = &task.problem {
            return Err(problem.clone());
        }
        let input = task.input.read().map_err(|cause| format!("cannot read: {cause}"))?;
        let format = Format::of(&input);
        let optimised = self.optimise(input, format)?;
        if !optimised.listings.is_empty() {
            self.progress.suspend(|| terminal::print(&format!("; {name}\n{}", optimised.listings)));
        }
        if let Some(output) = &task.output {
            let is_text = self.args.tuning.text || format == Some(Format::LlvmText);
            self.write(output, &optimised.bytes, is_text, task.old_output())?;
        }
        Ok(optimised.figures)
    }

    fn optimise(&self, input: Vec<u8>, format: Option<Format>) -> Result<Optimised, String> {
        // The library refuses what is too large before it looks at it.
        if self.args.in_process || input.len() > shadefold::MAX_INPUT_BYTES {
            self.engine.optimise(&input)
        } else if self.is_batch || format.map(Format::ir) == Some(Ir::Llvm) {
            self.workers.optimise(&input).map_err(|refusal| refusal.to_string())
        } else {
            // The SPIR-V side is safe Rust and no other file is at stake. A child would double a small shader's time.
            let watch = Watch::start(self.engine.clone(), self.args.limits);
            let watch = watch.map_err(|cause| format!("cannot start a thread: {cause}"))?;
            watch.optimise(input).map_err(|refusal| refusal.to_string())
        }
    }

    fn write(&self, output: &Stream, bytes: &[u8], is_text: bool, old: Old) -> Result<(), String> {
        let written = match output {
            Stream::Standard if io::stdout().is_terminal() && !is_text => {
                return Err("the result is binary and the output is a terminal; give -o FILE, or -S for text".into());
            }
            Stream::Standard if io::stdout().is_terminal() => {
                output.write(terminal::harmless(&String::from_utf8_lossy(bytes)).as_bytes(), old)
            }
            _ if self.is_batch => output.write_in_tree(bytes, old),
            _ => output.write(bytes, old),
        };
        written.map_err(|error| error.to_string())
    }
}
