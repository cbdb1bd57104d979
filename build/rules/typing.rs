//! Type inference by unification. Every type in a rule is fixed or is that of a matched value, so no rule can bring in
//! a width of its own.

use std::collections::{HashMap, HashSet};

use super::operators::Operator;
use super::{Annotation, Class, Error, Form, Rule, Term, TypeVariable};

const BOOLEAN: TypeVariable = TypeVariable { class: Some(Class::Int), width: Some(1) };

pub fn infer(mut rule: Rule) -> Result<Rule, Error> {
    let problem = Typer::default().rule(&mut rule).err();
    problem.map(|problem| rule.place.error(format!("{}: {problem}", rule.name))).map_or(Ok(rule), Err)
}

#[derive(Default)]
struct Typer {
    parents: Vec<usize>,
    variables: Vec<TypeVariable>,
    names: HashMap<String, usize>,
    /// The names that the pattern gives a value.
    bound: HashSet<String>,
    /// Whether the pattern is being read.
    binding: bool,
    /// The equalities that only annotations, repeated names and constant expressions ask for. The matcher checks these.
    postponed: Vec<(usize, usize)>,
    root: usize,
}

impl Typer {
    fn rule(&mut self, rule: &mut Rule) -> Result<(), String> {
        self.binding = true;
        self.root = self.fresh(TypeVariable::default());
        let matched = self.term(&mut rule.pattern, true)?;
        self.unify(self.root, matched)?;
        visit(&mut rule.pattern, &mut |term| term.implied_type = self.find(term.ty));
        self.binding = false;
        for (a, b) in std::mem::take(&mut self.postponed) {
            self.unify(a, b)?;
        }
        for condition in &mut rule.conditions {
            let (found, boolean) = (self.term(condition, false)?, self.fresh(BOOLEAN));
            self.unify(found, boolean)?;
        }
        let result = self.term(&mut rule.result, false)?;
        self.unify(self.root, result)?;
        if let Some(name) = self.names.keys().filter(|&name| !self.bound.contains(name)).min() {
            return Err(format!("the pattern does not bind {name}"));
        }

        let mut kept = Vec::new();
        for term in [&mut rule.pattern, &mut rule.result].into_iter().chain(&mut rule.conditions) {
            visit(term, &mut |term| {
                let variable = self.find(term.ty);
                term.ty = kept.iter().position(|&other| other == variable).unwrap_or(kept.len());
                kept.extend((term.ty == kept.len()).then_some(variable));
            });
        }
        rule.types = kept.iter().map(|&variable| self.variables[variable]).collect();
        fix_unmatched_types(rule)
    }

    /// `is_matched` is false inside a constant expression, which is computed.
    fn term(&mut self, term: &mut Term, is_matched: bool) -> Result<usize, String> {
        let below_is_matched = is_matched && !term.is_constant();
        term.ty = match &mut term.form {
            Form::Integer(_) => self.fresh(TypeVariable { class: Some(Class::Int), width: None }),
            Form::Float(_) => self.fresh(TypeVariable { class: Some(Class::Float), width: None }),
            Form::Variable(name) => self.variable(name, is_matched)?,
            Form::Named(name, inner) => {
                if !is_matched {
                    return Err(format!("only a pattern may name {name}"));
                }
                let (named, found) = (self.variable(name, true)?, self.term(inner, true)?);
                self.unify(named, found)?;
                found
            }
            Form::Query { operator, .. } if operator.name == "demanded" => self.root,
            Form::Apply { operator, operands, .. } | Form::Query { operator, operands, .. } => {
                self.application(operator, operands, below_is_matched)?
            }
            Form::Annotated(annotation, inner) => {
                let wanted = match annotation {
                    Annotation::Fixed(variable) => self.fresh(*variable),
                    Annotation::Like(model) => self.term(model, false)?,
                };
                let found = self.term(inner, is_matched)?;
                self.require(wanted, found)?;
                term.form = inner.form.clone();
                found
            }
        };
        Ok(term.ty)
    }

    fn variable(&mut self, name: &str, may_bind: bool) -> Result<usize, String> {
        let ty = self.fresh(TypeVariable::default());
        match self.names.get(name) {
            Some(&earlier) => self.require(earlier, ty)?,
            None => _ = self.names.insert(name.to_owned(), ty),
        }
        self.bound.extend(may_bind.then(|| name.to_owned()));
        Ok(ty)
    }

    fn application(&mut self, operator: &Operator, operands: &mut [Term], is_matched: bool) -> Result<usize, String> {
        let mut letters = HashMap::new();
        let mut types = Vec::new();
        for letter in operator.signature.chars().filter(|&letter| letter != '>') {
            types.push(*letters.entry(letter).or_insert_with(|| self.fresh(meaning(letter))));
        }
        for (operand, &wanted) in operands.iter_mut().zip(&types) {
            let found = self.term(operand, is_matched)?;
            self.unify(wanted, found).map_err(|problem| format!("{problem} in {}", operator.name))?;
        }
        Ok(types[operands.len()])
    }

    fn require(&mut self, a: usize, b: usize) -> Result<(), String> {
        self.postponed.extend(self.binding.then_some((a, b)));
        if self.binding { Ok(()) } else { self.unify(a, b) }
    }

    fn fresh(&mut self, variable: TypeVariable) -> usize {
        self.parents.push(self.parents.len());
        self.variables.push(variable);
        self.parents.len() - 1
    }

    fn find(&self, variable: usize) -> usize {
        if self.parents[variable] == variable { variable } else { self.find(self.parents[variable]) }
    }

    fn unify(&mut self, a: usize, b: usize) -> Result<(), String> {
        let (a, b) = (self.find(a), self.find(b));
        let (x, y) = (self.variables[a], self.variables[b]);
        let merged = TypeVariable { class: x.class.or(y.class), width: x.width.or(y.width) };
        if merged != (TypeVariable { class: y.class.or(x.class), width: y.width.or(x.width) }) {
            return Err(format!("the types {x:?} and {y:?} clash"));
        }
        (self.parents[b], self.variables[a]) = (a, merged);
        Ok(())
    }
}

fn meaning(letter: char) -> TypeVariable {
    let (class, width) = match letter {
        'i' | 'j' => (Class::Int, None),
        'b' => (Class::Int, Some(1)),
        'm' => (Class::Int, Some(3)),
        'p' => (Class::Int, Some(4)),
        'w' => (Class::Int, Some(32)),
        'f' | 'g' => (Class::Float, None),
        _ => return TypeVariable::default(),
    };
    TypeVariable { class: Some(class), width }
}

fn visit(term: &mut Term, action: &mut impl FnMut(&mut Term)) {
    action(term);
    match &mut term.form {
        Form::Apply { operands, .. } | Form::Query { operands, .. } => {
            operands.iter_mut().for_each(|operand| visit(operand, action));
        }
        Form::Named(_, inner) => visit(inner, action),
        _ => {}
    }
}

/// A type that no matched value has may serve constants, which then get 64 bits, and Booleans.
fn fix_unmatched_types(rule: &mut Rule) -> Result<(), String> {
    fn matched(term: &Term) -> Vec<usize> {
        let below = term.children().iter().filter(|_| !term.is_constant());
        std::iter::once(term.ty).chain(below.flat_map(matched)).collect()
    }
    let matched = matched(&rule.pattern);
    for (_, variable) in rule.types.iter_mut().enumerate().filter(|(ty, _)| !matched.contains(ty)) {
        variable.width.get_or_insert(64);
        variable.class.ok_or("a type is left open")?;
    }
    let is_foreign =
        |term: &&Term| !term.is_constant() && !matched.contains(&term.ty) && rule.types[term.ty] != BOOLEAN;
    match rule.result.descendants().into_iter().find(is_foreign) {
        Some(_) => Err("an instruction in the result has a type that the pattern lacks; say which with `like`".into()),
        None => Ok(()),
    }
}
