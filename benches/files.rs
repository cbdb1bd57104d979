//! shadefold beside any other command, from file to file, with one process for each file.
//!
//! `cargo bench --bench files -- --case NAME --ours=FLAGS --peer='PROGRAM FLAGS' PATH...`. The peer may be an older
//! shadefold. Standard output gets one tab-separated row for each measurement: suite, case, tool, seconds.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use clap::Parser;
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SUITES: [&str; 2] = ["files, wall time", "files, processor time"];

#[derive(Parser)]
struct Arguments {
    /// Shaders, or folders of them. With none, nothing is measured
    paths: Vec<PathBuf>,
    /// What the rows call these shaders
    #[arg(long, default_value = "shaders")]
    case: String,
    /// The flags for shadefold
    #[arg(long, default_value = "-O", allow_hyphen_values = true)]
    ours: String,
    /// The other command and its flags. It is also given `FILE -o OUTPUT`
    #[arg(long, default_value = "spirv-opt -O")]
    peer: String,
    /// How often the two take turns on each file. The mean counts
    #[arg(long, default_value_t = 5)]
    turns: u32,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let peer: Vec<&str> = arguments.peer.split_whitespace().collect();
    let ours: Vec<&str> =
        [env!("CARGO_BIN_EXE_shadefold")].into_iter().chain(arguments.ours.split_whitespace()).collect();
    let name = Path::new(peer.first().ok_or("--peer is empty")?).file_name().unwrap_or_default().to_string_lossy();
    let (files, scratch) = (shaders(&arguments.paths)?, tempfile::tempdir()?);
    let mut totals = [[0.0; 2]; 2];
    for file in &files {
        let output = scratch.path().join(file.file_name().unwrap_or_default());
        for (command, tool) in [&peer, &ours].into_iter().zip(0..).cycle().take(2 * arguments.turns as usize) {
            let seconds = seconds(command, file, &output)?;
            (0..2).for_each(|suite| totals[suite][tool] += seconds[suite] / f64::from(arguments.turns));
        }
    }
    for (suite, [theirs, own]) in SUITES.into_iter().zip(totals).filter(|_| !files.is_empty()) {
        let case = &arguments.case;
        println!("{suite}\t{case}\t{name}\t{theirs:.6}\n{suite}\t{case}\tshadefold\t{own:.6}");
        eprintln!("{case}, {} {suite}: {:.2} times as fast as {name}", files.len(), theirs / own);
    }
    Ok(())
}

fn shaders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let entries = paths.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name());
    let mut files: Vec<_> = entries.map(|entry| Ok(entry?.into_path())).collect::<Result<_>>()?;
    files.retain(|file| {
        file.extension().is_some_and(|it| ["spv", "dxil", "cso", "bc", "ll"].iter().any(|&known| it == known))
    });
    Ok(files)
}

/// Of the wall, and of the processor with those of child processes.
fn seconds(command: &[&str], file: &Path, output: &Path) -> Result<[f64; 2]> {
    let mut process = Command::new(command[0]);
    process.args(&command[1..]).arg(file).arg("-o").arg(output).stderr(Stdio::null());
    let start = Instant::now();
    let used = process.spawn().map_err(|error| format!("{process:?}: {error}"))?.wait4()?;
    if !used.status.success() {
        return Err(format!("{process:?}: {}", used.status).into());
    }
    Ok([start.elapsed().as_secs_f64(), (used.rusage.utime + used.rusage.stime).as_secs_f64()])
}
