//! DXC makes the PDBs and the reflection data, and its tools read ours. These tests are ignored unless `DXC_BIN` is set.

use crate::container::{bitcode_in, part};
use crate::pdbs::{hash_name, inner};
use crate::reflection::{counters, marked};
use crate::sandbox::Sandbox;
use crate::tools::{dxc_folder, run, statements, text, tool};

/// Without `DEAD`, it is what the optimiser should leave.
const SHADER: &str = r#"
    cbuffer Material { float4 tint; float4 weights[4]; float4 offsets[4]; uint level; float scale; };
    Texture2D albedo;
    SamplerState filtering;

    [shader("pixel")] [RootSignature("CBV(b0), DescriptorTable(SRV(t0)), StaticSampler(s0)")]
    float4 main(float2 uv : UV) : SV_Target {
      float4 colour = albedo.Sample(filtering, uv) * weights[level];
    #ifdef DEAD
      [branch] if (countbits(level) > 32) colour *= albedo.Sample(filtering, uv * scale) + offsets[level];
    #endif
      return colour * tint;
    }"#;

fn dxc(sandbox: &Sandbox, line: &str) -> String {
    sandbox.shell(&format!("{}/{line}", dxc_folder().display())).text()
}

#[test_with::env(DXC_BIN)]
#[test]
fn dxc_reads_the_new_pdb() {
    let cases = [
        "ps_6_0 -Fd in/",
        "ps_6_6 -Fd in/ -Zss -Qembed_debug",
        "ps_6_0 -Fd $PWD/in/a.pdb -Qsource_in_debug_module",
        "ps_6_0 -Fd in/ -Qpdb_in_private",
        "lib_6_3 -Fd in/ -Zss",
        "lib_6_8 -Fd in/a.pdb -Qembed_debug",
    ];
    for case in cases {
        let sandbox = Sandbox::new();
        sandbox.write("in/a.hlsl", SHADER);
        dxc(&sandbox, &format!("dxc in/a.hlsl -D DEAD -Zi -Fo in/a.dxil -T {case}"));
        assert_eq!(sandbox.run("in/a.dxil -O --out-dir out --quiet").exits(0, &[]).stderr, "", "{case}");
        let output = sandbox.read("out/a.dxil");
        assert_eq!(tool(dxc_folder().join("dxv"), &[], &output), output, "{case}");
        assert_eq!(part(&output, b"DXIL"), part(&run(sandbox.read("in/a.dxil"), "strip-debug,O"), b"DXIL"), "{case}");

        let name = if case.contains("a.pdb") { "a.pdb".into() } else { hash_name(&output) };
        let listing = dxc(&sandbox, &format!("dxc -dumpbin out/{name}"));
        assert!(listing.contains(&hash_name(&output)[..32]) && listing.contains("!DILocation"), "{case}: {listing}");
        assert_eq!(listing.matches("= call %dx.types.ResRet.f32 @dx.op.sample.").count(), 1, "{case}");
        assert_eq!(part(&inner(&sandbox.read(format!("out/{name}"))), b"ILDN"), part(&output, b"ILDN"), "{case}");
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn reflection_is_what_dxc_gives_for_the_code_that_is_left() {
    for profile in ["ps_6_0", "ps_6_6", "lib_6_3", "lib_6_6"] {
        let compile =
            |flags: &[&str]| tool(dxc_folder().join("dxc"), &[&["-T", profile], flags].concat(), SHADER.as_bytes());
        let (input, expected) = (compile(&["-D", "DEAD"]), compile(&[]));
        let output = run(&input, "O");
        assert_eq!(marked(&input, b"STAT").len(), 5, "{profile}");
        assert_eq!(marked(&output, b"STAT"), ["tint", "weights", "level"], "{profile}");
        assert_eq!(counters(&output), counters(&run(&expected, "O")), "{profile}");

        let sandbox = Sandbox::new();
        sandbox.write("a.dxil", &output);
        sandbox.write("b.dxil", run(&expected, "O"));
        assert_eq!(
            dxc(&sandbox, "dxa -dumpreflection a.dxil"),
            dxc(&sandbox, "dxa -dumpreflection b.dxil"),
            "{profile}"
        );
    }
}

#[test_with::env(DXC_BIN)]
#[test]
fn stripping_gives_what_dxc_gives() {
    let sandbox = Sandbox::new();
    sandbox.write("a.hlsl", SHADER);
    dxc(&sandbox, "dxc a.hlsl -T ps_6_0 -Zi -Fd a.pdb -Qembed_debug -Fo full.dxil");
    dxc(&sandbox, "dxc a.hlsl -T ps_6_0 -Zi -Fd a.pdb -Qstrip_debug -Qstrip_reflect -Fo bare.dxil");
    let stripped = run(sandbox.read("full.dxil"), "strip-debug,strip-reflect");
    assert_eq!(stripped, sandbox.read("bare.dxil"));
    assert_eq!(
        statements(text(sandbox.read("full.dxil"), "strip-debug")),
        statements(text(bitcode_in(&stripped, b"DXIL"), ""))
    );
}
