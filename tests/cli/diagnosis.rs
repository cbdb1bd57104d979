//! The flags that find a bad fold.

use crate::sandbox::{SHADERS, Sandbox};

/// The rows of `-stats` that name a rule.
fn fired(sandbox: &Sandbox, arguments: &str) -> Vec<(u64, String)> {
    let text = sandbox.run(&format!("{arguments} -stats -disable-output")).exits(0, &["instructions after"]).stderr;
    let rows = text.lines().skip(3).map(|row| row.trim().split_once("    ").unwrap());
    rows.map(|(count, rule)| (count.parse().unwrap(), rule.to_owned())).collect()
}

#[test]
fn a_rule_that_fires_is_listed_and_can_be_disabled() {
    let sandbox = Sandbox::new();
    let listed = sandbox.run("--list-rules").text();
    for shader in SHADERS {
        let rules = fired(&sandbox, &format!("{shader} -O"));
        assert!(!rules.is_empty(), "{shader}");
        for (_, rule) in rules {
            assert!(listed.lines().any(|row| row.starts_with(&format!("{rule} "))), "{rule} is not listed");
            let others = fired(&sandbox, &format!("{shader} -O -disable-rule={rule}"));
            assert!(others.iter().all(|(_, other)| *other != rule), "{rule} still fires");
        }
    }
}

/// A rule that pays only if others rewrite its result counts with them, and fires only if all fit.
#[test]
fn the_rewrite_limit_allows_as_many_as_fit() {
    let sandbox = Sandbox::new();
    let total = |arguments: String| fired(&sandbox, &arguments).iter().map(|(count, _)| count).sum::<u64>();
    for shader in SHADERS {
        let all = total(format!("{shader} -O"));
        let totals: Vec<_> = (0..=all + 1).map(|limit| total(format!("{shader} -O -rewrite-limit={limit}"))).collect();
        let is_step = |(pair, limit): (&[u64], u64)| pair[1] == limit || pair[1] == pair[0];
        assert!(totals.windows(2).zip(1..).all(is_step), "{shader}: {totals:?}");
        assert!(totals.starts_with(&[0, 1]) && totals.ends_with(&[all, all]), "{shader}: {totals:?}");
    }
}

#[test]
fn print_changed_lists_only_passes_that_change_something() {
    let sandbox = Sandbox::new();
    let run = sandbox.run("a.spv --merge-return --merge-return -print-changed -S").exits(0, &[]);
    let headings: Vec<_> = run.stderr.lines().filter(|line| line.contains("***")).collect();
    assert_eq!(headings, ["; *** IR Dump At Start ***", "; *** IR Dump After merge-return ***"]);
    assert!(run.stderr.ends_with(str::from_utf8(&run.stdout).unwrap()));
}

#[test]
fn each_step_inside_a_pipeline_is_listed_timed_and_verified() {
    let sandbox = Sandbox::new();
    for shader in SHADERS {
        let line = format!("{shader} -O -print-changed -time-passes -verify-each -S --report report.json");
        let run = sandbox.run(&line).exits(0, &[]);
        let listed =
            run.stderr.lines().filter_map(|line| line.strip_prefix("; *** IR Dump After ")?.strip_suffix(" ***"));
        let listed: Vec<_> = listed.collect();
        assert!(!listed.is_empty() && !listed.contains(&"O"), "{shader}: {listed:?}");
        assert!(listed.iter().all(|step| run.stderr.contains(&format!("    {step}\n"))), "{}", run.stderr);

        let report = sandbox.json("report.json");
        let whole = report["files"][0]["stages"].as_array().unwrap().iter().find(|stage| stage["name"] == "O").unwrap();
        let checks = whole["steps"].as_array().unwrap().iter().filter(|step| step["name"] == "(verify)").count();
        assert_eq!(checks, listed.len(), "{shader}");
    }
}

#[test]
fn logs_come_only_when_asked_for() {
    let sandbox = Sandbox::new();
    for shader in SHADERS {
        assert_eq!(sandbox.run(&format!("{shader} -O")).exits(0, &[]).stderr, "");
        sandbox.shell(&format!("RUST_LOG=shadefold=debug $shadefold {shader} -O")).exits(0, &["DEBUG", "(verify)"]);
    }
}
