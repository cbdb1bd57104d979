//! Runs a module before and after optimisation, on the same seeded inputs.

use std::ops::Range;

use shadefold::{Format, Options, Output, Pipeline};

use crate::machine::inputs::{Inputs, Temper};
use crate::machine::trace::{Agreement, Trace};
use crate::machine::{Role, run};
use crate::syntax::{Module, parse};

/// No text of LLVM 3.7 starts like this, so it sends a module to LLVM in place of the model.
const ONLY_FOR_LLVM: &[u8] = b"source_filename = \"\"\n";

/// Runs `passes`, with `options` as the plugin spells them, and returns text. What goes through the model must come out
/// the same through LLVM.
pub fn optimise(input: &[u8], passes: &str, options: &str) -> Result<Output, shadefold::Error> {
    let output = optimise_once(input, passes, options)?;
    let went_to_llvm = output.report.stages.iter().any(|stage| stage.name == "(read into LLVM)");
    if output.input_format == Format::LlvmText && !went_to_llvm {
        let (ours, theirs) = (text(&output), text(&optimise_once(&[ONLY_FOR_LLVM, input].concat(), passes, options)?));
        if ours != theirs {
            let lines = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
            return Err(shadefold::Error::Pass {
                pass: "(any)",
                cause: format!("the model and LLVM differ: {lines:?}"),
            });
        }
    }
    Ok(output)
}

fn optimise_once(input: &[u8], passes: &str, options: &str) -> Result<Output, shadefold::Error> {
    let options: Options = format!("text;{options}").parse()?;
    let pipeline: Pipeline = passes.parse()?;
    // A panic is a fault like any other, to be reduced and reported with its seed.
    let panicked = shadefold::Error::Pass { pass: "(any)", cause: "it panicked".into() };
    std::panic::catch_unwind(|| pipeline.run_on_bytes(input, &options)).unwrap_or(Err(panicked))
}

pub fn text(output: &Output) -> String {
    String::from_utf8_lossy(&output.bytes).into_owned()
}

/// How a function is run.
pub struct Plan {
    /// There is one run for each seed.
    pub seeds: Range<u64>,
    /// The runs take these in turn.
    pub tempers: &'static [Temper],
    /// A run that takes more steps is compared as far as it got.
    pub steps: usize,
}

/// The runs of one function before optimisation.
pub struct Original {
    function: String,
    steps: usize,
    runs: Vec<(Inputs, Trace)>,
}

impl Original {
    pub fn run(module: &Module, function: &str, Plan { seeds, tempers, steps }: Plan) -> Result<Self, String> {
        let inputs = seeds.zip(tempers.iter().cycle()).map(|(seed, &temper)| Inputs::new(seed, temper));
        let runs = inputs.map(|inputs| Ok((inputs, run(module, function, Role::Original, inputs, steps)?)));
        Ok(Self { function: function.into(), steps, runs: runs.collect::<Result<_, String>>()? })
    }

    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.runs.iter().map(|(_, trace)| trace)
    }

    /// How closely the worst run of `optimised` agrees, or the first difference that is not allowed.
    pub fn compare(&self, optimised: &Module) -> Result<Agreement, String> {
        (0..).zip(&self.runs).try_fold(Agreement::Identical, |worst, (number, (inputs, before))| {
            let after = run(optimised, &self.function, Role::Optimised, *inputs, self.steps)?;
            Ok(worst.max(before.refined_by(&after).map_err(|difference| format!("run {number}: {difference}"))?))
        })
    }
}

/// Whether `@f` in `after` does only what it may in `before`.
pub fn refines(before: &str, after: &str) -> Result<Agreement, String> {
    Original::run(&parse(before)?, "@f", Plan { seeds: 0..400, tempers: &[Temper::Extreme], steps: 100 })?
        .compare(&parse(after)?)
}
