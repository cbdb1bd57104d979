//! DXC compiles shaders from which `-O` removes the last cause of a flag or the last use of a resource. Its validator
//! must accept each result, and sign it to the same bytes. These tests need `DXC_BIN`.

use std::path::PathBuf;

use crate::assembly::assembled;
use crate::container::{assemble, bitcode_in, part, parts};
use crate::tools::{attempt, dxc_folder, run, statements, text, tool};

const STAGES: &str = include_str!("inputs/stages.hlsl");
const LIBRARY: &str = include_str!("inputs/library.hlsl");
const RESOURCES: &str = include_str!("inputs/resources.hlsl");
const GRAPHICS_STAGES: [&str; 6] = ["vs", "ps", "gs", "hs", "ds", "ms"];

struct Dxc(PathBuf);

impl Dxc {
    fn find() -> Self {
        Self(dxc_folder())
    }

    fn compile(&self, source: &str, flags: &str) -> Vec<u8> {
        tool(self.0.join("dxc"), &flags.split_whitespace().collect::<Vec<_>>(), source.as_bytes())
    }

    /// `profile` is as in `ps_6_0`, and other flags may follow it.
    fn stage(&self, profile: &str, cause: &str) -> Vec<u8> {
        self.compile(&format!("#define CAUSE {cause}\n{STAGES}"), &format!("-E {} -T {profile}", &profile[..2]))
    }

    #[track_caller]
    fn optimise(&self, input: &[u8]) -> Vec<u8> {
        let output = run(input, "O");
        assert_eq!(tool(self.0.join("dxv"), &[], &output), output);
        output
    }

    /// The feature bits in `lost` must go, and no others may come.
    #[track_caller]
    fn assert_loses(&self, profile: &str, cause: &str, lost: &[u32]) {
        let features = |container: &[u8]| u64::from_le_bytes(part(container, b"SFI0").try_into().unwrap());
        let input = self.stage(profile, cause);
        let (before, after) = (features(&input), features(&self.optimise(&input)));
        assert_eq!(before ^ after, lost.iter().map(|bit| 1 << bit).sum::<u64>() & before, "{profile}: {cause}");
        assert!(lost.iter().all(|bit| before >> bit & 1 == 1), "{profile}: {cause} did not cause {lost:?}");
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn each_flag_goes_with_its_last_cause() {
    let dxc = Dxc::find();
    let cases: [(&str, &str, &[u32]); 24] = [
        ("ps_6_0", "value = (double)value / seed", &[0, 5]),
        ("ps_6_0", "value = fma((double)value, (double)value, (double)value)", &[0, 5]),
        ("ps_6_0", "value = sin((min16float)value)", &[4]),
        ("ps_6_2 -enable-16bit-types", "value = sin((half)value)", &[18]),
        ("ps_6_0", "value = (uint64_t)seed * seed >> 40", &[15]),
        ("ps_6_0", "value = WaveActiveSum(seed)", &[14]),
        ("ps_6_0", "value = msad4(seed, seed, seed).x", &[6]),
        ("ps_6_0", "uint status; value = picture.Load(seed, 0, status).x + CheckAccessFullyMapped(status)", &[8]),
        ("ps_6_0", "value = picture.Sample(filtering, value, 0, value).x", &[8]),
        ("ps_6_0 -validator-version 1.7", "value = picture.Sample(filtering, value, 0, value).x", &[]),
        ("ps_6_0", "value = canvas[seed.xx].y", &[11]),
        ("ps_6_7", "value = canvas[seed.xx].y", &[11]),
        ("ps_6_7 -validator-version 1.7", "value = canvas[seed.xx].y", &[11]),
        ("ps_6_5", "RayQuery<0> query; query.TraceRayInline(scene, 0, 1, (RayDesc)1); value = query.Proceed()", &[20]),
        ("ps_6_5", "feedback.WriteSamplerFeedback(picture, filtering, value)", &[21]),
        ("ps_6_6", "InterlockedAdd(counters[0], (uint64_t)seed)", &[15, 22]),
        ("cs_6_6", "InterlockedAdd(tally, (uint64_t)seed)", &[15, 23]),
        ("ms_6_6", "value = ddx(value)", &[24]),
        ("ps_6_6", "SamplerState s = SamplerDescriptorHeap[seed]; value = picture.Sample(s, value).x", &[26]),
        (
            "ps_6_6",
            "RWByteAddressBuffer b = ResourceDescriptorHeap[seed]; uint64_t old; b.InterlockedAdd64(0, 1, old)",
            &[15, 25, 28],
        ),
        ("ps_6_7", "value = picture.SampleLevel(filtering, value, 0, seed).x", &[29]),
        ("ps_6_7", "samples.sample[1][seed.xx] = value", &[29, 30]),
        ("ps_6_7 -validator-version 1.7", "samples.sample[1][seed.xx] = value", &[29]),
        ("ps_6_8", "value = depths.SampleCmpGrad(comparing, value, value, value, value)", &[31]),
    ];
    for (profile, cause, lost) in cases {
        dxc.assert_loses(profile, cause, lost);
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn the_last_sample_decides_the_flag_for_compared_gradients() {
    let dxc = Dxc::find();
    let source = "Texture2D<float> t; SamplerState s; SamplerComparisonState c;
        float main(uint seed : SEED) : SV_Target {
          float value = t.SampleCmpBias(c, seed, seed, seed);
          [branch] if (countbits(seed) > 32) value += t.Sample(s, seed);
          return value;
        }";
    let input = dxc.compile(source, "-T ps_6_8");
    assert_eq!([part(&input, b"SFI0")[3], part(&dxc.optimise(&input), b"SFI0")[3]], [0, 0x80]);
}

#[test_with::env(DXC_BIN)]
#[test]
fn every_stage_with_and_without_debug_information() {
    let dxc = Dxc::find();
    for stage in GRAPHICS_STAGES.into_iter().chain(["cs", "as"]) {
        for flags in ["", "-Zi -Qembed_debug"] {
            dxc.assert_loses(&format!("{stage}_6_6 {flags}"), "value = WaveActiveSum(picture.Load(seed).x)", &[14]);
        }
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn view_masks_go_with_the_last_use_of_the_view() {
    let dxc = Dxc::find();
    for stage in GRAPHICS_STAGES {
        dxc.assert_loses(&format!("{stage}_6_5 -D VIEW"), "value += view", &[16]);
    }
    dxc.assert_loses("vs_6_1 -D VIEW -validator-version 1.1 -Zi -Qembed_debug", "value += view", &[16]);
}

#[test_with::env(DXC_BIN)]
#[test]
fn group_shared_totals_follow_the_globals() {
    let dxc = Dxc::find();
    for profile in ["ms_6_5", "cs_6_10", "as_6_10", "ms_6_10"] {
        let input = dxc.stage(profile, "scratch[seed] = value; tally = seed; value = scratch[value].y + tally");
        let output = dxc.optimise(&input);
        assert!(!text(&output, "").contains("addrspace(3)"), "{profile}");
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn libraries_for_every_validator() {
    let dxc = Dxc::find();
    let cases = [
        "lib_6_3 -validator-version 1.3",
        "lib_6_4 -validator-version 1.4 -D SUBOBJECTS",
        "lib_6_5 -validator-version 1.5 -D SUBOBJECTS",
        "lib_6_6 -validator-version 1.6",
        "lib_6_7 -validator-version 1.7 -D SUBOBJECTS",
        "lib_6_8 -validator-version 1.8 -D SUBOBJECTS",
        "lib_6_3 -Zi -Qembed_debug",
        "lib_6_9 -Zi -Qembed_debug -D SUBOBJECTS",
        "lib_6_10",
    ];
    for case in cases {
        let input = dxc.compile(LIBRARY, &format!("-T {case}"));
        let output = dxc.optimise(&input);
        let imports =
            |container: &[u8]| part(container, b"RDAT").windows(9).filter(|name| name == b"imported@").count();
        assert_eq!([imports(&input), imports(&output)], [2, 1], "{case}");
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn single_passes_leave_valid_containers_too() {
    let dxc = Dxc::find();
    let library = dxc.compile(LIBRARY, "-T lib_6_3 -Zi -Qembed_debug");
    for input in [library, dxc.stage("cs_6_0", "scratch[seed] = value; value = scratch[value].y")] {
        let mut output = input.clone();
        for pass in ["instcombine", "simplifycfg", "dce", "gvn", "sweep"] {
            output = run(output, pass);
            assert_eq!(tool(dxc.0.join("dxv"), &[], &output), output, "{pass}");
        }
        assert!(output.len() < input.len());
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn a_library_that_lost_a_resource_still_links() {
    let dxc = Dxc::find();
    let output = dxc.optimise(&dxc.compile(LIBRARY, "-T lib_6_3"));
    assert!(text(&output, "").contains("%struct.ByteAddressBuffer* undef, !\"spare\""));
    let linked = tool(dxc.0.join("dxc"), &["-link", "-E", "compute", "-T", "cs_6_3"], &output);
    assert!(text(linked, "").contains("@dx.op.rawBufferStore"));
}

#[test_with::env(DXC_BIN)]
#[test]
fn libraries_may_lose_resources_of_every_class() {
    let dxc = Dxc::find();
    for case in ["6_3", "6_5 -Zi -Qembed_debug", "6_6", "6_8 -enable-16bit-types", "6_9 -Zi -Qembed_debug"] {
        let output = dxc.optimise(&dxc.compile(RESOURCES, &format!("-T lib_{case}")));
        assert!(!text(&output, "").contains("@dx.op.sampleLevel"), "{case}");
        assert_eq!(dxc.optimise(&output), output, "{case}");
        let linked = tool(dxc.0.join("dxc"), &["-link", "-E", "compute", "-T", &format!("cs_{}", &case[..3])], &output);
        assert!(text(linked, "").contains("@dx.op.rawBufferStore"), "{case}");
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn an_unsigned_preview_shader_is_marked_as_the_validator_marks_it() {
    let dxc = Dxc::find();
    assert_eq!(dxc.optimise(&dxc.stage("cs_6_10 -Vd", "value = sin(value)"))[4..20], [2; 16]);
}

#[test_with::env(DXC_BIN)]
#[test]
fn the_shipped_module_is_stripped_as_dxc_stripped_it() {
    let dxc = Dxc::find();
    for flags in ["", "-Qkeep_reflect_in_dxil", "-Qstrip_reflect -Zss", "-validator-version 1.4"] {
        let input = dxc.stage(&format!("ps_6_0 -Zi -Qembed_debug {flags}"), "value = canvas[seed.xx].y");
        let [shipped, debug] = [b"DXIL", b"ILDB"].map(|code| bitcode_in(&dxc.optimise(&input), code));
        assert_eq!(statements(text(shipped, "")), statements(text(bitcode_in(&input, b"DXIL"), "O")), "{flags}");
        let debug = String::from_utf8(tool(dxc.0.join("opt"), &["-verify", "-S"], &debug)).unwrap();
        assert!(
            debug.contains("!DICompileUnit") && debug.contains("@llvm.dbg.value") && !debug.contains("textureLoad")
        );
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn a_separate_pdb_draws_a_warning() {
    let dxc = Dxc::find();
    let input = dxc.stage("ps_6_0 -Zi -Fd shader.pdb", "value = sin(value)");
    dxc.optimise(&input);
    assert!(attempt(input, "O", |_| {}).unwrap().report.warnings[0].contains("shader.pdb"));
}

/// The digest ends in one of two ways, by the length of the file.
#[test_with::env(DXC_BIN)]
#[test]
fn digests_for_both_endings() {
    let dxc = Dxc::find();
    let mut parts = parts(&dxc.stage("vs_6_0", ""));
    parts.push((*b"PRIV", Vec::new()));
    for rest in [0, 1, 52, 55, 56, 57, 63] {
        while (assemble(&parts).len() - 20) % 64 != rest {
            parts.last_mut().unwrap().1.push(7);
        }
        let unsigned = assemble(&parts);
        assert_eq!(run(&unsigned, ""), tool(dxc.0.join("dxv"), &[], &unsigned));
    }
}

/// From DXC's bare module come the parts that DXC wrote, in a container that its validator signs alike.
#[test_with::env(DXC_BIN)]
#[test]
fn assembled_containers_have_the_parts_of_dxc() {
    let dxc = Dxc::find();
    let cause = "scratch[seed] = picture.Load(seed).x; value = scratch[value].y + canvas[seed.xx].x";
    let stages = GRAPHICS_STAGES.map(|stage| dxc.stage(&format!("{stage}_6_5 -D VIEW"), "value += view"));
    let groups = ["cs_6_0 -validator-version 1.0", "as_6_7 -validator-version 1.7 -Zi -Qembed_debug", "ms_6_10"];
    let libraries = ["6_3 -validator-version 1.3", "6_9 -Zi -Qembed_debug", "6_10"];
    let libraries = libraries.map(|case| dxc.compile(LIBRARY, &format!("-T lib_{case}")));
    for theirs in stages.into_iter().chain(groups.map(|profile| dxc.stage(profile, cause))).chain(libraries) {
        let ours = assembled(text(&theirs, ""), "").unwrap();
        let described = |container: &[u8]| {
            let mut parts = parts(container);
            parts.retain(|(code, _)| ![b"DXIL", b"ILDB", b"ILDN", b"HASH", b"STAT", b"VERS"].contains(&code));
            parts
        };
        assert_eq!(described(&ours), described(&theirs));
        assert_eq!(tool(dxc.0.join("dxv"), &[], &ours), ours);
    }
}
