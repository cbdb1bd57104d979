//! The DXIL verifier, on modules that no reader would build, and the writers and passes behind it.

#![no_main]

use shadefold::{Options, Pipeline};

const MODULES: [&[u8]; 3] = [
    include_bytes!("../../tests/dxil/inputs/everything.ll"),
    include_bytes!("../../tests/dxil/inputs/debug.ll"),
    include_bytes!("../../examples/shaders/overflow.ll"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [module, edits @ ..] = bytes
        && let Some(bitcode) = shadefold::fuzz::verifier(MODULES[usize::from(*module) % MODULES.len()], edits)
    {
        let pipeline: Pipeline = "O".parse().unwrap();
        pipeline.run_on_bytes(&bitcode, &Options::default()).expect("valid input gives valid output");
    }
});
