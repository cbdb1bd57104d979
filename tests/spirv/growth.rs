//! Large and deep modules: the output stays in proportion, the stack stays small, and limits give clear errors.

use crate::format::{INLINE, assemble, shader};
use crate::tools::{self, optimise};

fn repeat(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| item(number).replace(" | ", "\n") + "\n").collect()
}

/// A module in which `%main` calls `%f0`, and each `%fN` has the given code, up to the empty `%f{length}`.
fn chain(length: usize, code: impl Fn(usize, usize) -> String) -> Vec<u8> {
    let functions = repeat(length + 1, |n| {
        let code = if n < length { code(n, n + 1) } else { String::new() };
        format!("%f{n} = OpFunction %void None %fn | %e{n} = OpLabel | {code} | OpReturn | OpFunctionEnd")
    });
    assemble(&shader("", "%call = OpFunctionCall %void %f0", &functions))
}

/// Runs on a stack that recursion over the input would overflow.
fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

fn listing(module: &[u8]) -> String {
    String::from_utf8(optimise(module, "", "text").unwrap().bytes).unwrap()
}

fn calls_in_main(module: &[u8]) -> usize {
    listing(module).split("OpFunctionEnd").next().unwrap().matches("OpFunctionCall").count()
}

#[test]
fn a_long_chain_with_early_returns_is_inlined_flat() {
    let module = chain(5000, |n, next| {
        format!(
            "%c{n} = OpFunctionCall %void %f{next} | OpSelectionMerge %m{n} None | OpSwitch %one %m{n} 1 %r{n} \
             | %r{n} = OpLabel | OpReturn | %m{n} = OpLabel"
        )
    });
    let output = on_small_stack(|| optimise(&module, INLINE, "")).unwrap();
    assert_eq!((calls_in_main(&output.bytes), output.report.warnings), (0, vec![]));
    assert!(output.bytes.len() < 5 * module.len());
}

#[test]
fn inlining_stops_at_the_nesting_limit() {
    let module = chain(1100, |n, next| {
        format!(
            "OpSelectionMerge %m{n} None | OpBranchConditional %either %t{n} %m{n} | %t{n} = OpLabel \
             | %c{n} = OpFunctionCall %void %f{next} | OpBranch %m{n} | %m{n} = OpLabel"
        )
    });
    let output = on_small_stack(|| optimise(&module, INLINE, "")).unwrap();
    let main = listing(&output.bytes).split("OpFunctionEnd").next().unwrap().to_owned();
    assert_eq!((main.matches("OpSelectionMerge").count(), calls_in_main(&output.bytes)), (1023, 1));
    assert!(output.report.warnings[0].contains("is not inlined: control flow would nest deeper than 1023 levels"));
    assert_eq!(optimise(&output.bytes, INLINE, "").unwrap().bytes, output.bytes);
}

#[test]
fn exponential_inlining_is_refused_before_it_starts() {
    let twice = |n, next| format!("%a{n} = OpFunctionCall %void %f{next} | %b{n} = OpFunctionCall %void %f{next}");
    let error = optimise(&chain(100, twice), INLINE, "").unwrap_err();
    assert!(error.contains("(\"main\") would add more than 8000000 instructions"), "{error}");

    let small = chain(5, twice);
    assert!(optimise(&small, INLINE, "inline-limit=100").unwrap_err().contains("more than 100 instructions"));
    assert_eq!(calls_in_main(&optimise(&small, INLINE, "inline-limit=200").unwrap().bytes), 0);
}

#[test]
fn many_returns_add_one_level_of_nesting() {
    let guards = repeat(1500, |n| {
        format!(
            "OpSelectionMerge %m{n} None | OpBranchConditional %either %r{n} %m{n} | %r{n} = OpLabel | OpReturn | %m{n} = OpLabel"
        )
    });
    let output = optimise(&assemble(&shader("", &guards, "")), "merge-return", "").unwrap().bytes;
    assert_eq!(listing(&output).matches("OpReturn").count(), 1);
    tools::validate(&output, "spv1.3").unwrap();
}

/// A return inside `depth` switches.
fn nested_switches(depth: usize) -> Vec<u8> {
    let open =
        repeat(depth, |n| format!("OpSelectionMerge %m{n} None | OpSwitch %one %m{n} 1 %t{n} | %t{n} = OpLabel"));
    let close = repeat(depth, |n| {
        let end = if n == 0 { "OpReturn".to_owned() } else { format!("OpBranch %m{}", depth - 1 - n) };
        format!("{end} | %m{} = OpLabel", depth - 1 - n)
    });
    assemble(&shader("", &(open + &close), ""))
}

#[test]
fn control_flow_may_nest_up_to_the_limit() {
    let output = on_small_stack(|| optimise(&nested_switches(1023), "merge-return", "")).unwrap().bytes;
    assert_eq!(listing(&output).matches("OpReturn").count(), 1);
    let error = on_small_stack(|| optimise(&nested_switches(20_000), "O", "")).unwrap_err();
    assert!(error.contains("control flow is nested deeper than the limit of 1023"), "{error}");
}

#[test]
fn types_may_nest_up_to_the_limit() {
    let module = |depth: usize| {
        let arrays = repeat(depth, |n| format!("%t{} = OpTypeArray %t{n} %one", n + 1));
        let types = format!("%t0 = OpTypeFloat 32\n{arrays}%pointer = OpTypePointer Function %t{depth}");
        let copy = format!(
            "%a = OpVariable %pointer Function\n%b = OpVariable %pointer Function\n%v = OpLoad %t{depth} %a\nOpStore %b %v"
        );
        assemble(&shader(&types, &copy, ""))
    };
    assert_eq!(
        listing(&optimise(&module(256), "copy-propagate-arrays", "").unwrap().bytes).matches("OpVariable").count(),
        1
    );
    let error = optimise(&module(257), "", "").unwrap_err();
    assert!(error.contains("OpTypeArray: it is nested deeper than the limit of 256"), "{error}");
}

#[test]
fn a_long_chain_of_copies_needs_no_deep_stack() {
    let types = "%array = OpTypeArray %uint %one\n%pointer = OpTypePointer Function %array";
    let variables = repeat(5001, |n| format!("%a{n} = OpVariable %pointer Function"));
    let copies = repeat(5000, |n| format!("%v{n} = OpLoad %array %a{n} | OpStore %a{} %v{n}", n + 1));
    let module = assemble(&shader(types, &(variables + &copies), ""));
    let output = on_small_stack(|| optimise(&module, "copy-propagate-arrays", "")).unwrap().bytes;
    assert_eq!(listing(&output).matches("OpVariable").count(), 1);
}
