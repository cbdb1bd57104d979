//! The front end of the rule language, shared by the build script and the prover. `docs/rules.md` describes the language.

mod macros;
pub mod operators;
mod parse;
mod syntax;
mod typing;

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use operators::Operator;

/// Its definitions are visible in every other file.
const PRELUDE: &str = "prelude.rules";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{place}: {problem}")]
    Invalid { place: Place, problem: String },
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub file: String,
    pub line: usize,
}

impl Place {
    fn error(&self, problem: impl Into<String>) -> Error {
        Error::Invalid { place: self.clone(), problem: problem.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Replaces what it matches.
    Rewrite,
    /// Lets patterns see what it matches as its result.
    View,
    /// Spells out an operation that the target cannot hold.
    Expansion,
}

#[derive(Debug)]
pub struct Rule {
    pub name: String,
    pub kind: Kind,
    pub place: Place,
    /// The rule on one line, as written.
    pub text: String,
    pub pattern: Term,
    pub conditions: Vec<Term>,
    pub result: Term,
    /// How many more instructions the rule may make than it lets die.
    pub growth: i8,
    /// The greatest width at which the solver finishes.
    pub proved_up_to: Option<u32>,
    pub types: Vec<TypeVariable>,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub form: Form,
    /// An index into the rule's types.
    pub ty: usize,
    /// In a pattern, terms with the same number have the same type in any valid program.
    pub implied_type: usize,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// Any value. A name with a capital first letter is a constant.
    Variable(String),
    Integer(i64),
    Float(f64),
    Named(String, Box<Term>),
    Apply {
        operator: &'static Operator,
        flags: Vec<String>,
        operands: Vec<Term>,
    },
    /// A question to the analyses or the target, whose answer is a constant.
    Query {
        operator: &'static Operator,
        subject: Option<&'static Operator>,
        operands: Vec<Term>,
    },
    /// Only ties types together, and is gone after typing.
    Annotated(Annotation, Box<Term>),
}

#[derive(Clone, Debug)]
pub enum Annotation {
    Fixed(TypeVariable),
    Like(Box<Term>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TypeVariable {
    /// `None` allows every type, pointers and aggregates too.
    pub class: Option<Class>,
    pub width: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Int,
    Float,
}

impl Term {
    /// Whether the value is known while the rule runs, so that it never becomes an instruction.
    pub fn is_constant(&self) -> bool {
        match &self.form {
            Form::Variable(name) => name.starts_with(|first: char| first.is_ascii_uppercase()),
            Form::Integer(_) | Form::Float(_) | Form::Query { .. } => true,
            Form::Named(..) => false,
            Form::Annotated(_, term) => term.is_constant(),
            Form::Apply { operands, .. } => operands.iter().all(Term::is_constant),
        }
    }

    pub fn children(&self) -> &[Term] {
        match &self.form {
            Form::Apply { operands, .. } | Form::Query { operands, .. } => operands,
            Form::Named(_, term) | Form::Annotated(_, term) => std::slice::from_ref(term),
            _ => &[],
        }
    }

    /// This term and all below it.
    pub fn descendants(&self) -> Vec<&Term> {
        std::iter::once(self).chain(self.children().iter().flat_map(Term::descendants)).collect()
    }

    pub fn asks(&self, query: &str) -> bool {
        self.descendants()
            .iter()
            .any(|term| matches!(term.form, Form::Query { operator, .. } if operator.name == query))
    }
}

impl Rule {
    pub fn asks(&self, query: &str) -> bool {
        self.conditions.iter().chain([&self.result]).any(|term| term.asks(query))
    }
}

/// The rules of every file in `folder`, the prelude's first and then in the order of the files' names.
pub fn load(folder: &Path) -> Result<Vec<Rule>, Error> {
    let unreadable = |path: &Path| {
        let path = path.to_owned();
        move |cause| Error::Unreadable { path, cause }
    };
    let listing = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listing.map_err(unreadable(folder))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));
    paths.sort_by_key(|path| (!path.ends_with(PRELUDE), path.clone()));
    let read = |path: &PathBuf| Ok((path.display().to_string(), fs::read_to_string(path).map_err(unreadable(path))?));
    compile(&paths.iter().map(read).collect::<Result<Vec<_>, Error>>()?)
}

/// Takes the name and the text of each file, the prelude first.
pub fn compile(files: &[(String, String)]) -> Result<Vec<Rule>, Error> {
    let mut prelude = macros::Definitions::default();
    let mut rules: Vec<Rule> = Vec::new();
    for (position, (file, text)) in files.iter().enumerate() {
        let mut definitions = prelude.clone();
        for form in macros::top_level(syntax::read(file, text)?, &mut definitions)? {
            let rule = typing::infer(parse::rule(&form, &definitions)?)?;
            if let Some(other) = rules.iter().find(|other| other.name == rule.name) {
                return Err(rule.place.error(format!("the name {} is taken by {}", rule.name, other.place)));
            }
            rules.push(rule);
        }
        if position == 0 {
            prelude = definitions;
        }
    }
    Ok(rules)
}
