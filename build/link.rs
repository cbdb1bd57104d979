//! Finds LLVM, builds the shim against it and tells Cargo what to link.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::platform;

const SHIM: &str = "src/llvm/shim";
const COMPONENTS: [&str; 8] =
    ["core", "irreader", "bitreader", "bitwriter", "analysis", "executionengine", "target", "transformutils"];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "LLVM {major} was not found. Install it (on Debian: apt-get install llvm-{major}-dev zlib1g-dev libtinfo-dev), \
         or set {variable} to its folder. DXIL and SPIR-V need no LLVM: build with --no-default-features --features cli."
    )]
    NotFound { major: u32, variable: &'static str },
    #[error("the features llvm14 and llvm22 exclude each other: add --no-default-features to build for LLVM 22")]
    BothVersions,
    #[error("{tool} failed: {cause}")]
    Config { tool: PathBuf, cause: String },
    #[error("cannot list {SHIM}: {0}")]
    Shim(#[from] io::Error),
    #[error("cannot write a linker script: {0}")]
    Script(io::Error),
}

pub fn llvm() -> Result<(), Error> {
    let (major, variable) = match (feature("LLVM14"), feature("LLVM22")) {
        (true, true) => return Err(Error::BothVersions),
        (true, _) => (14, "LLVM_SYS_140_PREFIX"),
        (_, true) => (22, "LLVM_SYS_221_PREFIX"),
        _ => return Ok(()),
    };
    let config = Config::find(major, variable)?;
    build_shim(&config)?;
    println!("cargo::rustc-link-search=native={}", config.ask(&["--libdir"])?);
    // Two copies of LLVM in one process abort it, so a plugin shares its host's.
    let shared = feature("PLUGIN") || major == 22;
    // Unlike a link argument, an unbundled library reaches the crates that depend on this one.
    let (mode, kind) = if shared { ("--link-shared", "dylib") } else { ("--link-static", "static:-bundle") };
    let libraries = config.ask(&[&[mode, "--libs"][..], &COMPONENTS].concat())?;
    for library in libraries.split_whitespace().filter_map(platform::library_name) {
        println!("cargo::rustc-link-lib={kind}={library}");
    }
    for library in platform::toolchain().system_libraries.iter().filter(|_| !shared) {
        println!("cargo::rustc-link-lib=dylib={library}");
    }
    if !shared && platform::toolchain().system_libraries.contains(&"stdc++") {
        embed_cpp_library()?;
    }
    Ok(())
}

/// Loading the shared C++ library would be a tenth of the command's time on a real shader. A linker script under that
/// library's name gives the command the static one, and leaves the crates that depend on this one alone.
fn embed_cpp_library() -> Result<(), Error> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("static");
    let written =
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join("libstdc++.so"), "INPUT(-l:libstdc++.a)"));
    written.map_err(Error::Script)?;
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    Ok(())
}

fn feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{name}")).is_some()
}

fn build_shim(config: &Config) -> Result<(), Error> {
    println!("cargo::rerun-if-changed={SHIM}");
    let mut sources: Vec<PathBuf> = fs::read_dir(SHIM)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.retain(|path| feature("PLUGIN") || !path.ends_with("plugin.cpp"));
    sources.sort();
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").warnings(false).flags(platform::toolchain().shim_flags);
    build.include(config.ask(&["--includedir"])?).files(sources).compile("shadefold_shim");
    Ok(())
}

/// An `llvm-config` of the wanted version.
struct Config(PathBuf);

impl Config {
    fn find(major: u32, variable: &'static str) -> Result<Self, Error> {
        println!("cargo::rerun-if-env-changed={variable}");
        let candidates = match env::var_os(variable) {
            Some(prefix) => vec![Path::new(&prefix).join("bin/llvm-config")],
            None => vec![format!("llvm-config-{major}").into(), "llvm-config".into()],
        };
        let wanted = format!("{major}.");
        candidates
            .into_iter()
            .map(Self)
            .find(|config| config.ask(&["--version"]).is_ok_and(|version| version.starts_with(&wanted)))
            .ok_or(Error::NotFound { major, variable })
    }

    fn ask(&self, arguments: &[&str]) -> Result<String, Error> {
        let failed = |cause| Error::Config { tool: self.0.clone(), cause };
        let output = Command::new(&self.0).args(arguments).output().map_err(|error| failed(error.to_string()))?;
        if !output.status.success() {
            return Err(failed(String::from_utf8_lossy(&output.stderr).into_owned()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}
