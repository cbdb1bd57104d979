//! Searches for a function on which a given rule acts.

use shadefold::Output;

use crate::compare::optimise;
use crate::property::target_of;
use crate::random::{self, RULES};
use crate::rules::{Form, Kind, Rule, Term};

/// Almost every rule is reached within a dozen. The rest is room for changes to the rules, which reshuffle the draws.
const SEEDS: u64 = 400;
/// Steps that bring an instance into the form that patterns expect.
const PREPARING: [&str; 4] = ["dead-code", "constant-right", "constant-fold", "lower-overflow"];

pub struct Witness {
    pub seed: u64,
    pub module: String,
    pub pass: &'static str,
    pub options: String,
}

impl Witness {
    /// `None` for a fault too: with some rules disabled, others may undo each other.
    fn run(&self, more_options: &str) -> Option<Output> {
        optimise(self.module.as_bytes(), self.pass, &format!("{}{more_options}", self.options)).ok()
    }
}

/// `name` is one of [`shadefold::rules`].
pub fn witness(name: &str) -> Option<Witness> {
    let rule = RULES.iter().find(|rule| rule.name == name);
    let is_view = rule.is_some_and(|rule| rule.kind == Kind::View);
    (0..SEEDS).find_map(|seed| {
        let witness = match rule {
            Some(view) if is_view && seed % 4 >= 2 => aimed_at(user_of(view, seed)?, seed),
            Some(rule) => aimed_at(rule, seed),
            None => Witness { seed, module: random::module(seed, target_of(seed)), pass: "O", options: String::new() },
        };
        without_rivals(witness, name, is_view)
    })
}

/// A rule that looks for what the view shows. Its instances spell that in several ways.
fn user_of(view: &Rule, seed: u64) -> Option<&'static Rule> {
    let operation = |term: &Term| if let Form::Apply { operator, .. } = term.form { Some(operator.name) } else { None };
    let looks =
        |rule: &&Rule| rule.pattern.descendants().into_iter().any(|part| operation(part) == operation(&view.result));
    let users = RULES.iter().filter(|rule| rule.kind == Kind::Rewrite).filter(looks);
    fastrand::Rng::with_seed(seed).choice(Vec::from_iter(users))
}

fn aimed_at(rule: &Rule, seed: u64) -> Witness {
    let pass = if rule.asks("strong") && seed % 4 < 2 { "O" } else { "instcombine" };
    let options =
        [(rule.text.contains("umul-high"), "carry-ops;"), (rule.asks("reassociating"), "reassociate-floats;")];
    let options = options.iter().filter(|(is_needed, _)| *is_needed).map(|(_, option)| *option).collect();
    Witness { seed, module: random::module_aimed_at(rule, seed, target_of(seed)), pass, options }
}

/// Disables the rules that get there first, until the wanted one fires.
fn without_rivals(mut witness: Witness, name: &str, is_view: bool) -> Option<Witness> {
    for _ in 0..5 {
        let fired = witness.run("")?.report.rewrites;
        // A view rewrites nothing, and so is never counted. It has acted if other rules fire without it.
        if fired.contains_key(name) || is_view && witness.run(&format!("disable-rule={name}"))?.report.rewrites != fired
        {
            return Some(witness);
        }
        let rivals: Vec<&str> = fired.into_keys().filter(|rival| !PREPARING.contains(rival)).collect();
        witness.options += &format!("disable-rule={};", (!rivals.is_empty()).then(|| rivals.join(","))?);
    }
    None
}
