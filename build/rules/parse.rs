//! From S-expressions to rules whose types are still open.

use super::macros::Definitions;
use super::syntax::{Syntax, Tree};
use super::{Annotation, Class, Error, Form, Kind, Rule, Term, TypeVariable, operators};

pub fn rule(form: &Syntax, definitions: &Definitions) -> Result<Rule, Error> {
    let (kind, name, pattern, clauses, result) = match form.head()? {
        ("rule", [name, pattern, clauses @ .., result]) => (Kind::Rewrite, name, pattern, clauses, result),
        ("view", [name, pattern, clauses @ .., result]) => (Kind::View, name, pattern, clauses, result),
        ("expand", [name, pattern, clauses @ .., result]) => (Kind::Expansion, name, pattern, clauses, result),
        _ => return Err(form.place.error("expected (rule|view|expand NAME PATTERN CLAUSE... RESULT), define or each")),
    };
    let mut rule = Rule {
        name: name.atom()?.to_owned(),
        kind,
        place: form.place.clone(),
        text: form.items()[2..].iter().map(Syntax::to_string).collect::<Vec<_>>().join(" "),
        pattern: term(pattern, definitions)?,
        conditions: Vec::new(),
        result: term(result, definitions)?,
        growth: 0,
        proved_up_to: None,
        types: Vec::new(),
    };
    for clause in clauses {
        match clause.head()? {
            ("if", conditions) => rule.conditions.extend(terms(conditions, definitions)?),
            ("if-smaller", []) => rule.growth = -1,
            ("may-grow", [count]) => rule.growth = number(count)?,
            ("proved-up-to", [width]) => rule.proved_up_to = Some(number(width)?),
            _ => return Err(clause.place.error(format!("{clause} is no clause"))),
        }
    }
    if !rule.conditions.iter().all(Term::is_constant) {
        return Err(form.place.error("a condition may read a variable only through a query"));
    }
    Ok(rule)
}

fn number<T: std::str::FromStr>(form: &Syntax) -> Result<T, Error> {
    form.atom()?.parse().map_err(|_| form.place.error(format!("{form} is no fitting number")))
}

fn terms(forms: &[Syntax], definitions: &Definitions) -> Result<Vec<Term>, Error> {
    forms.iter().map(|form| term(form, definitions)).collect()
}

fn untyped(form: Form) -> Term {
    Term { form, ty: 0, implied_type: 0 }
}

fn term(form: &Syntax, definitions: &Definitions) -> Result<Term, Error> {
    if let Some(body) = definitions.apply(form)? {
        return term(&body, definitions);
    }
    let inner = |form| term(form, definitions).map(Box::new);
    let (head, rest) = form.head()?;
    Ok(untyped(match (head, rest, fixed_type(head)) {
        (_, _, _) if operators::query(head).is_some() => query(form, definitions)?,
        (_, _, _) if matches!(form.tree, Tree::Atom(_)) => word(head),
        ("as", [name, pattern], _) => Form::Named(name.atom()?.to_owned(), inner(pattern)?),
        ("like", [model, typed], _) => Form::Annotated(Annotation::Like(inner(model)?), inner(typed)?),
        (_, [typed], Some(fixed)) => Form::Annotated(Annotation::Fixed(fixed), inner(typed)?),
        _ => application(form, definitions)?,
    }))
}

fn word(word: &str) -> Form {
    let variable = |_| Form::Variable(word.to_owned());
    word.parse().map(Form::Integer).or_else(|_| word.parse().map(Form::Float)).unwrap_or_else(variable)
}

/// Reads `i32`, `f16`, `int` or `float`.
fn fixed_type(word: &str) -> Option<TypeVariable> {
    let (class, width) = match (word, word.split_at_checked(1)?) {
        ("int", _) => (Class::Int, None),
        ("float", _) => (Class::Float, None),
        (_, ("i", width)) => (Class::Int, Some(width.parse().ok()?)),
        (_, ("f", width)) => (Class::Float, Some(width.parse().ok()?)),
        _ => return None,
    };
    Some(TypeVariable { class: Some(class), width })
}

fn query(form: &Syntax, definitions: &Definitions) -> Result<Form, Error> {
    let (head, rest) = form.head()?;
    let (subject, rest) = match (head, rest) {
        ("holds", [name, rest @ ..]) => (operators::operation(name.atom()?), rest),
        _ => (None, rest),
    };
    let operator =
        operators::query(head).filter(|query| query.arity() == rest.len() && subject.is_some() == (head == "holds"));
    let operator = operator.ok_or_else(|| form.place.error(format!("{form} has the wrong operands")))?;
    Ok(Form::Query { operator, subject, operands: terms(rest, definitions)? })
}

fn application(form: &Syntax, definitions: &Definitions) -> Result<Form, Error> {
    let (head, rest) = form.head()?;
    let is_flag = |word: &&str| operators::is_flag(word);
    let mut flags: Vec<_> = rest.iter().map_while(|item| item.atom().ok().filter(is_flag)).map(str::to_owned).collect();
    let mut operands = terms(&rest[flags.len()..], definitions)?;
    let mirror = operators::mirror(head).inspect(|_| {
        operands.reverse();
        flags.push(operators::MIRRORED.to_owned());
    });
    let operator =
        mirror.or(operators::operation(head)).ok_or_else(|| form.place.error(format!("{head} is unknown")))?;
    while matches!(head, "and" | "or") && operands.len() > 2 {
        let first = Form::Apply { operator, flags: Vec::new(), operands: operands.drain(..2).collect() };
        operands.insert(0, untyped(first));
    }
    if operands.len() != operator.arity() {
        return Err(form.place.error(format!("{head} takes {} operands in {form}", operator.arity())));
    }
    Ok(Form::Apply { operator, flags, operands })
}
