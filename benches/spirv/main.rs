//! Time and peak memory of the `shadefold` command beside `spirv-opt`, whole process, in one run.
//!
//! `cargo bench --bench spirv [-- PATH...]` prints a table on standard error. Standard output gets one
//! tab-separated row for each measurement: suite, case, tool, seconds, peak KiB.

mod shapes;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use clap::Parser;
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FLAG_SETS: [(&str, &[&str]); 2] = [
    ("spirv-passes", &["--merge-return", "--inline-entry-points-exhaustive", "--copy-propagate-arrays"]),
    ("spirv-O", &["-O"]),
];
const SMALL: u32 = 300;
const LARGE: u32 = 3000;
/// Commands are repeated for at least this long, and for up to ten times as long until each has had its turns.
const PATIENCE: Duration = Duration::from_secs(1);
const TURNS: u32 = 9;

#[derive(Parser)]
struct Arguments {
    /// SPIR-V modules to measure [default: seven generated shapes, at sizes 300 and 3000]
    paths: Vec<PathBuf>,
    /// Also run spirv-val on the outputs at size 3000, which takes it minutes
    #[arg(long)]
    validate_large: bool,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

/// A module for both tools, and perhaps a larger one of the same shape for shadefold alone.
struct Input {
    name: String,
    module: PathBuf,
    larger: Option<PathBuf>,
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    kibibytes: f64,
}

fn succeed(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let used = command.spawn().map_err(|error| format!("{command:?}: {error}"))?.wait4()?;
    if !used.status.success() {
        return Err(format!("{command:?}: {}", used.status).into());
    }
    Ok(Cost { seconds: start.elapsed().as_secs_f64(), kibibytes: (used.rusage.maxrss / 1024) as f64 })
}

/// The commands take turns, so that a busy spell of the machine meets them alike. The fastest run of each counts.
fn fastest(commands: &mut [Command]) -> Result<Vec<Cost>> {
    let (start, mut best) = (Instant::now(), commands.iter_mut().map(succeed).collect::<Result<Vec<_>>>()?);
    let mut turns = 1;
    while start.elapsed() < PATIENCE || turns < TURNS && start.elapsed() < 10 * PATIENCE {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            best.seconds = best.seconds.min(succeed(command)?.seconds);
        }
        turns += 1;
    }
    Ok(best)
}

fn generate(folder: &Path) -> Result<Vec<Input>> {
    let input = |(name, shape): (&str, _)| {
        let compile = |size| -> Result<PathBuf> {
            let source = folder.join(format!("{name}-{size}.comp"));
            let module = source.with_extension("spv");
            fs::write(&source, shapes::source(shape, size))?;
            succeed(
                Command::new("glslang").args(["--quiet", "--target-env", "vulkan1.2", "-o"]).args([&module, &source]),
            )?;
            Ok(module)
        };
        Ok(Input { name: name.into(), module: compile(SMALL)?, larger: Some(compile(LARGE)?) })
    };
    shapes::SHAPES.into_iter().map(input).collect()
}

struct Bench {
    validate_large: bool,
    output: PathBuf,
}

impl Bench {
    /// The cost of each module.
    fn measure(&self, program: &Path, (set, flags): (&str, &[&str]), modules: &[&PathBuf]) -> Result<Vec<Cost>> {
        let costs =
            fastest(&mut modules.iter().map(|module| self.command(program, flags, module)).collect::<Vec<_>>())?;
        for (module, cost) in modules.iter().zip(&costs) {
            let [tool, module] = [program, module].map(|path| path.file_stem().unwrap_or_default().display());
            println!("{set}\t{module}\t{tool}\t{:.6}\t{}", cost.seconds, cost.kibibytes);
        }
        Ok(costs)
    }

    fn command(&self, program: &Path, flags: &[&str], module: &Path) -> Command {
        let mut command = Command::new(program);
        command.arg("--skip-validation").args(flags).arg(module).arg("-o").arg(&self.output);
        command
    }

    /// Measures shadefold at each size, and has `spirv-val` judge what it writes.
    fn ours(&self, set: (&str, &[&str]), input: &Input) -> Result<Vec<Cost>> {
        let program = Path::new(env!("CARGO_BIN_EXE_shadefold"));
        let modules: Vec<_> = std::iter::once(&input.module).chain(&input.larger).collect();
        for module in modules.iter().take(if self.validate_large { 2 } else { 1 }) {
            succeed(&mut self.command(program, set.1, module))?;
            succeed(Command::new("spirv-val").arg(&self.output))?;
        }
        self.measure(program, set, &modules)
    }

    fn table(&self, set: (&str, &[&str]), inputs: &[Input]) -> Result<()> {
        eprintln!("\n{}", set.1.join(" "));
        eprintln!("{:12}{:>21}{:>21}{:>10}  growth from {SMALL} to {LARGE}", "", "spirv-opt", "shadefold", "speed-up");
        let show = |cost: Cost| format!("{:8.1} ms {:5.0} MiB", cost.seconds * 1e3, cost.kibibytes / 1024.0);
        let mut logarithms = 0.0;
        for input in inputs {
            let peer = self.measure(Path::new("spirv-opt"), set, &[&input.module])?[0];
            let costs = self.ours(set, input)?;
            let ours = costs[0];
            let speed_up = peer.seconds / ours.seconds;
            logarithms += speed_up.ln();
            let mut row = format!("{:12}{}{}{speed_up:9.1}x", input.name, show(peer), show(ours));
            if let Some(large) = costs.get(1) {
                row += &format!(
                    "  time {:.1}x, memory {:.1}x",
                    large.seconds / ours.seconds,
                    large.kibibytes / ours.kibibytes
                );
            }
            eprintln!("{row}");
        }
        eprintln!("geometric mean of the speed-ups: {:.1}x", (logarithms / inputs.len() as f64).exp());
        Ok(())
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let folder = tempfile::tempdir()?;
    let given = |module: &PathBuf| Input {
        name: module.file_stem().unwrap_or_default().display().to_string(),
        module: module.clone(),
        larger: None,
    };
    let inputs =
        if arguments.paths.is_empty() { generate(folder.path())? } else { arguments.paths.iter().map(given).collect() };
    let bench = Bench { validate_large: arguments.validate_large, output: folder.path().join("output.spv") };
    FLAG_SETS.into_iter().try_for_each(|set| bench.table(set, &inputs))
}
