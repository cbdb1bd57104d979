//! Small clusters of arithmetic. Each draws on a few values only, so that the shapes which rules look for, with
//! their repeated operands, come up often.

use super::{Builder, Target, Term, Ty, kind, lane_type, literal, overload, real, truth_type};

pub const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const FLOAT_PREDICATES: [&str; 14] =
    ["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "uno", "ueq", "une", "ult", "ule", "ugt", "uge"];

impl Builder {
    pub(super) fn integer_cluster(&mut self) {
        let ty = if self.one_in(8) { self.choose(&["i1", "i32"]) } else { self.integer };
        let mut pool = vec![self.variable(ty), self.variable(ty)];
        for _ in 0..self.rng.u8(1..7) {
            let (a, b) = self.operands(&pool);
            let made = match self.rng.u8(..20) {
                0..=10 => self.random_binary(a, b),
                11..=14 => self.through_compare(&pool, a, b),
                15 | 16 => self.through_cast(a, b),
                17 if ty.starts_with('<') => self.through_lanes(a, b),
                _ => self.integer_call(a, b),
            };
            pool.push(made);
        }
    }

    /// Two operands, of which the first is usually the latest value.
    fn operands(&mut self, pool: &[Term]) -> (Term, Term) {
        let a = if self.one_in(3) { self.choose(pool) } else { pool[pool.len() - 1].clone() };
        let b = if self.one_in(2) { self.constant(a.ty) } else { self.choose(pool) };
        match self.rng.u8(..40) {
            0..=7 => (b, a),
            8 => (self.constant(a.ty), b),
            _ => (a, b),
        }
    }

    pub(super) fn binary(&mut self, operation: &str, a: &Term, b: &Term) -> Term {
        self.value(a.ty, format!("{operation} {} {a}, {b}", a.ty))
    }

    pub(super) fn cast(&mut self, operation: &str, a: &Term, to: Ty) -> Term {
        self.value(to, format!("{operation} {} {a} to {to}", a.ty))
    }

    pub(super) fn compare(&mut self, predicate: &str, a: &Term, b: &Term) -> Term {
        self.value(truth_type(a.ty), format!("icmp {predicate} {} {a}, {b}", a.ty))
    }

    pub(super) fn select(&mut self, condition: &Term, yes: &Term, no: &Term) -> Term {
        self.value(yes.ty, format!("select {} {condition}, {} {yes}, {} {no}", condition.ty, yes.ty, no.ty))
    }

    fn random_binary(&mut self, a: Term, mut b: Term) -> Term {
        let operation = self.choose(&[
            "add", "add", "add", "sub", "sub", "mul", "mul", "and", "and", "and", "or", "or", "xor", "xor", "shl",
            "shl", "lshr", "lshr", "ashr", "udiv", "sdiv", "urem", "srem",
        ]);
        let width = u64::from(kind(a.ty).width());
        let is_variable = b.text.starts_with('%');
        if operation.contains("sh") && !self.one_in(10) {
            let any = self.rng.u64(..width);
            let amount = literal(a.ty, self.choose(&[1, 2, width / 2, width - 1, any]) % width);
            b = if is_variable { self.binary("and", &b, &literal(a.ty, width - 1)) } else { amount };
        } else if operation.len() == 4 && !operation.contains("sh") && (b.text == "0" || is_variable && !self.one_in(4))
        {
            b = self.binary("or", &b, &literal(a.ty, 1));
        }
        let flags = match operation {
            "add" | "sub" | "mul" | "shl" if self.one_in(4) => self.choose(&[" nuw", " nsw", " nuw nsw"]),
            "lshr" | "ashr" | "udiv" | "sdiv" if self.one_in(6) => " exact",
            _ => "",
        };
        self.binary(&format!("{operation}{flags}"), &a, &b)
    }

    /// One or two compares, turned back into the cluster's type.
    fn through_compare(&mut self, pool: &[Term], a: Term, b: Term) -> Term {
        let predicate = self.choose(&PREDICATES);
        let mut truth = self.compare(predicate, &a, &b);
        if self.one_in(3) {
            let (predicate, (c, d)) = (self.choose(&PREDICATES), self.operands(pool));
            let other = if self.one_in(4) { literal(truth.ty, 1) } else { self.compare(predicate, &c, &d) };
            truth = match self.choose(&["and", "or", "xor", "select"]) {
                "select" if self.one_in(2) => self.select(&truth, &other, &literal(truth.ty, 0)),
                "select" => self.select(&truth, &literal(truth.ty, 1), &other),
                operation => self.binary(operation, &truth, &other),
            };
        }
        match self.rng.u8(..6) {
            0 | 1 if a.ty != truth.ty => {
                let extension = self.choose(&["zext", "sext"]);
                self.cast(extension, &truth, a.ty)
            }
            2 => self.select(&truth, &a, &b),
            3 => self.select(&truth, &b, &a),
            _ => {
                let (yes, no) = self.operands(pool);
                self.select(&truth, &yes, &no)
            }
        }
    }

    pub(super) fn resize(&mut self, a: &Term, to: Ty) -> Term {
        let extension = self.choose(&["zext", "sext"]);
        match kind(a.ty).width().cmp(&kind(to).width()) {
            std::cmp::Ordering::Less => self.cast(extension, a, to),
            std::cmp::Ordering::Equal => a.clone(),
            std::cmp::Ordering::Greater => self.cast("trunc", a, to),
        }
    }

    /// Goes to another width and back, perhaps with an operation in between.
    fn through_cast(&mut self, a: Term, b: Term) -> Term {
        let other = if a.ty.starts_with('<') { "<2 x i1>" } else { self.choose(&["i1", "i16", "i32", "i64"]) };
        let mut inner = self.resize(&a, other);
        if self.one_in(2) {
            let second = if self.one_in(2) { self.constant(other) } else { self.resize(&b, other) };
            inner = if self.one_in(3) {
                self.through_compare(&[inner.clone()], inner, second)
            } else {
                self.random_binary(inner, second)
            };
        }
        self.resize(&inner, a.ty)
    }

    fn through_lanes(&mut self, a: Term, b: Term) -> Term {
        let (ty, lane) = (a.ty, lane_type(a.ty));
        let [from, to, first, second] = [2, 2, 4, 4].map(|count| self.rng.u8(..count));
        if self.one_in(2) {
            let second = if self.one_in(6) { "undef".into() } else { second.to_string() };
            return self.value(ty, format!("shufflevector {ty} {a}, {ty} {b}, <2 x i32> <i32 {first}, i32 {second}>"));
        }
        let element = self.value(lane, format!("extractelement {ty} {a}, i32 {from}"));
        let base = if self.one_in(6) { "undef" } else { &b.text };
        self.value(ty, format!("insertelement {ty} {base}, {lane} {element}, i32 {to}"))
    }

    fn integer_call(&mut self, a: Term, b: Term) -> Term {
        let (ty, suffix, c) = (a.ty, overload(a.ty), self.operand(a.ty));
        let promise = literal("i1", self.rng.u64(..2));
        let text = match (self.target, self.rng.u8(..10)) {
            _ if ty == "i1" => return self.random_binary(a, b),
            (Target::Llvm, 0) if self.one_in(2) => format!("freeze {ty} {a}"),
            (Target::Llvm, choice) => {
                let (names, arguments): (&[&str], _) = match choice {
                    0 | 1 => (&["abs", "ctlz", "cttz"], vec![a, promise]),
                    2 => (&["ctpop", "bitreverse"], vec![a]),
                    3 => (&["fshl", "fshr"], vec![a, b, c]),
                    _ => {
                        (&["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"], vec![a, b])
                    }
                };
                let name = self.choose(names);
                self.call(ty, &format!("llvm.{name}.{suffix}"), &arguments)
            }
            (Target::Dxil, choice) => {
                let [width, offset] =
                    [(); 2].map(|()| if self.one_in(4) { self.variable(ty) } else { literal(ty, self.rng.u64(..34)) });
                let (class, opcodes, arguments) = match choice {
                    0 => ("unary", 30..=30, vec![a]),
                    1 if ty == "i32" => ("unaryBits", 31..=34, vec![a]),
                    2 if ty == "i32" => ("tertiary", 51..=52, vec![width, offset, a]),
                    3 if ty == "i32" => ("quaternary", 53..=53, vec![width, offset, a, b]),
                    4 if ty == "i32" => return self.two_results(a, b),
                    5 => ("tertiary", 48..=49, vec![a, b, c]),
                    _ => ("binary", 37..=40, vec![a, b]),
                };
                let opcode = self.rng.u64(opcodes);
                self.dx_op(ty, &format!("{class}.{suffix}"), opcode, &arguments)
            }
        };
        self.value(ty, text)
    }

    fn two_results(&mut self, a: Term, b: Term) -> Term {
        let opcode = self.rng.u64(41..=45);
        let (pair, class, second) = match opcode {
            44 | 45 => ("%dx.types.i32c", "binaryWithCarryOrBorrow.i32", "i1"),
            _ => ("%dx.types.twoi32", "binaryWithTwoOuts.i32", "i32"),
        };
        let call = self.dx_op(pair, class, opcode, &[a, b]);
        let results = self.temporary(call);
        self.value(second, format!("extractvalue {pair} {results}, 1"));
        self.value("i32", format!("extractvalue {pair} {results}, 0"))
    }

    pub(super) fn float_cluster(&mut self) {
        let ty = self.float;
        let mut pool = vec![self.variable(ty), self.variable(ty)];
        let usual = self.choose(&["", " fast"]);
        for _ in 0..self.rng.u8(1..5) {
            let (a, b) = self.operands(&pool);
            let flags = if self.one_in(4) {
                self.choose(&["", " fast", " nsz", " nnan", " nnan ninf", " arcp"])
            } else {
                usual
            };
            let made = match self.rng.u8(..12) {
                0..=3 => {
                    let operation = self.choose(&["fadd", "fsub", "fmul", "fmul", "fdiv"]);
                    self.binary(&format!("{operation}{flags}"), &a, &b)
                }
                4 if self.target == Target::Llvm => self.value(ty, format!("fneg{flags} {ty} {a}")),
                4 => self.binary(&format!("fsub{flags}"), &real(ty, -0.0), &a),
                5 | 6 => {
                    let predicate = self.choose(&FLOAT_PREDICATES);
                    let mut truth = self.value(truth_type(ty), format!("fcmp{flags} {predicate} {ty} {a}, {b}"));
                    if self.one_in(4) {
                        truth = self.binary("xor", &truth, &literal(truth.ty, 1));
                    }
                    self.select(&truth, &a, &b)
                }
                7 if !ty.starts_with('<') => self.through_conversion(a),
                _ => self.float_call(a, b, flags.is_empty()),
            };
            pool.push(made);
        }
    }

    fn through_conversion(&mut self, a: Term) -> Term {
        let ty = a.ty;
        let same_size = ["i16", "i32", "i64"][kind(ty).width() as usize / 32];
        let (there, middle, back) = match self.rng.u8(..4) {
            0 => ("bitcast", same_size, "bitcast"),
            1 if ty == "double" => ("fptrunc", "float", "fpext"),
            1 => ("fpext", "double", "fptrunc"),
            _ => (self.choose(&["fptosi", "fptoui"]), self.choose(&["i16", "i32"]), self.choose(&["sitofp", "uitofp"])),
        };
        let inner = if self.one_in(3) { self.operand(middle) } else { self.cast(there, &a, middle) };
        let result = self.cast(back, &inner, ty);
        if self.one_in(3) {
            self.cast(there, &result, middle);
        }
        result
    }

    fn float_call(&mut self, a: Term, b: Term, precise: bool) -> Term {
        let (ty, suffix) = (a.ty, overload(a.ty));
        if self.target == Target::Llvm {
            let name = self.choose(&["fabs", "sqrt", "floor", "ceil", "trunc", "minnum", "maxnum"]);
            let text =
                self.call(ty, &format!("llvm.{name}.{suffix}"), &[a, b][..1 + usize::from(name.ends_with("num"))]);
            return self.value(ty, text);
        }
        let [c, d, e, f] = [(); 4].map(|()| if self.one_in(2) { self.constant(ty) } else { self.variable(ty) });
        let (class, opcodes, arguments) = match self.rng.u8(..12) {
            0..=2 => ("unary", 6..=7, vec![a.clone()]),
            3 => ("unary", 26..=29, vec![a.clone()]),
            4 if a.text.starts_with('%') || !a.text.contains("FF00") && !a.text.contains("C00") => {
                ("unary", 12..=25, vec![a.clone()])
            }
            5 => ("isSpecialFloat", 8..=11, vec![a.clone()]),
            6 | 7 => ("tertiary", 46..=46, vec![a.clone(), b, c]),
            8 => ("dot2", 54..=54, vec![a.clone(), b, c, d]),
            9 => ("dot3", 55..=55, vec![a.clone(), b, c, d, e, f]),
            _ => ("binary", 35..=36, vec![a.clone(), b]),
        };
        let (opcode, result) = (self.rng.u64(opcodes), if class == "isSpecialFloat" { "i1" } else { ty });
        let call = self.dx_op(result, &format!("{class}.{suffix}"), opcode, &arguments);
        let made = self.value(result, call + if precise { ", !dx.precise !0" } else { "" });
        if result == ty { made } else { a }
    }
}
