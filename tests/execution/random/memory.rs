//! Loads, stores and whatever else limits their motion: barriers, atomics, calls, resources and wave operations.

use super::{Builder, Target, Term, literal};

const HANDLE: &str = "%dx.types.Handle";
/// The handles that each DXIL function makes first, in the order of their resource classes.
const HANDLES: [&str; 3] = ["%srv", "%uav", "%cbuffer"];

impl Builder {
    pub(super) fn locals(&mut self) {
        self.line("%first = alloca [4 x i32]".into());
        self.line("%second = alloca [4 x i32]".into());
        for (class, name) in (0..).zip(HANDLES).filter(|_| self.target == Target::Dxil).collect::<Vec<_>>() {
            let arguments = [literal("i8", class), literal("i32", 0), literal("i32", 0), literal("i1", 0)];
            let call = self.dx_op(HANDLE, "createHandle", 57, &arguments);
            self.line(format!("{name} = {call}"));
        }
    }

    /// A few accesses, mostly to one array.
    pub(super) fn access(&mut self) {
        let arrays = ["%first", "%first", "%second", "@private", "@shared", "@shared", "@table"];
        let (usual, index) = (self.choose(&arrays), self.variable("i32"));
        for _ in 0..self.rng.u8(1..7) {
            let array = if self.one_in(5) { self.choose(&arrays) } else { usual };
            match (self.rng.u8(..8), self.target) {
                (0, Target::Dxil) => self.device_operation(),
                (0, Target::Llvm) if array.starts_with('%') => self.unusual_access(array),
                (choice, _) => {
                    let pointer = self.element(array, &index);
                    self.through(&pointer, choice < 4 && array != "@table");
                }
            }
        }
    }

    /// A pointer to an element of `array`, with its type.
    fn element(&mut self, array: &str, index: &Term) -> String {
        if self.target == Target::Llvm && self.one_in(6) {
            return format!("i32* {}", self.choose(&["%p", "%q"]));
        }
        let index = match self.rng.u8(..6) {
            // DXIL defines an access past the end of groupshared memory.
            0 if array == "@shared" && self.target == Target::Dxil => self.binary("and", index, &literal("i32", 7)),
            0 => self.binary("and", index, &literal("i32", 3)),
            1 | 2 => {
                let low = self.binary("and", index, &literal("i32", 1));
                let base = if self.one_in(2) { low } else { self.binary("shl", &low, &literal("i32", 1)) };
                let (operation, offset) = (self.choose(&["add", "or"]), literal("i32", self.rng.u64(..2)));
                self.binary(operation, &base, &offset)
            }
            _ => literal("i32", self.rng.u64(..3)),
        };
        let (space, inbounds) =
            (if array == "@shared" { " addrspace(3)" } else { "" }, self.choose(&["", " inbounds"]));
        let pointer =
            self.temporary(format!("getelementptr{inbounds} [4 x i32], [4 x i32]{space}* {array}, i32 0, i32 {index}"));
        format!("i32{space}* {pointer}")
    }

    fn through(&mut self, pointer: &str, write: bool) {
        let value = self.operand("i32");
        if !write {
            self.value("i32", format!("load i32, {pointer}"));
        } else if pointer.contains("addrspace") && self.one_in(6) {
            self.value("i32", format!("atomicrmw add {pointer}, i32 {value} seq_cst"));
        } else {
            let volatile = if self.one_in(20) { " volatile" } else { "" };
            self.line(format!("store{volatile} i32 {value}, {pointer}"));
        }
    }

    /// Hands a local array to an unknown function, or touches half of one of its elements.
    fn unusual_access(&mut self, array: &str) {
        if self.one_in(3) {
            let call = self.call("void", "visit", &[Term { ty: "[4 x i32]*", text: array.into() }]);
            return self.line(call);
        }
        let (halves, index) = (self.temporary(format!("bitcast [4 x i32]* {array} to i16*")), self.rng.u8(..4));
        let pointer = self.temporary(format!("getelementptr i16, i16* {halves}, i32 {index}"));
        if self.one_in(2) {
            self.value("i16", format!("load i16, i16* {pointer}"));
        } else {
            let value = self.operand("i16");
            self.line(format!("store i16 {value}, i16* {pointer}"));
        }
    }

    fn device_operation(&mut self) {
        let [srv, uav, cbuffer] = HANDLES.map(|name| Term { ty: HANDLE, text: name.into() });
        let (word, unused) = (|bits| literal("i32", bits), Term { ty: "i32", text: "undef".into() });
        let (place, value) = (self.choose(&[word(0), Term { ty: "i32", text: "%i32.0".into() }]), self.variable("i32"));
        let (result, class, opcode, arguments) = match self.rng.u8(..10) {
            0 => ("void", "barrier", 80, vec![word(9)]),
            1 => ("void", "discard", 82, vec![self.operand("i1")]),
            2 => (
                "void",
                "bufferStore.i32",
                69,
                vec![uav, place, word(0), value, unused.clone(), unused.clone(), unused, literal("i8", 1)],
            ),
            3 | 4 => ("%dx.types.ResRet.i32", "bufferLoad.i32", 68, vec![self.choose(&[srv, uav]), place, word(0)]),
            5 => ("%dx.types.CBufRet.i32", "cbufferLoadLegacy.i32", 59, vec![cbuffer, place]),
            6 => ("i32", "waveReadLaneFirst.i32", 118, vec![value]),
            7 => ("float", "unary.f32", 83, vec![self.variable("float")]),
            8 => ("i32", "waveGetLaneIndex", 111, vec![]),
            _ => ("i32", "threadIdInGroup.i32", 95, vec![word(self.rng.u64(..3))]),
        };
        let call = self.dx_op(result, class, opcode, &arguments);
        if result == "void" {
            self.line(call);
        } else if result.starts_with('%') {
            let (loaded, member) = (self.temporary(call), self.rng.u8(..2));
            self.value("i32", format!("extractvalue {result} {loaded}, {member}"));
        } else {
            self.value(result, call);
        }
    }
}
