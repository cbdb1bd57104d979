//! Builds SMT-LIB terms, naming each once.

use std::collections::{BTreeMap, HashMap};

/// A bit-vector and whether it is poison. A float is its bits. For a constant expression, poison means that the folder
/// declines, so that the rule does not fire.
#[derive(Clone)]
pub struct Bits {
    pub value: String,
    pub poison: String,
    pub width: u32,
}

#[derive(Default)]
pub struct Formula {
    names: HashMap<String, String>,
    bindings: Vec<String>,
    /// Each symbol with its sort.
    pub symbols: Vec<(String, String)>,
    /// Functions of `a` and `b`, each with its sort and its body.
    pub functions: BTreeMap<String, (String, String)>,
}

impl Formula {
    pub fn bind(&mut self, expression: String) -> String {
        if !expression.starts_with('(') {
            return expression;
        }
        let name = format!("?{}", self.bindings.len());
        let bindings = &mut self.bindings;
        let define = |expression: &String| {
            bindings.push(format!("(let (({name} {expression})) "));
            name
        };
        self.names.entry(expression).or_insert_with_key(define).clone()
    }

    pub fn symbol(&mut self, name: &str, sort: &str) -> String {
        let name = format!("|{name}|");
        if self.symbols.iter().all(|(known, _)| *known != name) {
            self.symbols.push((name.clone(), sort.to_owned()));
        }
        name
    }

    pub fn function(&mut self, name: &str, width: u32, body: String) -> String {
        self.functions.insert(name.to_owned(), (sort(width), body));
        name.to_owned()
    }

    pub fn boolean(&mut self, name: &str) -> String {
        self.symbol(name, "Bool")
    }

    /// `body` with every name in scope.
    pub fn close(&self, body: &str) -> String {
        format!("{}{body}{}", self.bindings.concat(), ")".repeat(self.bindings.len()))
    }
}

pub fn sort(width: u32) -> String {
    format!("(_ BitVec {width})")
}

pub fn number(value: i128, width: u32) -> String {
    format!("(_ bv{} {width})", value as u128 & (u128::MAX >> (128 - width)))
}

pub fn bit(condition: &str) -> String {
    format!("(ite {condition} #b1 #b0)")
}

pub fn is_set(bit: &str) -> String {
    format!("(= {bit} #b1)")
}

pub fn any<S: AsRef<str>>(conditions: impl IntoIterator<Item = S>) -> String {
    conditions.into_iter().fold("(or false".to_owned(), |text, condition| text + " " + condition.as_ref()) + ")"
}

pub fn all<S: AsRef<str>>(conditions: impl IntoIterator<Item = S>) -> String {
    conditions.into_iter().fold("(and true".to_owned(), |text, condition| text + " " + condition.as_ref()) + ")"
}

pub fn slice(value: &str, high: u32, low: u32) -> String {
    format!("((_ extract {high} {low}) {value})")
}

/// Extends with `zero_extend` or `sign_extend`, or cuts.
pub fn resize(extend: &str, value: &str, from: u32, to: u32) -> String {
    if to >= from { format!("((_ {extend} {}) {value})", to - from) } else { slice(value, to - 1, 0) }
}
