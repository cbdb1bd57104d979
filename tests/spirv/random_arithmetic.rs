//! Random straight-line code for `--simplify-instructions`. Unlike a compiler's output, it mixes signed and unsigned
//! operands wherever SPIR-V allows, and moves lanes about in every way.

use std::fmt::Write;

use crate::differential::{compare, seeds};
use crate::tools::{self, Outcome};

const STEPS_PER_RESULT: usize = 10;
const RESULTS: usize = 12;
const NUMBERS: [u32; 12] = [0, 0, 1, 1, 2, 3, 8, 31, 255, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];

const ARITHMETIC: [&str; 6] = ["IAdd", "ISub", "IMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor"];
const SHIFTS: [&str; 3] = ["ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic"];
const TESTS: [&str; 6] = ["IEqual", "INotEqual", "ULessThan", "UGreaterThanEqual", "SGreaterThan", "SLessThanEqual"];
const LOGIC: [&str; 4] = ["LogicalAnd", "LogicalOr", "LogicalEqual", "LogicalNotEqual"];

/// `uint`, `int` or `bool`, and a number of lanes.
#[derive(Clone, Copy, PartialEq)]
struct Type(&'static str, usize);

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.1 == 1 { write!(out, "%{}", self.0) } else { write!(out, "%{}{}", self.0, self.1) }
    }
}

struct Generator {
    rng: fastrand::Rng,
    constants: String,
    code: String,
    values: Vec<(Type, String)>,
    count: usize,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn integers(&mut self, lanes: usize) -> Type {
        Type(self.pick(&["uint", "int"]), lanes)
    }

    fn name(&mut self) -> String {
        self.count += 1;
        format!("%v{}", self.count)
    }

    fn emit(&mut self, op: &str, ty: impl std::fmt::Display, operands: &str) -> String {
        let name = self.name();
        writeln!(self.code, "{name} = Op{op} {ty} {operands}").unwrap();
        name
    }

    fn constant(&mut self, ty: Type, choices: &[u32]) -> String {
        let (name, bits) = (self.name(), self.pick(choices));
        let definition = match ty {
            Type("bool", 1) => format!("{} {ty}", if bits & 1 == 1 { "True" } else { "False" }),
            Type(_, 1) => format!(" {ty} {bits:#x}"),
            Type(scalar, lanes) => {
                let choices = if self.rng.bool() { choices } else { &[bits] };
                let members: Vec<_> = (0..lanes).map(|_| self.constant(Type(scalar, 1), choices)).collect();
                format!("Composite {ty} {}", members.join(" "))
            }
        };
        writeln!(self.constants, "{name} = OpConstant{definition}").unwrap();
        name
    }

    /// Mostly a recent value, so that patterns form.
    fn operand(&mut self, ty: Type) -> String {
        let fits = |(other, _): &&(Type, String)| other.1 == ty.1 && (other.0 == "bool") == (ty.0 == "bool");
        let recent = self.rng.choice(self.values.iter().rev().filter(fits).take(4).collect::<Vec<_>>()).cloned();
        match recent.filter(|_| self.rng.u8(..5) != 0) {
            Some((own, name)) if own == ty => name,
            Some((_, name)) => self.emit("Bitcast", ty, &name),
            None => self.constant(ty, &NUMBERS),
        }
    }

    fn any_integers(&mut self, lanes: usize) -> String {
        let ty = self.integers(lanes);
        self.operand(ty)
    }

    fn step(&mut self) {
        let lanes = self.pick(&[1, 1, 1, 2, 3, 4]);
        let ty = if self.rng.u8(..5) == 0 { Type("bool", lanes) } else { self.integers(lanes) };
        let (op, operands) = match (ty.0, self.rng.u8(..5)) {
            (_, 0 | 1) => self.movement(ty),
            ("bool", 2) => (self.pick(&LOGIC), format!("{} {}", self.operand(ty), self.operand(ty))),
            ("bool", _) => (self.pick(&TESTS), format!("{} {}", self.any_integers(lanes), self.any_integers(lanes))),
            _ => self.arithmetic(ty),
        };
        let name = self.emit(op, ty, &operands);
        self.values.push((ty, name));
    }

    fn arithmetic(&mut self, ty: Type) -> (&'static str, String) {
        let (lanes, a) = (ty.1, self.any_integers(ty.1));
        match self.rng.u8(..12) {
            0 => (self.pick(&["Not", "SNegate", "BitCount"]), a),
            1 => (self.pick(&SHIFTS), format!("{a} {}", self.constant(Type("uint", lanes), &[0, 1, 4, 16, 31]))),
            2 if ty.0 == "int" => ("SDiv", format!("{a} {}", self.constant(ty, &[1, 2, 7]))),
            2 => (self.pick(&["UDiv", "UMod"]), format!("{} {}", self.operand(ty), self.constant(ty, &[1, 8, 7]))),
            3 => {
                let op = self.pick(&["UMin", "UMax", "SMin", "SMax"]);
                ("ExtInst", format!("%glsl {op} {a} {}", self.any_integers(lanes)))
            }
            4 | 5 => {
                let condition = self.operand(Type("bool", lanes));
                ("Select", format!("{condition} {} {}", self.operand(ty), self.operand(ty)))
            }
            6 if ty.0 == "uint" => {
                let op = self.pick(&["IAddCarry", "ISubBorrow", "UMulExtended"]);
                let operands = format!("{} {}", self.operand(ty), self.operand(ty));
                let pair = self.emit(op, format!("%pair{lanes}"), &operands);
                let low = self.emit("CompositeExtract", ty, &format!("{pair} 0"));
                self.values.push((ty, low));
                ("CompositeExtract", format!("{pair} 1"))
            }
            7 => {
                let [offset, count] = [(); 2].map(|()| self.constant(Type("uint", 1), &[0, 1, 8, 16]));
                (self.pick(&["BitFieldUExtract", "BitFieldSExtract"]), format!("{} {offset} {count}", self.operand(ty)))
            }
            _ => (self.pick(&ARITHMETIC), format!("{a} {}", self.any_integers(lanes))),
        }
    }

    fn movement(&mut self, ty @ Type(scalar, lanes): Type) -> (&'static str, String) {
        let [first, second] = [(); 2].map(|()| self.rng.usize(2..=4));
        match self.rng.u8(..3) {
            _ if lanes == 1 => {
                ("CompositeExtract", format!("{} {}", self.operand(Type(scalar, first)), self.rng.usize(..first)))
            }
            0 => {
                let lane = self.rng.usize(..lanes);
                ("CompositeInsert", format!("{} {} {lane}", self.operand(Type(scalar, 1)), self.operand(ty)))
            }
            1 => {
                let picks: Vec<_> = (0..lanes).map(|_| self.rng.usize(..first + second).to_string()).collect();
                let [a, b] = [first, second].map(|lanes| self.operand(Type(scalar, lanes)));
                ("VectorShuffle", format!("{a} {b} {}", picks.join(" ")))
            }
            _ => {
                let head = self.rng.usize(1..lanes);
                let sizes = std::iter::repeat_n(1, lanes - head).chain([head]);
                let mut parts: Vec<_> = sizes.map(|size| self.operand(Type(scalar, size))).collect();
                self.rng.shuffle(&mut parts);
                ("CompositeConstruct", parts.join(" "))
            }
        }
    }

    /// The address of this lane's word in a row of the buffer.
    fn word(&mut self, row: usize) -> String {
        let start = self.constant(Type("uint", 1), &[8 * row as u32]);
        let index = self.emit("IAdd", "%uint", &format!("%i {start}"));
        self.emit("AccessChain", "%buffer_uint", &format!("%data %uint_0 {index}"))
    }

    fn load(&mut self, lanes: usize) {
        let load = |row| {
            let word = self.word(4 * lanes + row);
            self.emit("Load", "%uint", &word)
        };
        let words = (0..lanes).map(load).collect::<Vec<_>>().join(" ");
        let ty = Type("uint", lanes);
        let whole = self.emit(if lanes == 1 { "CopyObject" } else { "CompositeConstruct" }, ty, &words);
        let hidden = self.emit("BitReverse", ty, &whole);
        self.values.push((ty, hidden));
    }

    fn store(&mut self, slot: usize) {
        let lanes = self.pick(&[1, 2, 3, 4]);
        let value = self.operand(Type("uint", lanes));
        for lane in 0..lanes {
            // A run-time index, so that the whole vector is needed.
            let scalar = if lanes == 1 { value.clone() } else { self.dynamic_lane(&value, lanes, lane) };
            let word = self.word(4 * slot + lane);
            writeln!(self.code, "OpStore {word} {scalar}").unwrap();
        }
    }

    fn dynamic_lane(&mut self, vector: &str, lanes: usize, lane: usize) -> String {
        let [count, lane] = [lanes, lane].map(|number| self.constant(Type("uint", 1), &[number as u32]));
        let shifted = self.emit("IAdd", "%uint", &format!("%i {lane}"));
        let index = self.emit("UMod", "%uint", &format!("{shifted} {count}"));
        self.emit("VectorExtractDynamic", "%uint", &format!("{vector} {index}"))
    }
}

fn generate(seed: u64) -> String {
    let (constants, code, values) = Default::default();
    let mut generator = Generator { rng: fastrand::Rng::with_seed(seed), constants, code, values, count: 0 };
    [1, 2, 3, 4, 1].into_iter().for_each(|lanes| generator.load(lanes));
    for slot in 0..RESULTS {
        (0..STEPS_PER_RESULT).for_each(|_| generator.step());
        generator.store(slot);
    }
    let vectors = ["uint", "int", "bool"].map(|scalar| {
        [2, 3, 4].map(|lanes| format!("{} = OpTypeVector %{scalar} {lanes}\n", Type(scalar, lanes))).concat()
    });
    let pairs = [1, 2, 3, 4].map(|lanes| format!("%pair{lanes} = OpTypeStruct {0} {0}\n", Type("uint", lanes)));
    [
        &include_str!("include/head.spvasm")
            .replace("OpMemoryModel", "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel"),
        include_str!("include/types.spvasm"),
        "%int = OpTypeInt 32 1\n",
        &vectors.concat(),
        &pairs.concat(),
        &generator.constants,
        "%main = OpFunction %void None %fn_void\n%entry = OpLabel\n",
        include_str!("include/begin.spvasm"),
        &generator.code,
        "OpReturn\nOpFunctionEnd\n",
    ]
    .concat()
}

fn check(source: &str, flag: &str) -> Outcome<()> {
    let input = tools::assemble(source, "spv1.3")?;
    let output = tools::shadefold(&input, &[flag])?;
    (output != tools::shadefold(&input, &[])?).then_some(()).ok_or("nothing changed")?;
    compare(&input, &output, "vulkan1.1")?;
    (tools::shadefold(&output, &[flag])? == output).then_some(()).ok_or("a second run changes the module".into())
}

#[test]
fn gives_the_same_bits() {
    let fault = |seed| {
        let (source, flag) = (generate(seed), if seed % 4 == 3 { "-O" } else { "--simplify-instructions" });
        let fault = check(&source, flag).err()?;
        let kept = format!("{}/seed-{seed}.spvasm", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&kept, source).unwrap();
        Some(format!("{kept}: {flag}: {fault}"))
    };
    let faults: Vec<_> = seeds(0, 40).filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
