//! The options in their plain spelling, and the help text.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::Parser;
use serde::{Deserialize, Serialize};

const EXAMPLES: &str = "\
Examples:
  shadefold blur.dxil -O -o blur.opt.dxil            Optimise a container and sign it again
  shadefold blur.spv -O -o blur.opt.spv              Replace spirv-opt -O
  shadefold blur.spv --legalize-hlsl -O -o out.spv   Legalise first, then optimise
  shadefold blur.ll -passes=instcombine,gvn -S       Print the result of two passes
  shadefold shaders/ -O --out-dir build/shaders      Optimise a folder on all cores

Long options take one dash or two. @FILE reads more arguments from FILE, one on each line.
RUST_LOG=debug turns on logs. Exit status: 0 success, 1 bad input or a failed pass, 2 bad usage.";

const PASSES: &str = "Passes (run in the order given)";
const OUTPUT: &str = "Output";
const PDBS: &str = "PDBs of DXIL containers";
const BATCHES: &str = "Batches";
const DXIL: &str = "DXIL and LLVM IR";
const SPIRV: &str = "SPIR-V";
const RULES: &str = "Rewrite rules";
const DIAGNOSIS: &str = "Diagnosis";
const LIMITS: &str = "Limits on each file";

/// A shader optimiser for DXIL and SPIR-V.
#[derive(Debug, Parser)]
#[command(name = "shadefold", version, after_help = EXAMPLES, args_override_self = true)]
#[command(override_usage = "shadefold [INPUT]... [PASSES] [-S] [-o OUTPUT | --out-dir FOLDER]")]
pub(super) struct Args {
    /// Shader files or folders; `-` is standard input. The format is told from the content
    #[arg(value_name = "INPUT")]
    pub(super) inputs: Vec<PathBuf>,

    /// Run the whole pipeline for the input's format; -Os does the same for size
    #[arg(short = 'O', help_heading = PASSES)]
    _whole_pipeline: bool, // Only for the help: `spelling` turns it into `--passes`.
    /// Run passes by name. Each pass is also a flag: -instcombine, --merge-return, --legalize-hlsl
    #[arg(long, value_name = "NAME,...", help_heading = PASSES)]
    pub(super) passes: Vec<String>,
    /// Read more flags from a file, as spirv-opt does
    #[arg(long = "Oconfig", value_name = "FILE", help_heading = PASSES)]
    _config: Option<PathBuf>, // Only for the help: `spelling` expands it in place.
    /// List the passes of this build
    #[arg(long, help_heading = PASSES)]
    pub(super) list_passes: bool,

    /// Write here, whole or not at all [default: standard output]
    #[arg(short, long, value_name = "FILE", conflicts_with = "out_dir", help_heading = OUTPUT)]
    pub(super) output: Option<PathBuf>,
    /// Write nothing
    #[arg(long, help_heading = OUTPUT)]
    pub(super) disable_output: bool,

    /// A container's PDB, or the folder that holds it [default: the input's folder]
    #[arg(long, value_name = "FILE|FOLDER", help_heading = PDBS)]
    pub(super) pdb: Option<PathBuf>,
    /// Write the new PDB here; in a folder it gets the hash's name [default: beside the output]
    #[arg(long = "Fd", value_name = "FILE|FOLDER/", conflicts_with = "text", help_heading = PDBS)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub(super) pdb_output: Option<String>,

    /// Write each input under this folder, keeping the layout of input folders
    #[arg(long, value_name = "FOLDER", help_heading = BATCHES)]
    pub(super) out_dir: Option<PathBuf>,
    /// Optimise this many files at once [default: all cores]
    #[arg(short, long, value_name = "N", help_heading = BATCHES)]
    pub(super) jobs: Option<NonZeroUsize>,
    /// Write sizes, times and errors for each file as JSON
    #[arg(long, value_name = "FILE", help_heading = BATCHES)]
    pub(super) report: Option<PathBuf>,
    /// Show no progress bar and no summary table
    #[arg(short, long, help_heading = BATCHES)]
    pub(super) quiet: bool,

    #[command(flatten)]
    pub(super) tuning: Tuning,

    /// List the rules of this build
    #[arg(long, help_heading = RULES)]
    pub(super) list_rules: bool,
    /// Print the instruction counts, and how often each rule fired
    #[arg(long, help_heading = DIAGNOSIS)]
    pub(super) stats: bool,
    /// Print the time of each pass
    #[arg(long, alias = "time-report", help_heading = DIAGNOSIS)]
    pub(super) time_passes: bool,
    /// Start no child process and set no limit, for debuggers; damaged bitcode can then crash the command
    #[arg(long, help_heading = DIAGNOSIS)]
    pub(super) in_process: bool,

    #[command(flatten)]
    pub(super) limits: Limits,

    /// Print a completion script for a shell
    #[arg(long, value_name = "SHELL")]
    pub(super) completions: Option<clap_complete::Shell>,
    #[arg(long, hide = true)]
    pub(super) worker: bool,
}

/// The flags that become the library's options.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
pub(super) struct Tuning {
    /// Write text: LLVM IR or SPIR-V assembly
    #[arg(short = 'S', help_heading = OUTPUT)]
    pub(super) text: bool,

    /// What passes may create [default: dxil if the module is DXIL]
    #[arg(long, value_parser = ["dxil", "llvm"], help_heading = DXIL)]
    target: Option<String>,
    /// The version of LLVM IR to write [default: 3.7 if the module is DXIL]
    #[arg(long, value_parser = ["3.7", "14"], help_heading = DXIL)]
    dialect: Option<String>,
    /// Allow the two-result operations UAddc, USubb and UMul
    #[arg(long, help_heading = DXIL)]
    carry_ops: bool,

    /// Check the input against this environment, such as vulkan1.1 or spv1.4
    #[arg(long, value_name = "ENV", help_heading = SPIRV)]
    target_env: Option<String>,
    /// Allow the relaxed block layout
    #[arg(long, help_heading = SPIRV)]
    relax_block_layout: bool,
    /// Allow the layout of storage buffers in uniform blocks
    #[arg(long, help_heading = SPIRV)]
    uniform_buffer_standard_layout: bool,
    /// Allow the scalar block layout
    #[arg(long, help_heading = SPIRV)]
    scalar_block_layout: bool,
    /// Allow the scalar block layout in workgroup memory
    #[arg(long, help_heading = SPIRV)]
    workgroup_scalar_block_layout: bool,
    /// Do not check the layout of blocks
    #[arg(long, help_heading = SPIRV)]
    skip_block_layout: bool,
    /// Let legalize-hlsl leave computed texel offsets, as Vulkan's maintenance8 does
    #[arg(long, help_heading = SPIRV)]
    allow_offset_texture_operand: bool,
    /// Keep unused bindings
    #[arg(long, help_heading = SPIRV)]
    preserve_bindings: bool,
    /// Keep unused specialisation constants
    #[arg(long, help_heading = SPIRV)]
    preserve_spec_constants: bool,
    /// Keep unused inputs and outputs
    #[arg(long, help_heading = SPIRV)]
    preserve_interface: bool,
    /// Do not verify the input; the output is still verified
    #[arg(long, help_heading = SPIRV)]
    skip_validation: bool,
    /// Make merge-return prefer a loop of one trip to flags and deep nesting
    #[arg(long, help_heading = SPIRV)]
    merge_return_loop: bool,
    /// Fail if inlining would create more instructions than this
    #[arg(long, value_name = "N", help_heading = SPIRV)]
    inline_limit: Option<usize>,

    /// Let rules regroup float operations that are not precise
    #[arg(long, help_heading = RULES)]
    reassociate_floats: bool,
    /// Keep these rules from firing
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = RULES)]
    disable_rule: Vec<String>,
    /// Stop after this many rewrites in each file, to bisect a bad fold
    #[arg(long, value_name = "N", help_heading = RULES)]
    rewrite_limit: Option<u64>,

    /// Verify after every pass, not only after the last
    #[arg(long, alias = "validate-after-all", help_heading = DIAGNOSIS)]
    verify_each: bool,
    /// Print the module at the start, and after each pass that changes it
    #[arg(long, alias = "print-all", help_heading = DIAGNOSIS)]
    print_changed: bool,
}

impl Tuning {
    pub(super) fn options(&self) -> Result<shadefold::Options, shadefold::Error> {
        let mut options = shadefold::Options::default();
        options.text = self.text;
        options.target = self.target.as_deref().map(str::parse).transpose()?;
        options.dialect = self.dialect.as_deref().map(str::parse).transpose()?;
        options.carry_ops = self.carry_ops;
        options.target_env = self.target_env.as_deref().map(str::parse).transpose()?;
        options.relax_block_layout = self.relax_block_layout;
        options.uniform_buffer_standard_layout = self.uniform_buffer_standard_layout;
        options.scalar_block_layout = self.scalar_block_layout;
        options.workgroup_scalar_block_layout = self.workgroup_scalar_block_layout;
        options.skip_block_layout = self.skip_block_layout;
        options.allow_offset_texture_operand = self.allow_offset_texture_operand;
        options.preserve_bindings = self.preserve_bindings;
        options.preserve_spec_constants = self.preserve_spec_constants;
        options.preserve_interface = self.preserve_interface;
        options.skip_validation = self.skip_validation;
        options.merge_return_loop = self.merge_return_loop;
        options.inline_limit = self.inline_limit;
        options.reassociate_floats = self.reassociate_floats;
        options.disabled_rules = self.disable_rule.clone();
        options.rewrite_limit = self.rewrite_limit;
        options.verify_each = self.verify_each;
        options.print_changed = self.print_changed;
        options.check()?;
        Ok(options)
    }
}

/// What one file may cost the process that handles it.
#[derive(Clone, Copy, Debug, clap::Args, Serialize, Deserialize)]
pub(super) struct Limits {
    /// Fail a file that needs more memory than this
    #[arg(long, value_name = "MIB", default_value = "4096", help_heading = LIMITS)]
    pub(super) memory_limit: NonZeroU32,
    /// Fail a file that needs more processor time than this
    #[arg(long, value_name = "SECONDS", default_value = "120", help_heading = LIMITS)]
    pub(super) time_limit: NonZeroU32,
}
