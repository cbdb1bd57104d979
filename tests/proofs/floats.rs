//! The meaning of the float operations: IEEE 754 with rounding to nearest, and DXIL's rules for NaN and denormals.

use crate::smt::{Bits, Formula, bit, number, resize, slice};

/// The layout of a float of one width.
#[derive(Clone, Copy)]
pub struct Format(pub u32);

impl Format {
    pub fn digits(self) -> u32 {
        match self.0 {
            16 => 11,
            32 => 24,
            _ => 53,
        }
    }

    fn indices(self) -> String {
        format!("{} {}", self.0 - self.digits(), self.digits())
    }

    pub fn read(self, bits: &str) -> String {
        format!("((_ to_fp {}) {bits})", self.indices())
    }

    pub fn is(self, class: &str, bits: &str) -> String {
        let [size, zero, infinity] =
            [bits, &self.literal(0.0), &self.literal(f64::INFINITY)].map(|it| self.magnitude(it));
        match class {
            "NaN" => format!("(bvugt {size} {infinity})"),
            "Infinite" => format!("(= {size} {infinity})"),
            "Zero" => format!("(= {size} {zero})"),
            "Subnormal" => format!("(and (distinct {size} {zero}) (= (bvand {size} {infinity}) {zero}))"),
            _ => panic!("floats have no class {class}"),
        }
    }

    pub fn literal(self, value: f64) -> String {
        let bits = match self.0 {
            16 => half::f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        number(bits.into(), self.0)
    }

    fn sign(self, bits: &str) -> String {
        slice(bits, self.0 - 1, self.0 - 1)
    }

    fn magnitude(self, bits: &str) -> String {
        slice(bits, self.0 - 2, 0)
    }

    fn negated(self, bits: &str) -> String {
        format!("(concat (bvnot {}) {})", self.sign(bits), self.magnitude(bits))
    }

    fn absolute(self, bits: &str) -> String {
        format!("(concat #b0 {})", self.magnitude(bits))
    }
}

fn written(float: &str) -> String {
    format!("(fp.to_ieee_bv {float})")
}

pub struct Floats<'a> {
    pub formula: &'a mut Formula,
    /// When 32-bit denormals become zero.
    pub flushes: String,
}

impl Floats<'_> {
    /// The result, poison aside.
    pub fn value(&mut self, name: &str, operands: &[Bits], to: u32) -> Option<String> {
        let (first, last) = (operands.first()?, operands.last()?);
        let (from, result) = (Format(last.width), Format(to));
        let bits = match name {
            "uitofp" => return Some(written(&format!("((_ to_fp_unsigned {}) RNE {})", result.indices(), last.value))),
            "sitofp" => return Some(written(&format!("((_ to_fp {}) RNE {})", result.indices(), last.value))),
            "fptoui" | "fptosi" => return Some(saturated(name, last, to)),
            "fabs" => return Some(from.absolute(&last.value)),
            "is-nan" => return Some(bit(&from.is("NaN", &last.value))),
            "is-infinite" => return Some(bit(&from.is("Infinite", &last.value))),
            "is-finite" => {
                return Some(bit(&format!(
                    "(not (or {} {}))",
                    from.is("NaN", &last.value),
                    from.is("Infinite", &last.value)
                )));
            }
            "fpext" | "fptrunc" if last.width == to => return Some(last.value.clone()),
            "fpext" | "fptrunc" => {
                let source = self.flush(from, &last.value);
                written(&format!("((_ to_fp {}) RNE {})", result.indices(), from.read(&source)))
            }
            "fcmp" => {
                let [a, b] = [1, 2].map(|position| from.read(&self.flush(from, &operands[position].value)));
                let [equal, greater, less, unordered] =
                    [0, 1, 2, 3].map(|outcome| slice(&first.value, outcome, outcome));
                return Some(format!(
                    "(ite (fp.eq {a} {b}) {equal} (ite (fp.gt {a} {b}) {greater} (ite (fp.lt {a} {b}) {less} {unordered})))"
                ));
            }
            _ => {
                let inputs: Vec<String> = operands.iter().map(|operand| self.flush(from, &operand.value)).collect();
                self.arithmetic(name, from, &inputs)?
            }
        };
        Some(self.flush(result, &bits))
    }

    fn arithmetic(&mut self, name: &str, format: Format, inputs: &[String]) -> Option<String> {
        let rounded = |mode: &str| written(&format!("(fp.roundToIntegral {mode} {})", format.read(&inputs[0])));
        Some(match (name, inputs) {
            ("fneg", [a]) => format.negated(a),
            ("fadd", [a, b]) => {
                let ([a_is_zero, b_is_zero], sum) = ([a, b].map(|it| format.is("Zero", it)), self.sum(format, a, b));
                format!("(ite {b_is_zero} (ite {a_is_zero} (bvand {a} {b}) {a}) (ite {a_is_zero} {b} {sum}))")
            }
            ("fsub", [a, b]) => self.arithmetic("fadd", format, &[a.clone(), format.negated(b)])?,
            ("fmul" | "fdiv", [a, b]) => {
                let [x, y] = [a, b].map(|operand| self.formula.bind(format.absolute(operand)));
                let mut size = self.hard(&name[1..], format, &x, &y);
                for (factor, other) in [(&x, &y), (&y, &x)].into_iter().filter(|_| name == "fmul") {
                    let [zero, one, infinity, nan] = [0.0, 1.0, f64::INFINITY, f64::NAN].map(|it| format.literal(it));
                    let by_zero = format!("(ite (bvult {other} {infinity}) {zero} {nan})");
                    size = format!("(ite (= {factor} {one}) {other} (ite (= {factor} {zero}) {by_zero} {size}))");
                }
                format!("(concat (bvxor {} {}) {})", format.sign(a), format.sign(b), format.magnitude(&size))
            }
            // Of two zeros, the negative one counts as less.
            ("fmin" | "fmax", [a, b]) => {
                let (wins, tie) = if name == "fmin" { ("fp.lt", "bvor") } else { ("fp.gt", "bvand") };
                let [x, y] = [a, b].map(|operand| format.read(operand));
                format!("(ite (or (fp.isNaN {y}) ({wins} {x} {y})) {a} (ite (fp.eq {x} {y}) ({tie} {a} {b}) {b}))")
            }
            ("saturate", [a]) => {
                let [x, zero, one] = [a, &format.literal(0.0), &format.literal(1.0)].map(|bits| format.read(bits));
                format!(
                    "(ite (fp.gt {x} {one}) {} (ite (fp.gt {x} {zero}) {a} {}))",
                    format.literal(1.0),
                    format.literal(0.0)
                )
            }
            ("floor", _) => rounded("RTN"),
            ("ceil", _) => rounded("RTP"),
            ("round-even", _) => rounded("RNE"),
            ("round-to-zero", _) => rounded("RTZ"),
            ("fmad", [a, b, c]) => {
                let product = self.step("fmul", format, a, b)?;
                self.step("fadd", format, &product, c)?
            }
            ("dot2" | "dot3" | "dot4", _) => {
                let (left, right) = inputs.split_at(inputs.len() / 2);
                let products: Vec<String> =
                    left.iter().zip(right).map(|(a, b)| self.step("fmul", format, a, b)).collect::<Option<_>>()?;
                products[1..]
                    .iter()
                    .try_fold(products[0].clone(), |sum, product| self.step("fadd", format, &sum, product))?
            }
            _ => return None,
        })
    }

    /// Rounding to nearest is the same on both sides of zero, so the larger operand is made positive.
    fn sum(&mut self, format: Format, a: &str, b: &str) -> String {
        let larger = format!("(ite (bvugt {} {}) {a} {b})", format.magnitude(a), format.magnitude(b));
        let sign = self.formula.bind(format!("(bvand {larger} {})", format.literal(-0.0)));
        let [a, b] = [a, b].map(|operand| self.formula.bind(format!("(bvxor {operand} {sign})")));
        let [negative_zero, zero, nan] = [-0.0, 0.0, f64::NAN].map(|value| format.literal(value));
        let cancelled = format!("(ite {} {nan} {zero})", format.is("Infinite", &a));
        let rounded = self.hard("add", format, &a, &b);
        let cancels = format!("(and (= (bvxor {a} {b}) {negative_zero}) (not {}))", format.is("NaN", &a));
        let sum = self.formula.bind(format!("(ite {cancels} {cancelled} {rounded})"));
        format!("(ite {} {} (bvxor {sum} {sign}))", format.is("Zero", &sum), format.literal(0.0))
    }

    /// An addition, a product or a quotient. Signs, zeros and ones are worked out around it, so that most rules hold
    /// whatever it gives, and are proved without its circuit.
    fn hard(&mut self, operation: &str, format: Format, a: &str, b: &str) -> String {
        let definition = written(&format!("(fp.{operation} RNE {} {})", format.read("a"), format.read("b")));
        let function = self.formula.function(&format!("{operation}{}", format.0), format.0, definition);
        let is_exchanged = if operation == "div" { "false".into() } else { format!("(bvugt {a} {b})") };
        let either_is_nan = format!("(or {} {})", format.is("NaN", a), format.is("NaN", b));
        let result = format!("({function} (ite {is_exchanged} {b} {a}) (ite {is_exchanged} {a} {b}))");
        self.formula.bind(format!("(ite {either_is_nan} {} {result})", format.literal(f64::NAN)))
    }

    fn step(&mut self, name: &str, format: Format, a: &str, b: &str) -> Option<String> {
        let result = self.arithmetic(name, format, &[a.to_owned(), b.to_owned()])?;
        Some(self.flush(format, &result))
    }

    fn flush(&mut self, format: Format, bits: &str) -> String {
        let bits = self.formula.bind(bits.to_owned());
        if format.0 != 32 {
            return bits;
        }
        let is_flushed = format!("(and {} (= {} #x00))", self.flushes, slice(&bits, 30, 23));
        self.formula.bind(format!(
            "(concat {} (ite {is_flushed} {} {}))",
            format.sign(&bits),
            number(0, 31),
            format.magnitude(&bits)
        ))
    }
}

/// Whether a float's whole part is below the integers of this conversion, and whether it is above.
fn passes_limits(name: &str, source: &Bits, to: u32) -> (String, String) {
    let whole = format!("(fp.roundToIntegral RTZ ((_ to_fp 11 53) RNE {}))", Format(source.width).read(&source.value));
    let end = 2_f64.powi(to as i32 - i32::from(name == "fptosi"));
    let [first, end] =
        [if name == "fptosi" { -end } else { 0.0 }, end].map(|limit| Format(64).read(&Format(64).literal(limit)));
    (format!("(fp.lt {whole} {first})"), format!("(fp.geq {whole} {end})"))
}

pub fn is_out_of_range(name: &str, source: &Bits, to: u32) -> Option<String> {
    let (below, above) = matches!(name, "fptoui" | "fptosi").then(|| passes_limits(name, source, to))?;
    Some(format!("(or {below} {above} {})", Format(source.width).is("NaN", &source.value)))
}

/// Direct3D clamps, and turns NaN into zero.
fn saturated(name: &str, source: &Bits, to: u32) -> String {
    let (format, (below, above)) = (Format(source.width), passes_limits(name, source, to));
    let (kind, least) = if name == "fptosi" { ("sbv", 1 << (to - 1)) } else { ("ubv", 0) };
    let whole = resize("zero_extend", &format!("((_ fp.to_{kind} 64) RTZ {})", format.read(&source.value)), 64, to);
    let clamped = format!("(ite {below} {} (ite {above} {} {whole}))", number(least, to), number(least - 1, to));
    format!("(ite {} {} {clamped})", format.is("NaN", &source.value), number(0, to))
}
