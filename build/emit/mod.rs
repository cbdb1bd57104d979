//! Turns each rule into a Rust function, and lists them in the table that `src/opt/combine/matcher` indexes.
//!
//! In a function, `m` is the matcher. The parts of the pattern are numbered from 0, the root. Part 3 is the value `r3`,
//! with the bits `c3` if it is a constant, or with the node `n3` that shows it as the wanted operation. The rule's type
//! number 2 is `t2`, and its width `w2`.

mod expression;
mod pattern;

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::rules::{Form, Kind, Rule, Term};

/// How many of the root's operands the index looks at, and hands to the function.
const KEYED: usize = 3;

/// The compiler works on modules side by side.
const RULES_PER_MODULE: usize = 128;

pub fn source(rules: &[Rule]) -> String {
    let views: Vec<&Rule> = rules.iter().filter(|rule| rule.kind == Kind::View).collect();
    let emitters = rules.iter().enumerate().map(|(number, rule)| Emitter::new(rule, &views).finish(number));
    let (rows, functions): (String, Vec<String>) = emitters.unzip();
    let module = |(number, functions): (usize, &[String])| {
        format!("use part_{number}::*;\nmod part_{number} {{\nuse super::*;\n\n{}}}\n", functions.concat())
    };
    let modules: String = functions.chunks(RULES_PER_MODULE).enumerate().map(module).collect();
    format!(
        "pub(in crate::opt::combine) static RULES: &[Rule] = &[\n{rows}];\n\n{}\n{modules}",
        commutation_checks(rules)
    )
}

/// The rule language and the graph each say which operations commute.
fn commutation_checks(rules: &[Rule]) -> String {
    let operators = rules.iter().flat_map(|rule| rule.pattern.descendants()).filter_map(|term| match term.form {
        Form::Apply { operator, .. } => Some((op(operator.name), operator.commutes())),
        _ => None,
    });
    let check = |(op, commutes)| format!("const _: () = assert!({op}.exchanges_inputs() == {commutes});\n");
    operators.collect::<BTreeSet<_>>().into_iter().map(check).collect()
}

struct Emitter<'a> {
    rule: &'a Rule,
    views: &'a [&'a Rule],
    body: String,
    /// How many loops over the two orders of operands are open.
    loops: usize,
    parts: Vec<&'a Term>,
    names: HashMap<&'a str, usize>,
}

impl<'a> Emitter<'a> {
    fn new(rule: &'a Rule, views: &'a [&'a Rule]) -> Self {
        Self { rule, views, body: String::new(), loops: 0, parts: vec![&rule.pattern], names: HashMap::new() }
    }

    /// The rule's row of the table, and its function.
    fn finish(mut self, number: usize) -> (String, String) {
        let rule = self.rule;
        let (settings, conditions): (Vec<_>, Vec<_>) = rule.conditions.iter().partition(|it| is_setting(it));
        settings.into_iter().for_each(|setting| self.require(&self.truth(setting)));
        self.match_pattern();
        conditions.into_iter().for_each(|condition| self.require(&self.truth(condition)));
        self.give_result();
        let function = format!(
            "/// {}\npub fn rule_{number}(m: &mut Matcher, r0: Value, n0: Value, [r1, r2, r3]: [Value; {KEYED}]) -> Option<Value> {{\n\
             {}{}None\n}}\n\n",
            rule.name,
            without_unused_names(&self.body),
            "}\n".repeat(self.loops),
        );
        (self.row(number), function)
    }

    fn row(&self, number: usize) -> String {
        let (rule, root) = (self.rule, unnamed(&self.rule.pattern));
        let operand = |position| match root.children().get(position) {
            Some(Term { form: Form::Integer(value), .. }) => format!("Operand::Integer({value})"),
            Some(term) if term.is_constant() => "Operand::Constant".to_owned(),
            Some(term) if operation(term).is_some() => format!("Operand::OneOf({})", self.operations_matching(term)),
            _ => "Operand::Any".to_owned(),
        };
        format!(
            "Rule {{ name: {:?}, text: {:?}, kind: Kind::{}, root: {}, operands: [{}], is_exchanged_too: {}, \
             occasion: {}, traits: {}, apply: rule_{number} }},\n",
            rule.name,
            rule.text,
            self.kind(),
            op(operation(root).expect("a pattern is an operation")),
            (0..KEYED).map(operand).collect::<Vec<_>>().join(", "),
            self.is_matched_both_ways(0, root),
            set("Occasion", self.occasion()),
            set("Traits", self.traits(root.children())),
        )
    }

    fn occasion(&self) -> impl Iterator<Item = &str> {
        let rule = self.rule;
        let needs = |setting| rule.conditions.iter().any(|it| is_setting(it) && it.asks(setting));
        let reads_demand = rule.asks("demanded");
        let is_eager = is_shallow(&rule.result) && restated_with(rule).is_none() && rule.growth == 0;
        let occasion = [
            ("strong", needs("strong")),
            ("late", needs("late")),
            ("partly_read", reads_demand),
            ("whole_visit", !reads_demand && !rule.asks("late")),
            ("at_root", !is_eager),
        ];
        occasion.into_iter().filter_map(|(name, is_needed)| is_needed.then_some(name))
    }

    fn traits(&self, operands: &[Term]) -> impl Iterator<Item = &str> {
        let are_same =
            |a: usize, b: usize| match (operands.get(a).map(|it| &it.form), operands.get(b).map(|it| &it.form)) {
                (Some(Form::Variable(a)), Some(Form::Variable(b))) => a == b,
                _ => false,
            };
        let traits = [
            ("first_two_same", are_same(0, 1)),
            ("third_repeats", are_same(0, 2) || are_same(1, 2)),
            ("boolean_second", operands.get(1).is_some_and(|second| self.rule.types[second.ty].width == Some(1))),
        ];
        traits.into_iter().filter_map(|(name, is_needed)| is_needed.then_some(name))
    }

    fn kind(&self) -> String {
        match (self.rule.kind, operation(&self.rule.result)) {
            (Kind::View, Some(shown)) => format!("View({})", op(shown)),
            (kind, _) => format!("{kind:?}"),
        }
    }

    fn give_result(&mut self) {
        let (rule, floats) = (self.rule, self.float_nodes());
        let is_finite_only = |term: &&Term| matches!(&term.form, Form::Apply { flags, .. } if flags.iter().any(|flag| flag == "nnan" || flag == "ninf"));
        if rule.pattern.descendants().iter().any(is_finite_only) {
            self.require("!m.feeds_special_value_test(r0)");
        }
        // What a rule builds is precise if any part was. A part that it keeps might not be.
        if floats.len() > 1 && operation(&rule.result).is_none() {
            self.require(&format!("!m.mixes_precision(&[{}])", floats.join(", ")));
        }
        self.line(&format!("let fast = m.shared_fast_flags(&[{}]);", floats.join(", ")));
        if rule.kind == Kind::View {
            assert!(
                operation(&rule.result).is_some() && is_shallow(&rule.result) && floats.len() <= 1,
                "{}: a view gives one operation, and matches at most one on floats",
                rule.place
            );
            self.line(&format!("return Some({});", self.instruction("show", &rule.result)));
        } else {
            self.line(&format!("let result = {};", self.value(&rule.result)));
            self.line(&format!("if m.accepts(r0, result, {}) {{ return Some(result); }}", rule.growth));
        }
    }

    fn float_nodes(&self) -> Vec<String> {
        let is_on_floats = |term: &Term| match unnamed(term).form {
            Form::Apply { operator, .. } => !term.is_constant() && operator.has_fast_flags(),
            _ => false,
        };
        (0..self.parts.len()).filter(|&part| is_on_floats(self.parts[part])).map(|part| format!("n{part}")).collect()
    }

    fn line(&mut self, line: &str) {
        self.body.extend([line, "\n"]);
    }

    fn require(&mut self, condition: &str) {
        self.line(&format!("if !({condition}) {{ {} }}", self.giving_up()));
    }

    /// Goes on to the next order of operands, if there is one.
    fn giving_up(&self) -> &'static str {
        if self.loops > 0 { "continue" } else { "return None" }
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

/// Each name would cost a bounds check, which the compiler may not drop.
fn without_unused_names(body: &str) -> String {
    let (mut used, mut kept) = (HashSet::new(), Vec::new());
    for line in body.lines().rev() {
        let named = line.strip_prefix("let ").and_then(|rest| rest.split_once(" = ")).map(|(name, _)| name);
        if named.is_none_or(|name| used.contains(name) || name.contains(['(', '['])) {
            used.extend(line.split(|character: char| !character.is_alphanumeric()));
            kept.extend(["\n", line]);
        }
    }
    kept.into_iter().rev().collect()
}

/// A question that does not depend on what was matched.
fn is_setting(condition: &Term) -> bool {
    matches!(&condition.form, Form::Query { operands, .. } if operands.is_empty())
}

/// Whether the result needs at most one instruction.
fn is_shallow(result: &Term) -> bool {
    result.children().iter().all(|operand| operand.is_constant() || operand.children().is_empty())
}

fn unnamed(term: &Term) -> &Term {
    if let Form::Named(_, inner) = &term.form { unnamed(inner) } else { term }
}

/// The name of the instruction that a term matches or builds.
fn operation(term: &Term) -> Option<&'static str> {
    match unnamed(term).form {
        Form::Apply { operator, .. } if !term.is_constant() => Some(operator.name),
        _ => None,
    }
}

fn op(name: &str) -> String {
    let words = name.split('-').map(|word| word[..1].to_uppercase() + &word[1..]);
    format!("Op::{}", words.collect::<String>())
}

fn flag_set<'a>(flags: impl IntoIterator<Item = &'a String>) -> String {
    format!("const {{ {} }}", set("Flags", flags.into_iter().map(String::as_str)))
}

fn set<'a>(of: &str, members: impl Iterator<Item = &'a str>) -> String {
    members.fold(format!("{of}::empty()"), |set, member| format!("{set}.union({of}::{})", member.to_uppercase()))
}
