//! S-expressions.

use std::fmt;

use super::{Error, Place};

#[derive(Clone, Debug)]
pub struct Syntax {
    pub place: Place,
    pub tree: Tree,
}

#[derive(Clone, Debug)]
pub enum Tree {
    Atom(String),
    List(Vec<Syntax>),
}

impl Syntax {
    pub fn atom(&self) -> Result<&str, Error> {
        match &self.tree {
            Tree::Atom(atom) => Ok(atom),
            Tree::List(_) => Err(self.place.error(format!("expected a word, found {self}"))),
        }
    }

    /// A lone word counts as a list of one.
    pub fn items(&self) -> &[Syntax] {
        match &self.tree {
            Tree::Atom(_) => std::slice::from_ref(self),
            Tree::List(items) => items,
        }
    }

    /// The first word, and what follows it.
    pub fn head(&self) -> Result<(&str, &[Syntax]), Error> {
        let (first, rest) = self.items().split_first().ok_or_else(|| self.place.error("the list is empty"))?;
        Ok((first.atom()?, rest))
    }
}

impl fmt::Display for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.tree {
            Tree::Atom(atom) => f.write_str(atom),
            Tree::List(items) => write!(f, "({})", items.iter().map(Syntax::to_string).collect::<Vec<_>>().join(" ")),
        }
    }
}

pub fn read(file: &str, text: &str) -> Result<Vec<Syntax>, Error> {
    let mut open: Vec<(Place, Vec<Syntax>)> = Vec::new();
    let mut items = Vec::new();
    for (line, content) in (1..).zip(text.lines()) {
        let place = Place { file: file.to_owned(), line };
        let code = content.split(';').next().unwrap_or_default().replace('(', " ( ").replace(')', " ) ");
        for token in code.split_whitespace() {
            match token {
                "(" => open.push((place.clone(), std::mem::take(&mut items))),
                ")" => {
                    let (place, outer) = open.pop().ok_or_else(|| place.error("this ) closes nothing"))?;
                    let tree = Tree::List(std::mem::replace(&mut items, outer));
                    items.push(Syntax { place, tree });
                }
                atom => items.push(Syntax { place: place.clone(), tree: Tree::Atom(atom.to_owned()) }),
            }
        }
    }
    open.first().map_or(Ok(items), |(place, _)| Err(place.error("this ( is never closed")))
}
