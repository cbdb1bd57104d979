//! Sequences of passes, and the one way in which every front end runs them.

#![deny(unsafe_code)]

mod catalogue;
#[cfg(feature = "llvm14")]
mod dxil;
mod error;
mod format;
#[cfg(feature = "llvm")]
mod llvm;
mod options;
mod parse;
mod report;
mod run;
mod spirv;

pub use catalogue::{Pass, Rule, passes, rules};
#[cfg(feature = "llvm14")]
pub use dxil::write_module;
pub use error::Error;
pub use format::{Format, Ir, MAX_INPUT_BYTES};
pub use options::{Dialect, Options, Target, TargetEnv};
pub use report::{Output, Report, Stage};

use run::Run;

/// Passes in the order in which they run. The default has none, and only reads, verifies and writes.
///
/// Parse it from names, separated by commas or spaces, with or without their leading dashes. `O` is the whole
/// pipeline for either IR, and [`passes`] lists the rest.
///
/// ```
/// use shadefold::{Error, Pipeline};
///
/// assert!("O".parse::<Pipeline>().is_ok());
/// assert!(matches!("loop-fusion".parse::<Pipeline>(), Err(Error::UnknownPass { .. })));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline {
    steps: Vec<Step>,
}

/// A pass that at least one IR has.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Step {
    name: &'static str,
    /// The number after the name, as in `scalar-replacement=100`.
    argument: Option<String>,
}

impl Pipeline {
    /// Optimises the content of a shader file, of any [`Format`]. The result depends on nothing but the arguments.
    pub fn run_on_bytes(&self, input: &[u8], options: &Options) -> Result<Output, Error> {
        let (input_format, input) = format::admit(input)?;
        let optimise = match input_format.ir() {
            Ir::Spirv => spirv::optimise,
            #[cfg(feature = "llvm14")]
            Ir::Llvm => dxil::optimise,
            #[cfg(not(feature = "llvm14"))]
            Ir::Llvm => return Err(Error::Unsupported { input: "DXIL or LLVM files", feature: "llvm14" }),
        };
        let mut run = Run::new(&self.steps, options, input_format.ir())?;
        let bytes = optimise(&mut run, &input)?;
        Ok(Output { bytes, input_format, report: run.report })
    }
}
