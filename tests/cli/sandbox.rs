//! A scratch folder that holds the example shaders, and runs commands in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use tempfile::TempDir;

pub const SHADEFOLD: &str = env!("CARGO_BIN_EXE_shadefold");
pub const DXIL: &str = include_str!("../../examples/shaders/overflow.ll");
pub static SPIRV: LazyLock<Vec<u8>> = LazyLock::new(|| compile(include_str!("../../examples/shaders/overflow.comp")));

/// The example shaders, by their names in every sandbox.
pub const SHADERS: &[&str] = &["a.spv", "b.ll"];

/// The DXIL example as `bitcode` or as a `container`.
pub fn dxil_as(form: &str) -> Vec<u8> {
    let options = format!("emit={form}").parse().unwrap();
    shadefold::Pipeline::default().run_on_bytes(DXIL.as_bytes(), &options).unwrap().bytes
}

/// Compiles a compute shader to SPIR-V 1.3.
pub fn compile(glsl: &str) -> Vec<u8> {
    let sandbox = Sandbox(TempDir::new().unwrap());
    sandbox.write("shader.comp", glsl);
    sandbox.shell("glslang --target-env vulkan1.1 shader.comp -o shader.spv").ok();
    sandbox.read("shader.spv")
}

pub struct Sandbox(TempDir);

impl Sandbox {
    /// Starts with `a.spv` and `b.ll`.
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.write("a.spv", &*SPIRV);
        sandbox.write("b.ll", DXIL);
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(&name)).unwrap_or_else(|error| panic!("{}: {error}", name.as_ref().display()))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// Every file under `folder`, hidden ones too, by its path from there.
    pub fn tree(&self, folder: &str) -> Vec<String> {
        let root = self.path(folder);
        let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        files.map(|file| file.path().strip_prefix(&root).unwrap().display().to_string()).collect()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env_remove("RUST_LOG").env("shadefold", SHADEFOLD);
        command
    }

    /// Runs shadefold with arguments that spaces separate.
    pub fn run(&self, arguments: &str) -> Finished {
        Finished::of(self.command(SHADEFOLD).args(arguments.split_whitespace()))
    }

    /// Runs a line of shell, in which `$shadefold` is the binary.
    pub fn shell(&self, line: &str) -> Finished {
        Finished::of(self.command("bash").args(["-c", line]))
    }
}

pub struct Finished {
    command: String,
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let stderr = String::from_utf8(stderr).expect("messages are UTF-8");
        Self { command: format!("{command:?}"), status: status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32, said: &[&str]) -> Self {
        let Self { command, stderr, .. } = &self;
        assert_eq!(self.status, Some(status), "{command} said:\n{stderr}");
        assert!(!stderr.contains("panicked") && !stderr.contains("internal error"), "{command} said:\n{stderr}");
        for words in said {
            assert!(stderr.contains(words), "{command} did not say `{words}`, but:\n{stderr}");
        }
        self
    }

    /// Standard output of a success.
    #[track_caller]
    pub fn ok(self) -> Vec<u8> {
        self.exits(0, &[]).stdout
    }

    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.ok()).unwrap()
    }
}
