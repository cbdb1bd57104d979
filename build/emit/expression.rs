//! The code that evaluates conditions and results. The rule gives up where a constant is undefined, or where the target
//! cannot hold an instruction.

use super::{Emitter, flag_set, op};
use crate::rules::operators::Operator;
use crate::rules::{Form, Term};

/// The integer operations that some constants leave undefined.
const PARTIAL: [&str; 7] = ["udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"];

impl Emitter<'_> {
    /// A `bool`. It stops as soon as the answer is known, so that one test can guard another.
    pub(super) fn truth(&self, condition: &Term) -> String {
        match (&condition.form, condition.children()) {
            (Form::Apply { operator, .. }, [a, b]) if matches!(operator.name, "and" | "or") => {
                let join = if operator.name == "and" { "&&" } else { "||" };
                format!("({} {join} {})", self.truth(a), self.truth(b))
            }
            _ => format!("({} == 1)", self.bits(condition)),
        }
    }

    /// A `Value`, which may be a draft.
    pub(super) fn value(&self, term: &Term) -> String {
        match &term.form {
            Form::Variable(name) => format!("r{}", self.names[name.as_str()]),
            _ if term.is_constant() => format!("{{ let bits = {}; m.constant(t{}, bits) }}", self.bits(term), term.ty),
            _ => self.or_give_up(&self.instruction("build", term)),
        }
    }

    /// Hands an operation and its operands to a method of the matcher.
    pub(super) fn instruction(&self, method: &str, term: &Term) -> String {
        let Form::Apply { operator, flags, operands } = &term.form else {
            unreachable!("typing leaves names and annotations in patterns only")
        };
        let flags = if operator.has_fast_flags() { "fast".to_owned() } else { flag_set(flags) };
        let operands = operands.iter().map(|operand| self.value(operand)).collect::<Vec<_>>().join(", ");
        format!(
            "{{ let operands = &mut [{operands}]; m.{method}({}, {flags}, t{}, operands) }}",
            op(operator.name),
            term.ty
        )
    }

    /// A `u64` with no bit above the width of the term, which is a constant.
    pub(super) fn bits(&self, term: &Term) -> String {
        let ty = term.ty;
        match &term.form {
            Form::Variable(name) => format!("c{}", self.names[name.as_str()]),
            Form::Integer(value @ (0 | 1)) => format!("{value}_u64"),
            Form::Integer(value) => format!("({}_u64 & mask(w{ty}))", *value as u64),
            Form::Float(value) => format!("fold::float_bits(f64::from_bits({:#x}), w{ty})", value.to_bits()),
            Form::Apply { operator, operands, .. } => self.folded(operator, operands, ty),
            Form::Query { operator, subject, operands } => self.answer(operator.name, *subject, operands, ty),
            Form::Named(..) | Form::Annotated(..) => unreachable!("typing leaves these in patterns only"),
        }
    }

    fn folded(&self, operator: &Operator, operands: &[Term], ty: usize) -> String {
        let op = op(operator.name);
        match (operator.signature.split_once('>'), operands) {
            (_, [condition, yes, no]) if operator.name == "select" => {
                format!("(if {} {{ {} }} else {{ {} }})", self.truth(condition), self.bits(yes), self.bits(no))
            }
            (Some(("i", "i" | "j" | "w")), [a]) => {
                format!("fold::unary_as::<{{ {op} as usize }}>({}, w{}, w{ty})", self.bits(a), a.ty)
            }
            (Some(("ii", _)), [a, b]) => {
                let arguments = format!("::<{{ {op} as usize }}>({}, {}, w{})", self.bits(a), self.bits(b), a.ty);
                match PARTIAL.contains(&operator.name) {
                    true => self.or_give_up(&format!("fold::binary_as{arguments}")),
                    false => format!("fold::total_as{arguments}"),
                }
            }
            _ => {
                let constant =
                    |operand: &Term| format!("Constant {{ ty: t{}, bits: {} }}", operand.ty, self.bits(operand));
                let operands = operands.iter().map(constant).collect::<Vec<_>>().join(", ");
                self.or_give_up(&format!("{{ let operands = [{operands}]; m.fold({op}, t{ty}, &operands) }}"))
            }
        }
    }

    fn answer(&self, query: &str, subject: Option<&Operator>, operands: &[Term], ty: usize) -> String {
        let method = query.replace('-', "_");
        let answer = match (query, subject, operands) {
            ("WIDTH", ..) => format!("w{ty}"),
            ("MIN", ..) => format!("sign_bit(w{ty})"),
            ("MAX", ..) => format!("mask(w{ty}) >> 1"),
            ("width", _, [of]) => format!("w{}", of.ty),
            ("digits", _, [of]) => format!("fold::significand_digits(w{})", of.ty),
            ("is-costly", _, [of]) => format!("w{} == 64", of.ty),
            ("holds", Some(subject), [on]) => format!("m.holds({}, t{})", op(subject.name), on.ty),
            ("proves" | "refutes", _, [test]) => {
                let Form::Apply { operator, operands, .. } = &test.form else {
                    panic!("{}: {query} asks about a comparison", self.rule.place)
                };
                let operands = operands.iter().map(|operand| self.value(operand)).collect::<Vec<_>>().join(", ");
                let (op, truth) = (op(operator.name), query == "proves");
                format!("{{ let [a, b] = [{operands}]; m.decide({op}, a, b) == Some({truth}) }}")
            }
            (_, _, [of]) => format!("{{ let of = {}; m.{method}(of) }}", self.value(of)),
            _ => format!("m.{method}()"),
        };
        let may_be_wider = matches!(query, "WIDTH" | "width" | "digits" | "signed-min" | "signed-max" | "demanded");
        if may_be_wider { format!("(u64::from({answer}) & mask(w{ty}))") } else { format!("u64::from({answer})") }
    }

    fn or_give_up(&self, option: &str) -> String {
        format!("(match {option} {{ Some(it) => it, None => {} }})", self.giving_up())
    }
}
