//! The instruction combiner for both IRs.
//!
//! A host lifts a function into a [`Graph`], calls [`combine`] or [`lower_overflow`], and writes the edits back.
//! The control-flow graph never changes, and no instruction moves down.

#![forbid(unsafe_code)]

mod agenda;
mod apply;
mod driver;
pub(crate) mod fold;
pub(crate) mod graph;
pub(crate) mod host;
mod knowledge;
mod matcher;
mod options;
pub(crate) mod steps;

pub(crate) use options::{Options, Statistics};

use self::driver::Combiner;
use self::graph::Graph;
use self::host::Host;
use crate::analysis::{Cfg, Dominators};

/// A lifted function.
pub(crate) struct Function<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) cfg: &'a Cfg,
    pub(crate) dominators: &'a Dominators,
    pub(crate) host: &'a mut (dyn Host + 'a),
}

/// Rewrites until nothing more applies, and says whether anything did.
pub(crate) fn combine(function: Function, options: &Options, statistics: &mut Statistics) -> bool {
    Combiner::new(function, options, statistics).run(Combiner::combine)
}

/// Only replaces the pairs that are `Flags::FOREIGN`.
pub(crate) fn lower_overflow(function: Function, options: &Options, statistics: &mut Statistics) -> bool {
    Combiner::new(function, options, statistics).run(Combiner::lower_foreign_pairs)
}

/// The name and the text of everything that `Options::disabled_rules` may name.
pub(crate) fn rules() -> impl Iterator<Item = (&'static str, &'static str)> {
    let compiled = matcher::RULES.iter().filter(|rule| rule.kind != matcher::Kind::Expansion);
    steps::NAMES.iter().copied().chain(compiled.map(|rule| (rule.name, rule.text)))
}
