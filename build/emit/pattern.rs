//! The code that matches a pattern: its operations, then its types, then the constants that it computes.

use std::collections::BTreeSet;

use super::{Emitter, KEYED, flag_set, op, operation, restated_with, unnamed};
use crate::rules::operators::MIRRORED;
use crate::rules::{Class, Form, Kind, Rule, Term};

impl<'a> Emitter<'a> {
    pub(super) fn match_pattern(&mut self) {
        match restated_with(self.rule) {
            Some([]) => self.require("r0 != n0"),
            Some(flags) => self.require(&format!("m.lacks(r0, {})", flag_set(flags))),
            None => {}
        }
        self.match_part(0, &self.rule.pattern);
        self.check_types();
        self.name_types();
        for (part, term) in self.parts.clone().into_iter().enumerate() {
            if term.is_constant() && !matches!(term.form, Form::Variable(_) | Form::Integer(_)) {
                self.require(&format!("c{part} == {}", self.bits(term)));
            }
        }
    }

    /// The operations that a value may have to match `term`, itself or through a view.
    pub(super) fn operations_matching(&self, term: &Term) -> String {
        let views = self.views.iter().filter(|view| operation(&view.result) == operation(term));
        let names: BTreeSet<_> = views.map(|view| &view.pattern).chain([term]).filter_map(operation).collect();
        format!("&[{}]", names.into_iter().map(op).collect::<Vec<_>>().join(", "))
    }

    /// Constants are on the right already, so only other operands that commute are tried both ways.
    pub(super) fn is_matched_both_ways(&self, part: usize, term: &Term) -> bool {
        let Form::Apply { operator, operands, .. } = &term.form else { return false };
        let is_ordered = matches!(&operands[..], [left, right] if right.is_constant() && !left.is_constant());
        operator.commutes() && !is_ordered && !(part == 0 && is_symmetric(self.rule))
    }

    /// Cheap tests of the operands come before their own operands are opened.
    fn match_part(&mut self, part: usize, term: &'a Term) {
        match &term.form {
            Form::Named(name, inner) => {
                self.bind(name, part);
                self.match_part(part, inner);
            }
            Form::Apply { operands, .. } if !term.is_constant() => {
                let first = self.open(part, term);
                for (part, operand) in (first..).zip(operands).filter(|(_, operand)| operand.is_constant()) {
                    match operand.form {
                        Form::Integer(value) => self.require(&format!("m.is_integer(r{part}, {value})")),
                        _ => self.unwrap(&format!("c{part}"), &format!("m.bits(r{part})")),
                    }
                }
                (first..).zip(operands).for_each(|(part, operand)| self.match_part(part, operand));
            }
            Form::Variable(name) => self.bind(name, part),
            _ => {}
        }
    }

    /// Gives the number of the first operand. The root comes opened, with its operands in the order to try.
    fn open(&mut self, part: usize, term: &'a Term) -> usize {
        let Form::Apply { operator, flags, operands } = &term.form else { unreachable!("only operations are opened") };
        if part > 0 {
            let opened = format!("m.open(r{part}, {}, {})", op(operator.name), self.operations_matching(term));
            self.unwrap(&format!("n{part}"), &opened);
        }
        let needed: Vec<_> = flags.iter().filter(|&flag| flag != MIRRORED).collect();
        if !needed.is_empty() {
            self.require(&format!("m.has(n{part}, {})", flag_set(needed)));
        }
        let first = self.parts.len();
        self.parts.extend(operands);
        let values = (first..self.parts.len()).map(|part| format!("r{part}")).collect::<Vec<_>>().join(", ");
        if part > 0 && self.is_matched_both_ways(part, term) {
            self.line(&format!("for turn in 0..2 {{\nlet [{values}] = m.inputs_in_turn(n{part}, turn);"));
            self.loops += 1;
        } else if part > 0 || operands.len() > KEYED {
            self.line(&format!("let [{values}] = m.inputs(n{part});"));
        }
        first
    }

    fn unwrap(&mut self, name: &str, option: &str) {
        self.line(&format!("let Some({name}) = {option} else {{ {} }};", self.giving_up()));
    }

    fn bind(&mut self, name: &'a str, part: usize) {
        let earlier = *self.names.entry(name).or_insert(part);
        if earlier != part {
            self.require(&format!("m.are_same(r{earlier}, r{part})"));
        }
    }

    fn check_types(&mut self) {
        let parts = self.parts.clone();
        for (part, term) in parts.iter().enumerate() {
            let earlier = &parts[..part];
            if earlier.iter().any(|other| other.implied_type == term.implied_type) {
                continue;
            }
            let variable = self.rule.types[term.ty];
            self.require(&match (earlier.iter().position(|other| other.ty == term.ty), variable.class) {
                (Some(first), _) => format!("m.ty(r{first}) == m.ty(r{part})"),
                (None, Some(Class::Int)) => format!("m.is_int(r{part}, {:?})", variable.width),
                (None, Some(Class::Float)) => format!("m.is_float(r{part}, {:?})", variable.width),
                (None, None) => continue,
            });
        }
    }

    /// An integer type that the pattern lacks has the root's lanes.
    fn name_types(&mut self) {
        for (number, variable) in self.rule.types.iter().enumerate() {
            let ty = match (self.parts.iter().position(|term| term.ty == number), variable.class, variable.width) {
                (Some(part), ..) => format!("m.ty(r{part})"),
                (None, Some(Class::Int), Some(width)) => format!("Type::int({width}).with_lanes(m.ty(r0).lanes())"),
                _ => panic!("{}: a float has a type that the pattern lacks", self.rule.place),
            };
            self.line(&format!("let t{number} = {ty};"));
            self.line(&match variable.width {
                Some(width) => format!("let w{number} = {width}_u32;"),
                None => format!("let w{number} = t{number}.width();"),
            });
        }
    }
}

/// Whether the pattern is one operation on the very variables of the result, or on one variable twice.
fn is_symmetric(rule: &Rule) -> bool {
    let variables = |term: &Term| -> Option<Vec<String>> {
        let name = |it: &Term| if let Form::Variable(name) = &it.form { Some(name.clone()) } else { None };
        unnamed(term).children().iter().map(name).collect()
    };
    variables(&rule.pattern).is_some_and(|names| {
        rule.kind == Kind::Rewrite
            && (Some(&names) == variables(&rule.result).as_ref() || matches!(&names[..], [a, b] if a == b))
    })
}
