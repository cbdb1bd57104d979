//! One batch of `shadefold -O` beside one call of the peer for each file, in one run.
//!
//! `cargo bench --bench batch [-- FOLDER...]`. The peers are `spirv-opt -O` for `.spv` files and `opt-14 -O2` for
//! `.bc` files, and get as many processes at once as the batch gets threads. Standard output gets one tab-separated
//! row for each measurement: suite, case, tool, seconds.

use std::error::Error;
use std::ffi::OsStr;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use clap::Parser;
use rayon::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PEERS: [(&str, &str, &[&str]); 2] =
    [("spv", "spirv-opt", &["-O"]), ("bc", "opt-14", &["-O2", "-mtriple=unknown-ms-dx"])];
const PERMUTATIONS: u32 = 200;

#[derive(Parser)]
struct Arguments {
    /// Folders of .spv and .bc files [default: permutations of the example shaders]
    folders: Vec<PathBuf>,
    /// Files at once, for every tool
    #[arg(short, long, default_value = "1")]
    jobs: NonZeroUsize,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let mut arguments = Arguments::parse();
    rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.get()).build_global()?;
    let scratch = tempfile::tempdir()?;
    if arguments.folders.is_empty() {
        generate(scratch.path())?;
        arguments.folders.push(scratch.path().to_owned());
    }
    for (extension, peer, flags) in PEERS {
        let files = collect(&arguments.folders, extension)?;
        if !files.is_empty() {
            compare(&files, extension, peer, flags, arguments.jobs)?;
        }
    }
    Ok(())
}

fn generate(folder: &Path) -> Result<()> {
    for shift in 0..PERMUTATIONS {
        let glsl = include_str!("../examples/shaders/overflow.comp").replace("0xffffu", &format!("{}u", 65535 + shift));
        let dxil = include_str!("../examples/shaders/overflow.ll").replace("65535", &(65535 + shift).to_string());
        let compilers = [("glslang", &["-V"][..], glsl, "comp", "spv"), ("llvm-as", &[], dxil, "ll", "bc")];
        for (compiler, flags, text, from, to) in compilers {
            let [source, binary] = [from, to].map(|extension| folder.join(format!("{shift}.{extension}")));
            fs::write(&source, text)?;
            if !succeeds(Command::new(compiler).args(flags).arg(source).arg("-o").arg(binary)) {
                return Err(format!("{compiler} failed").into());
            }
        }
    }
    Ok(())
}

fn collect(folders: &[PathBuf], extension: &str) -> Result<Vec<PathBuf>> {
    let entries = folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name());
    let mut files: Vec<_> = entries.map(|entry| Ok(entry?.into_path())).collect::<Result<_>>()?;
    files.retain(|file| file.extension() == Some(OsStr::new(extension)));
    Ok(files)
}

fn succeeds(command: &mut Command) -> bool {
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

/// Files that the peer fails on count for neither tool.
fn compare(files: &[PathBuf], extension: &str, peer: &str, flags: &[&str], jobs: NonZeroUsize) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let [inputs, theirs, ours] = ["in", "theirs", "ours"].map(|name| scratch.path().join(name));
    [&inputs, &theirs].into_iter().try_for_each(fs::create_dir)?;
    let call =
        |file: &Path, name: &str| succeeds(Command::new(peer).args(flags).arg(file).arg("-o").arg(theirs.join(name)));
    let names: Vec<String> = (files.par_iter().enumerate())
        .map(|(index, file)| (file, format!("{index}.{extension}")))
        .filter(|(file, name)| call(file, name))
        .map(|(file, name)| fs::copy(file, inputs.join(&name)).map(|_| name))
        .collect::<std::io::Result<_>>()?;
    fs::remove_dir_all(&theirs).and_then(|()| fs::create_dir(&theirs))?;

    let case = format!("{} .{extension} files, -j{jobs}", names.len());
    let peer_seconds = timed(&case, peer, || names.par_iter().all(|name| call(&inputs.join(name), name)))?;
    let mut batch = Command::new(env!("CARGO_BIN_EXE_shadefold"));
    batch.arg(&inputs).args(["-O", "--quiet", &format!("-j{jobs}"), "--out-dir"]).arg(ours);
    let seconds = timed(&case, "shadefold", || batch.status().is_ok_and(|status| status.success()))?;
    eprintln!("{case} (of {}): {:.1} times as fast as {peer}", files.len(), peer_seconds / seconds);
    Ok(())
}

fn timed(case: &str, tool: &str, work: impl FnOnce() -> bool) -> Result<f64> {
    let start = Instant::now();
    if !work() {
        return Err(format!("{tool} failed on {case}").into());
    }
    let seconds = start.elapsed().as_secs_f64();
    println!("batch\t{case}\t{tool}\t{seconds:.6}");
    Ok(seconds)
}
