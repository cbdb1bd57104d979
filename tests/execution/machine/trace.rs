//! What a run did, and whether one run is a refinement of another.

use std::fmt;

use super::memory::Object;
use super::value::Lane;

/// A side effect, or the return from the function.
#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub values: Vec<Lane>,
    /// The objects that someone else can see at this point.
    pub memory: Vec<Object>,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub events: Vec<Event>,
    /// Each wave or quad operation that ran: how many events came before it, and its opcode.
    pub convergent: Vec<(usize, u64)>,
    /// The first instruction with undefined behaviour, and how many events came before it.
    pub undefined: Option<(usize, String)>,
    pub out_of_steps: bool,
}

/// How closely a correct run follows the original's, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// The same events, with the same bits.
    Identical,
    /// Some bits differ, where poison, `undef` or fast-math flags let them.
    Refined,
    /// The events differ, but only after the original has lost its meaning.
    UntilUndefined,
}

enum Place<'e> {
    Value(usize),
    Cell(&'e str, i64),
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(index) => write!(out, "value {index}"),
            Self::Cell(object, offset) => write!(out, "byte {offset} of {object}"),
        }
    }
}

impl Event {
    /// Pairs each value and each written cell with its counterpart in `other`.
    fn pairs(&self, other: &Self) -> Vec<(Place<'_>, Lane, Lane)> {
        let values = self.values.iter().zip(&other.values).enumerate();
        let mut pairs: Vec<_> = values.map(|(index, (&ours, &theirs))| (Place::Value(index), ours, theirs)).collect();
        for ours in &self.memory {
            // A variable that has been swept has no reader left.
            let Some(theirs) = other.memory.iter().find(|theirs| theirs.name == ours.name) else { continue };
            let cells = ours.written().chain(theirs.written());
            pairs.extend(
                cells.map(|(at, kind)| (Place::Cell(&ours.name, at), ours.read(at, kind), theirs.read(at, kind))),
            );
        }
        pairs
    }

    fn refined_by(&self, other: &Self) -> Result<Agreement, String> {
        if self.name != other.name || self.values.len() != other.values.len() {
            return Err(format!("{self} became {other}"));
        }
        let mut agreement = Agreement::Identical;
        for (place, ours, theirs) in self.pairs(other) {
            if !ours.allows(theirs) {
                return Err(format!("at {self}, {place} was {ours} and is now {theirs}"));
            }
            if ours.bits != theirs.bits {
                agreement = Agreement::Refined;
            }
        }
        Ok(agreement)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values: Vec<String> = self.values.iter().map(Lane::to_string).collect();
        write!(out, "{}({})", self.name, values.join(", "))
    }
}

impl Trace {
    /// How many events every correct optimiser must keep.
    pub fn binding(&self) -> usize {
        self.undefined.as_ref().map_or(self.events.len(), |(before, _)| *before)
    }

    /// Whether the run has a meaning from start to end.
    pub fn is_complete(&self) -> bool {
        self.undefined.is_none() && !self.out_of_steps
    }

    /// Checks that `after` does only what this run allows.
    pub fn refined_by(&self, after: &Self) -> Result<Agreement, String> {
        let binding = self.binding();
        if let Some((before, instruction)) = &after.undefined
            && (self.is_complete() || *before < binding)
        {
            return Err(format!("new undefined behaviour at `{instruction}`"));
        }
        let mut agreement = Agreement::Identical;
        for (index, ours) in self.events.iter().enumerate() {
            let theirs = after.events.get(index).ok_or_else(|| format!("{ours} no longer happens"));
            match theirs.and_then(|theirs| ours.refined_by(theirs)) {
                Ok(closeness) => agreement = agreement.max(closeness),
                Err(difference) if index < binding => return Err(format!("event {index}: {difference}")),
                Err(_) => return Ok(Agreement::UntilUndefined),
            }
        }
        // An unused wave or quad operation may go, but none may come or change its place.
        let mut ours = self.convergent.iter();
        match after.convergent.iter().find(|theirs| theirs.0 < binding && !ours.any(|ours| ours == *theirs)) {
            Some((before, opcode)) => Err(format!("convergent operation {opcode} now runs before event {before}")),
            None => Ok(agreement),
        }
    }
}
