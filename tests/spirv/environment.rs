//! `--target-env` and the block-layout flags, held against `spirv-val`.

use std::fmt::Write;

use fastrand::Rng;

use crate::format::{assemble, shader};
use crate::tools::{self, optimise};

const FLAGS: [&str; 5] =
    ["", "relax-block-layout", "uniform-buffer-standard-layout", "scalar-block-layout", "skip-block-layout"];

/// The types of a random block, whose offsets and strides are right for some sets of rules.
struct Types {
    rng: Rng,
    decorations: String,
    declarations: String,
    count: u32,
    /// Or else tight offsets. With both, nearly every block would need the scalar layout.
    has_tight_strides: bool,
}

impl Types {
    fn declare(&mut self, declaration: &str) -> String {
        self.count += 1;
        writeln!(self.declarations, "%t{} = OpType{declaration}", self.count).unwrap();
        format!("%t{}", self.count)
    }

    fn padded(&mut self, size: u32, is_stride: bool) -> u32 {
        let is_tight = is_stride == self.has_tight_strides;
        size.next_multiple_of(if is_tight { self.rng.choice([4, 4, 8, 16]).unwrap() } else { 16 })
    }

    /// A type and its size.
    fn any(&mut self, depth: u32) -> (String, u32) {
        match self.rng.u32(..if depth == 0 { 4 } else { 8 }) {
            0 => ("%float".into(), 4),
            lanes @ 1..=3 => (format!("%vec{}", lanes + 1), 4 * lanes + 4),
            4 => self.structure(depth - 1),
            _ => {
                let (element, size) = self.any(depth - 1);
                let (array, stride) = (self.declare(&format!("Array {element} %two")), self.padded(size, true));
                writeln!(self.decorations, "OpDecorate {array} ArrayStride {stride}").unwrap();
                (array, stride + size)
            }
        }
    }

    fn structure(&mut self, depth: u32) -> (String, u32) {
        let (mut members, mut notes, mut end) = (String::new(), Vec::new(), 0);
        for index in 0..self.rng.u32(2..4) {
            let (member, size) = if self.rng.u8(..6) == 0 {
                let (order, lines, bytes) = self.rng.choice([("ColMajor", 3, 8), ("RowMajor", 2, 12)]).unwrap();
                let stride = self.padded(bytes, true);
                notes.extend([format!("{index} {order}"), format!("{index} MatrixStride {stride}")]);
                ("%mat3x2".into(), lines * stride)
            } else {
                self.any(depth)
            };
            let offset = self.padded(end, false);
            notes.push(format!("{index} Offset {offset}"));
            (members, end) = (format!("{members} {member}"), offset + size);
        }
        let name = self.declare(&format!("Struct{members}"));
        notes.iter().for_each(|note| writeln!(self.decorations, "OpMemberDecorate {name} {note}").unwrap());
        (name, end)
    }
}

fn random_block(seed: u64) -> Vec<u8> {
    let (decorations, declarations) = Default::default();
    let mut types =
        Types { rng: Rng::with_seed(seed), decorations, declarations, count: 0, has_tight_strides: seed % 5 < 2 };
    let (block, _) = types.structure([0, 1, 1, 2][seed as usize % 4]);
    let kind = types.rng.choice(["Block", "Block", "BufferBlock"]).unwrap();
    let Types { decorations, declarations, .. } = types;
    let decorations = format!(
        "{decorations}OpDecorate {block} {kind}\nOpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0\n%void ="
    );
    let declarations = format!(
        "%two = OpConstant %uint 2
        %float = OpTypeFloat 32
        %vec2 = OpTypeVector %float 2
        %vec3 = OpTypeVector %float 3
        %vec4 = OpTypeVector %float 4
        %mat3x2 = OpTypeMatrix %vec2 3
        {declarations}
        %pointer = OpTypePointer Uniform {block}
        %buffer = OpVariable %pointer Uniform"
    );
    tools::assemble(&shader(&declarations, "", "").replace("%void =", &decorations), "spv1.0").unwrap()
}

#[test]
fn block_layouts_are_judged_as_by_spirv_val() {
    let mut refused = [0; FLAGS.len()];
    for seed in crate::differential::seeds(0, 60) {
        let (module, env) = (random_block(seed), if seed % 3 == 0 { "vulkan1.1" } else { "vulkan1.0" });
        for (flag, refused) in FLAGS.into_iter().zip(&mut refused) {
            let ours = optimise(&module, "", &format!("target-env={env};{flag}")).map(drop);
            let theirs = tools::validate_with(&module, env, flag);
            let listing = || tools::disassemble(&module);
            assert_eq!(ours.is_ok(), theirs.is_ok(), "{env} {flag}: {ours:?}, {theirs:?}\n{}", listing());
            *refused += u32::from(ours.is_err());
        }
    }
    assert!(refused[1..].iter().all(|&fewer| fewer < refused[0]), "a flag never mattered: {refused:?}");
}

#[test]
fn overlapping_members_need_a_flag_or_no_environment() {
    let text = shader(
        "%pair = OpTypeStruct %uint %uint\n%p = OpTypePointer PushConstant %pair\n%v = OpVariable %p PushConstant",
        "",
        "",
    );
    let notes = "OpName %pair \"Pair\"\nOpDecorate %pair Block\nOpMemberDecorate %pair 0 Offset 0\nOpMemberDecorate %pair 1 Offset 0\n%void =";
    let module = assemble(&text.replace("%void =", notes));
    let error = tools::shadefold(&module, &["--target-env=vulkan1.1", "--scalar-block-layout"]).unwrap_err();
    assert!(error.contains("(\"Pair\") is at offset 0, but the member before it takes the bytes up to 4"), "{error}");
    for way_out in ["--skip-block-layout", "--skip-validation"] {
        tools::shadefold(&module, &["--target-env=vulkan1.1", way_out]).unwrap();
    }
    tools::shadefold(&module, &["--target-env=spv1.3"]).unwrap();
}

#[test]
fn workgroup_blocks_have_a_flag_of_their_own() {
    let source = "#version 450
        #extension GL_EXT_shared_memory_block : require
        #extension GL_EXT_scalar_block_layout : require
        layout(scalar) shared Points { vec3 points[2]; };
        void main() { points[1] = vec3(1); }";
    let module = tools::compile(source, "vulkan1.2", &[]).unwrap();
    for (flag, is_enough) in [("scalar-block-layout", false), ("workgroup-scalar-block-layout", true)] {
        assert_eq!(tools::validate_with(&module, "vulkan1.2", flag).is_ok(), is_enough);
        assert_eq!(optimise(&module, "", &format!("target-env=vulkan1.2;{flag}")).is_ok(), is_enough);
    }
}

#[test]
fn a_module_for_another_api_is_refused() {
    let plain = shader("", "", "");
    let with = |capability: &str| format!("OpCapability {capability}\n{plain}");
    let fragment = plain.replace("GLCompute", "Fragment").replace("LocalSize 1 1 1", "OriginLowerLeft");
    let counter = shader("%p = OpTypePointer AtomicCounter %uint\n%v = OpVariable %p AtomicCounter", "", "");
    for (text, env, what) in [
        (with("Kernel"), "vulkan1.0", "the Kernel capability"),
        (with("Linkage"), "vulkan1.3", "the Linkage capability"),
        (with("Addresses").replace("Logical", "Physical64"), "vulkan1.1", "physical addressing"),
        (fragment, "vulkan1.2", "OriginLowerLeft"),
        (format!("OpCapability AtomicStorage\n{counter}"), "vulkan1.0", "the AtomicCounter storage class"),
        (plain.clone(), "opencl2.0", "logical addressing"),
    ] {
        let module = tools::assemble(&text, "spv1.0").unwrap();
        let error = optimise(&module, "", &format!("target-env={env}")).unwrap_err();
        assert!(error.contains(&format!("{env} does not allow {what}")), "{error}");
        assert!(tools::validate(&module, env).is_err(), "spirv-val allows {what}");
        optimise(&module, "", "target-env=spv1.0").unwrap();
    }
}
