//! The trace runner: every shader in a folder must have the same side effects before and after `-O`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::compare::{Original, Plan, optimise, text};
use crate::machine::inputs::Temper;
use crate::machine::trace::Agreement;
use crate::syntax::parse;

const RUNS: u64 = 12;
const TEMPERS: [Temper; 4] = [Temper::Mild, Temper::Mixed, Temper::Mild, Temper::Extreme];

/// What the runs of one shader showed.
struct Outcome {
    agreement: Agreement,
    runs: usize,
    /// Runs that met no undefined behaviour and ended within the step limit.
    complete_runs: usize,
    /// Events that the optimised shader had to reproduce.
    events: usize,
    /// Why the last incomplete run was so.
    obstacle: String,
    shrank: bool,
}

fn check_shader(path: &Path, passes: &str) -> Result<Outcome, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let [before, after] = ["", passes].map(|passes| optimise(&bytes, passes, "").map_err(|error| error.to_string()));
    let (before, after) = (before?, after?);
    let shrank = after.report.instructions_after < after.report.instructions_before;
    let (before, after) = (text(&before), text(&after));
    let (before, after) = (parse(&before)?, parse(&after)?);
    let mut outcome = Outcome {
        agreement: Agreement::Identical,
        runs: 0,
        complete_runs: 0,
        events: 0,
        obstacle: String::new(),
        shrank,
    };
    for (name, _) in before.functions.iter().filter(|(_, function)| function.exported) {
        let original = Original::run(&before, name, Plan { seeds: 0..RUNS, tempers: &TEMPERS, steps: 50_000 })?;
        outcome.agreement =
            outcome.agreement.max(original.compare(&after).map_err(|problem| format!("{name}, {problem}"))?);
        for trace in original.traces() {
            outcome.runs += 1;
            outcome.complete_runs += usize::from(trace.is_complete());
            outcome.events += trace.binding();
            if let Some((_, instruction)) = &trace.undefined {
                outcome.obstacle = format!("; undefined at `{instruction}`");
            } else if trace.out_of_steps {
                outcome.obstacle = "; out of steps".into();
            }
        }
    }
    Ok(outcome)
}

/// Prints a line for each shader that is not identical throughout, then the totals. Panics on any difference.
fn check_folder(folder: &Path, passes: &str) -> Vec<Outcome> {
    let entries = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let is_shader = |path: &PathBuf| {
        path.extension().is_some_and(|it| ["ll", "bc", "dxil", "cso"].iter().any(|known| it == *known))
    };
    let paths: Vec<PathBuf> =
        entries.map(|entry| entry.expect("the folder can be listed").path()).filter(is_shader).collect();
    assert!(!paths.is_empty(), "{} holds no shader", folder.display());
    let results: BTreeMap<_, _> = paths.par_iter().map(|path| (path, check_shader(path, passes))).collect();
    let mut outcomes = Vec::new();
    for (path, result) in results {
        match &result {
            Err(problem) => println!("{}: FAILED: {problem}", path.display()),
            Ok(it) if it.agreement != Agreement::Identical || it.complete_runs == 0 => {
                println!(
                    "{}: {:?}, {} of {} runs complete{}",
                    path.display(),
                    it.agreement,
                    it.complete_runs,
                    it.runs,
                    it.obstacle
                );
            }
            Ok(_) => {}
        }
        outcomes.extend(result);
    }
    let total = |count: fn(&Outcome) -> usize| outcomes.iter().map(count).sum::<usize>();
    println!(
        "{} of {} shaders agree, {} of them bit for bit; {} events compared; {} of {} runs complete",
        outcomes.len(),
        paths.len(),
        total(|it| usize::from(it.agreement == Agreement::Identical)),
        total(|it| it.events),
        total(|it| it.complete_runs),
        total(|it| it.runs),
    );
    assert_eq!(outcomes.len(), paths.len(), "some shaders failed");
    outcomes
}

#[test]
fn our_shaders_keep_their_traces() {
    for outcome in check_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/execution/shaders"), "O") {
        assert!(outcome.shrank && outcome.complete_runs > 0, "each shader must be optimised, and must run to its end");
    }
}

#[test]
#[ignore = "needs a folder in SHADEFOLD_SHADERS"]
fn folder_keeps_its_traces() {
    let folder = std::env::var_os("SHADEFOLD_SHADERS").expect("SHADEFOLD_SHADERS names a folder");
    check_folder(Path::new(&folder), &std::env::var("SHADEFOLD_PASSES").unwrap_or("O".into()));
}
