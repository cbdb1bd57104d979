//! Time and peak memory of the `shadefold` command beside `spirv-opt`, whole process, in one run.
//!
//! `cargo bench --bench spirv [-- PATH...]` prints a table on standard error. Standard output gets one
//! tab-separated row for each measurement: suite, case, tool, seconds, peak KiB.

#[path = "../common/mod.rs"]
mod common;
mod shapes;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use common::{Cost, Result, in_turns, run};

const FLAG_SETS: [(&str, &[&str]); 2] = [
    ("spirv-passes", &["--merge-return", "--inline-entry-points-exhaustive", "--copy-propagate-arrays"]),
    ("spirv-O", &["-O"]),
];
const SMALL: u32 = 300;
const LARGE: u32 = 3000;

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

fn generate(folder: &Path) -> Result<Vec<Input>> {
    let input = |(name, shape): (&str, _)| {
        let compile = |size| -> Result<PathBuf> {
            let source = folder.join(format!("{name}-{size}.comp"));
            let module = source.with_extension("spv");
            fs::write(&source, shapes::source(shape, size))?;
            run(Command::new("glslang").args(["--quiet", "--target-env", "vulkan1.2", "-o"]).args([&module, &source]))?;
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
    fn command(&self, program: &Path, flags: &[&str], module: &Path) -> Command {
        let mut command = Command::new(program);
        command.arg("--skip-validation").args(flags).arg(module).arg("-o").arg(&self.output);
        command
    }

    /// The cost of spirv-opt, and then of shadefold at each size. `spirv-val` judges what shadefold writes.
    fn measure(&self, (set, flags): (&str, &[&str]), input: &Input) -> Result<Vec<Cost>> {
        let program = Path::new(env!("CARGO_BIN_EXE_shadefold"));
        let ours = || std::iter::once(&input.module).chain(&input.larger).map(|module| (program, module));
        for (program, module) in ours().take(if self.validate_large { 2 } else { 1 }) {
            run(&mut self.command(program, flags, module))?;
            run(Command::new("spirv-val").arg(&self.output))?;
        }
        let mut jobs: Vec<_> = std::iter::once((Path::new("spirv-opt"), &input.module)).chain(ours()).collect();
        let costs = in_turns(&mut jobs, |(program, module)| run(&mut self.command(program, flags, module)))?;
        for ((program, module), cost) in jobs.into_iter().zip(&costs) {
            let [tool, case] = [program, module].map(|path| path.file_stem().unwrap_or_default().to_string_lossy());
            cost.print_row(set, &case, &tool);
        }
        Ok(costs)
    }

    fn table(&self, set: (&str, &[&str]), inputs: &[Input]) -> Result<()> {
        eprintln!("\n{}", set.1.join(" "));
        eprintln!("{:12}{:>21}{:>21}{:>10}  growth from {SMALL} to {LARGE}", "", "spirv-opt", "shadefold", "speed-up");
        let show = |cost: Cost| format!("{:8.1} ms {:5.0} MiB", cost.seconds * 1e3, cost.kibibytes / 1024.0);
        let mut logarithms = 0.0;
        for input in inputs {
            let costs = self.measure(set, input)?;
            let (peer, ours) = (costs[0], costs[1]);
            let speed_up = peer.seconds / ours.seconds;
            logarithms += speed_up.ln();
            let mut row = format!("{:12}{}{}{speed_up:9.1}x", input.name, show(peer), show(ours));
            if let Some(large) = costs.get(2) {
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
