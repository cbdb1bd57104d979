//! The rules that regroup floats round differently by design, so they are checked over the real numbers.

use crate::rules::{Form, Rule, Term};
use crate::smt::{Formula, all};

pub fn is_needed_for(rule: &Rule) -> bool {
    let regroups = |term: &&Term| matches!(&term.form, Form::Apply { flags, .. } if flags.iter().any(|flag| flag == "reassoc" || flag == "arcp"));
    rule.pattern.descendants().iter().any(regroups)
}

/// When the rule fires, and what it then promises. Only the pattern's divisors are taken as not zero.
pub fn claim(rule: &Rule, formula: &mut Formula) -> (String, String) {
    let (mut assumed, mut promised) = (Vec::new(), Vec::new());
    let source = encode(&rule.pattern, formula, &mut assumed);
    let target = encode(&rule.result, formula, &mut promised);
    promised.push(format!("(= {source} {target})"));
    (all(assumed), all(promised))
}

fn encode(term: &Term, formula: &mut Formula, non_zero_divisors: &mut Vec<String>) -> String {
    let operands: Vec<String> =
        term.children().iter().map(|operand| encode(operand, formula, non_zero_divisors)).collect();
    match (&term.form, &operands[..]) {
        (Form::Variable(name), _) => formula.symbol(name, "Real"),
        (Form::Float(value), _) if *value < 0.0 => format!("(- {:?})", -value),
        (Form::Float(value), _) => format!("{:?}", value.abs()),
        (Form::Apply { operator, .. }, operands) => match (operator.name, operands) {
            ("fneg", [a]) => format!("(- {a})"),
            ("fadd", [a, b]) => format!("(+ {a} {b})"),
            ("fsub", [a, b]) => format!("(- {a} {b})"),
            ("fmul", [a, b]) => format!("(* {a} {b})"),
            ("fdiv", [a, b]) => {
                non_zero_divisors.push(format!("(distinct {b} 0.0)"));
                format!("(/ {a} {b})")
            }
            (name, _) => panic!("{name} has no meaning on real numbers"),
        },
        (form, _) => panic!("{form:?} has no meaning on real numbers"),
    }
}
