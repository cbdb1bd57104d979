//! Runs passes on a module of either IR: timing, verification and listings.

use std::time::Instant;

use super::{Error, Ir, Options, Report, Stage, Step};
use crate::combine;

/// A module that passes can run on. Errors are messages, which the driver puts into their context.
pub(super) trait Subject {
    const IR: Ir;

    /// Runs the named pass, which this IR has, and says whether it changed anything.
    fn apply(&mut self, step: &Step, statistics: &mut combine::Statistics) -> Result<bool, String>;
    fn verify(&mut self) -> Result<(), String>;
    fn listing(&mut self) -> Result<String, String>;
    fn instruction_count(&self) -> usize;
}

pub(super) struct Run<'a> {
    steps: &'a [Step],
    pub(super) options: &'a Options,
    pub(super) report: Report,
}

impl<'a> Run<'a> {
    /// Fails before anything is read or changed if the steps or the options cannot work.
    pub(super) fn new(steps: &'a [Step], options: &'a Options, ir: Ir) -> Result<Self, Error> {
        options.check()?;
        match steps.iter().find(|step| !step.runs_on(ir)) {
            Some(step) => Err(Error::WrongIr { pass: step.name, ir }),
            None => Ok(Self { steps, options, report: Report::default() }),
        }
    }

    pub(super) fn has_step(&self, name: &str) -> bool {
        self.steps.iter().any(|step| step.name == name)
    }

    /// Runs `work` as a stage of the report.
    pub(super) fn timed<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        let time = start.elapsed();
        tracing::debug!(stage = name, ?time);
        self.report.stages.push(Stage { name, changed: false, time, listing: None });
        result
    }

    pub(super) fn optimise<S: Subject>(&mut self, subject: &mut S) -> Result<(), Error> {
        let trusted = self.options.skip_validation && S::IR == Ir::Spirv;
        if !trusted {
            self.timed("(verify)", || subject.verify()).map_err(Error::Input)?;
        }
        self.list(subject)?;
        self.report.instructions_before = subject.instruction_count();

        let mut statistics = combine::Statistics::default();
        let mut unverified = if trusted { vec!["reading it"] } else { Vec::new() };
        for step in self.steps {
            if self.pass(subject, step, &mut statistics)? {
                unverified.push(step.name);
            }
            if self.options.verify_each {
                self.verify(subject, &mut unverified)?;
            }
        }
        self.verify(subject, &mut unverified)?;

        self.report.instructions_after = subject.instruction_count();
        self.report.rewrites = statistics.rewrites_by_rule.into_iter().collect();
        tracing::info!(
            before = self.report.instructions_before,
            after = self.report.instructions_after,
            "instructions"
        );
        Ok(())
    }

    fn pass(
        &mut self,
        subject: &mut impl Subject,
        step: &Step,
        counts: &mut combine::Statistics,
    ) -> Result<bool, Error> {
        let outcome = self.timed(step.name, || subject.apply(step, counts));
        let changed = outcome.map_err(|cause| Error::Pass { pass: step.name, cause })?;
        if changed {
            self.list(subject)?;
        }
        self.edit_last_stage(|stage| stage.changed = changed);
        Ok(changed)
    }

    fn verify(&mut self, subject: &mut impl Subject, unverified: &mut Vec<&str>) -> Result<(), Error> {
        if unverified.is_empty() {
            return Ok(());
        }
        let after = std::mem::take(unverified).join(", ");
        self.timed("(verify)", || subject.verify()).map_err(|cause| Error::Verification { after, cause })
    }

    fn list(&mut self, subject: &mut impl Subject) -> Result<(), Error> {
        if self.options.print_changed {
            let listing = subject.listing().map_err(Error::Output)?;
            self.edit_last_stage(|stage| stage.listing = Some(listing));
        }
        Ok(())
    }

    fn edit_last_stage(&mut self, edit: impl FnOnce(&mut Stage)) {
        self.report.stages.last_mut().map(edit);
    }
}
