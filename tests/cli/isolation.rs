//! Which files are worth a child process.

use crate::container;
use crate::sandbox::{Sandbox, dxil_as};

/// Adds `c.bc` and `d.dxil`, which hold the code of `b.ll`.
fn with_every_format() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("c.bc", dxil_as("bitcode"));
    sandbox.write("d.dxil", dxil_as("container"));
    sandbox
}

#[track_caller]
fn children(sandbox: &Sandbox, arguments: &str, status: i32) -> usize {
    let run = sandbox.shell(&format!("RUST_LOG=debug $shadefold {arguments}")).exits(status, &[]);
    run.stderr.matches("starting a child process").count()
}

#[test]
fn a_single_shader_needs_none_and_comes_out_as_in_a_batch() {
    let sandbox = with_every_format();
    assert_eq!(children(&sandbox, "a.spv b.ll c.bc d.dxil -O -j1 --out-dir out", 0), 1);
    for file in ["a.spv", "b.ll", "c.bc", "d.dxil"] {
        assert_eq!(children(&sandbox, &format!("{file} -O -o alone"), 0), 0, "{file}");
        assert_eq!(sandbox.read("alone"), sandbox.read(format!("out/{file}")), "{file}");
    }
}

#[test]
fn a_damaged_binary_shader_needs_none() {
    let sandbox = with_every_format();
    for file in ["a.spv", "c.bc", "d.dxil"] {
        sandbox.write("cut", &sandbox.read(file)[..200]);
        assert_eq!(children(&sandbox, "cut -O", 1), 0, "{file}");
    }
}

#[test]
fn only_what_reaches_llvm_needs_one() {
    let sandbox = with_every_format();
    sandbox.write("new.ll", "define i32 @f(i32 %x) {\n  %y = freeze i32 %x\n  ret i32 %y\n}\n");
    sandbox.shell("llvm-as new.ll -o new.bc").ok();
    let expected = if cfg!(feature = "llvm14") { (0, 1) } else { (1, 0) };
    for arguments in ["new.ll", "new.bc", "d.dxil --dialect=14 -S"] {
        assert_eq!(children(&sandbox, arguments, expected.0), expected.1, "{arguments}");
    }
}

/// A container is tried again without a PDB that failed, but the first attempt would still be running.
#[test]
fn nothing_more_starts_after_a_limit() {
    let sandbox = with_every_format();
    let mut parts = container::parts(&sandbox.read("d.dxil"));
    parts.push((*b"ILDN", b"\0\0\x05\0d.pdb\0\0\0".into()));
    sandbox.write("d.dxil", container::assemble(&parts));
    sandbox.write("d.pdb", "not a PDB");
    sandbox.run("d.dxil -o out").exits(0, &["is not used"]);
    let run = sandbox.shell("RUST_LOG=debug $shadefold d.dxil --memory-limit 1").exits(1, &["ran past --memory-limit"]);
    assert!(!run.stderr.contains("(verify)"), "{}", run.stderr);
}
