//! The caller's choices, and their spelling as text for the plugin and the C API.

use std::fmt;
use std::str::FromStr;

use super::{Error, Format, PdbName};
use crate::opt;

/// How a pipeline runs. Start from `Options::default()` and set fields, or parse text such as
/// `"target=dxil;verify-each"`, where each name is the command's flag. Options for the other IR are ignored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Writes text, whatever the input's format.
    pub text: bool,
    /// Verifies after every pass, so that an error names the pass at fault.
    pub verify_each: bool,
    /// Does not verify SPIR-V before the first pass. The result is still verified.
    pub skip_validation: bool,
    /// Keeps a listing of the input, and of the module after each pass that changes it, in the report's stages.
    pub print_changed: bool,

    /// What passes may create in LLVM IR. By default, a DXIL triple or `dx.*` metadata selects DXIL.
    pub target: Option<Target>,
    /// The version of LLVM IR to write. By default, DXIL is written as 3.7 and anything else as 14.
    pub dialect: Option<Dialect>,
    /// The form in which to write DXIL or LLVM IR, in place of the input's. A finished shader or library can become a
    /// signed [`Format::Container`]. Spelt `emit=container` or `emit=bitcode`; [`Options::text`] overrides it.
    pub emit: Option<Format>,
    /// Lets passes create the two-result DXIL operations UAddc, USubb and UMul.
    pub carry_ops: bool,
    /// What a container is to call its new PDB. By default it keeps the last component of its old name, and a name
    /// that was made from the hash follows that. With a name, debug information that is only embedded gives a PDB too.
    pub pdb_name: Option<PdbName>,

    /// The environment that SPIR-V is meant for. A module too new for it is refused, and so is one that breaks its
    /// main rules. For Vulkan those include the layout of blocks.
    pub target_env: Option<TargetEnv>,
    /// Lets a vector in a block start at any multiple of its component, as Vulkan 1.1 does.
    pub relax_block_layout: bool,
    /// Lets uniform blocks follow the rules of storage buffers.
    pub uniform_buffer_standard_layout: bool,
    /// Lets each member of a block start at any multiple of its scalars.
    pub scalar_block_layout: bool,
    /// The same for blocks in workgroup memory.
    pub workgroup_scalar_block_layout: bool,
    /// Does not check the layout of blocks.
    pub skip_block_layout: bool,
    /// Lets `legalize-hlsl` leave a computed texel offset on any image instruction, as Vulkan's `maintenance8` does.
    pub allow_offset_texture_operand: bool,
    /// Keeps SPIR-V bindings that nothing uses.
    pub preserve_bindings: bool,
    /// Keeps SPIR-V specialisation constants that nothing uses.
    pub preserve_spec_constants: bool,
    /// Keeps SPIR-V inputs and outputs that nothing uses.
    pub preserve_interface: bool,
    /// Makes `merge-return` prefer a loop of one trip to selections that test a flag or nest deeply.
    pub merge_return_loop: bool,
    /// The most instructions that SPIR-V inlining may create, in place of the default limit.
    pub inline_limit: Option<usize>,

    /// Lets rules regroup float operations that are not precise.
    pub reassociate_floats: bool,
    /// The names of rules that must not fire. See [`rules`](super::rules).
    pub disabled_rules: Vec<String>,
    /// Stops rewriting after this many rewrites in one run, for bisecting.
    pub rewrite_limit: Option<u64>,
}

impl Options {
    /// Checks that every disabled rule exists, and that a container can hold the name of the PDB. Each run checks this too.
    pub fn check(&self) -> Result<(), Error> {
        self.pdb_name.iter().try_for_each(PdbName::check)?;
        self.disabled_rules.iter().try_for_each(|name| super::catalogue::check_rule(name))
    }

    pub(super) fn for_combiner(&self) -> opt::Options {
        opt::Options {
            reassociate_floats: self.reassociate_floats,
            carry_ops: self.carry_ops,
            disabled_rules: self.disabled_rules.clone(),
            rewrite_limit: self.rewrite_limit,
            ..opt::Options::default()
        }
    }

    fn set(&mut self, option: &str) -> Result<(), Error> {
        let number = |cause| Error::bad_option(option, cause);
        match option.split_once('=') {
            Some(("target", value)) => self.target = Some(value.parse()?),
            Some(("dialect", value)) => self.dialect = Some(value.parse()?),
            Some(("emit", value)) => {
                self.emit =
                    Some(choose("emit", value, &[("container", Format::Container), ("bitcode", Format::Bitcode)])?);
            }
            Some(("pdb-name", value)) => self.pdb_name = Some(value.parse()?),
            Some(("target-env", value)) => self.target_env = Some(value.parse()?),
            Some(("inline-limit", value)) => self.inline_limit = Some(value.parse().map_err(number)?),
            Some(("rewrite-limit", value)) => self.rewrite_limit = Some(value.parse().map_err(number)?),
            Some(("disable-rule", names)) => self.disabled_rules.extend(names.split(',').map(str::to_owned)),
            _ => *self.switch(option).ok_or_else(|| Error::bad_option(option, "there is no such option"))? = true,
        }
        Ok(())
    }

    fn switch(&mut self, name: &str) -> Option<&mut bool> {
        Some(match name {
            "text" => &mut self.text,
            "verify-each" => &mut self.verify_each,
            "skip-validation" => &mut self.skip_validation,
            "print-changed" => &mut self.print_changed,
            "carry-ops" => &mut self.carry_ops,
            "relax-block-layout" => &mut self.relax_block_layout,
            "uniform-buffer-standard-layout" => &mut self.uniform_buffer_standard_layout,
            "scalar-block-layout" => &mut self.scalar_block_layout,
            "workgroup-scalar-block-layout" => &mut self.workgroup_scalar_block_layout,
            "skip-block-layout" => &mut self.skip_block_layout,
            "allow-offset-texture-operand" => &mut self.allow_offset_texture_operand,
            "preserve-bindings" => &mut self.preserve_bindings,
            "preserve-spec-constants" => &mut self.preserve_spec_constants,
            "preserve-interface" => &mut self.preserve_interface,
            "merge-return-loop" => &mut self.merge_return_loop,
            "reassociate-floats" => &mut self.reassociate_floats,
            _ => return None,
        })
    }
}

impl FromStr for Options {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut options = Self::default();
        text.split(';')
            .map(str::trim)
            .filter(|option| !option.is_empty())
            .try_for_each(|option| options.set(option))?;
        options.check()?;
        Ok(options)
    }
}

/// What the consumer of LLVM IR can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Only what DXIL's validator accepts. Spelt `dxil`.
    Dxil,
    /// Anything that LLVM has. Spelt `llvm`.
    Llvm,
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("target", name, &[("dxil", Self::Dxil), ("llvm", Self::Llvm)])
    }
}

/// A version of LLVM IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// LLVM 3.7, which DXIL is. Spelt `3.7`.
    Llvm37,
    /// LLVM 14 or later. Spelt `14`.
    Llvm14,
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("dialect", name, &[("3.7", Self::Llvm37), ("14", Self::Llvm14)])
    }
}

/// An environment that consumes SPIR-V. Parse it from spirv-opt's name for it, such as `vulkan1.2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetEnv {
    pub(super) name: &'static str,
    /// The environment takes SPIR-V 1.0 up to 1.`newest_minor`.
    pub(super) newest_minor: u8,
}

#[rustfmt::skip]
const ENVIRONMENTS: [(&str, u8); 26] = [
    ("vulkan1.0", 0), ("vulkan1.1", 3), ("vulkan1.1spv1.4", 4), ("vulkan1.2", 5), ("vulkan1.3", 6), ("vulkan1.4", 6),
    ("spv1.0", 0), ("spv1.1", 1), ("spv1.2", 2), ("spv1.3", 3), ("spv1.4", 4), ("spv1.5", 5), ("spv1.6", 6),
    ("opencl1.2", 0), ("opencl2.0", 0), ("opencl2.1", 0), ("opencl2.2", 2),
    ("opencl1.2embedded", 0), ("opencl2.0embedded", 0), ("opencl2.1embedded", 0), ("opencl2.2embedded", 2),
    ("opengl4.0", 0), ("opengl4.1", 0), ("opengl4.2", 0), ("opengl4.3", 0), ("opengl4.5", 0),
];

impl FromStr for TargetEnv {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("target-env", name, &ENVIRONMENTS.map(|(name, newest_minor)| (name, Self { name, newest_minor })))
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name)
    }
}

fn choose<T: Copy>(option: &str, name: &str, choices: &[(&str, T)]) -> Result<T, Error> {
    choices.iter().find(|(known, _)| *known == name).map(|(_, choice)| *choice).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|(known, _)| *known).collect();
        Error::bad_option(&format!("{option}={name}"), format!("expected one of {}", names.join(", ")))
    })
}
