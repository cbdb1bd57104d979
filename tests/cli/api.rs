//! The Rust API.

use std::thread;

use shadefold::{Error, Format, Options, Pipeline, Position};

use crate::sandbox::{SPIRV, Sandbox};

fn pipeline(passes: &str) -> Pipeline {
    passes.parse().unwrap()
}

#[test]
fn bytes_to_bytes_gives_what_the_command_gives_on_every_thread() {
    let expected = Sandbox::new().run("a.spv -O --preserve-bindings").ok();
    let (pipeline, options) = (pipeline("O"), "preserve-bindings".parse().unwrap());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let output = pipeline.run_on_bytes(&SPIRV, &options).unwrap();
                assert_eq!((&output.bytes, output.input_format), (&expected, Format::Spirv));
                assert!(
                    output.report.changed() && output.report.instructions_after < output.report.instructions_before
                );
            });
        }
    });
}

#[test]
fn errors_have_kinds() {
    let mut options = Options::default();
    assert!(matches!(pipeline("").run_on_bytes(&SPIRV[..40], &options), Err(Error::Input(_))));
    options.inline_limit = Some(1);
    let inlined = pipeline("inline-entry-points-exhaustive").run_on_bytes(&SPIRV, &options);
    assert!(matches!(inlined, Err(Error::Pass { pass: "inline-entry-points-exhaustive", .. })));
    options.disabled_rules.push("no-such-rule".into());
    assert!(matches!(pipeline("O").run_on_bytes(&SPIRV, &options), Err(Error::UnknownRule { .. })));
    for text in ["verify", "text=1", "dialect=15", "rewrite-limit=-1"] {
        assert!(matches!(text.parse::<Options>(), Err(Error::BadOption { .. })), "{text}");
    }
}

#[test]
fn bad_input_has_its_position_as_a_field() {
    let refusal = |input: &[u8]| match pipeline("").run_on_bytes(input, &Options::default()) {
        Err(Error::Input(error)) => error,
        other => panic!("{other:?}"),
    };
    let mut spirv = SPIRV.clone();
    // The first instruction gets a length of zero.
    spirv[22..24].fill(0);
    let text = "target triple = \"dxil-ms-dx\"\ndefine void @f() {\n  nonsense\n}\n";
    for (input, position) in [
        (&spirv[..], Position::Word(5)),
        (b"\x89PNG\0", Position::Byte(0)),
        (text.as_bytes(), Position::Text { line: 3, column: 3 }),
    ] {
        let error = refusal(input);
        assert_eq!(error.to_string(), format!("{position}: {}", error.cause));
        assert_eq!(error.position, Some(position));
    }
    assert!(matches!(refusal(b"DXBC\0\0\0\0").position, Some(Position::ContainerByte(_))));
    assert!(matches!(refusal(b"BC\xc0\xde\x21\x0c").position, Some(Position::BitcodeByte(_))));
    assert_eq!(refusal(b"").position, None);
}

#[cfg(feature = "llvm14")]
mod in_memory {
    use shadefold::Report;
    use shadefold::inkwell::context::Context;
    use shadefold::inkwell::memory_buffer::MemoryBuffer;
    use shadefold::inkwell::module::Module;

    use super::*;

    /// Two functions, `f` and `g`, that each check a sum which cannot wrap.
    fn checks(context: &Context) -> Module<'_> {
        let body = "(i32 %x) {\n %a = lshr i32 %x, 1\n %s = add i32 %a, 9\n %c = icmp ult i32 %s, %a\n ret i1 %c\n}\n";
        let text = format!("define i1 @f{body}define i1 @g{body}\0");
        context.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "checks")).unwrap()
    }

    fn in_place(passes: &str, module: &Module, function: Option<&str>) -> Result<Report, Error> {
        let (pipeline, options) = (pipeline(passes), Options::default());
        // SAFETY: no test keeps a handle across this call.
        unsafe {
            match function {
                Some(name) => pipeline.run_on_function(module.get_function(name).unwrap(), &options),
                None => pipeline.run_on_module(module, &options),
            }
        }
    }

    fn folded(module: &Module) -> usize {
        module.to_string().matches("ret i1 false").count()
    }

    #[test]
    fn a_function_is_optimised_alone() {
        for passes in ["instcombine", "O"] {
            let context = Context::create();
            let module = checks(&context);
            let run = || in_place(passes, &module, Some("g")).unwrap();
            let report = run();
            assert_eq!((report.instructions_before, report.instructions_after, folded(&module)), (4, 1, 1));
            assert!(report.changed() && !report.rewrites.is_empty() && !run().changed());
        }
    }

    #[test]
    fn threads_optimise_modules_of_their_own_contexts() {
        let pipeline = pipeline("instcombine,dce");
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..25 {
                        let context = Context::create();
                        let module = checks(&context);
                        let (copy, report) = pipeline.run_on_copy(&module, &Options::default()).unwrap();
                        assert_eq!((report.instructions_after, folded(&copy)), (2, 2));
                    }
                });
            }
        });
    }

    #[test]
    fn handles_outlive_a_run_on_a_copy() {
        let context = Context::create();
        let module = checks(&context);
        let unused = module.add_function("unused", context.void_type().fn_type(&[], false), None);
        let shift = module.get_function("f").unwrap().get_first_basic_block().unwrap().get_first_instruction().unwrap();
        let before = module.to_string();
        let (copy, _) = pipeline("O").run_on_copy(&module, &Options::default()).unwrap();
        assert!(folded(&copy) == 2 && copy.get_function("unused").is_none());
        assert!(shift.to_string().contains("lshr") && unused.get_name() == c"unused" && module.to_string() == before);

        in_place("O", &module, None).unwrap();
        assert_eq!(module.to_string(), copy.to_string());
    }

    #[test]
    fn a_refused_module_is_untouched() {
        let context = Context::create();
        let module = checks(&context);
        assert!(matches!(in_place("instcombine,merge-return", &module, None), Err(Error::WrongIr { .. })));
        let unfinished = module.add_function("unfinished", context.void_type().fn_type(&[], false), None);
        context.append_basic_block(unfinished, "entry");
        assert!(matches!(in_place("instcombine", &module, None), Err(Error::Input(_))));
        assert!(matches!(in_place("instcombine", &module, Some("unfinished")), Err(Error::Input(_))));
        assert!(matches!(pipeline("O").run_on_copy(&module, &Options::default()), Err(Error::Input(_))));
        assert_eq!(folded(&module), 0);
    }
}
