//! A costly file is stopped by its limits, or with the command.

use crate::sandbox::{Sandbox, compile};

/// Makes `long.spv`, `long.ll`, and `passes`, a list of arguments that keeps either busy for minutes on any machine.
fn endless_work() -> Sandbox {
    let sandbox = Sandbox::new();
    let steps = "x = x * x + y; y ^= x;\n".repeat(2000);
    let glsl = format!("#version 450\nlayout(binding = 0) buffer B {{ uint x, y; }};\nvoid main() {{\n{steps}}}");
    sandbox.write("long.spv", compile(&glsl));
    let steps: String = (2..20_000).map(|at| format!("%{at} = mul i32 %{0}, %{0}\n", at - 1)).collect();
    sandbox.write("long.ll", format!("define i32 @f(i32) {{\nentry:\n%1 = mul i32 %0, %0\n{steps}ret i32 %19999\n}}"));
    sandbox.write("passes", format!("-passes={}", "O,".repeat(20_000)));
    sandbox
}

#[test]
fn a_file_past_the_time_limit_fails_and_the_old_output_stays() {
    let sandbox = endless_work();
    let cases = [
        ("long.spv", "-o out/long.spv"),
        ("long.spv", "--out-dir out"),
        ("long.ll", "--dialect=3.7 -o out/long.ll"),
        #[cfg(feature = "llvm14")]
        ("long.ll", "-o out/long.ll"),
    ];
    for (file, output) in cases {
        sandbox.write(format!("out/{file}"), "old");
        // Should the limit fail, the shell's own ends the run with another message.
        let line = format!("ulimit -t 30; $shadefold {file} @passes --time-limit 1 {output}");
        sandbox.shell(&line).exits(1, &[&format!("{file}: "), "ran past --time-limit"]);
        assert_eq!(sandbox.read(format!("out/{file}")), b"old");
    }
}

#[test]
fn the_memory_limit_reads_the_same_alone_and_in_a_child() {
    let sandbox = endless_work();
    for output in ["-o out/long.spv", "--out-dir out"] {
        let line = format!("long.spv @passes --memory-limit 2 --time-limit 10 {output} --report report.json");
        sandbox.run(&line).exits(1, &["long.spv: "]);
        let error = &sandbox.json("report.json")["files"][0]["error"];
        assert_eq!(error, "the input is too costly: it ran past --memory-limit (2 MiB)");
        assert!(!sandbox.path("out/long.spv").exists());
    }
}

#[test]
fn the_memory_limit_counts_the_same_alone_and_in_a_child() {
    let sandbox = Sandbox::new();
    let limits: Vec<u32> = (1..=128).collect();
    let [alone, in_child] = ["-o out.spv", "--out-dir out"].map(|output| {
        let line = |limit| format!("a.spv -O --memory-limit {limit} {output}");
        limits.partition_point(|limit| sandbox.run(&line(*limit)).status != Some(0))
    });
    assert!(alone > 0 && alone < limits.len() && alone.abs_diff(in_child) <= 2, "{alone} and {in_child} MiB");
}

#[test]
fn a_file_past_the_memory_limit_fails_alone() {
    let sandbox = Sandbox::new();
    let globals: String = (0..400_000).map(|index| format!("@g{index} = global i32 {index}\n")).collect();
    sandbox.write("big.ll", globals);
    let run = sandbox.run("a.spv big.ll b.ll -j1 --memory-limit 64 --out-dir out");
    run.exits(1, &["big.ll: the input is too costly: it ran past --memory-limit (64 MiB)\n"]);
    assert_eq!(sandbox.tree("out"), ["a.spv", "b.ll"]);
}

#[cfg(unix)]
#[test]
fn a_signal_to_the_command_alone_ends_its_children() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process};

    let sandbox = endless_work();
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::KILL] {
        // Tests that run in the background or under nohup would hand down an ignored signal.
        let mut command = sandbox.command("env");
        command.args(["--default-signal", crate::sandbox::SHADEFOLD]);
        // With logs on, a child shares the command's standard error, which ends when both have.
        command.args(["long.spv", "@passes", "--time-limit=60", "--out-dir=out"]).env("RUST_LOG", "debug");
        let mut parent = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(parent.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(log.any(|line| line.contains("(verify)")), "the child never started");
        kill_process(Pid::from_child(&parent), signal).unwrap();
        parent.wait().unwrap();
        let late = log.filter(|line| line.contains("stage=")).take(200).count();
        assert!(late < 200, "the child goes on after {signal:?}");
    }
}
