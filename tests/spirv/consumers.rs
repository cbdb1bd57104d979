//! naga and SPIRV-Cross are stricter than `spirv-val`. What they accept before a pass, they must accept after it.

use std::panic::catch_unwind;

use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::differential::{for_each_portable_shader, seeds};
use crate::format::words;
use crate::tools::{self, Outcome, optimise};

pub fn naga(module: &[u8]) -> Outcome<()> {
    let read = || {
        let options = naga::front::spv::Options { strict_capabilities: false, ..Default::default() };
        let module = naga::front::spv::parse_u8_slice(module, &options).map_err(|error| format!("{error:?}"))?;
        let verdict = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
        verdict.map(drop).map_err(|error| format!("{:?}", error.into_inner()))
    };
    catch_unwind(read).unwrap_or_else(|_| Err("it panics".into())).map_err(|cause| format!("naga objects: {cause}"))
}

/// FXC and some Adreno drivers miscompile a switch without cases.
pub fn has_cases(module: &[u8]) -> Outcome<()> {
    const SWITCH_OF_THREE_WORDS: u32 = 3 << 16 | 251;
    let words = words(module);
    let next = |&at: &usize| Some(at + (words[at] >> 16) as usize).filter(|&next| next < words.len());
    let is_caseless = std::iter::successors(Some(5), next).any(|at| words[at] == SWITCH_OF_THREE_WORDS);
    if is_caseless { Err("a switch has no cases".into()) } else { Ok(()) }
}

pub fn still_accept(input: &[u8], output: &[u8]) -> Outcome<()> {
    let consumers = [naga, tools::spirv_cross, has_cases];
    consumers
        .iter()
        .try_for_each(|accepts| accepts(output).or_else(|fault| accepts(input).map_or(Ok(()), |()| Err(fault))))
}

#[test]
fn random_shaders_stay_acceptable() {
    for_each_portable_shader(seeds(6_000_000, 9), |module, env| {
        naga(module).map_err(|fault| format!("before any pass, {fault}"))?;
        let output = optimise(module, "O", "")?.bytes;
        tools::validate(&output, env)?;
        still_accept(module, &output)
    });
}

#[test]
fn each_consumer_can_object() {
    let shift = "%int = OpTypeInt 32 1";
    let [input, mixed, caseless] = [
        "%a = OpShiftRightArithmetic %uint %one %one",
        "%a = OpShiftRightArithmetic %int %one %one\n%b = OpBitcast %int %one\n%c = OpIAdd %int %a %b",
        "OpSelectionMerge %end None\nOpSwitch %one %end\n%end = OpLabel",
    ]
    .map(|code| crate::format::assemble(&crate::format::shader(shift, code, "")));
    assert!(still_accept(&input, &mixed).unwrap_err().starts_with("naga objects"));
    assert_eq!(still_accept(&input, &caseless).unwrap_err(), "a switch has no cases");
    assert!(still_accept(&caseless, &caseless).is_ok());
    assert!(tools::spirv_cross(&input).is_ok() && tools::spirv_cross(&input[..input.len() - 4]).is_err());
}
