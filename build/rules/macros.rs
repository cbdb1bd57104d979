//! `define` and `each`, which both work by substitution.

use std::collections::HashMap;

use super::Error;
use super::syntax::{Syntax, Tree};

#[derive(Clone, Default)]
pub struct Definitions(HashMap<String, (Vec<Syntax>, Syntax)>);

impl Definitions {
    /// What `form` stands for, if it starts with a defined word.
    pub fn apply(&self, form: &Syntax) -> Result<Option<Syntax>, Error> {
        let (name, arguments) = form.head()?;
        self.0.get(name).map(|(parameters, body)| substitute(body, &bind(parameters, arguments, form)?)).transpose()
    }
}

/// Records the definitions among `forms`, and gives the rest with every `each` spelled out.
pub fn top_level(forms: Vec<Syntax>, definitions: &mut Definitions) -> Result<Vec<Syntax>, Error> {
    let mut rules = Vec::new();
    for form in forms {
        match form.head()? {
            ("define", [signature, body]) => {
                let (name, parameters) = signature.head()?;
                if definitions.0.insert(name.to_owned(), (parameters.to_vec(), body.clone())).is_some() {
                    return Err(form.place.error(format!("{name} is defined twice")));
                }
            }
            ("each", [parameters, rows, bodies @ ..]) => {
                for row in rows.items() {
                    let bindings = bind(parameters.items(), row.items(), row)?;
                    let instances = bodies.iter().map(|body| substitute(body, &bindings)).collect::<Result<_, _>>()?;
                    rules.extend(top_level(instances, definitions)?);
                }
            }
            _ => rules.push(form),
        }
    }
    Ok(rules)
}

type Bindings<'a> = Vec<(&'a str, &'a Syntax)>;

fn bind<'a>(parameters: &'a [Syntax], arguments: &'a [Syntax], site: &Syntax) -> Result<Bindings<'a>, Error> {
    if parameters.len() != arguments.len() {
        return Err(site.place.error(format!("{site} should give {} values", parameters.len())));
    }
    parameters.iter().zip(arguments).map(|(parameter, argument)| Ok((parameter.atom()?, argument))).collect()
}

fn substitute(body: &Syntax, bindings: &Bindings) -> Result<Syntax, Error> {
    let tree = match &body.tree {
        Tree::List(items) => Tree::List(items.iter().map(|item| substitute(item, bindings)).collect::<Result<_, _>>()?),
        Tree::Atom(atom) => match bindings.iter().find(|(name, _)| name == atom) {
            Some((_, argument)) => argument.tree.clone(),
            None => Tree::Atom(substitute_in_name(atom, bindings)?),
        },
    };
    Ok(Syntax { place: body.place.clone(), tree })
}

/// The `$op` of a name such as `$op-of-itself`.
fn substitute_in_name(name: &str, bindings: &Bindings) -> Result<String, Error> {
    let word = |word| match bindings.iter().find(|(name, _)| name.starts_with('$') && *name == word) {
        Some((_, argument)) => argument.atom(),
        None => Ok(word),
    };
    Ok(name.split('-').map(word).collect::<Result<Vec<_>, _>>()?.join("-"))
}
