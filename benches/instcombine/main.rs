//! The time of the `instcombine` pass alone, beside that of LLVM 14 and LLVM 22, in one run.
//!
//! `cargo bench --bench instcombine [-- PATH...]` prints a summary on standard error. Standard output gets one
//! tab-separated row for each measurement: suite, case, tool, seconds, peak KiB of the process.

mod shapes;

use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SHADEFOLD: &str = env!("CARGO_BIN_EXE_shadefold");
const SMALL: usize = 30_000;
const LARGE: usize = 300_000;
/// The fastest of so many runs counts.
const RUNS: usize = 7;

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

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    kibibytes: u64,
}

/// Runs a tool that times its passes on standard error, where the row of the pass ends in `row`.
fn measure(case: &str, tool: &str, command: &mut Command, row: &str) -> Result<Cost> {
    let log = tempfile::NamedTempFile::new()?;
    let mut best = Cost { seconds: f64::INFINITY, kibibytes: 0 };
    for _ in 0..RUNS {
        let started = command.stderr(File::create(&log)?).spawn();
        let used = started.map_err(|error| format!("{command:?}: {error}"))?.wait4()?;
        let report = fs::read_to_string(&log)?;
        // LLVM's row has several times, each with a percentage in brackets. The wall time comes last.
        let times = report.lines().find(|line| line.ends_with(row)).into_iter().flat_map(str::split_whitespace);
        let seconds = times.filter_map(|word| word.parse::<f64>().ok().filter(|_| word.contains('.'))).next_back();
        let seconds = seconds.filter(|_| used.status.success()).ok_or_else(|| format!("{command:?}: {report}"))?;
        best = Cost { seconds: best.seconds.min(seconds), kibibytes: used.rusage.maxrss / 1024 };
    }
    println!("instcombine\t{case}\t{tool}\t{:.6}\t{}", best.seconds, best.kibibytes);
    Ok(best)
}

fn timed(program: impl AsRef<std::ffi::OsStr>, module: &Path, pass: &str) -> Command {
    let mut command = Command::new(program);
    command.arg(module).args([pass, "-time-passes", "-disable-output"]);
    command
}

fn shadefold(case: &str, module: &Path) -> Result<Cost> {
    let mut command = timed(SHADEFOLD, module, "-passes=instcombine");
    measure(case, "shadefold", command.arg("--in-process"), " instcombine")
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?}: {status}").into()) }
}

/// The module as text of one dialect. LLVM knows no DXIL triple, and LLVM 22 refuses DXIL's data layout.
fn copy_for_peer(module: &Path, dialect: &str, copy: &Path) -> Result<()> {
    succeed(Command::new(SHADEFOLD).arg(module).args(["-S", "--dialect", dialect, "-o"]).arg(copy))?;
    let text = fs::read_to_string(copy)?;
    let portable = text.replace("dxil-ms-dx", "unknown-ms-dx").replace("-i8:32-", "-");
    Ok(fs::write(copy, if dialect == "14" { portable } else { text })?)
}

fn compare(case: &str, module: &Path, arguments: &Arguments, folder: &Path) -> Result<Cost> {
    let (ours, copy) = (shadefold(case, module)?, folder.join("copy.ll"));
    let show = |tool: &str, peer: Cost| eprintln!("{case}: {:.1} times as fast as {tool}", peer.seconds / ours.seconds);
    copy_for_peer(module, "14", &copy)?;
    for (tool, pass) in [("opt-14", "-passes=instcombine"), ("opt-22", "-passes=instcombine<no-verify-fixpoint>")] {
        show(tool, measure(case, tool, &mut timed(tool, &copy, pass), " InstCombinePass")?);
    }
    if let Some(opt) = &arguments.dxc_opt {
        copy_for_peer(module, "3.7", &copy)?;
        show("DXC", measure(case, "dxc", &mut timed(opt, &copy, "-instcombine"), " Combine redundant instructions")?);
    }
    Ok(ours)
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
    succeed(Command::new(std::env::current_exe()?).arg("--write-shapes").arg(folder))?;
    for (name, _) in shapes::SHAPES {
        let small = compare(name, &shape_file(folder, name, SMALL), arguments, folder)?;
        let large = shadefold(&format!("{name} x10"), &shape_file(folder, name, LARGE))?;
        let (time, memory) = (large.seconds / small.seconds, large.kibibytes as f64 / small.kibibytes as f64);
        eprintln!("{name}: ten times the input takes {time:.1} times the time and {memory:.1} times the memory");
    }
    Ok(())
}

fn main() -> Result<()> {
    let (arguments, folder) = (Arguments::parse(), tempfile::tempdir()?);
    match &arguments.write_shapes {
        Some(chosen) => write_shapes(chosen),
        None if arguments.paths.is_empty() => measure_shapes(&arguments, folder.path()),
        None => arguments.paths.iter().try_for_each(|path| {
            compare(&path.file_stem().unwrap_or_default().to_string_lossy(), path, &arguments, folder.path()).map(drop)
        }),
    }
}
