//! The time of the `instcombine` pass alone, beside that of LLVM 14 and LLVM 22, in one run.
//!
//! `cargo bench --bench instcombine [-- PATH...]` prints a summary on standard error. Standard output gets one
//! tab-separated row for each measurement: suite, case, tool, seconds, peak KiB of the process.

#[path = "../common/mod.rs"]
mod common;
mod shapes;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use common::{Cost, Result, in_turns, run};

const SHADEFOLD: &str = env!("CARGO_BIN_EXE_shadefold");
const SMALL: usize = 30_000;
const LARGE: usize = 300_000;

#[derive(Parser)]
struct Arguments {
    /// DXIL or LLVM modules to measure [default: five generated shapes, of 30,000 and 300,000 instructions]
    paths: Vec<PathBuf>,
    /// DXC's `opt`, to measure too. Only an optimised build gives a fair figure
    #[arg(long, value_name = "PATH")]
    dxc_opt: Option<PathBuf>,
    /// Only write the generated shapes into this folder
    #[arg(long, value_name = "FOLDER")]
    write_shapes: Option<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

/// A tool that times its passes on standard error, where the row of the pass ends in `row`.
struct Job {
    tool: &'static str,
    command: Command,
    row: &'static str,
}

impl Job {
    fn new(tool: &'static str, program: impl AsRef<OsStr>, module: &Path, flags: &[&str], row: &'static str) -> Self {
        let mut command = Command::new(program);
        command.arg(module).args(flags).args(["-time-passes", "-disable-output"]);
        Self { tool, command, row }
    }

    fn ours(module: &Path) -> Self {
        Self::new("shadefold", SHADEFOLD, module, &["-passes=instcombine", "--in-process"], " instcombine")
    }

    fn measure(&mut self) -> Result<Cost> {
        let log = tempfile::NamedTempFile::new()?;
        let process = run(self.command.stderr(File::create(&log)?));
        let report = fs::read_to_string(&log)?;
        let process = process.map_err(|error| format!("{error}: {report}"))?;
        // LLVM's row has several times, each with a percentage in brackets. The wall time comes last.
        let times = report.lines().find(|line| line.ends_with(self.row)).into_iter().flat_map(str::split_whitespace);
        let seconds = times.filter_map(|word| word.parse::<f64>().ok().filter(|_| word.contains('.'))).next_back();
        Ok(Cost { seconds: seconds.ok_or_else(|| format!("{} gave no time: {report}", self.tool))?, ..process })
    }
}

/// The module as text of one dialect. LLVM knows no DXIL triple, and LLVM 22 refuses DXIL's data layout.
fn copy_for_peer(module: &Path, dialect: &str, copy: &Path) -> Result<()> {
    run(Command::new(SHADEFOLD).arg(module).args(["-S", "--dialect", dialect, "-o"]).arg(copy))?;
    let text = fs::read_to_string(copy)?;
    let portable = text.replace("dxil-ms-dx", "unknown-ms-dx").replace("-i8:32-", "-");
    Ok(fs::write(copy, if dialect == "14" { portable } else { text })?)
}

fn peers(module: &Path, arguments: &Arguments, folder: &Path) -> Result<Vec<Job>> {
    let copy = folder.join("14.ll");
    copy_for_peer(module, "14", &copy)?;
    let passes = [("opt-14", "-passes=instcombine"), ("opt-22", "-passes=instcombine<no-verify-fixpoint>")];
    let mut jobs = Vec::from(passes.map(|(tool, pass)| Job::new(tool, tool, &copy, &[pass], " InstCombinePass")));
    if let Some(opt) = &arguments.dxc_opt {
        let copy = folder.join("3.7.ll");
        copy_for_peer(module, "3.7", &copy)?;
        jobs.push(Job::new("dxc", opt, &copy, &["-instcombine"], " Combine redundant instructions"));
    }
    Ok(jobs)
}

/// `larger` has the same shape as `module`, and is for shadefold alone.
fn compare(case: &str, module: &Path, larger: Option<&Path>, arguments: &Arguments, folder: &Path) -> Result<()> {
    let mut jobs = peers(module, arguments, folder)?;
    let peer_count = jobs.len();
    jobs.extend(std::iter::once(module).chain(larger).map(Job::ours));
    let costs = in_turns(&mut jobs, Job::measure)?;
    let ours = costs[peer_count];
    ours.print_row("instcombine", case, "shadefold");
    for (Job { tool, .. }, peer) in jobs.iter().zip(&costs[..peer_count]) {
        peer.print_row("instcombine", case, tool);
        eprintln!("{case}: {:.1} times as fast as {tool}", peer.seconds / ours.seconds);
    }
    if let Some(large) = costs.get(peer_count + 1) {
        large.print_row("instcombine", &format!("{case} x10"), "shadefold");
        let (time, memory) = (large.seconds / ours.seconds, large.kibibytes / ours.kibibytes);
        eprintln!("{case}: ten times the input takes {time:.1} times the time and {memory:.1} times the memory");
    }
    Ok(())
}

fn shape_file(folder: &Path, name: &str, size: usize) -> PathBuf {
    folder.join(format!("{name}-{size}.ll"))
}

fn write_shapes(folder: &Path) -> Result<()> {
    for (name, shape) in shapes::SHAPES {
        [SMALL, LARGE].into_iter().try_for_each(|size| fs::write(shape_file(folder, name, size), shape(size)))?;
    }
    Ok(())
}

fn measure_shapes(arguments: &Arguments, folder: &Path) -> Result<()> {
    // A child's peak memory starts at its parent's, so this process must stay small.
    run(Command::new(std::env::current_exe()?).arg("--write-shapes").arg(folder))?;
    for (name, _) in shapes::SHAPES {
        let [small, large] = [SMALL, LARGE].map(|size| shape_file(folder, name, size));
        compare(name, &small, Some(&large), arguments, folder)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let (arguments, folder) = (Arguments::parse(), tempfile::tempdir()?);
    match &arguments.write_shapes {
        Some(chosen) => write_shapes(chosen),
        None if arguments.paths.is_empty() => measure_shapes(&arguments, folder.path()),
        None => arguments.paths.iter().try_for_each(|path| {
            let case = path.file_stem().unwrap_or_default().to_string_lossy();
            compare(&case, path, None, &arguments, folder.path())
        }),
    }
}
