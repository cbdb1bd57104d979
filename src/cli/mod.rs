//! The command line: reads the arguments, plans the files and reports on them.

mod args;
mod argument_files;
mod batch;
mod engine;
mod files;
mod isolation;
mod lists;
mod pdb;
mod plan;
mod platform;
mod spelling;
mod summary;
mod terminal;
mod tuning;
mod watch;
mod worker;

use std::env;
use std::io;
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use args::Args;
use engine::{Engine, Settings};
use files::{Old, Stream};
use plan::Plan;

/// Why the command ends early.
#[derive(Debug, thiserror::Error)]
enum Failure {
    /// The arguments make no sense, and nothing was written.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Run(String),
}

impl Failure {
    fn usage(cause: impl ToString) -> Self {
        Self::Usage(cause.to_string())
    }

    fn run(cause: impl ToString) -> Self {
        Self::Run(cause.to_string())
    }
}

pub(crate) fn main() -> ExitCode {
    start_logging();
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(failure) => {
            terminal::error(&failure.to_string());
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}

/// Says whether every input succeeded.
fn run() -> Result<bool, Failure> {
    let args = Args::parse_from(spelling::normalise(env::args_os())?);
    if args.worker {
        return worker::serve().map(|()| true).map_err(Failure::run);
    }
    if let Some(list) = lists::requested(&args) {
        return Stream::Standard.write(&list, Old::Expendable).map(|()| true).map_err(Failure::run);
    }
    let settings = Settings::new(&args);
    let engine = Engine::new(&settings).map_err(Failure::usage)?;
    let plan = Plan::new(&args)?;
    let records = batch::run(&plan, &engine, &settings, &args)?;
    summary::publish(&records, &plan, &args)?;
    Ok(records.iter().all(|record| record.result.is_ok()))
}

const LOG_VARIABLE: &str = "RUST_LOG";

fn start_logging() {
    match env::var(LOG_VARIABLE).map(|filter| filter.parse::<Targets>()) {
        Ok(Ok(filter)) => tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(io::stderr))
            .with(filter)
            .init(),
        Ok(Err(cause)) => terminal::warning(&format!("{LOG_VARIABLE} is ignored: {cause}")),
        Err(_) => {}
    }
}
