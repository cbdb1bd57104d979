//! Large and deep modules: the output stays in proportion, the stack stays small, and limits give clear errors.

use crate::format::{INLINE, assemble, shader};
use crate::lavapipe;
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
fn an_array_of_itself_is_refused() {
    let error = optimise(&assemble(&shader("%array = OpTypeArray %array %one", "", "")), "", "").unwrap_err();
    assert!(error.contains("is used before it is declared"), "{error}");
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

/// `code` is repeated, and works on `s`, a struct with an array of 128 elements.
fn copying_shader(code: &str) -> Vec<u8> {
    let source = format!(
        "#version 450
        layout(binding = 0) buffer B {{ uint d[]; }};
        struct S {{ uint a[128]; uint n; }};
        void advance(inout S s) {{ if (s.a[1] % 3 == 0) return; s.a[0] += s.a[1] * 5; s.a[1] += d[3] | 1; }}
        void twice(inout S s) {{ advance(s); s.a[1] ^= s.a[0]; advance(s); }}
        void both(inout S s, inout S t) {{ s.a[0] += 7; t.a[1] += t.a[0]; }}
        void with(inout S s, uint n) {{ s.a[1] += s.a[0] * n; }}
        S stepped(S s) {{ s.a[0] += s.a[1]; return s; }}
        void main() {{ S s; s.a[0] = d[0]; s.a[1] = d[1]; {} d[0] = s.a[0]; d[1] = s.a[1]; }}",
        code.repeat(40)
    );
    tools::compile(&source, "vulkan1.1", &[]).unwrap()
}

#[test]
fn calls_that_copy_a_large_struct_do_not_copy_each_member() {
    for code in ["twice(s);", "s = stepped(s);"] {
        let inlined = optimise(&copying_shader(code), INLINE, "").unwrap().bytes;
        let split = optimise(&inlined, "scalar-replacement=0", "").unwrap();
        assert!(split.report.instructions_after < 2 * split.report.instructions_before, "{code}");
    }
    let optimised = listing(&optimise(&copying_shader("twice(s);"), "O", "").unwrap().bytes);
    assert!(!optimised.contains("OpComposite"), "{optimised}");
}

#[test]
fn passing_a_large_struct_in_place_keeps_the_results() {
    for code in ["twice(s);", "both(s, s);", "with(s, s.a[0] += 3);", "{ S t = s; both(t, s); s.a[0] ^= t.a[0]; }"] {
        let input = copying_shader(code);
        let output = optimise(&input, "O", "").unwrap().bytes;
        tools::validate(&output, "vulkan1.1").unwrap();
        assert!(lavapipe::run(&input) == lavapipe::run(&output), "{code}");
    }
}

#[test]
fn each_of_many_entry_points_lists_what_its_callees_use() {
    const ENTRY_POINTS: usize = 300;
    let text = [
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\n".to_owned(),
        repeat(ENTRY_POINTS, |n| format!("OpEntryPoint GLCompute %e{n} \"e{n}\" %v0 %v1 %v2")),
        repeat(3, |n| format!("OpName %v{n} \"v{n}\"")),
        "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n".to_owned(),
        "%one = OpConstant %uint 1\n%pointer = OpTypePointer Workgroup %uint\n".to_owned(),
        repeat(3, |n| format!("%v{n} = OpVariable %pointer Workgroup")),
        // The last two call each other.
        repeat(3, |n| {
            let call = ["", "%c1 = OpFunctionCall %void %f2", "%c2 = OpFunctionCall %void %f1"][n];
            format!(
                "%f{n} = OpFunction %void None %fn | %b{n} = OpLabel | OpStore %v{n} %one | {call} | OpReturn | OpFunctionEnd"
            )
        }),
        repeat(ENTRY_POINTS, |n| {
            let call = format!("%d{n} = OpFunctionCall %void %f{}", n % 3);
            format!("%e{n} = OpFunction %void None %fn | %l{n} = OpLabel | {call} | OpReturn | OpFunctionEnd")
        }),
    ];
    let module = tools::assemble(&text.concat(), "spv1.4").unwrap();
    let trimmed = tools::disassemble(&optimise(&module, "eliminate-dead-variables", "").unwrap().bytes);
    for n in 0..ENTRY_POINTS {
        let expected = format!("\"e{n}\" {}\n", if n % 3 == 0 { "%v0" } else { "%v1 %v2" });
        assert!(trimmed.contains(&expected), "no entry point ends in {expected}");
    }
}
