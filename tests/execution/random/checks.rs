//! Planted overflow checks: every idiom, in every operand order and negation, with near misses.
//!
//! Other statements come between the operation and its compare, so the result has users above the compare and in
//! other blocks.

use super::expressions::PREDICATES;
use super::{Builder, Term, Ty, kind, literal, overload, truth_type};

impl Builder {
    pub(super) fn overflow_check(&mut self) {
        let ty = self.integer;
        let (a, b) = (self.shaped(ty), self.shaped(ty));
        let overflowed = match self.rng.u8(..12) {
            0..=2 => self.wrapped_result(&a, &b),
            3 => self.precondition(&a, &b),
            4 | 5 => self.sign_test(&a, &b),
            6..=8 if matches!(ty, "i8" | "i16" | "i24" | "i32") => self.widened(&a, &b),
            9 => self.divided_back(&a, &b),
            _ => {
                let operation = self.choose(&["uadd", "sadd", "usub", "ssub", "umul", "smul"]);
                self.with_overflow(operation, &a, &b)
            }
        };
        if self.one_in(2) {
            let (fallback, result) = (self.constant(ty), self.variable(ty));
            self.select(&overflowed, &fallback, &result);
        }
    }

    /// An operand that is often known to be small or large, which may decide the check.
    pub(super) fn shaped(&mut self, ty: Ty) -> Term {
        let (value, kind) = (self.variable(ty), kind(ty));
        let shift = self.choose(&[1, 1, 2, kind.width() / 2, kind.width() / 2 - 1]);
        match self.rng.u8(..10) {
            0 => self.constant(ty),
            1 => self.binary("and", &value, &literal(ty, kind.mask() >> shift)),
            2 => self.binary("lshr", &value, &literal(ty, shift.into())),
            3 => self.binary("ashr", &value, &literal(ty, shift.into())),
            4 => self.binary("or", &value, &literal(ty, kind.sign_bit() >> (shift - 1))),
            _ => value,
        }
    }

    /// The operation, in either operand order where that makes no difference, and then perhaps other code.
    fn operation(&mut self, operation: &str, a: &Term, b: &Term) -> Term {
        let swap = operation != "sub" && self.one_in(2) || self.one_in(12);
        let result = if swap { self.binary(operation, b, a) } else { self.binary(operation, a, b) };
        match self.rng.u8(..6) {
            0 | 1 => self.observe(result.clone()),
            2 if self.statements_left > 0 => self.statement(),
            _ => {}
        }
        result
    }

    /// The compare, or its negation, in either operand order. Now and then another compare altogether.
    fn test(&mut self, predicate: &str, a: &Term, b: &Term) -> Term {
        let translate = |predicate: &str, table: [&'static str; 10]| {
            table[PREDICATES.iter().position(|known| *known == predicate).expect("a known predicate")]
        };
        let mut predicate = if self.one_in(8) { self.choose(&PREDICATES) } else { predicate };
        if self.one_in(2) {
            predicate = translate(predicate, ["ne", "eq", "uge", "ugt", "ule", "ult", "sge", "sgt", "sle", "slt"]);
        }
        if self.one_in(2) {
            return self.compare(
                translate(predicate, ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"]),
                b,
                a,
            );
        }
        self.compare(predicate, a, b)
    }

    /// `a + b < a` and `a - b > a`, and the signed form `(a + b < a) != (b < 0)`.
    fn wrapped_result(&mut self, a: &Term, b: &Term) -> Term {
        let (operation, unsigned, signed) = self.choose(&[("add", "ult", "slt"), ("sub", "ugt", "sgt")]);
        let result = self.operation(operation, a, b);
        if self.one_in(3) {
            let (moved, negative) = (self.test(signed, &result, a), self.test("slt", b, &literal(a.ty, 0)));
            return if self.one_in(2) {
                self.binary("xor", &moved, &negative)
            } else {
                self.test("ne", &moved, &negative)
            };
        }
        self.test(unsigned, &result, a)
    }

    /// `a > ~b`, `a > MAX - b` and `a > MAX / b`, before the operation that they guard.
    fn precondition(&mut self, a: &Term, b: &Term) -> Term {
        let ones = literal(a.ty, u64::MAX);
        let (room, guarded) = match self.rng.u8(..4) {
            0 => (self.binary("sub", &ones, b), "add"),
            1 if b.text.starts_with('%') => (self.binary("udiv", &ones, b), "mul"),
            _ => (self.operation("xor", b, &ones), "add"),
        };
        let overflows = self.test("ugt", a, &room);
        self.operation(guarded, a, b);
        overflows
    }

    /// `((a ^ r) & (b ^ r)) < 0` and its cousins.
    fn sign_test(&mut self, a: &Term, b: &Term) -> Term {
        let operation = self.choose(&["add", "sub"]);
        let result = self.operation(operation, a, b);
        let changed = self.operation("xor", a, &result);
        let other = match (operation, self.one_in(2)) {
            ("add", true) => self.operation("xor", b, &result),
            ("add", false) => {
                let differ = self.operation("xor", a, b);
                self.binary("xor", &differ, &literal(a.ty, u64::MAX))
            }
            _ => self.operation("xor", a, b),
        };
        let both = self.operation("and", &changed, &other);
        self.test("slt", &both, &literal(a.ty, 0))
    }

    /// The operation at a wider type, held against the limits of the narrow one.
    fn widened(&mut self, a: &Term, b: &Term) -> Term {
        let (narrow, signed) = (kind(a.ty), self.one_in(2));
        let wide = if narrow.width() < 32 && self.one_in(2) { "i32" } else { "i64" };
        let extension = if signed { "sext" } else { "zext" };
        let (wide_a, wide_b) = (self.cast(extension, a, wide), self.cast(extension, b, wide));
        let operation = self.choose(&["add", "sub", "mul"]);
        let result = self.operation(operation, &wide_a, &wide_b);
        let limit = literal(wide, narrow.mask() - u64::from(self.one_in(12)));
        let low = (self.one_in(2)).then(|| self.cast("trunc", &result, a.ty));
        match (low, signed, self.one_in(2)) {
            (Some(low), _, true) => {
                let again = self.cast(extension, &low, wide);
                self.test("ne", &again, &result)
            }
            (_, true, true) => {
                let above = self.test("sgt", &result, &literal(wide, narrow.sign_bit() - 1));
                let below = self.test("slt", &result, &literal(wide, narrow.sign_bit().wrapping_neg()));
                self.binary("or", &above, &below)
            }
            (_, true, false) => {
                let biased = self.binary("add", &result, &literal(wide, narrow.sign_bit()));
                self.test("ugt", &biased, &limit)
            }
            (_, false, true) => {
                let high = self.binary("lshr", &result, &literal(wide, narrow.width().into()));
                self.test("ne", &high, &literal(wide, 0))
            }
            (_, false, false) => self.test("ugt", &result, &limit),
        }
    }

    /// `a * b / a != b`, with or without a guard against zero.
    fn divided_back(&mut self, a: &Term, b: &Term) -> Term {
        let zero = literal(a.ty, 0);
        let a = if *a == zero || self.one_in(2) { &self.binary("or", a, &literal(a.ty, 1)) } else { a };
        let product = self.operation("mul", a, b);
        let division = self.choose(&["udiv", "sdiv"]);
        let quotient = self.binary(division, &product, a);
        let differs = self.test("ne", &quotient, b);
        if self.one_in(2) {
            return differs;
        }
        let nonzero = self.compare("ne", a, &zero);
        self.binary("and", &nonzero, &differs)
    }

    pub(super) fn with_overflow(&mut self, operation: &str, a: &Term, b: &Term) -> Term {
        let (ty, flag) = (a.ty, truth_type(a.ty));
        let pair = format!("{{ {ty}, {flag} }}");

        let call =
            self.call(&pair, &format!("llvm.{operation}.with.overflow.{}", overload(ty)), &[a.clone(), b.clone()]);
        let results = self.temporary(call);
        if !self.one_in(3) {
            self.value(ty, format!("extractvalue {pair} {results}, 0"));
        }
        self.value(flag, format!("extractvalue {pair} {results}, 1"))
    }
}
