//! Turns rules into the tables that `src/combine/matcher` runs.

use std::collections::HashMap;

use crate::rules::operators::MIRRORED;
use crate::rules::{Class, Form, Kind, Rule, Term};

/// As many as the matcher has.
const REGISTERS: usize = 20;

/// The source of a `&[Rule]`.
pub fn tables(rules: &[Rule]) -> String {
    format!("&[\n{}]\n", rules.iter().map(|rule| Emitter::new(rule).rule()).collect::<String>())
}

struct Emitter<'a> {
    rule: &'a Rule,
    steps: Vec<String>,
    /// The term that each register holds. The root is in register 0.
    registers: Vec<&'a Term>,
    names: HashMap<&'a str, usize>,
}

impl<'a> Emitter<'a> {
    fn new(rule: &'a Rule) -> Self {
        Self { rule, steps: Vec::new(), registers: vec![&rule.pattern], names: HashMap::new() }
    }

    fn rule(mut self) -> String {
        let rule = self.rule;
        self.open(0, &rule.pattern);
        assert!(self.registers.len() <= REGISTERS, "{}: the pattern has more than {REGISTERS} parts", rule.place);
        let is_new = |flags: &[String]| {
            if flags.is_empty() { "IsViewed".into() } else { format!("Lacks({})", flag_set(flags.iter())) }
        };
        self.steps.extend(restated_with(rule).map(is_new));
        self.check_types();
        self.check_computed_constants();
        assert!(rule.kind != Kind::View || is_shallow(&rule.result), "{}: a view gives one operation", rule.place);
        let is_eager =
            is_shallow(&rule.result) && restated_with(rule).is_none() && rule.growth == 0 && !rule.asks("demanded");
        for condition in &rule.conditions {
            self.steps.push(format!("Require({})", self.expression(condition)));
        }
        let needs_strong =
            rule.conditions.iter().any(|condition| condition.children().is_empty() && condition.asks("strong"));
        let is_late = rule.asks("late") || rule.asks("demanded");
        let is_finite_only = |term: &&Term| matches!(&term.form, Form::Apply { flags, .. } if flags.iter().any(|flag| flag == "nnan" || flag == "ninf"));
        format!(
            "Rule {{ name: {:?}, text: {:?}, kind: Kind::{:?}, growth: {}, reads_demand: {}, assumes_finite: {}, is_eager: {is_eager}, \
             needs_strong: {needs_strong}, is_late: {is_late},\n  \
             steps: &[{}],\n  result: {} }},\n",
            rule.name,
            rule.text,
            rule.kind,
            rule.growth,
            rule.asks("demanded"),
            rule.pattern.descendants().iter().any(is_finite_only),
            self.steps.join(", "),
            self.expression(&rule.result),
        )
    }

    /// Cheap tests of the operands come before their own operands are opened.
    fn open(&mut self, register: usize, term: &'a Term) {
        match &term.form {
            Form::Named(name, inner) => {
                self.bind(name, register);
                self.open(register, inner);
            }
            Form::Apply { operator, flags, operands } if !term.is_constant() => {
                let first = self.registers.len();
                self.registers.extend(operands);
                let flags = flag_set(flags.iter().filter(|&flag| flag != MIRRORED));
                let op = camel_case(operator.name);
                // Constants are on the right already, so only other operands are tried both ways.
                let is_ordered = matches!(&operands[..], [left, right] if right.is_constant() && !left.is_constant())
                    || register == 0 && is_symmetric(self.rule);
                self.steps.push(format!(
                    "Open {{ from: {register}, op: Op::{op}, flags: {flags}, to: {first}, is_ordered: {is_ordered} }}"
                ));
                for (register, operand) in (first..).zip(operands).filter(|(_, operand)| operand.is_constant()) {
                    self.steps.push(match operand.form {
                        Form::Integer(value) => format!("IsInteger({register}, {value})"),
                        _ => format!("IsConstant({register})"),
                    });
                }
                (first..).zip(operands).for_each(|(register, operand)| self.open(register, operand));
            }
            Form::Variable(name) => self.bind(name, register),
            _ => {}
        }
    }

    fn bind(&mut self, name: &'a str, register: usize) {
        let earlier = *self.names.entry(name).or_insert(register);
        self.steps.extend((earlier != register).then(|| format!("Same({earlier}, {register})")));
    }

    fn check_types(&mut self) {
        for (register, term) in self.registers.iter().enumerate() {
            let earlier = &self.registers[..register];
            if earlier.iter().any(|other| other.implied_type == term.implied_type) {
                continue;
            }
            let variable = self.rule.types[term.ty];
            let width = variable.width.unwrap_or(0);
            self.steps.push(match (earlier.iter().position(|other| other.ty == term.ty), variable.class) {
                (Some(first), _) => format!("SameType({first}, {register})"),
                (None, Some(Class::Int)) => format!("IsInt({register}, {width})"),
                (None, Some(Class::Float)) => format!("IsFloat({register}, {width})"),
                (None, None) => continue,
            });
        }
    }

    fn check_computed_constants(&mut self) {
        for (register, term) in self.registers.iter().enumerate() {
            if term.is_constant() && !matches!(term.form, Form::Variable(_) | Form::Integer(_)) {
                self.steps.push(format!("Equals({register}, {})", self.expression(term)));
            }
        }
    }

    fn expression(&self, term: &Term) -> String {
        let ty = self.type_of(term);
        let operands = term.children().iter().map(|operand| self.expression(operand)).collect::<Vec<_>>().join(", ");
        match &term.form {
            Form::Variable(name) => format!("Register({})", self.names[name.as_str()]),
            Form::Integer(value) => format!("Integer({value}, {ty})"),
            Form::Float(value) => format!("Float(f64::from_bits({:#x}), {ty})", value.to_bits()),
            Form::Apply { operator, .. } if term.is_constant() => {
                format!("Fold(Op::{}, {ty}, &[{operands}])", camel_case(operator.name))
            }
            Form::Apply { operator, flags, .. } => {
                format!("Build(Op::{}, {}, {ty}, &[{operands}])", camel_case(operator.name), flag_set(flags.iter()))
            }
            Form::Query { operator, subject, .. } => {
                let name = if operator.name == "WIDTH" { "OwnWidth".to_owned() } else { camel_case(operator.name) };
                let subject = subject.map(|subject| format!("(Op::{})", camel_case(subject.name))).unwrap_or_default();
                format!("Ask(Query::{name}{subject}, {ty}, &[{operands}])")
            }
            Form::Named(..) | Form::Annotated(..) => unreachable!("typing leaves these in patterns only"),
        }
    }

    fn type_of(&self, term: &Term) -> String {
        let variable = self.rule.types[term.ty];
        match (self.registers.iter().position(|other| other.ty == term.ty), variable.class, variable.width) {
            (Some(register), ..) => format!("Like({register})"),
            (None, Some(Class::Int), Some(width)) => format!("IntOf({width})"),
            _ => panic!("{}: a float has a type that the pattern lacks", self.rule.place),
        }
    }
}

/// For a rule whose result is the operation that it matched on the same operands, the result's flags.
fn restated_with(rule: &Rule) -> Option<&[String]> {
    let (Form::Apply { operator: old, operands: before, .. }, Form::Apply { operator: new, operands: after, flags }) =
        (&rule.pattern.form, &rule.result.form)
    else {
        return None;
    };
    let same = |(a, b): (&Term, &Term)| matches!((&a.form, &b.form), (Form::Variable(a), Form::Variable(b)) if a == b);
    (old.name == new.name && before.iter().zip(after).all(same)).then_some(flags)
}

/// Whether the pattern is one operation on the very variables of the result, or on one variable twice.
fn is_symmetric(rule: &Rule) -> bool {
    let variables = |term: &Term| -> Option<Vec<String>> {
        term.children()
            .iter()
            .map(|it| if let Form::Variable(name) = &it.form { Some(name.clone()) } else { None })
            .collect()
    };
    variables(&rule.pattern).is_some_and(|names| {
        rule.kind == Kind::Rewrite
            && (Some(&names) == variables(&rule.result).as_ref() || matches!(&names[..], [a, b] if a == b))
    })
}

/// Whether the result needs at most one instruction.
fn is_shallow(result: &Term) -> bool {
    result.children().iter().all(|operand| operand.is_constant() || operand.children().is_empty())
}

fn flag_set<'a>(flags: impl Iterator<Item = &'a String>) -> String {
    flags.fold("NO_FLAGS".to_owned(), |set, flag| format!("{set}.union(Flags::{})", flag.to_uppercase()))
}

fn camel_case(name: &str) -> String {
    name.split('-').map(|word| word[..1].to_uppercase() + &word[1..].to_lowercase()).collect()
}
